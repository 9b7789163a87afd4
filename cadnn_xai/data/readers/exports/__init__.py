"""A short reader for what each labelling tool or data set writes. `layouts.py` chooses among them."""

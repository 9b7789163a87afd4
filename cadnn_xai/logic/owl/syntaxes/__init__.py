"""A reader for each syntax. Each gives the nodes of `structure.py`."""

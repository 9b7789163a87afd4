"""Conceptual alignment deep neural networks (Dai, Wang and Li, 2018). Start at `fit.py`."""

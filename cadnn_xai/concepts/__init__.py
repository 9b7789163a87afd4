"""Mapping networks on a frozen classifier (de Sousa Ribeiro and Leite, 2021). Start at `fit.py`."""

"""Trials on equal terms: `compare` and `sweep`."""

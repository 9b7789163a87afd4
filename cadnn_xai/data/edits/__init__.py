"""Edits of real pictures, and what they do to concepts."""

"""Teach a classifier to ignore the suspects that a person has rejected."""

"""Measures, controls and intervals, as typed results."""

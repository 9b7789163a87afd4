"""Find the patterns that a classifier decides by, with no labels, after CRAFT (Fel et al., 2023)."""

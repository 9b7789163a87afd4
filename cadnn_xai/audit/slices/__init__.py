"""Sets of images that have something in common, and on which a model does much worse."""

"""Shortcuts that are spread over the picture, such as a tint, a blur or the background."""

"""Users' label tables and image files."""

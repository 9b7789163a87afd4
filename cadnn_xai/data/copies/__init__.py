"""Find copies and near copies among images, from their pixels alone. `search.py` is the way in."""

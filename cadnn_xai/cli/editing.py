from .shared.flags import edits as options  # noqa: F401

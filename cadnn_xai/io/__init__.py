"""Files, tables, arrays on disk and progress."""

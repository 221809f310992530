"""Chat files, read and written: one module a format."""

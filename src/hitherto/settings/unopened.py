"""The names that an import never opens. The page follows these patterns too, so JavaScript must read them alike."""

KEY_FILES = r"secrets\b.*\.json.*|secrets_migration.*|cookie-secret\.txt"
"""In any case of letters."""
CLUTTER = r"\..*|__MACOSX|node_modules|Thumbs\.db|desktop\.ini"
"""Within a folder."""

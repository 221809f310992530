"""The names of a chat's documents. They are stored, so none may change, and `archive` decides for each."""

AUTHORS_NOTE = "authors_note"
LORE_CHOICES = "lore"
OWN_GROUP = "group"
ATTACHED_LOREBOOKS = "lorebooks"
ASSIGNED_PROFILE = "profile"
FOREIGN = "foreign"
"""What its file had and Hitherto has no field for."""

# How far it has followed a file or another program.
LAST_SEEN = "last_seen"
FOLLOWER = "follower"
LINES_SKIPPED = "lines_skipped"
SCENES_SEEN = "scenes_seen"
MEMORY_SEEN = "memory_seen"
BOOK_SEEN = "book_seen"
METADATA_SEEN = "lorebook_metadata_seen"
COMPANION_BASE = "companion_base"
PROXY_VIEW = "proxy_view"
CLUE_PREFIX = "clue:"

# The engine's own records.
PATTERNS_USED = "patterns"
OF_A_LARGE_IMPORT = "of_a_large_import"
USER_MESSAGE_TALLY = "user_message_tally"
REPLY_LEASE = "reply"
TURNS_TAKEN = "turns"
RESTORED_FROM = "restored_from"

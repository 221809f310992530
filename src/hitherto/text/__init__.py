"""Plain text: cleaning, hashing, counting and splitting it."""

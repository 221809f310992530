"""What a file becomes in a library: its chat, its place in a family, its memory and its records."""

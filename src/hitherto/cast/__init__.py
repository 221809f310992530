"""Who is in a chat: characters, personas and groups."""

"""SillyTavern's chats, groups and settings, with the memory that its extensions keep in them."""

FORMAT = "sillytavern"

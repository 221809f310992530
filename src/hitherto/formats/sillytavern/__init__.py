"""SillyTavern's chat files, with the memory that its auto-recap extension keeps in them."""

FORMAT = "sillytavern"

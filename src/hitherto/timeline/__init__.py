"""Messages, swipes and the changes that people make to them."""

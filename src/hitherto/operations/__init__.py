"""What can be done to a chat, each inside one transaction. The public objects call these."""

"""The public Chat, in parts by subject, and the objects that it hands out."""

from hitherto.chat.chat import Chat

__all__ = ["Chat"]

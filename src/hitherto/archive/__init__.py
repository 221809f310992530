"""Whole copies: a family of chats with all its memory, and a library's backup."""

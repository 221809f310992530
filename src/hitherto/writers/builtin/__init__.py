"""The built-in writer: it quotes a scene's most telling sentences, with their speakers."""

from hitherto.writers.builtin.writer import recap_chapter, recap_message, recap_scene

__all__ = ["recap_chapter", "recap_message", "recap_scene"]

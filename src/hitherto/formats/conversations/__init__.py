"""Exports that hold many conversations: ChatGPT's, Claude's, Open WebUI's and Local mode's."""

from hitherto.formats.conversations.exports import Skipped, export_format, families
from hitherto.formats.conversations.local import ARCHIVE
from hitherto.formats.conversations.stream import HEAD_BYTES

__all__ = ["ARCHIVE", "HEAD_BYTES", "Skipped", "export_format", "families"]

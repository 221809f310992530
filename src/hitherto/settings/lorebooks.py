"""The settings of lorebooks that people wrote. The defaults are SillyTavern's."""

from typing import Literal

from pydantic import Field

from hitherto.settings.base import SettingsGroup

MAX_SCAN_DEPTH = 1000


class LorebooksSettings(SettingsGroup):
    lorebook_scan_depth: int = Field(2, ge=0, le=MAX_SCAN_DEPTH)
    """How many of the newest messages are searched for lorebook keys."""
    lorebook_scan_names: bool = True
    """Whether the speakers' names are searched too."""
    lorebook_scan_recap: bool = False
    """Whether the running recap is searched too."""
    lorebook_case_sensitive: bool = False
    """Whether a key must match in case."""
    lorebook_whole_words: bool = True
    """Whether a key of one word must have no ASCII letter, digit or underscore beside it."""
    lorebook_recursion: bool = True
    """Whether the text of an active entry can activate others."""
    lorebook_max_passes: int = Field(0, ge=0, le=1000)
    """The most passes over the lorebooks in a turn, the first included; 0 sets no limit."""
    lorebook_min_activations: int = Field(0, ge=0, le=1000)
    """Older messages are searched too, until this many entries are active."""
    lorebook_min_activations_depth: int = Field(50, ge=1, le=MAX_SCAN_DEPTH)
    """How many messages that search may reach."""
    lorebook_group_scoring: bool = False
    """Whether the entry with the most matching keys wins its group."""
    lorebook_share: float = Field(0.25, gt=0, le=1)
    """The share of a prompt's tokens that lorebook entries may take."""
    lorebook_cap_tokens: int = Field(0, ge=0, le=10**9)
    """The most tokens that lorebook entries may take; 0 sets no cap."""
    lorebook_priority: Literal["character", "everything", "order"] = "character"
    """After a chat's own books, whose entries come first: the character's, those on everything, or by order."""

"""What a scan is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hitherto.context.activation.book import Book
from hitherto.settings.lorebooks import LorebooksSettings
from hitherto.text.tokens import TokenCounter


@dataclass(frozen=True, slots=True)
class Setup:
    """What stays the same from turn to turn."""

    books: Mapping[Book, int]
    """Each with its rank. The entries of a lower rank have first claim on the budget."""
    settings: LorebooksSettings
    names: Mapping[str, str]
    """The values of the `user` and `char` macros."""
    count: TokenCounter
    sources: Mapping[str, str] = field(default_factory=dict)
    """Texts of the card and the persona, for the entries that ask for them."""
    recap: str = ""
    """The running recap, where it is to be searched too."""

    @property
    def reach(self) -> int:
        """The most messages that one scan reads."""
        settings = self.settings
        deepened = settings.lorebook_min_activations_depth if settings.lorebook_min_activations else 0
        return max(settings.lorebook_scan_depth, deepened, *(book.deepest_scan for book in self.books))


@dataclass(frozen=True, slots=True)
class Moment:
    """One turn."""

    texts: Sequence[str]
    """The last messages as they are scanned, oldest first."""
    now: int
    """How many messages the chat has, without the hidden ones."""
    seed: int
    budget: int
    trigger: str = "normal"

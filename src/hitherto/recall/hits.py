"""What recall finds."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Hit:
    """A message that bears on a query."""

    message_id: int
    text: str
    """The whole of a short message; of a long one, the best passage and those beside it."""
    score: float
    """Higher is better. Only the scores of one query can be compared."""
    speaker: str
    sent_at: datetime | None

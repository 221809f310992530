"""How large the prompt may be. No request says so, but a client that has cut its history has shown it."""

from dataclasses import dataclass

_LEAST = 2048
"""Every model takes this much. A client that sends only its last few messages has not run out of room."""
_LOWERED = 0.8
"""A prompt that is cut this far below the largest one means that the client's limit was lowered."""


@dataclass(frozen=True, slots=True)
class Limit:
    tokens: int
    """For the messages alone."""
    is_stated: bool = False
    """By the client. Otherwise it is what the connection says of the model."""

    def budget(self, size: int | None) -> int:
        """`size` is what a client that has cut its history is known to allow."""
        return self.tokens if self.is_stated or size is None else min(max(size, _LEAST), self.tokens)


def known_size(before: int, sent: int, next_older: int) -> int:
    """The largest prompt so far, which holds still while each one's size varies by a message."""
    return sent if sent + next_older < before * _LOWERED else max(before, sent)

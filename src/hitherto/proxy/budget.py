"""How large the prompt may be. No request says so, but a client that has cut its history has shown it."""

import json
from dataclasses import dataclass

from hitherto.context.window import _IMAGE_TOKENS, MESSAGE_OVERHEAD
from hitherto.text.tokens import TokenCounter
from hitherto.timeline.messages import Message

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


def cost(message: Message, count: TokenCounter) -> int:
    swipe = message.swipe
    calls = count(json.dumps(swipe.tool_calls, ensure_ascii=False)) if swipe.tool_calls else 0
    return MESSAGE_OVERHEAD + count(message.name + swipe.text) + calls + _IMAGE_TOKENS * len(swipe.images)

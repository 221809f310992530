"""Token counts without a tokenizer."""

import math
from collections.abc import Callable

TokenCounter = Callable[[str], int]


def estimate_tokens(text: str) -> int:
    """A count that errs on the high side, in any script."""
    extra_bytes = len(text.encode()) - len(text)
    return math.ceil(len(text) / 3.5 + extra_bytes * 0.65)

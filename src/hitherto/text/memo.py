"""Results of pure functions of text, kept for the library that is at work and gone when it goes.

A turn reads much of what the turn before it read. A cache of the process would outlive an Incognito chat.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

LONGEST_TEXT = 8000
"""A result is not kept if its first argument is a longer text, so that a count of results bounds their size."""


class Memo:
    def __init__(self) -> None:
        self._cached: dict[object, Any] = {}

    @contextmanager
    def in_use(self) -> Iterator[None]:
        outer = _in_use.get()
        _in_use.set(self)
        try:
            yield
        finally:
            _in_use.set(outer)


_in_use: ContextVar[Memo | None] = ContextVar("memo", default=None)


def remembering(function: F, size: int) -> F:
    """The function with the memo in use, if one is, keeping its last `size` results."""
    memo = _in_use.get()
    if memo is None:
        return function
    if function not in memo._cached:
        memo._cached[function] = lru_cache(size)(function)
    return cast(F, memo._cached[function])


def remembered(size: int) -> Callable[[F], F]:
    """`lru_cache`, in the memo in use. Nobody may change a result."""

    def decorate(function: F) -> F:
        @wraps(function)
        def call(first: object, *others: object) -> object:
            too_long = isinstance(first, str) and len(first) > LONGEST_TEXT
            return (function if too_long else remembering(function, size))(first, *others)

        return cast(F, call)

    return decorate

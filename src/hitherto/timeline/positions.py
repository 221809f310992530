"""Positions sort a path. They have wide gaps, so that an insertion moves nothing."""

from hitherto.errors import InvalidValueError

_GAP = 2**24


def positions_after(last: int, count: int) -> range:
    return range(last + _GAP, last + _GAP * (count + 1), _GAP)


def positions_between(before: int, after: int, count: int) -> range:
    step = (after - before) // (count + 1)
    if not step:
        raise InvalidValueError(
            "Too many messages have been inserted at one place. Import this as a new chat."
        )
    return range(before + step, before + step * (count + 1), step)

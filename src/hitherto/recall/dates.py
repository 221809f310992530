"""The days that a query names."""

import calendar
import re
from contextlib import suppress
from datetime import date

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {month: number for number, month in enumerate(_MONTHS.split(), 1)}
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_WRITTEN = re.compile(
    rf"\b(?:(in|during|of|since|last|early|late|mid)[ -])?(?:{_DAY} (?:of )?)?({'|'.join(_NUMBERS)})\b"
    rf"(?: {_DAY})?(?:,? ?(\d{{4}})\b)?",
    re.IGNORECASE | re.ASCII,
)
_NUMERIC = re.compile(r"(?<!\d)(\d{4})[-/年](\d\d?)(?:[-/月](\d\d?))?(?!\d)")
_MOST_DATES = 8


def named_days(text: str, years: range) -> list[tuple[int, int]]:
    """The first and last ordinal of each day or month that is named. With no year, it is in each of `years`."""
    named = [
        (year, _NUMBERS[month.lower()], day or day_after)
        for preposition, day, month, day_after, year in _WRITTEN.findall(text)
        if preposition or day or day_after or year  # "May I?" and "April" are no dates.
    ]
    named += [(year, int(month), day) for year, month, day in _NUMERIC.findall(text)]
    spans = []
    for written_year, month, day in named[:_MOST_DATES]:
        for year in [int(written_year)] if written_year else years:
            with suppress(ValueError):  # The 31st of June.
                first = date(year, month, int(day or 1)).toordinal()
                spans.append((first, first if day else first + calendar.monthrange(year, month)[1] - 1))
    return spans

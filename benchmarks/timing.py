"""Timing a piece of work."""

import time
from statistics import median
from typing import NamedTuple


class Taken(NamedTuple):
    """In milliseconds."""

    clock: float
    cpu: float


def timed(work, *arguments):
    clock, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    return Taken((time.perf_counter() - clock) * 1000, (time.process_time() - cpu) * 1000)


def typical(times):
    return Taken(*map(median, zip(*times, strict=True)))

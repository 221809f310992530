"""How a prompt's room is divided, so that it is full and most of it repeats the prompt before.

A provider's cache ends at the first changed word. Each turn changes what it calls up and the messages after
that, and each step of the window's start changes everything. Longer steps are rarer, but leave more unused.
"""

from collections.abc import Sequence
from statistics import fmean

from hitherto.settings.groups import ContextSettings

RECAP_SHARE = 0.35
"""Of memory's share, less the pins."""

_STEP = 0.25
_GIVEN_UP = 0.017
"""Of the room. On the last turn or two before a step, what is called up gives way by this much."""
_MAY_CHANGE = 0.12
"""Of the room, on the average turn. That is under 14% of a prompt of the average size."""
_LEAST_TO_CACHE = 24_000
"""Too much of a smaller prompt changes in any case, so there recall gets all that memory has left."""
_LEAST_CALLED_UP, _MOST_CALLED_UP = 1100, 8000
_USUAL_SHARE: float = ContextSettings.model_fields["memory_share"].default
_SIGNIFICANT_BITS = 5


def step_of(room: int) -> int:
    """The tokens by which the window's start moves."""
    return max(int(room * _STEP), 1)


def most_called_up(room: int, share: int, recent_costs: Sequence[int]) -> int:
    """The tokens for a turn's facts and passages, given memory's share and the size of the chat's messages."""
    if room < _LEAST_TO_CACHE:
        return share
    message = fmean(recent_costs or [0])
    # A turn adds two messages, and the one before them loses its memory.
    spare = room * _MAY_CHANGE - 3 * message - 2 * message * (1 - _STEP / 2) / _STEP
    return int(min(max(spare, _LEAST_CALLED_UP), _MOST_CALLED_UP) * share / (room * _USUAL_SHARE))


def set_aside(room: int, called_up: int) -> int:
    """The part of a turn's `called_up` tokens that the window never takes."""
    if room < _LEAST_TO_CACHE:  # There it is all of memory's share, which many turns have no use for.
        return max(called_up // 2, min(called_up, _LEAST_CALLED_UP))
    return max(called_up - int(room * _GIVEN_UP), called_up // 2)


def rounded(tokens: int) -> int:
    """Down by at most a sixteenth, so that a size which wavers does not reword the recap on every turn."""
    lost = max(tokens.bit_length() - _SIGNIFICANT_BITS, 0)
    return max(tokens, 0) >> lost << lost

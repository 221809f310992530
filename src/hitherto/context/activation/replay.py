"""A turn's scan as a function of the path alone.

Nothing is stored of sticky and cooldown. The turns before this one are scanned again instead, one for each
reply on the path, and every roll is seeded from the messages. So a swipe, a deletion or a branch has nothing
to put right.
"""

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass, replace

from hitherto.context.activation.effects import Effects
from hitherto.context.activation.keys import RegexTime
from hitherto.context.activation.scan import Outcome, scan
from hitherto.context.activation.setup import Moment, Setup
from hitherto.text.hashing import digest
from hitherto.timeline.messages import Message

LONGEST_REPLAY = 1000
_SHORTEST_REPLAY = 50
_SCANS_OF_TIME_FOR_A_REPLAY = 4
_STEP = 100
"""A replay's start moves this many messages at a time. If it slid along, a cooldown that is always triggered
again would be at the same point of its cycle in every turn."""


@dataclass(frozen=True, slots=True)
class Recent:
    """The end of the path, without hidden messages."""

    messages: Sequence[Message]
    total: int
    """How many the whole path has. Only books that count messages need it to be exact."""


def messages_needed(setup: Setup, total: int) -> int:
    return total - _first_replayed(setup, total) + _lead(setup)


def activate(
    setup: Setup, recent: Recent, budget: int, usual_budget: int, memo: MutableMapping[object, Effects]
) -> Outcome:
    """`usual_budget` is what earlier turns are taken to have had. `memo` only saves time."""
    names = setup.settings.lorebook_scan_names
    texts = [(f"{m.name}: {m.text}" if names and m.name else m.text).strip() for m in recent.messages]
    skipped, reach = recent.total - len(texts), setup.reach

    def moment(end: int, tokens: int) -> Moment:
        # Not the newest message's key, so that a query rolls as it will once it is a message.
        last = recent.messages[max(end - 2, 0) : end]
        seed = digest(*(m.key for m in last[:-1]), *(m.text for m in last[-1:]))
        return Moment(texts[max(end - reach, 0) : end], skipped + end, seed, tokens)

    start = max(_first_replayed(setup, recent.total) - skipped, 0 if skipped else 1)
    replies = [end for end in range(start, len(texts)) if recent.messages[end].role == "assistant"]
    replayed, own = RegexTime(_SCANS_OF_TIME_FOR_A_REPLAY), RegexTime()
    effects = _replay(setup, [moment(end, usual_budget) for end in replies], replayed, memo)
    outcome = scan(setup, moment(len(texts), budget), effects, own)
    if own.ran_out or replayed.ran_out:
        problem = "The lorebooks' regex keys took too long together, so some were not tried."
        return replace(outcome, problems=[*outcome.problems, problem])
    return outcome


def _replay(
    setup: Setup, moments: Sequence[Moment], regex_time: RegexTime, memo: MutableMapping[object, Effects]
) -> Effects:
    marks, mark = [], digest(setup.settings, setup.names, setup.sources, setup.recap)
    books = tuple(setup.books.items())
    for moment in moments:
        mark = hash((mark, moment.now, moment.seed, moment.budget, *moment.texts))
        marks.append((books, mark))
    done = next((count for count in range(len(marks), 0, -1) if marks[count - 1] in memo), 0)
    effects = memo[marks[done - 1]] if done else Effects()
    exact: dict[object, Effects] = {}
    for index in range(done, len(moments)):
        effects = scan(setup, moments[index], effects, regex_time).effects
        if not regex_time.ran_out:  # If it does, the next turn goes on from here.
            exact = {marks[index]: effects}
    memo.update(exact)
    return effects


def _first_replayed(setup: Setup, total: int) -> int:
    longest = max((book.longest_effect for book in setup.books), default=0)
    if not longest:
        return total
    return max(total - min(_SHORTEST_REPLAY + 2 * longest, LONGEST_REPLAY), 0) // _STEP * _STEP


def _lead(setup: Setup) -> int:
    return max(setup.reach, 2)  # The seed takes two.

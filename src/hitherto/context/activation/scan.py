"""One scan: passes over the books until no more entries activate."""

from dataclasses import dataclass
from enum import Enum, auto

from hitherto.context.activation.book import Book
from hitherto.context.activation.effects import Effects
from hitherto.context.activation.entries import Entry
from hitherto.context.activation.groups import group_winners
from hitherto.context.activation.keys import RegexTime
from hitherto.context.activation.macros import with_names
from hitherto.context.activation.matching import Matcher
from hitherto.context.activation.setup import Moment, Setup
from hitherto.text.hashing import digest

_DIGEST_RANGE = 2**48


@dataclass(frozen=True, slots=True)
class Activation:
    entry: Entry
    text: str
    """Its content, with the macros expanded."""
    reason: str


@dataclass(frozen=True, slots=True)
class Outcome:
    active: list[Activation]
    """In the order of their claims on the budget."""
    over_budget: list[Entry]
    problems: list[str]
    effects: Effects
    """For the next turn's scan."""


class _Pass(Enum):
    FIRST = auto()
    RECURSION = auto()
    DEEPER = auto()


def scan(setup: Setup, moment: Moment, effects: Effects, regex_time: RegexTime) -> Outcome:
    return _Scan(setup, moment, effects.at(moment.now), regex_time).run()


class _Scan:
    def __init__(self, setup: Setup, moment: Moment, effects: Effects, regex_time: RegexTime) -> None:
        self._setup = setup
        self._settings = setup.settings
        self._moment = moment
        self._effects = effects
        self._regex_time = regex_time
        self._depth = setup.settings.lorebook_scan_depth
        # The lowest is the one that is open.
        self._levels = sorted({level for book in setup.books for level in book.recursion_levels})
        self._recursed: list[str] = []
        self._recursed_tokens = 0
        self._active: dict[Entry, Activation] = {}
        self._unlucky: set[Entry] = set()
        self._over_budget: dict[Entry, None] = {}
        self._problems: dict[str, None] = {}

    def run(self) -> Outcome:
        kind: _Pass | None = _Pass.FIRST
        passes = 0
        while kind:
            recursed = [] if kind is _Pass.DEEPER else self._recursed
            matcher = Matcher(self._setup, self._moment.texts, self._depth, recursed, self._regex_time)
            fed = self._admit(self._accepted(kind, matcher))
            self._problems |= dict.fromkeys(matcher.problems)
            passes += 1
            kind = None if passes == self._settings.lorebook_max_passes else self._next_pass(kind, fed)
        effects = self._effects.after(self._active, self._moment.now)
        return Outcome(list(self._active.values()), list(self._over_budget), list(self._problems), effects)

    def _accepted(self, kind: _Pass, matcher: Matcher) -> dict[Entry, str]:
        """The entries that this pass calls up and that win their groups, each with the reason."""
        books, sticky = self._candidates(matcher), self._effects.sticky
        reasons = {
            entry: reason
            for entry, book in books.items()
            if self._is_eligible(entry, kind) and (reason := self._reason(book, entry, kind, matcher))
        }
        winners = group_winners(
            sorted(reasons, key=lambda entry: entry not in sticky),
            active=self._active,
            sticky=sticky,
            scoring=self._settings.lorebook_group_scoring,
            score=lambda entry: matcher.score(books[entry], entry),
            roll=self._roll,
        )
        return {entry: reasons[entry] for entry in winners}

    def _candidates(self, matcher: Matcher) -> dict[Entry, Book]:
        found = [
            ((rank, -entry.order, number, book.index[entry]), entry, book)
            for number, (book, rank) in enumerate(self._setup.books.items())
            for entry in book.candidates(matcher.text_at).union(
                e for e in self._effects.sticky if e in book.index
            )
            if entry not in self._active and entry not in self._unlucky
        ]
        return {entry: book for _, entry, book in sorted(found, key=lambda candidate: candidate[0])}

    def _is_eligible(self, entry: Entry, kind: _Pass) -> bool:
        if self._moment.now < entry.delay or (entry.triggers and self._moment.trigger not in entry.triggers):
            return False
        if entry.characters and (self._setup.names["char"] in entry.characters) == entry.excludes_characters:
            return False
        if entry in self._effects.sticky:
            return True
        if entry in self._effects.cooldown:
            return False
        if kind is not _Pass.RECURSION:
            return not entry.recursion_level
        if entry.not_by_recursion and self._settings.lorebook_recursion:
            return False
        return not entry.recursion_level or entry.recursion_level <= self._levels[0]

    def _reason(self, book: Book, entry: Entry, kind: _Pass, matcher: Matcher) -> str | None:
        if entry.constant:
            return "is constant"
        key = matcher.key_for(book, entry)
        if key is None:
            return (
                "is sticky, and was called up in an earlier turn" if entry in self._effects.sticky else None
            )
        return f'has the key "{key:.80}"' + (", found by recursion" if kind is _Pass.RECURSION else "")

    def _admit(self, accepted: dict[Entry, str]) -> bool:
        """Roll for each, and charge the budget. Returns whether any of them feeds recursion."""
        # Of the earlier passes, SillyTavern counts only what fed recursion.
        spent, fed = self._recursed_tokens, []
        for entry, reason in accepted.items():
            if (
                entry not in self._effects.sticky
                and self._roll(entry.book, entry.uid) * 100 >= entry.probability
            ):
                self._unlucky.add(entry)
                continue
            text = with_names(entry.content, self._setup.names)
            spent += (tokens := self._setup.count(f"{text}\n"))
            if not entry.ignores_budget and (self._over_budget or spent >= self._moment.budget):
                self._over_budget[entry] = None
                continue
            self._active[entry] = Activation(entry, text, f"{entry.label} {reason}.")
            if entry.feeds_recursion:
                fed.append(text)
                self._recursed_tokens += tokens
        if any(fed):
            self._recursed.append("\n".join(fed))
        return bool(fed)

    def _next_pass(self, last: _Pass, fed: bool) -> _Pass | None:
        settings = self._settings
        if not self._over_budget:
            if settings.lorebook_recursion and (fed or (last is _Pass.DEEPER and self._recursed)):
                return _Pass.RECURSION
            deepest = min(settings.lorebook_min_activations_depth, len(self._moment.texts))
            if len(self._active) < settings.lorebook_min_activations and self._depth < deepest:
                self._depth += 1
                return _Pass.DEEPER
        if len(self._levels) > 1:
            del self._levels[0]
            return _Pass.RECURSION
        return None

    def _roll(self, *subject: str) -> float:
        return digest(self._moment.seed, *subject) / _DIGEST_RANGE

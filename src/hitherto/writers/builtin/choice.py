"""Which of a scene's quotes make its recap."""

import heapq
from collections import Counter
from collections.abc import Sequence

from hitherto.memory.recaps import Line
from hitherto.text.everyday_words import EVERYDAY_WORDS
from hitherto.text.names import is_addressed, is_place
from hitherto.text.tokens import estimate_tokens
from hitherto.text.words import content_words
from hitherto.writers.builtin.quotes import LONGEST_QUOTE, Quote, to_line
from hitherto.writers.builtin.reading import Sentence, speaker_terms

_SLIGHT = 0.4
"""The share of the best quote's weight below which a quote is not worth its room."""
_REPETITION = 0.2
"""The share of its value that a quote loses if all its words have been told."""
_NAME_LEFT_OUT = 20.0
"""A name that is slight in one scene may run through the story, so it is worth some room."""
_STRONG = 1.5
"""The weight from which a quote does not give way to one that only brings a name."""
_BEFORE_ANY_NAME = 10
_MOST_MENTIONS = 3
_SHORTEST_LINE = 10
_LINE_OVERHEAD = 20
"""Tokens added to a quote's length when its names are valued, so that a bare name does not win."""


def choose_lines(sentences: Sequence[Sentence], quotes: Sequence[Quote], tokens: int) -> list[Line]:
    """The best quotes that fit, in the scene's order. `quotes` are best first."""
    choice = _Choice(sentences, tokens)
    quotes = [quote for quote in quotes if quote.weight >= _SLIGHT * quotes[0].weight]
    # A value only falls as lines are taken, so only the front of the queue needs valuing again.
    queue = [(-choice.value(quote), at) for at, quote in enumerate(quotes)]
    heapq.heapify(queue)
    while queue and (choice.room >= _SHORTEST_LINE or not choice.lines):
        at = heapq.heappop(queue)[1]
        if not choice.allows(quotes[at]):
            continue
        entry = (-choice.value(quotes[at]), at)
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
        else:
            choice.take(quotes[at])
    return [choice.lines[start] for start in sorted(choice.lines)] or [
        choice.line(quotes[0].passage, quotes[0])
    ]


class _Choice:
    def __init__(self, sentences: Sequence[Sentence], tokens: int) -> None:
        self.room = tokens
        self.lines: dict[int, Line] = {}
        self._sentences = sentences
        self._longest = min(tokens - 1, LONGEST_QUOTE)
        self._used: set[int] = set()
        self._told: set[str] = set()
        self._untold_names = _mentions(sentences)

    def allows(self, quote: Quote) -> bool:
        fits = min(quote.tokens, self._longest) < self.room
        return fits and self._used.isdisjoint(quote.passage) and self._used.isdisjoint(quote.question)

    def value(self, quote: Quote) -> float:
        terms = self._terms(quote)
        plot = quote.weight**2 * (1 - _REPETITION * len(terms & self._told) / (len(terms) or 1))
        names = sum(map(self._untold_names.__getitem__, self._untold_names.keys() & terms))
        if quote.weight >= _STRONG:
            plot *= _BEFORE_ANY_NAME
        return plot + _NAME_LEFT_OUT * names * quote.weight / (quote.tokens + _LINE_OVERHEAD)

    def take(self, quote: Quote) -> None:
        lines = {part.start: self.line(part, quote) for part in (quote.question, quote.passage) if part}
        cost = sum(estimate_tokens(line.text) + 1 for line in lines.values())
        if cost <= self.room:
            self.room -= cost
            self.lines |= lines
            self._used.update(quote.question, quote.passage)
            for term in self._terms(quote):
                self._told.add(term)
                self._untold_names.pop(term, None)

    def line(self, part: range, quote: Quote) -> Line:
        return to_line(self._sentences[part.start : part.stop], quote.weight, self._longest)

    def _terms(self, quote: Quote) -> set[str]:
        return set[str]().union(*[self._sentences[at].terms for at in (*quote.question, *quote.passage)])


def _mentions(sentences: Sequence[Sentence]) -> dict[str, int]:
    """How often each word of a name is used, other than to call somebody. A place counts twice."""
    mentions: Counter[str] = Counter()
    for sentence in sentences:
        for name in sentence.names:
            if not is_addressed(sentence.text, name):
                mentions.update(content_words(name.name) * (1 + is_place(sentence.text, name)))
    known = EVERYDAY_WORDS | speaker_terms(sentences)
    return {term: min(times, _MOST_MENTIONS) for term, times in mentions.items() if term not in known}

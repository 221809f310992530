"""Titles, made of the name and the thing that a recap speaks of most."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from hitherto.memory.recaps import Draft, Line
from hitherto.text.everyday_words import EVERYDAY_WORDS
from hitherto.text.stop_words import PARTICLES, STOP_WORDS
from hitherto.text.words import HAN, content_words
from hitherto.writers.builtin.cues import NUMBERS, SCENERY, TURNING_POINTS
from hitherto.writers.builtin.reading import Sentence

_ENGLISH_THING = re.compile(
    r"\b(?:[Tt]he|[Aa]n?|[Mm]y|[Yy]our|[Hh]is|[Oo]ur) ([a-z]{3,20})\b(?!['’-]| [A-Z]|, [a-z]+ [a-z]+[.,])"
    r"(?: ([a-z]{2,20})\b)?"
)
_GERMAN_THING = re.compile(r"\b[Dd](?:er|ie|as) [A-ZÄÖÜ][a-zäöüß]{3,20}\b")
_UNSPACED_THING = re.compile(
    rf"(?<![{HAN}])[{HAN}]{{2,4}}(?![{HAN}])"
    rf"|(?<=[{PARTICLES}])(?:(?![{PARTICLES}])[{HAN}]){{2,3}}(?![^\W{PARTICLES}])"
)
_NO_SUBJECT = EVERYDAY_WORDS | SCENERY | NUMBERS


def scene_title(sentences: Sequence[Sentence], lines: Sequence[Line]) -> str:
    """`lines` are the scene's recap: a title should name what the reader finds under it."""
    told = _weight_by_term(lines)
    uses = Counter(chain.from_iterable(sentence.terms for sentence in sentences))
    speakers = set(content_words(" ".join({sentence.source.speaker for sentence in sentences})))

    def best(phrases: Iterable[str]) -> str:
        scores = {"": 0.0}
        for phrase, times in Counter(phrases).items():
            terms = content_words(phrase)
            if terms and speakers.isdisjoint(terms) and not _NO_SUBJECT.issuperset(terms):
                prominence = min(
                    told.get(term, 0) * math.log2(0.1 + min(uses[term] or 1, 2 * times - 1)) for term in terms
                )
                stake = 1 if TURNING_POINTS.isdisjoint(terms) else 2
                scores[phrase] = prominence * stake * (1 + math.log(times * len(terms)) / 2)
        return max(scores, key=scores.__getitem__)

    name = best(s.text[name.start : name.end] for s in sentences for name in s.names)
    speakers.update(content_words(name))
    text = "\n".join(sentence.text for sentence in sentences)
    if thing := best(_english_things(text)):
        return f"{name} and the {thing}" if name else f"The {thing}"
    recurring = [thing for thing in _UNSPACED_THING.findall(text)[:100] if text.count(thing) > 1]
    title = best(_GERMAN_THING.findall(text) + recurring) or name
    return title[:1].upper() + title[1:]


def chapter_title(parts: Sequence[Draft], lines: Sequence[Line]) -> str:
    """The title of the part that the chapter's own lines bear out best."""
    told = _weight_by_term(lines)

    def borne_out(title: str) -> float:
        weights = [math.sqrt(told.get(term, 0)) for term in content_words(title)]
        return sum(weights) / max(2, len(weights))

    return max((part.title for part in parts if part.title), key=borne_out, default="")


def _weight_by_term(lines: Iterable[Line]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for line in lines:
        for term in set(content_words(line.text)):
            weights[term] = weights.get(term, 0) + line.weight**2
    return weights


def _english_things(text: str) -> Iterator[str]:
    """A word after an article is a noun if no other content word follows. Two words are one if they recur."""
    for (first, second), times in Counter(_ENGLISH_THING.findall(text)).items():
        if first not in STOP_WORDS and (not second or second in STOP_WORDS):
            yield from [first] * times
        elif first not in STOP_WORDS and times > 1 and not second.endswith(("s", "ed")):
            yield from [f"{first} {second}"] * times

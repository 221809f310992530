"""Titles, made of the name and the thing that a scene speaks of most."""

import re
from collections import Counter
from collections.abc import Sequence

from hitherto.memory.recaps import Draft, join_lines
from hitherto.text.everyday_words import EVERYDAY_WORDS
from hitherto.text.stop_words import PARTICLES, STOP_WORDS
from hitherto.text.words import HAN, content_words
from hitherto.writers.builtin.reading import Sentence

_THING = re.compile(
    r"\b(?:[Tt]he|[Aa]n?|[Mm]y|[Yy]our|[Hh]is|[Oo]ur) ([a-z]{3,20})\b(?!['’-])(?: ([a-z]{3,20})\b(?!['’-]))?"
)
_GERMAN_THING = re.compile(r"\b(?:[Dd]er|[Dd]ie|[Dd]as) [A-ZÄÖÜ][a-zäöüß]{3,20}\b")
_UNSPACED_THING = re.compile(rf"(?:(?![{PARTICLES}])[{HAN}]){{2,4}}")


def scene_title(sentences: Sequence[Sentence], lines: str) -> str:
    """`lines` is the scene's recap: a title should name what the reader finds under it."""
    told = set(content_words(lines))
    speakers = set(content_words(" ".join({sentence.source.speaker for sentence in sentences})))
    uses = Counter(term for sentence in sentences for term in sentence.terms)
    text = "\n".join(sentence.text for sentence in sentences)

    def prominence(phrase: str, times: int) -> float:
        terms = content_words(phrase)
        if not terms or speakers.intersection(terms):
            return 0
        return (times + min(uses[term] for term in terms)) * (2 if told.issuperset(terms) else 1)

    def best(phrases: Counter[str]) -> str:
        ranked = [(prominence(phrase, times), phrase) for phrase, times in phrases.most_common(12)]
        score, phrase = max(ranked, key=lambda pair: pair[0], default=(0, ""))
        return phrase if score > 2 else ""

    name = best(Counter(s.text[n.start : n.end] for s in sentences for n in s.names))
    if thing := best(_english_things(text)):
        return f"{name} and the {thing}" if name else f"The {thing}"
    thing = best(Counter(_GERMAN_THING.findall(text) + _UNSPACED_THING.findall(text)))
    title = thing or name
    return title[:1].upper() + title[1:]


def chapter_title(parts: Sequence[Draft], lines: str) -> str:
    """The title of the part that the chapter's own lines bear out best."""
    uses = Counter(content_words(lines + "\n" + join_lines(line for part in parts for line in part.lines)))
    titles = [part.title for part in parts if part.title]
    return max(titles, key=lambda t: sum(uses[term] ** 0.5 for term in content_words(t)[:3]), default="")


def _english_things(text: str) -> Counter[str]:
    """A word after an article is a noun if no other content word follows it."""
    things: Counter[str] = Counter()
    for first, second in _THING.findall(text):
        if first in STOP_WORDS:
            continue
        words = [first] if not second or second in STOP_WORDS else [first, second]
        if not EVERYDAY_WORDS.issuperset(content_words(words[-1])):
            things[" ".join(words)] += 1
    return Counter({thing: times for thing, times in things.items() if " " not in thing or times > 1})

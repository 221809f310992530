"""Facts: for each name that recurs, the quotes that say what it is and what last became of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from hitherto.memory.recaps import Fact
from hitherto.text.names import SPEECH_VERB, Mention
from hitherto.writers.builtin.quotes import Quote, to_line
from hitherto.writers.builtin.reading import Sentence

_MOST_ENTITIES = 12
_LEAST_NEWS = 0.75
"""The weight below which a quote is too slight to replace what was last known."""

_DEFINED_AFTER = re.compile(
    r"(?: is| was|['’]s) (?:an?|the|my|our|his|her|their) |, (?:an?|the|my|our|who) | (?:ist|war) (?:ein|mein|d)"
    r"|, (?:ein|mein|unser)| — |是|は.{1,20}(?:だ|です)"
)
_DEFINED_BEFORE = re.compile(
    r"(?:(?:[Tt]his|[Tt]hat)(?: is|['’]s)|I['’]m|I am|name(?: is| was|['’]s)|called|named|call(?:ing|s)? \w+"
    r"|(?:[Mm]y|[Hh]is|[Hh]er|[Oo]ur) (?:\w+ )?(?:brother|sister|mother|father|wife|husband|son|daughter|friend),?"
    r"|heiß[et]|зовут) (?:the )?$|叫$"
)
_KINDS = {
    "location": "Abbey Bay Bridge Camp Castle City Creek Falls Forest Fort Gate Hall Harbor Harbour Hill Inn "
    "Island Isle Keep Lake Market Mountain Mountains Pass Port River Road Sea Square Station Street Tavern "
    "Temple Tower Town Vale Valley Village Well Wood Woods",
    "faction": "Academy Alliance Army Brotherhood Church Circle Clan Company Corporation Council Court Cult "
    "Empire Guard Guild House Kingdom League Legion Ministry Office Order Republic Society Union Watch",
    "item": "Amulet Axe Bag Blade Book Bow Cloak Crown Dagger Gem Key Map Orb Potion Ring Scroll Shield Staff "
    "Stone Sword Tome Wand",
}
_KIND_BY_WORD = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_PLACE_BEFORE = re.compile(
    r"\b(?:in|into|at|on|near|toward|towards|reach(?:ed|es)?|(?:go|get|went|way|road|back|travel) to|nach|в|из)"
    r" (?:the )?$"
)
_GAZE_BEFORE = re.compile(r"\b(?:look|glanc|star|smil|nod|point|wink|grin|shout|wav|glar)\w* \w+ $")
_PERSON_AFTER = re.compile(rf" {SPEECH_VERB}|,? who\b|さん|様|[说问]")

_Place = tuple[int, Mention]
"""A sentence's index, and a name in it."""


def find_facts(sentences: Sequence[Sentence], quotes: Sequence[Quote]) -> Iterator[Fact]:
    """`quotes` are all of the scene's, best first."""
    covering: defaultdict[int, list[Quote]] = defaultdict(list)
    for quote in quotes:
        for at in range(quote.start, quote.end):
            covering[at].append(quote)
    voices = {sentence.voice for sentence in sentences} | {sentence.source.speaker for sentence in sentences}
    entities = sorted(_entities(sentences).items(), key=lambda entity: -len(entity[1]))
    for name, places in entities[:_MOST_ENTITIES]:
        found: dict[str, Quote] = {}
        if defining := [at for at, mention in places if _defines(sentences[at].text, mention)]:
            fullest = max(covering[defining[0]], key=lambda q: (q.start == defining[0], q.weight * q.end))
            found["description"] = fullest
        if len({at for at, _ in places}) > 1:
            about = (covering[at][0] for at, mention in places if _is_about(sentences[at], mention))
            if news := [q for q in about if q.weight >= _LEAST_NEWS and q not in found.values()]:
                found["latest"] = max(news, key=lambda q: q.weight * (1 + q.start / len(sentences)))
        aliases = tuple(dict.fromkeys(mention.name for _, mention in places if mention.name != name))
        kind = "character" if not voices.isdisjoint((name, *aliases)) else _kind(name, places, sentences)
        for attribute, quote in found.items():
            line = to_line(sentences[quote.start : quote.end], quote.weight)
            yield Fact(name, attribute, line, kind, aliases)


def _entities(sentences: Sequence[Sentence]) -> dict[str, list[_Place]]:
    """Where each name occurs. "Finch" counts for "Orla Finch" if no other full name has it."""
    places = [(at, mention) for at, sentence in enumerate(sentences) for mention in sentence.names]
    full_names: defaultdict[str, set[str]] = defaultdict(set)
    for name in {mention.name for _, mention in places}:
        words = name.split()
        if len(words) == 2 and _KIND_BY_WORD.keys().isdisjoint(words):
            for word in words:
                full_names[word].add(name)
    entities = defaultdict(list)
    for at, mention in places:
        owners = full_names.get(mention.name, set())
        entities[min(owners) if len(owners) == 1 else mention.name].append((at, mention))
    return entities


def _before(text: str, mention: Mention) -> str:
    return text[max(0, mention.start - 30) : mention.start]


def _defines(text: str, mention: Mention) -> bool:
    before = _before(text, mention)
    if "?" in text[-3:] or _PLACE_BEFORE.search(before):
        return False
    introduced = _DEFINED_BEFORE.search(before) and not text.startswith(("'s", "’s"), mention.end)
    return bool(introduced or _DEFINED_AFTER.match(text, mention.end))


def _is_about(sentence: Sentence, mention: Mention) -> bool:
    """A sentence is not about the one who is merely said to speak it, or is spoken to."""
    before, after = _before(sentence.text, mention), sentence.text[mention.end : mention.end + 1]
    addressed = after in ",.!?" and (before.endswith(", ") or not before.strip('"“'))
    return not addressed and not (sentence.has_speech and sentence.narration[mention.start] != " ")


def _kind(name: str, places: Sequence[_Place], sentences: Sequence[Sentence]) -> str:
    words = name.split()
    if kind := len(words) > 1 and (_KIND_BY_WORD.get(words[-1]) or _KIND_BY_WORD.get(words[0])):
        return kind
    votes: Counter[str] = Counter()
    for at, mention in places:
        text = sentences[at].text
        before = _before(text, mention)
        if mention.title or _PERSON_AFTER.match(text, mention.end):
            votes["character"] += 3
        elif _PLACE_BEFORE.search(before) and not _GAZE_BEFORE.search(before):
            votes["character" if text.startswith(("'s", "’s"), mention.end) else "location"] += 2
        else:
            votes["lore" if before.lower().endswith("the ") else "character"] += 1
    return votes.most_common(1)[0][0]

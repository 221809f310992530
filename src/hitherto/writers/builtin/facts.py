"""Facts: for each name that recurs, the quotes that say what it is and what last became of it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hitherto.memory.condense import DESCRIPTION
from hitherto.memory.recaps import Fact
from hitherto.text.everyday_words import GESTURES
from hitherto.text.names import SPEECH_VERB, Mention, is_addressed, is_introduced
from hitherto.writers.builtin.cues import NUMBERS, TURNING_POINTS
from hitherto.writers.builtin.quotes import Quote, to_line
from hitherto.writers.builtin.reading import Sentence

_FULL_ENOUGH = 18
"""A shorter sentence, in tokens, takes the next one along."""
_SUBJECT_WITHIN = 6
_WELL_KNOWN = 3
"""A name in this many sentences gets a fact even if none of them is about it."""
_LEAST_NEWS = 0.5
"""The weight below which a quote is too slight to replace what was last known."""

_DEFINED_AFTER = re.compile(
    r" (?:is|was) (?:an?|the|my|our|his|her|their) |, (?:an?|the|my|our) "
    r"| (?:ist|war) (?:ein|mein|d)|, (?:ein|mein|unser)| — |是|は.{0,20}[^ぁ-ん](?:だ|です)"
)
_ANNOUNCED = re.compile(r"""(?:, [\w ]{1,30})?\.["”]?$|,["”] s?he sa""")
_KINDS = {
    "location": """Abbey Bay Bridge Camp Castle City Creek Falls Forest Fort Gate Hall Harbor Harbour Hill
        House Inn Island Isle Keep Lake Market Mountain Mountains Pass Port River Road Sea Square Station
        Street Tavern Temple Tower Town Vale Valley Village Well Wood Woods""",
    "faction": """Academy Alliance Army Brotherhood Church Circle Clan Company Corporation Council Court Cult
        Empire Guard Guild Kingdom League Legion Ministry Office Order Republic Society Union Watch""",
    "item": """Amulet Axe Bag Blade Book Bow Cloak Crown Dagger Gem Key Map Orb Potion Ring Scroll Shield
        Staff Stone Sword Tome Wand""",
}
_KIND_BY_WORD = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_PLACE_BEFORE = re.compile(
    r"\b(?:in|into|at|on|near|towards?|reach(?:ed|es)?|(?:go|get|went|way|road|back|travel) to|nach|в|из)"
    r" (?:the )?$"
)
_GAZE_BEFORE = re.compile(r"\b(?:look|glanc|star|smil|nod|point|wink|grin|shout|wav|glar)\w* \w+ $")
_PERSON_AFTER = re.compile(rf" {SPEECH_VERB}|,? who\b|さん|様|[说问]")

_Place = tuple[int, Mention]
"""A sentence's index, and a name in it."""


def find_facts(sentences: Sequence[Sentence], quotes: Sequence[Quote]) -> Iterator[Fact]:
    weights = {(quote.start, quote.end): quote.weight for quote in quotes}
    voices = {sentence.voice for sentence in sentences} | {sentence.source.speaker for sentence in sentences}
    for name, places in _entities(sentences).items():
        starts: dict[str, int] = {}
        if defining := [at for at, mention in places if _defines(sentences[at], mention)]:
            starts[DESCRIPTION] = defining[0]
        news = {at: weights[at, at + 1] for at, mention in places if _is_about(sentences[at], mention)}
        news = {at: weight for at, weight in news.items() if weight >= _LEAST_NEWS and at not in defining}
        if news and len(places) > 1:
            starts["latest"] = max(news, key=lambda at: news[at] * (1 + at / len(sentences)))
        elif len({at for at, _ in places}) >= _WELL_KNOWN:
            starts["mention"] = max((at for at, _ in places), key=lambda at: weights[at, at + 1])
        if not starts:
            continue
        spellings = (sentences[at].text[mention.start : mention.end] for at, mention in places)
        aliases = tuple(dict.fromkeys([name, *(mention.name for _, mention in places), *spellings]))
        kind = "character" if voices.intersection(aliases) else _kind(name, places, sentences)
        for attribute, start in starts.items():
            end = start + 1
            while (start, end + 1) in weights and sum(s.tokens for s in sentences[start:end]) < _FULL_ENOUGH:
                end += 1
            yield Fact(name, attribute, to_line(sentences[start:end], weights[start, end]), kind, aliases[1:])


def _entities(sentences: Sequence[Sentence]) -> dict[str, list[_Place]]:
    """Where each name occurs. "Finch" counts for "Orla Finch" if no other full name has it."""
    places = [(at, mention) for at, sentence in enumerate(sentences) for mention in sentence.names]
    full_names: defaultdict[str, set[str]] = defaultdict(set)
    for name in {mention.name for _, mention in places}:
        words = name.split()
        if len(words) == 2 and _KIND_BY_WORD.keys().isdisjoint(words) and words[1].lower() not in NUMBERS:
            for word in words:
                full_names[word].add(name)
    entities = defaultdict(list)
    for at, mention in places:
        owners = full_names.get(mention.name, set())
        entities[min(owners) if len(owners) == 1 else mention.name].append((at, mention))
    return entities


def _before(text: str, mention: Mention) -> str:
    return text[max(0, mention.start - 30) : mention.start]


def _defines(sentence: Sentence, mention: Mention) -> bool:
    text, before = sentence.text, _before(sentence.text, mention)
    if "?" in text[-3:] or _PLACE_BEFORE.search(before) or text.startswith(("'s ", "’s "), mention.end):
        return False
    announced = " " in mention.name and not before.strip('"“') and _ANNOUNCED.match(text, mention.end)
    if announced or is_introduced(text, mention):
        return True
    is_subject = not before.endswith((", ", " of ", " to ", " with ", " from "))
    return is_subject and bool(_DEFINED_AFTER.match(text, mention.end))


def _is_about(sentence: Sentence, mention: Mention) -> bool:
    """A sentence is about its subject, or about anyone in a turning point, but not whom it addresses."""
    if is_addressed(sentence.text, mention):
        return False
    if sentence.has_speech and sentence.narration[mention.start] != " ":
        return False
    if not sentence.terms.isdisjoint(TURNING_POINTS):
        return True
    return mention.start <= _SUBJECT_WITHIN and sentence.terms.isdisjoint(GESTURES)


def _kind(name: str, places: Sequence[_Place], sentences: Sequence[Sentence]) -> str:
    words = name.split()
    if kind := len(words) > 1 and (_KIND_BY_WORD.get(words[-1]) or _KIND_BY_WORD.get(words[0])):
        return kind
    votes: defaultdict[str, float] = defaultdict(float)
    for at, mention in places:
        text = sentences[at].text
        before = _before(text, mention)
        if mention.title or _PERSON_AFTER.match(text, mention.end):
            votes["character"] += 3
        elif _PLACE_BEFORE.search(before) and not _GAZE_BEFORE.search(before):
            votes["character" if text.startswith(("'s", "’s"), mention.end) else "location"] += 2
        elif before.lower().endswith("the "):
            votes["lore"] += 1
        elif before.endswith((" to ", " from ", " of ")):
            votes["location"] += 0.5
        else:
            votes["character"] += 1
    return max(votes, key=votes.__getitem__)

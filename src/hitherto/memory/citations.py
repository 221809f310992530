"""Checks what a model wrote against what it was written from, by its names, numbers and rare words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from hitherto.memory.recaps import Hints, KnownEntity
from hitherto.text.cached import cached_property
from hitherto.text.names import TITLES, find_names
from hitherto.text.numbers import figures_in, numbers_in, without_dates
from hitherto.text.sentences import split_sentences
from hitherto.text.words import EVERYDAY_WORDS, content_words

# Tells the names in a recap's line from its ordinary words, with no dictionary.
# A capital inside a sentence marks a name. At a sentence's start, in Title Case and on a German noun it says nothing,
# so there a word counts as a name only when it also stands where a name would.


Language = Literal["en", "de"] | None

_REPORTING = """
accept acknowledge admit advise agree agreement announce apologise apologize appreciate argue arrive assure
claim comment complain compliment confess confirm congratulate consider conversation decide decision decline
demand deny describe discover discuss emphasise emphasize encourage encouragement experience explain express
gratitude greet importance inform inquire insist instruct intend introduce invite joke learn leave mention
note observe offer order plan praise promise propose react realise realize reassure recall recognise recognize
recount refuse reject remain remark remind reply report request respond return reveal share speak spoke state
suggest suspect tease urge warn
"""
PLAIN_WORDS = EVERYDAY_WORDS | frozenset(content_words(_REPORTING))
"""What any recap may say in its own voice. To find one of these in a message too is chance."""
HONORIFICS = frozenset(content_words(" ".join([*TITLES, "young"])))
"""A recap may add one of these to a name, and it tells nobody apart."""

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*|[:\"“„«(—–,]")
_MARKERS: dict[Language, re.Pattern[str]] = {
    "en": re.compile(r"\b(?:the|and|of|you|with|that|is|it|to|his|she|about)\b"),
    "de": re.compile(r"\b(?:der|die|das|und|nicht|ist|ich|eine?|zu|mit|den|sie)\b"),
}
_ENGLISH_ORDINARY = re.compile(
    r"""\w{3,}(?:ing|ed|ly|ion|ness|ment|ance|ence|ity|ship|ful|less|ous|ive|able|ure|fall|wards?|one|body)
    |anger|autumn|blood|calm|chaos|cold|danger|dark|dawn|day|daybreak|daylight|dinner|doubt|dusk|fear|fire|fog
    |food|grief|guilt|heat|help|hope|hunger|ice|laughter|light|luck|magic|midnight|mist|money|music|news|night
    |noon|pain|panic|peace|police|power|rain|relief|rumou?r|sleep|smoke|snow|spring|summer|sunrise|sunset
    |black|bright|cheap|deep|distant|empty|fresh|green|grey|heavy|hidden|huge|local|red|royal|rough|several
    |sudden|strange|strong|thick|unknown|warm|white|wild|young|\w+(?:ical|ish|ial|ual|ient)
    |supper|talk|thunder|time|travel|trouble|trust|war|water|weather|wind|winter|word|work""",
    re.VERBOSE,
)
_GERMAN_ORDINARY = re.compile(
    r"""\w{9,}|\w+(?:ung|heit|keit|nis|ion|en|e)|angst|arbeit|bescheid|blut|brot|dank|durst|erfolg|feuer|furcht
    |gefahr|geduld|geld|gewalt|glück|gold|hunger|kontakt|kraft|kritik|licht|lust|mitleid|mut|nacht|panik|platz
    |proviant|rat|recht|respekt|schuld|schutz|spaß|streit|trost|verdacht|verrat|vorsicht|wasser|wut|zeit
    |zugang|zuflucht|zutritt|zweifel|abschied""",
    re.VERBOSE,
)
_IRREGULAR_VERB = re.compile(
    """and|is|was|has|had|does|did|will|says|said|goes|went|gets|got|began|bought|broke|brought|came|caught|fell
    |felt|fled|found|gave|hid|kept|knew|left|lost|made|met|paid|ran|saw|sent|sold|sought|spoke|stole|told|took""",
    re.VERBOSE,
)
_GERMAN_BEFORE_NOUN = re.compile(
    r"\w+e[mnr]?|\w+s|[dkms]?ein|ihr|das|als|[aiu][mn]s?|beim|vo[mr]|zu[mr]?|aus|auf|ist|war|wird|hat|mag|viel|\d+"
)
# Chinese has no capitals, but a few surnames cover most people and are seldom anything else.
_CHINESE_SURNAME = re.compile(
    "(?<![行紧主慌夸扩一两三几这那每子国女荒])[王李张刘陈杨赵吴孙朱郭郑宋唐韩冯邓曹彭董袁潘蒋蔡魏吕沈姚卢崔谭廖贾邹孟秦邱薛]"
    "(?![开望贴述旧列重子女树柳国红])(?=[\u4e00-\u9fff])"
)
_ACCENT = re.compile("(?<=[a-zA-Z])[\u0300-\u036f]+")


def _terms(text: str) -> list[str]:
    """Content words without their accents, which a model adds and drops."""
    return content_words(text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", text)))


def language_of(text: str) -> Language:
    folded = text.lower()
    counts = {language: len(marker.findall(folded)) for language, marker in _MARKERS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > 0.04 * len(folded.split()) else None


def capitalised_terms(text: str) -> set[str]:
    return {term for word in _WORD.findall(text) if word[0].isupper() for term in _terms(word)}


def names_in(text: str, language: Language) -> set[str]:
    """The content words that are names, and codes such as B12."""
    names: set[str] = set()
    for sentence in split_sentences(text):
        words = _WORD.findall(sentence)
        title_case = not any(word.islower() and len(word) > 4 for word in words) and (
            len(capitalised_terms(sentence)) == len(set(_terms(sentence)))
        )
        for at, word in enumerate(words):
            before = words[at - 1] if at and (words[at - 1][0].isalnum() or words[at - 1] == ",") else ""
            if word[0].isupper() and _is_name(word, before, words[at + 1 : at + 4], language, title_case):
                names.update(_terms(word))
    return names | {term for term in _terms(text) if term[0].isalpha() and re.search(r"\d", term)}


def _is_name(word: str, before: str, after: list[str], language: Language, title_case: bool) -> bool:
    folded = word.lower()
    if language == "de":
        bare = bool(before) and not _GERMAN_BEFORE_NOUN.fullmatch(before.lower())
        return bare and not title_case and not _GERMAN_ORDINARY.fullmatch(folded)
    if before and not title_case:
        return True
    if language != "en" or _ENGLISH_ORDINARY.fullmatch(folded) or PLAIN_WORDS.issuperset(_terms(word)):
        return False
    if folded.endswith(("'s", "’s")):
        return before.lower() not in ("a", "an", "the")
    return not before and not title_case and _is_subject(folded, after)


def _is_subject(word: str, after: list[str]) -> bool:
    """Whether an English sentence's first word is one person doing something: "Bram takes the key"."""
    if after and (after[0].endswith("ly") or after[0] in ("also", "then", "later", "now", "still")):
        after = after[1:]
    verb, following = [*after, "", ""][:2]
    if not verb.islower() or (word.endswith("s") and not word.endswith("us") and not verb.endswith("s")):
        return False  # Bandits attack.
    acts = verb.endswith(("s", "ed")) or following in ("the", "a")
    return bool(_IRREGULAR_VERB.fullmatch(verb) or (acts and _terms(verb)))


def inflects(name: str, other: str, least: int) -> bool:
    """Whether two words can be forms of one name: Ада and Аде, Marek and Markiem, Italy and Italian."""
    shorter = min(len(name), len(other))
    shared = next((at for at in range(shorter) if name[at] != other[at]), shorter)
    enough = max(least, shorter - (2 if shorter > 4 else 1))
    return (name + other).isalpha() and shared >= enough and max(len(name), len(other)) - shared <= 4


# Checks what a model wrote against what it was written from.
# A line goes when a message that it cites changes. That keeps memory true only if the line cites every message that
# it draws on, and draws on nothing else. A model can be trusted with neither, so here each word of a line is traced:
# to a cited passage, to another one (which is then cited too), or to something outside the scene (and the line is
# dropped, unless that is an established name).


NO_HINTS = Hints()

_RARE = 2
"""A word in no more passages than this was taken from one of them."""
_ENOUGH_TO_TELL = 3
_INNER_WORD = re.compile(r"(?<=\w )\w+")
_WORD_EDGE = re.compile(r"\b")


@dataclass(frozen=True, slots=True)
class Passage:
    """What a line can cite: a message, or a line of a lower recap."""

    text: str
    speaker: str = ""
    sent_at: datetime | None = None


class Evidence:
    """The passages that a recap may rest on, which are named by their index.

    `hints` and `beyond`, the messages past the scene's end, are what else the model has seen.
    """

    def __init__(
        self, passages: Sequence[Passage], hints: Hints = NO_HINTS, beyond: Sequence[Passage] = ()
    ) -> None:
        self._texts = [f"{passage.speaker}\n{passage.text}" for passage in passages]
        self._language = language_of(" ".join(passage.text for passage in passages))
        self._words = _places_by_term(map(_terms, self._texts))
        self._capitalised = _places_by_term(map(capitalised_terms, self._texts))
        self._by_opening: defaultdict[str, list[str]] = defaultdict(list)
        for word in self._capitalised:
            self._by_opening[word[:2]].append(word)
        self._speakers = {word for p in (*passages, *beyond) for word in _terms(p.speaker)}
        people = [entity for entity in hints.entities if entity.entity_type == "character"]
        bearers = Counter(word for person in people for word in capitalised_terms(person.name) - PLAIN_WORDS)
        self._known = [(entity, self._mentions(entity, bearers)) for entity in hints.entities]
        self._known_names = [
            (name, parts, mentions)
            for entity, mentions in self._known
            for name in (entity.name, *entity.aliases)
            if (parts := set(_terms(name))) or _is_caseless(name)
        ]
        established = [entity for entity in hints.entities if entity.is_established]
        self._established = {entity.name for entity in established}
        self._established |= {alias for entity in established for alias in entity.aliases if alias.islower()}
        self._established_words = {word for name in self._established for word in _terms(name)}
        self._years = {p.sent_at.year + step for p in passages if p.sent_at for step in (-1, 0, 1)}
        self._beyond = {word for passage in beyond for word in _terms(passage.text)}
        seen = [*(line.text for line in hints.previous), *(passage.text for passage in beyond)]
        self._elsewhere = [set(_terms(self._undated(text))) for text in seen]
        self._names = self._speakers.union(bearers, *(names_in(text, self._language) for text in seen))
        others = {mention.name for mentions in find_names(seen) for mention in mentions}
        others |= {passage.speaker for passage in (*passages, *beyond)}
        self._known_names += [(name, set(), self._places(name)) for name in filter(_is_caseless, others)]

    def mentioned(self) -> list[KnownEntity]:
        """The known entities that the passages name, the most often named first."""
        return [entity for entity, places in sorted(self._known, key=lambda known: -len(known[1])) if places]

    def sources(self, text: str, cited: Iterable[int]) -> list[int]:
        """Every passage that a line rests on, the cited ones first; empty if the line has to go."""
        words = set(_terms(self._undated(text)))
        found = list(dict.fromkeys(at for at in cited if 0 <= at < len(self._texts))) or self._evident(words)
        if not found or self._is_borrowed(words) or self._is_unrelated(words):
            return []
        distinctive = [
            self._words[word] for word in words - PLAIN_WORDS if 0 < len(self._words[word]) <= _RARE
        ]
        return _widened(found, [*self._needs(text), *distinctive])

    def label_sources(self, entity: str, attribute: str, cited: Sequence[int]) -> list[int]:
        """The cited passages and those that a fact's entity and attribute rest on; empty if it has to go."""
        words = set(_terms(entity))
        # "Brass Key" is a name, word for word; "brass key" is the model's own label for a thing.
        named = capitalised_terms(entity) - HONORIFICS if entity.istitle() else set()
        needs = [*self._needs(entity), *map(self._name_places, named)]
        if entity in self._established:
            needs = []
        elif _is_caseless(entity):
            needs.append(
                self._places(entity).union(*(p for name, _, p in self._known_names if name == entity))
            )
        elif words:
            needs.append(set().union(*map(self._name_places, words)))
        if not any(attribute in known.attributes for known, mentions in self._known if mentions):
            needs += self._needs(attribute)
        return _widened(cited, needs)

    def speaker_of(self, at: int) -> str:
        return self._texts[at].partition("\n")[0]

    def place_of(self, name: str, cited: Sequence[int]) -> int | None:
        """The passage nearest to the cited ones that has every word of a name, if there is one."""
        places = self._places(name)
        if not places:
            return None
        return next((at for at in cited if at in places), _nearest(places, cited[0]))

    def as_named(self, person: str) -> str:
        """A model gives the full name that the hints have, though the passages may have only a part of it."""
        parts = (
            word
            for word in person.split()
            if any(map(self._capitalised.get, capitalised_terms(word) - HONORIFICS))
        )
        return person if self._places(person) or not person.istitle() else " ".join(parts) or person

    def is_from_elsewhere(self, word: str, cited: Sequence[int]) -> bool:
        """Whether it is a code, or a name in the hints or the other passages, and the cited ones lack it."""
        is_name = not (word.islower() or self._all_names.isdisjoint(_terms(word)))
        return (is_name or any(map(str.isdigit, word))) and self._places(word).isdisjoint(cited)

    @cached_property
    def _numbers(self) -> defaultdict[str, set[int]]:
        """Reading them in every language is most of the work, and many a recap states none."""
        return _places_by_term(map(numbers_in, self._texts))

    @cached_property
    def _all_names(self) -> set[str]:
        """But for the speakers', which no one message brings in."""
        return self._names.union(*(names_in(text, self._language) for text in self._texts)) - self._speakers

    def allows_title(self, title: str, lines: Iterable[str]) -> bool:
        """`lines` are all those written with the title; they show which of its words are names."""
        words = set(_terms(title))
        named = words & set().union(*(names_in(line, self._language) for line in lines))
        supported = all(self._needs(title)) and all(map(self._name_places, named))
        return supported and not self._is_borrowed(words, least_echo=1)

    def share_found(self, text: str) -> float:
        """How much of a text's wording, speakers' names aside, is in the passages."""
        words = set(_terms(self._undated(text))) - self._speakers
        return sum(bool(self._words[word]) for word in words) / len(words) if words else 1.0

    def without_borrowed(self, text: str) -> str:
        """With a gap for each word that only the hints, or the messages past the end, have."""
        known = (
            name for entity, _ in self._known for name in (entity.name, *entity.aliases, *entity.attributes)
        )
        others = self._speakers.union(*self._elsewhere, *map(_terms, known)) - PLAIN_WORDS
        borrowed = {word for word in others.intersection(_terms(text)) if not self._words[word]}
        return _WORD.sub(lambda word: word[0] if borrowed.isdisjoint(_terms(word[0])) else "…", text)

    def _needs(self, text: str) -> list[set[int]]:
        """For each name and number in the text, the passages that would support it."""
        language = self._language or language_of(text)
        undated = self._undated(text)
        words = set(_terms(undated))
        names = words & (names_in(text, language) | (self._names & capitalised_terms(text)))
        candidates = ((name, places) for name, parts, places in self._known_names if parts <= words)
        entities = [p for name, p in candidates if name not in self._established and _is_named(name, text)]
        return [
            *map(self._name_places, names - HONORIFICS - self._established_words),
            *entities,
            *map(self._places, _CHINESE_SURNAME.findall(text)),
            *(set().union(*(self._numbers[n] for n in figure)) for figure in figures_in(undated, language)),
        ]

    def _name_places(self, word: str) -> set[int]:
        """Where a word of a name stands, in any case ending, or another name of the same entity does."""
        places = self._forms(word)
        for _, parts, mentions in self._known_names:
            if word in parts:
                places |= mentions
        return places

    def _forms(self, word: str) -> set[int]:
        least = 4 if self._language == "en" else 2
        forms = (
            self._capitalised[form] for form in self._by_opening[word[:2]] if inflects(word, form, least)
        )
        # German joins its nouns. And "Wells" is a content word, while the "Well" that it comes from is not.
        name, is_part = word.capitalize(), self._language == "de" and len(word) > 3
        return self._words[word].union(*forms) or {
            at
            for at, text in enumerate(self._texts)
            if (is_part and word in text.lower()) or (name in text and name in _INNER_WORD.findall(text))
        }

    def _places(self, name: str) -> set[int]:
        if _is_caseless(name):
            return {at for at, text in enumerate(self._texts) if name in text}
        forms = [self._forms(word) for word in _terms(name)]
        return set.intersection(*forms) if forms else set()

    def _mentions(self, entity: KnownEntity, bearers: Counter[str]) -> set[int]:
        """People also go by their first name, and by a surname that nobody else bears."""
        places = set().union(*map(self._places, (entity.name, *entity.aliases)))
        if entity.entity_type == "character":
            parts = (word for word in _terms(entity.name) if bearers[word] and word not in HONORIFICS)
            for nth, part in enumerate(parts):
                if nth == 0 or bearers[part] == 1:
                    places |= self._capitalised.get(part, set())
        return places

    def _is_borrowed(self, words: set[str], least_echo: int = 2) -> bool:
        """Whether the words come from a hint, or from past the scene's end, more than from the scene."""
        telling = words - self._speakers - PLAIN_WORDS
        strange = {word for word in telling if not self._name_places(word)}
        for other in self._elsewhere:
            echoed = strange & other
            mostly_echoes = _weight(echoed) >= least_echo and len(echoed) > len(telling - strange - other)
            repeats_it = len(words & other) >= 0.8 * len(words | other)
            if mostly_echoes or (repeats_it and not all(self._words[word] for word in words)):
                return True
        # One word in a line that is otherwise the scene's own may stand past the end by chance.
        early = strange & self._beyond
        return _weight(early) >= max(1, len(telling - early))

    def _is_unrelated(self, words: set[str]) -> bool:
        return len(words - PLAIN_WORDS) >= _ENOUGH_TO_TELL and not any(map(self._name_places, words))

    def _undated(self, text: str) -> str:
        """A model that is told the day writes a date for "tomorrow", and no message has that date."""
        return without_dates(text, self._years) if self._years else text

    def _evident(self, words: Collection[str]) -> list[int]:
        """For a line that cites nothing, the passage that clearly has the most of its words."""
        scores: defaultdict[int, float] = defaultdict(float)
        for word in words:
            for at in self._words[word]:
                scores[at] += 1 / len(self._words[word])
        best = max(sorted(scores), key=scores.__getitem__, default=None)
        return [best] if best is not None and scores[best] >= 1 else []


def _is_named(name: str, text: str) -> bool:
    """An entity called Hope is not named by "she has no hope", nor Ada's watch by "Ada watches"."""
    if _is_caseless(name):
        return len(name) > 1 and name in text
    phrase = re.sub(r"(?i)^(?:the|an?) ", "", name)
    if " " in phrase:
        phrase, text = phrase.lower(), text.lower()
    # A pattern made of the name would stay in the cache of `re`, and outlive an Incognito chat.
    return phrase in text and _WORD_EDGE.sub("\0", phrase) in _WORD_EDGE.sub("\0", text)


def _is_caseless(name: str) -> bool:
    """Such scripts join a name to its particles, or to everything, so there it is sought as it stands."""
    return name.upper() == name.lower() and not name.isascii()


def _weight(words: Iterable[str]) -> float:
    """A pair of characters from a script with no spaces may straddle two words, so it counts less."""
    return sum(0.5 if len(word) <= 2 and not word.isascii() else 1 for word in words)


def _places_by_term(terms_of_each: Iterable[Iterable[str]]) -> defaultdict[str, set[int]]:
    places = defaultdict[str, set[int]](set)
    for at, terms in enumerate(terms_of_each):
        for term in terms:
            places[term].add(at)
    return places


def _widened(cited: Sequence[int], needs: list[set[int]]) -> list[int]:
    """The cited passages and the few more that meet every need; empty if a need cannot be met."""
    if not all(needs):
        return []
    found = list(cited)
    for places in sorted(needs, key=lambda places: (len(places), sorted(places))):
        if places.isdisjoint(found):
            found.append(_nearest(places, found[0]))
    return found


def _nearest(places: Iterable[int], at: int) -> int:
    """Earlier passages come first, so that a branch from the middle of the scene keeps the line."""
    return min(places, key=lambda place: (place > at, abs(place - at)))

"""Tells the names in a recap's line from its ordinary words, with no dictionary.

A capital inside a sentence marks a name. At a sentence's start, in Title Case and on a German noun it
says nothing, so there a word counts as a name only when it also stands where a name would.
"""

import re
from typing import Literal

from hitherto.text.everyday_words import EVERYDAY_WORDS
from hitherto.text.names import TITLES
from hitherto.text.sentences import split_sentences
from hitherto.text.words import content_words

Language = Literal["english", "german", "other"]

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
    "english": re.compile(r"\b(?:the|and|of|you|with|that|is|it|to|his|she|about)\b"),
    "german": re.compile(r"\b(?:der|die|das|und|nicht|ist|ich|eine?|zu|mit|den|sie)\b"),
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
    r"\w+e[mnrs]?|[dkms]?ein|ihr|das|als|[aiu][mn]s?|beim|vo[mr]|zu[mr]?|aus|auf"
)


def language_of(text: str) -> Language:
    folded = text.lower()
    counts = {language: len(marker.findall(folded)) for language, marker in _MARKERS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > 0.04 * len(folded.split()) else "other"


def capitalised_terms(text: str) -> set[str]:
    return {term for word in _WORD.findall(text) if word[0].isupper() for term in content_words(word)}


def names_in(text: str, language: Language) -> set[str]:
    """The content words that are names, and codes such as B12."""
    names: set[str] = set()
    for sentence in split_sentences(text):
        words = _WORD.findall(sentence)
        title_case = not any(word.islower() and len(word) > 4 for word in words) and (
            len(capitalised_terms(sentence)) == len(set(content_words(sentence)))
        )
        for at, word in enumerate(words):
            before = words[at - 1] if at and (words[at - 1][0].isalnum() or words[at - 1] == ",") else ""
            if word[0].isupper() and _is_name(word, before, words[at + 1 : at + 4], language, title_case):
                names.update(content_words(word))
    return names | {term for term in content_words(text) if term[0].isalpha() and re.search(r"\d", term)}


def _is_name(word: str, before: str, after: list[str], language: Language, title_case: bool) -> bool:
    folded = word.lower()
    if language == "german":
        bare = bool(before) and not _GERMAN_BEFORE_NOUN.fullmatch(before.lower())
        return bare and not title_case and not _GERMAN_ORDINARY.fullmatch(folded)
    if before and not title_case:
        return True
    if (
        language != "english"
        or _ENGLISH_ORDINARY.fullmatch(folded)
        or PLAIN_WORDS.issuperset(content_words(word))
    ):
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
    return bool(_IRREGULAR_VERB.fullmatch(verb) or (acts and content_words(verb)))


def inflects(name: str, other: str) -> bool:
    """Whether two words can be cases of one name: Ада and Аде, Marek and Markiem."""
    shorter = min(len(name), len(other))
    shared = next((at for at in range(shorter) if name[at] != other[at]), shorter)
    enough = max(2, shorter - (2 if shorter > 4 else 1))
    return (name + other).isalpha() and shared >= enough and max(len(name), len(other)) - shared <= 4

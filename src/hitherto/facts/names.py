"""What a name is made of, when one is short for another, and where a text has it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import pairwise

from hitherto.text.names import is_title
from hitherto.text.words import EVERYDAY_WORDS, HAN, HIRAGANA, KATAKANA, content_words

Words = tuple[str, ...]

# These scripts put no space after a name, so each of their characters counts as a word.
_UNSPACED = f"{HAN}{HIRAGANA}\u0e01-\u0eff\uac00-\ud7a3"
_LETTERS = rf"(?:[^\W_{_UNSPACED}{KATAKANA}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+"
_WORD = re.compile(rf"[{_UNSPACED}]|[{KATAKANA}]+|{_LETTERS}(?:['’](?!(?:s|d|ll|ve|re)\b){_LETTERS})?")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_IS_CYRILLIC = re.compile("[а-яё]")
_TRIMMINGS = re.compile(r"^(?:the|an?|der|die|das) (?=\S)|(?<=.)(?:さん|さま|様|ちゃん|くん)$", re.IGNORECASE)
_BY_ANOTHER = re.compile(r"['’]s |s['’] |.[の的].| (?:Jr|Sr|Junior|Senior|II|III|the Younger|the Elder)\b")
_TITLES_BY_MARRIAGE = frozenset({"mrs", "lady", "widow", "madam", "madame", "frau"})
_SHORTEST_PART = 3
_NO_TITLES = frozenset[str]()


@dataclass(frozen=True, slots=True)
class Name:
    text: str
    words: Words
    """Folded, without an article. Two names with the same words are one name."""
    titles: frozenset[str]
    core: Words
    """Without titles or an "of …". "The captain" has none."""
    proper: bool
    by_another: bool
    """It names one thing by way of another, as "Mara's brother" does."""

    @classmethod
    def of(cls, text: str) -> "Name":
        written = _words(_TRIMMINGS.sub("", text.strip())) or [text]
        words = tuple(map(_fold, written))
        start = next((at for at, word in enumerate(words) if not is_title(word.capitalize())), len(words))
        core = words[start:]
        if "of" in core:
            core = core[: core.index("of")] or words
        proper = bool(core) and not written[-1].islower()
        return cls(
            text, words, frozenset(words[:start]) or _NO_TITLES, core, proper, bool(_BY_ANOTHER.search(text))
        )

    def is_short_for_person(self, full: "Name", known_titles: Set[str]) -> bool:
        """As "Vane", "Captain Vane" and "the captain" are for "Captain Elias Vane", and "Mrs. Vane" is not."""
        if full.by_another or not full.proper or self.words == full.words:
            return False
        if not self.core:
            return self.titles <= full.titles
        if self.titles - known_titles and (known_titles or self.titles & _TITLES_BY_MARRIAGE):
            return False
        if self.core == full.core:
            return len(self.words) < len(full.words) and self.words[-1] == self.core[-1]
        if _IS_UNSPACED.match(self.core[0]):
            size = len(self.core)
            return size > 1 and self.core in (full.core[:size], full.core[-size:])
        return set(self.words) - self.titles < set(full.core)

    def is_short_for_thing(self, full: "Name") -> bool:
        """As "Sorrel" is for "Port Sorrel", and "Ash" is not for "Ash Market" or "Tower of Ash"."""
        size = len(self.words)
        return size < len(full.words) and full.words[-size:] == self.words and "of" not in full.words

    def short_forms(self) -> Iterator[str]:
        """What a person of this name may also be called."""
        if self.by_another or not self.proper or _IS_UNSPACED.match(self.words[0]):
            return
        for word in _words(self.text):
            if _fold(word) in self.core and not word.islower() and len(word) >= _SHORTEST_PART:
                yield word
            elif _fold(word) in self.titles - _TITLES_BY_MARRIAGE and len(word) > len("miss"):
                yield f"the {word.lower()}"


class Wording:
    """A text in which to look for names, as whole words."""

    def __init__(self, text: str) -> None:
        self._written = _words(text)
        self._forms = [forms(word) for word in _fold(" ".join(self._written)).split()]
        self.places: defaultdict[str, list[int]] = defaultdict(list)
        for at, word_forms in enumerate(self._forms):
            for form in word_forms:
                self.places[form].append(at)

    def openings(self) -> set[Words]:
        """Each word, and each two in a row."""
        pairs = {(one, two) for ones, twos in pairwise(self._forms) for one in ones for two in twos}
        return {*pairs, *zip(self.places)}

    def find(self, name: Name) -> Iterator[range]:
        wanted = [forms(word) for word in name.words]
        for start in {at for form in wanted[0] for at in self.places.get(form, ())}:
            span = range(start, start + len(wanted))
            found = self._forms[span.start : span.stop]
            same = len(found) == len(wanted) and all(map(set.intersection, wanted, found))
            if same and not self._means_something_else(name, span):
                yield span

    def _means_something_else(self, name: Name, span: range) -> bool:
        if not name.core:  # "Captain Bly" is not "the captain".
            titled = self._written[span.start].istitle()
            return titled and "".join(self._written[span.stop : span.stop + 1]).istitle()
        word = self._written[span.start]
        plain = len(span) == 1 and word.islower() and EVERYDAY_WORDS.issuperset(content_words(word))
        return name.proper and plain  # "will" is not Will.


def is_called(person: str, name: str) -> bool:
    """Whether a writer may mean this person by a name: it is theirs, or one is short for the other."""
    one, other = Name.of(person), Name.of(name)
    return (
        one.words == other.words
        or one.is_short_for_person(other, other.titles)
        or other.is_short_for_person(one, one.titles)
    )


def distinct(names: Iterable[Name]) -> list[Name]:
    """Each name once, as it was first spelt."""
    first: dict[Words, Name] = {}
    for name in names:
        first.setdefault(name.words, name)
    return list(first.values())


def forms(word: str) -> set[str]:
    """A folded word, and its stem where names change their endings."""
    return {word, *content_words(word)} if not word.isascii() and _IS_CYRILLIC.match(word) else {word}


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text))


def _fold(word: str) -> str:
    return word.casefold().replace("’", "'")

"""Works out who is speaking when one narrator voices several characters."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

from hitherto.memory.recaps import Source
from hitherto.text.names import SPEECH_VERB, Mention
from hitherto.writers.builtin.reading import Sentence

UNKNOWN = ""
"""The voice of somebody who is not named, and may well not be the message's speaker."""

_PRONOUN = re.compile(r"\b(?:([Hh](?:e|is|im|imself))|[Ss]he|[Hh]er(?:self)?)\b")
_PRONOUN_SUBJECT = re.compile(
    r"\s*(?:(?:Then|But|And|Now|For a moment),? )?(s?he|his|her|I)\b", re.IGNORECASE
)
_ROLE_TAG = re.compile(rf"\s*(?:{SPEECH_VERB} (the [a-z]+)[.,]|([Tt]he (?:[a-z]+ )?[a-z]+) {SPEECH_VERB})")
_BEFORE_SUBJECT = re.compile(rf"\s*(?:(?:[\w' ]{{1,30}},|[Tt]hen|But|And|Now|{SPEECH_VERB}) ?)?")
_NEWCOMER = re.compile(
    r"[Aa](?<!\w.)n? (?:[\w,-]+ ){0,4}(?:(man|boy|gentleman)|(woman|girl|lady)|voice|figure|stranger|child)\b"
)
_SELF_INTRODUCTION = re.compile(r"\W*(?:I['’]m |I am |My name is |(?:The n|N)ame['’]s )?")
_TAG = re.compile(rf"(?:[\w.]+ ){{1,3}}{SPEECH_VERB}")
_TITLE_PRONOUNS = dict.fromkeys(("Mr", "Sir", "Lord", "King", "Uncle"), "he") | dict.fromkeys(
    ("Mrs", "Ms", "Miss", "Lady", "Queen", "Aunt"), "she"
)


def assign_voices(sentences: Sequence[Sentence]) -> None:
    if not any(sentence.has_speech for sentence in sentences):
        return
    cast = _Cast(sentences)
    for _, group in groupby(sentences, key=lambda sentence: sentence.paragraph):
        paragraph = list(group)
        cast.turn_to(paragraph[0].source)
        actors = [cast.actor(sentence) for sentence in paragraph]
        _voice_speeches(paragraph, actors)


def _voice_speeches(paragraph: Sequence[Sentence], actors: Sequence[str | None]) -> None:
    """A speech belongs to whoever its tag names, or else to whoever acts next to it."""
    voice: str | None = None
    start, acted = 0, False
    while start < len(paragraph):
        end = start + 1
        if not paragraph[start].has_speech:
            if (actor := actors[start]) is not None:
                # With two people acting since the last speech, either may speak next.
                in_doubt = acted and actor != voice and paragraph[0].has_speech
                voice, acted = UNKNOWN if in_doubt else actor, True
            start = end
            continue
        while end < len(paragraph) and paragraph[end].open_before:
            end += 1
        tags = [actor for actor in actors[start:end] if actor is not None]
        following = actors[end] if end < len(paragraph) and not paragraph[end].has_speech else None
        if tags:
            voice = tags[0]
        elif following is not None and (voice is None or _TAG.match(paragraph[end].text)):
            voice = following
        elif start and not paragraph[start - 1].narration[-1].strip():
            voice = UNKNOWN  # One speech straight after another is an answer to it.
        for sentence in paragraph[start:end]:
            sentence.voice = voice
        start, acted = end, False


class _Cast:
    """Who "he" and "she" stand for, as the scene goes on."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._pronouns = _pronouns_by_name(sentences)
        self._latest: dict[str, str] = {}
        self._undecided: str | None = None
        self._source: Source | None = None
        self._on_stage: set[str] = set()
        self._addressed = ""

    def turn_to(self, source: Source) -> None:
        """A pronoun carries over to the next message if the last one left no doubt, or called on somebody."""
        if source is not self._source:
            for pronoun in list(self._latest):
                fitting = [name for name in self._on_stage if self._pronouns.get(name, pronoun) == pronoun]
                if len({name.split()[-1] for name in fitting}) > 1:
                    self._latest[pronoun] = UNKNOWN
            if self._addressed in self._pronouns:
                self._latest[self._pronouns[self._addressed]] = self._addressed
            self._source, self._on_stage, self._addressed = source, set(), ""

    def actor(self, sentence: Sentence) -> str | None:
        """The person whom a sentence's narration is about. Call it on each sentence in turn."""
        if sentence.names and sentence.source.role == "user":
            called = (name.name for name in sentence.names if name.is_addressed)
            self._addressed = next(called, self._addressed)
        if not sentence.has_narration:
            return None
        actor = UNKNOWN if sentence.has_speech else None
        if subject := _subject(sentence):
            actor = self._enter(subject.name)
        elif role := _ROLE_TAG.match(sentence.narration):
            actor = self._enter((role[1] or role[2]).lower())
        elif pronoun := _PRONOUN_SUBJECT.match(sentence.narration):
            actor = self._resolve(pronoun[1].lower(), sentence)
        newcomer = _NEWCOMER.search(sentence.narration)
        if not newcomer or "like a" in sentence.narration[: newcomer.end()]:
            return actor
        for word in ["he"] if newcomer[1] else ["she"] if newcomer[2] else ["he", "she"]:
            self._latest[word] = UNKNOWN
        self._undecided = None
        return actor or UNKNOWN

    def _enter(self, name: str) -> str:
        self._on_stage.add(name)
        if pronoun := self._pronouns.get(name):
            self._latest[pronoun] = name
        self._undecided = None if pronoun else name
        return name

    def _resolve(self, word: str, sentence: Sentence) -> str:
        if word == "i":
            return sentence.source.speaker
        pronoun = "he" if word in ("he", "his") else "she"
        if self._latest.get(pronoun) == UNKNOWN and sentence.names:
            if _SELF_INTRODUCTION.fullmatch(sentence.text, 0, sentence.names[0].start):
                self._latest[pronoun] = sentence.names[0].name
        elif self._undecided and pronoun not in self._latest:
            self._latest[pronoun] = self._undecided
        return self._latest.get(pronoun, UNKNOWN)


def _subject(sentence: Sentence) -> Mention | None:
    for name in sentence.names:
        if sentence.narration[name.start] != " ":
            return name if _BEFORE_SUBJECT.fullmatch(sentence.narration, 0, name.start) else None
    return None


def _pronouns_by_name(sentences: Sequence[Sentence]) -> dict[str, str]:
    """A name goes with the pronoun that most often follows it in the narration."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    narrated = [sentence for sentence in sentences if sentence.has_narration]
    for name in (name for sentence in sentences for name in sentence.names):
        if name.title in _TITLE_PRONOUNS:
            votes[name.name][_TITLE_PRONOUNS[name.title]] += 3
    for sentence, following in pairwise([*narrated, *narrated[-1:]]):
        if subject := _subject(sentence):
            pronoun = _PRONOUN.search(sentence.narration, subject.end)
            if not pronoun and following.source is sentence.source:
                pronoun = _PRONOUN.match(following.narration.lstrip())
            if pronoun:
                votes[subject.name]["he" if pronoun[1] else "she"] += 1
    return {name: counted.most_common(1)[0][0] for name, counted in votes.items()}

"""What one speaker may know of a path. Something is withheld only on evidence: an audience, or a secret's label."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hitherto.facts.secrets import Circle, Secret, Secrets, is_in, words_in
from hitherto.memory.recaps import Fact, Line
from hitherto.memory.spans import Part
from hitherto.text.cached import cached_property
from hitherto.text.sentences import split_sentences
from hitherto.timeline.changes import with_swipe
from hitherto.timeline.messages import Message
from hitherto.timeline.whispers import Whisper, folded, hears, is_among


class Who(NamedTuple):
    name: str
    narrates: bool = False
    """One card speaks for everyone. It gets each secret, with who knows it."""


class Listener:
    """With no `who` it is the chat's owner, who sees everything."""

    def __init__(self, who: Who | None, secrets: Secrets, whispers: Sequence[Whisper] = ()) -> None:
        self.who, self._secrets = who, secrets
        self._hearers = {whisper.message_id: whisper.hearers for whisper in whispers}
        missed = {one for one in set(self._hearers.values()) if who and not is_among(who.name, one)}
        self._unheard = {w.message_id: w.position for w in whispers if w.hearers in missed}
        self._is_in: dict[Circle, bool] = {}

    @cached_property
    def misses_something(self) -> bool:
        return bool(self._unheard) or self._misses(self._secrets)

    @property
    def has_labels(self) -> bool:
        """Without a secret or a whisper, each fact is known to those whom it names itself."""
        return bool(self._hearers) or not self._secrets.is_empty

    @cached_property
    def key(self) -> Hashable:
        """Equal for listeners that know the same."""
        return self.who, self._secrets, len(self._secrets.scenes), frozenset(self._unheard)

    def hears(self, message: Message) -> bool:
        """Not if it is whispered to others, or tells others a secret that is kept from them."""
        if self.who is None:
            return True
        return hears(self.who.name, message) and all(one.is_unspoken for one in self._missed_in(message))

    def as_heard(self, message: Message) -> Message:
        """Marked as forgotten if they do not hear it; else without what only one person knows."""
        if not self.hears(message):
            return replace(message, forgotten=True)
        if not (unheard := self.unheard_sentences(message)):
            return message
        return with_swipe(message, replace(message.swipe, text=without_sentences(message.text, unheard)))

    def unheard_sentences(self, message: Message) -> list[str]:
        """Of a message that they hear, those with a thought or a covert act."""
        missed = self._missed_in(message)
        sentences = split_sentences(message.text) if missed else []
        return [sentence for sentence in sentences if any(secret.is_in_piece(sentence) for secret in missed)]

    def may_quote(self, message: Message, passage: str) -> bool:
        if not self.hears(message):
            return False
        if not self.misses_something or self._is_own(message):
            return True
        return not self._misses(self._secrets.of_piece(passage, [message.id]))

    def knows(self, fact: Fact) -> bool:
        if self.who is None:
            return True
        is_heard = self._unheard.keys().isdisjoint(fact.message_ids) or self._is_chosen(fact)
        return is_heard and not self._misses(self._secrets.of_fact(fact))

    def may_read(self, line: Line) -> bool:
        is_heard = self._unheard.keys().isdisjoint(line.message_ids)
        return is_heard and not self._misses(self._secrets.of_line(line))

    def as_read(self, part: Part) -> Part:
        """A title rests on all of its span, so it goes if anything there is kept from them."""
        if not self.misses_something:
            return part
        draft, extent, span = part.recap.draft, part.recap.extent, part.span
        lines = tuple(filter(self.may_read, draft.lines))
        kept = self._kept_positions
        at = bisect_left(kept, extent.first_position)
        is_touched = len(lines) < len(draft.lines) or (at < len(kept) and kept[at] <= extent.last_position)
        if not is_touched and self.may_read(Line(f"{span.name} {draft.title}")):
            return part
        draft = replace(draft, title="", lines=lines, facts=tuple(filter(self.knows, draft.facts)))
        return replace(part, span=replace(span, name=""), recap=replace(part.recap, draft=draft))

    def known_to(self, fact: Fact) -> Circle:
        circles = [secret.known_to for secret in self._secrets.of_fact(fact)]
        return _in_all(circles if self._is_chosen(fact) else [*self._whispered(fact.line), *circles])

    def line_known_to(self, line: Line) -> Circle:
        told = [s.known_to for s in self._secrets.of_line(line) if s.is_echoed_by(words_in(line.text))]
        return _in_all([*self._whispered(line), *told])

    def mark_of_fact(self, fact: Fact) -> str:
        """So that whoever is told a secret does not take it for common knowledge."""
        return _mark(self.known_to(fact))

    def mark_of_line(self, line: Line) -> str:
        return _mark(self.line_known_to(line))

    def _misses(self, secrets: Iterable[Secret]) -> bool:
        who = self.who
        if who is None or who.narrates:
            return False
        for secret in secrets:
            if (circle := secret.known_to) not in self._is_in:
                self._is_in[circle] = is_in(who.name, circle)
            if not (self._is_in[circle] or folded(secret.author) == folded(who.name)):
                return True
        return False

    def _missed_in(self, message: Message) -> list[Secret]:
        missed = [secret for secret in self._secrets.of_messages([message.id]) if self._misses([secret])]
        return [] if missed and self._is_own(message) else missed

    def _is_own(self, message: Message) -> bool:
        return self.who is not None and folded(message.speaker) == folded(self.who.name)

    def _is_chosen(self, fact: Fact) -> bool:
        return bool((own := self._secrets.own(fact)) and own.is_chosen)

    def _whispered(self, line: Line) -> list[Circle]:
        return [self._hearers[id_] for id_ in line.message_ids if id_ in self._hearers]

    @cached_property
    def _kept_positions(self) -> list[int]:
        scenes = (secret.placed.last for secret in self._secrets if self._misses([secret]))
        return sorted({*self._unheard.values(), *scenes})


OWNER = Listener(None, Secrets())


def without_sentences(text: str, sentences: Iterable[str]) -> str:
    for sentence in sentences:
        text = text.replace(sentence, "[…]")
    return text


def _in_all(circles: Sequence[Circle]) -> Circle:
    """Those who are in each. If nobody is, the first circle, since an empty one would mean everyone."""
    first, *others = dict.fromkeys(circles) or [()]
    return tuple(name for name in first if all(is_in(name, other) for other in others)) or first


def _mark(circle: Circle) -> str:
    return f" (Known only to {', '.join(circle)}.)" if circle else ""

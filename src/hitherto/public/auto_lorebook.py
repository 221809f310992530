"""A chat's automatic lorebook, as a person reads and corrects it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from hitherto.engine.corrections import correcting
from hitherto.engine.engine import Engine
from hitherto.engine.facts import (
    LoreEditor,
    book_name,
    changed_facts,
    checked_names,
    entry,
    name_of_entry,
    view,
)
from hitherto.engine.knowing import entries_with_knowers, secret_facts, with_knowers
from hitherto.errors import InvalidValueError
from hitherto.facts.choices import Edits
from hitherto.memory.recaps import Fact, Line
from hitherto.memory.story import LoreEntry


class AutoLorebook:
    """One chat's automatic lorebook. Any name or alias finds an entry, and every change survives rebuilds."""

    def __init__(self, engine: Engine, chat_id: str) -> None:
        self._engine = engine
        self._id = chat_id

    @property
    def name(self) -> str:
        """The book's name."""
        with self._engine.reading(self._id) as chat:
            return book_name(chat)

    def entry(self, name: str, at: int | None = None) -> LoreEntry:
        """One entry, now or as it stood at a message."""
        with self._engine.reading_up_to_date(self._id) as chat:
            message = None if at is None else chat.path.get(at)
            return entries_with_knowers(chat, [entry(chat, name, message)], message)[0]

    def changes(self) -> list[tuple[Fact, Fact]]:
        """Each fact that no longer holds, with the one that replaced it, in the order of the changes."""
        with self._engine.reading_up_to_date(self._id) as chat:
            changes = changed_facts(chat)
            older, newer = (with_knowers(chat, [pair[side] for pair in changes]) for side in (0, 1))
            return list(zip(older, newer, strict=True))

    def secrets(self) -> list[Fact]:
        """The facts that hold now and are kept from someone, in story order."""
        with self._engine.reading_up_to_date(self._id) as chat:
            return secret_facts(chat)

    def names_of(self, facts: Iterable[Fact]) -> list[str]:
        """For each fact, the name of the entry that it is filed under."""
        with self._engine.reading_up_to_date(self._id) as chat:
            lore = view(chat)
            return [name_of_entry(lore, fact) for fact in facts]

    def write(
        self,
        name: str,
        text: str,
        *,
        attribute: str | None = None,
        type: str | None = None,
        timeless: bool = False,
        shown: Line | None = None,
    ) -> None:
        """Add a fact of your own, and its entry if there is none. With an attribute, it corrects that fact.

        A branch from before now gets it only if it is `timeless`. `shown` is the `line` of the fact that you
        correct. Give it in place of the attribute if memory may have changed since you read that.
        """
        if not isinstance(shown, Line | None):
            raise InvalidValueError(f"Give a fact's line as `shown`; got {shown!r:.40}.")
        with correcting(self._engine, self._id, "lore", strikes=bool(shown or attribute)) as corrector:
            corrector.write(name, text, attribute, type, shown, timeless=bool(timeless))

    def edit(
        self,
        name: str,
        *,
        new_name: str | None = None,
        type: str | None = None,
        aliases: Sequence[str] | None = None,
        keys: Sequence[str] | None = None,
        pinned: bool | None = None,
        enabled: bool | None = None,
    ) -> None:
        """Change an entry. `aliases` and `keys` replace those that you gave before; the story's own stay."""
        pinned, enabled = (None if flag is None else bool(flag) for flag in (pinned, enabled))
        with self._editing() as editor:
            editor.edit(
                name, Edits(new_name, type, checked_names(aliases), checked_names(keys), pinned, enabled)
            )

    def merge(self, name: str, into: str) -> None:
        """Make two entries one."""
        with self._editing() as editor:
            editor.merge(name, into)

    def split(self, name: str, part: str, facts: Sequence[Fact] = ()) -> None:
        """Make `part` another entity than `name`. It takes the facts that were filed under it, and `facts`."""
        with self._editing() as editor:
            editor.split(name, part, facts)

    def delete(self, name: str) -> None:
        """Drop all that is known of an entity so far. To keep it out of contexts for good, disable it."""
        with self._editing() as editor:
            editor.delete(name)

    def pin_fact(self, fact: Fact, pinned: bool = True) -> None:
        """Keep a fact in these words, in its entry and in every context."""
        with self._editing() as editor:
            editor.pin_fact(fact, pinned=bool(pinned))

    def delete_fact(self, fact: Fact) -> None:
        """Strike a fact, in every view. The one that it superseded, if any, stands again."""
        with correcting(self._engine, self._id, "scene", strikes=True) as corrector:
            corrector.delete_fact(fact)

    @contextmanager
    def _editing(self) -> Iterator[LoreEditor]:
        with self._engine.writing_up_to_date(self._id) as chat:
            yield LoreEditor(chat, view(chat))

"""A ledger's entities with people's choices laid over them: the names and the facts of each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from hitherto.memory.lore.choices import Choices, Deletion, Edits, FactChoice, Note, Subject
from hitherto.memory.lore.entities import Entities
from hitherto.memory.lore.facts import flagged
from hitherto.memory.lore.ledger import Ledger, Place, Placed
from hitherto.memory.lore.names import Name, Words, distinct
from hitherto.memory.recaps import Fact
from hitherto.memory.validity import holds


class Registry:
    """A choice whose subject is not on the path finds no entity, and so shows nothing."""

    def __init__(self, ledger: Ledger, choices: Choices, keys: frozenset[int]) -> None:
        """`keys` are those of the choices' messages as they stand now."""
        self.ledger, self.choices, self._keys = ledger, choices, keys
        self.apart = {
            self._words(split.name): set(map(self._words, split.subject)) for split in choices.splits
        }

        # What people wrote is filed like one more scene, so that its names join the story's by the same rules.
        self.entities = self._resolve()
        own = (*self._notes(), *self._pinned(), *self._moved())
        ledger.add_own(own)
        self.entities = self._resolve()

        self.with_pinned_facts = [self.entities.root(self._words(p.fact.entity)) for p in own if p.pinned]
        self.edits: dict[Words, Edits] = {}
        for edit in choices.entries:
            if root := self.root_of(edit.subject):
                self.edits[root] = self.edits.get(root, Edits()).then(edit.edits)
        self._deleted = {key: gone.place for gone in choices.deletions for key in self._deleted_by(gone)}
        self._withdrawn: defaultdict[Words | None, list[FactChoice]] = defaultdict(list)
        for choice in choices.facts:
            if choice.action != "pin" or holds(choice.fact.line, keys):
                self._withdrawn[self.root_of(choice.subject)].append(choice)

    def root_of(self, subject: Subject) -> Words | None:
        key = self.entities.find(subject)
        return key and self.entities.root(key)

    def root_of_note(self, note: Note) -> Words | None:
        return self.root_of(note.subject) or self.root_of((note.fact.entity,))

    def subject(self, root: Words) -> Subject:
        return tuple(heading.name.text for heading in self.entities.headings(root))

    def bearers(self, name: str) -> list[Words]:
        """The entities that a name may mean. One that a person gave means only that entity."""
        return sorted(set(self._bearers(name)))

    def is_only_bearer(self, root: Words, name: str) -> bool:
        bearers = self._bearers(name)
        return next(bearers, None) == root and all(other == root for other in bearers)

    def names(self, root: Words) -> list[Name]:
        """The name that an entity goes by, then its others."""
        headings, renamed = self.entities.headings(root), self.edits.get(root, Edits()).name
        first = self.ledger.name(renamed) if renamed else headings[0].name
        aliases = (
            alias for heading in headings for alias in heading.aliases if alias.words not in self.apart
        )
        return distinct([first, *self._given_names(root), *(heading.name for heading in headings), *aliases])

    def facts(self, root: Words) -> list[Placed]:
        """An entity's facts in story order."""
        filed = [placed for heading in self.entities.headings(root) for placed in heading.facts]
        own = [(placed.by_person, placed) for placed in filed if placed.by_person]
        found = [placed for placed in filed if not placed.by_person] if own else filed
        if self._deleted:
            places = (self._deleted.get(self._words(placed.fact.entity)) for placed in found)
            found = [
                p for p, deleted in zip(found, places, strict=True) if not deleted or p.is_after(deleted)
            ]
        for choice in self._withdrawn.get(root, ()):
            found = [p for p in found if not choice.covers(p.fact) or p.fact.entity == choice.to]
        found.sort(key=attrgetter("last", "newest_id"))
        own.sort(key=lambda pair: (pair[0].position, pair[1].fact.line.kind == "note"))
        spots = [(sum(not other.is_after(place) for other in found), placed) for place, placed in own]
        for at, placed in reversed(spots):
            found.insert(at, placed)
        return found

    def _bearers(self, name: str) -> Iterator[Words]:
        words = self._words(name)
        given = [root for root in self.edits if any(words == own.words for own in self._given_names(root))]
        return iter(given) if given else self.entities.bearers(self.ledger.name(name))

    def _resolve(self) -> Entities:
        entities = Entities(self.ledger, self.apart)
        for merge in self.choices.merges:
            if (key := entities.find(merge.subject)) and (into := entities.find(merge.into)):
                entities.merge(key, into)
        # Writers are told the names that people give, and go on to file facts under them.
        for edit in self.choices.entries:
            for words in map(self._words, edit.edits.names):
                filed = words in self.ledger.headings and words not in self.apart
                if filed and (into := entities.find(edit.subject)):
                    entities.merge(words, into)
        return entities

    def _notes(self) -> Iterator[Placed]:
        made_by_people = {choice.to for choice in self.choices.facts}
        for note in self.choices.notes:
            if key := self.entities.find(note.subject):
                name = self.ledger.headings[key].name.text
            else:
                name = next((name for name in note.subject if name in made_by_people), note.fact.entity)
                made_by_people.add(name)
            fact = replace(note.fact, entity=name)
            unchanged = self._keys.issuperset(key for _, key in note.scene)
            yield _filed_by_person(note.place, fact if unchanged else flagged(fact), pinned=note.pinned)

    def _pinned(self) -> Iterator[Placed]:
        """In the words that were pinned, whatever a rebuild makes of them, while their messages stand."""
        for choice in self.choices.facts:
            if choice.action == "pin" and holds(choice.fact.line, self._keys):
                yield _filed_by_person(choice.place, choice.fact, pinned=True)

    def _moved(self) -> Iterator[Placed]:
        for choice in self.choices.facts:
            if choice.action == "move" and (root := self.root_of(choice.subject)):
                for placed in (
                    placed for heading in self.entities.headings(root) for placed in heading.facts
                ):
                    if choice.covers(placed.fact):
                        yield placed._replace(fact=replace(placed.fact, entity=choice.to, aliases=()))

    def _deleted_by(self, deletion: Deletion) -> set[Words]:
        """The headings that it empties, which are not those that were merged with them since."""
        keys = set(map(self._words, deletion.subject)) & self.ledger.headings.keys()
        if not deletion.shared and (found := self.entities.find(deletion.subject)):
            roots = set(map(self.entities.unmerged_root, {found, *keys}))
            members = (heading.name.words for heading in self.entities.headings(self.entities.root(found)))
            keys.update(key for key in members if self.entities.unmerged_root(key) in roots)
        return keys

    def _given_names(self, root: Words) -> list[Name]:
        edits = self.edits.get(root, Edits())
        names = map(self.ledger.name, edits.names)
        return [name for name in names if name.text == edits.name or name.words not in self.apart]

    def _words(self, name: str) -> Words:
        return self.ledger.name(name).words


def _filed_by_person(place: Place, fact: Fact, *, pinned: bool) -> Placed:
    return Placed(place.position, place.position, place.newest_id, fact, place, pinned)

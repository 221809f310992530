"""A chat's lore at one place: an entry for each entity."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from hitherto.errors import InvalidValueError, NotFoundError
from hitherto.facts import superseding
from hitherto.facts.choices import Edits
from hitherto.facts.entities import Registry
from hitherto.facts.index import NameGroup, Placed, is_cued, type_of
from hitherto.facts.listener import OWNER, Listener
from hitherto.facts.names import Name, Wording, Words, distinct
from hitherto.facts.replacements import Replacements
from hitherto.memory.recaps import INSTRUCTION, RETCON, Fact, KnownEntity, note_line
from hitherto.memory.story import LoreEntry
from hitherto.settings.groups import ANY_OTHER_TYPE, CHARACTER, LoreSettings
from hitherto.text.cached import cached_property
from hitherto.text.clean import clean_text, one_line
from hitherto.text.tokens import TokenCounter
from hitherto.text.words import content_words

OUTDATED_IN_A_PASSAGE = 0.3
"""Less than marks a recap line, since little is lost when a passage is left out by mistake."""

_NO_EDITS = Edits()
_SHORT_CHAT_SCENES = 3
_LONGEST_NAME = 200
_TEXTS_REMEMBERED = 16
_TOKENS_IN_A_SHORT_FACT = 8
_ENOUGH_TO_EXIST, _MORE_THAN_A_MESSAGE = 2, 24
"""In facts."""
_VIEWS_REMEMBERED = 8
_MOST_NAMESAKES = 3
"""A name that could mean more entities than this calls up none."""


class Lore:
    """Entries are made as they are asked for, so it is good only until its fact index moves."""

    def __init__(
        self,
        registry: Registry,
        replacements: Replacements,
        scene_count: int,
        settings: LoreSettings,
        count: TokenCounter,
        listener: Listener = OWNER,
    ) -> None:
        self._scene_count, self._listener = scene_count, listener
        self._views: dict[Hashable, Lore] = {}
        self.registry, self._replacements = registry, replacements
        self._fact_index, self._entities = registry.fact_index, registry.entities
        self._settings, self._count = settings, count
        self._is_constant = {kind.name: kind.constant for kind in settings.lore_types}
        self._is_constant |= {INSTRUCTION: True, RETCON: True}
        self._is_short = scene_count <= _SHORT_CHAT_SCENES
        self._entries: dict[Words, LoreEntry | None] = {}
        self._briefs: dict[Words, LoreEntry | None] = {}
        self._replaced: dict[int, dict[int, Fact]] = {}
        self._texts: dict[Words, dict[str, bool]] = {}
        """Whether each fact of a brief entry stands."""
        self._named: dict[str, dict[Words, float]] = {}
        self._known_keys: dict[Words, list[Name]] = {}
        self.size = 0
        """In facts that its entries hold."""

    def as_known_to(self, listener: Listener) -> "Lore":
        """As if the facts that are kept from them had never been written. What those replaced stands again."""
        if listener.key not in self._views:
            if len(self._views) >= _VIEWS_REMEMBERED:
                del self._views[next(iter(self._views))]
            made_of = self.registry, self._replacements, self._scene_count, self._settings, self._count
            self._views[listener.key] = Lore(*made_of, listener)
        return self._views[listener.key]

    def entry(self, root: Words) -> LoreEntry | None:
        if root not in self._entries:
            self._entries[root] = self._entry(root)
        return self._entries[root]

    def brief(self, root: Words) -> LoreEntry | None:
        """The entry as a turn needs it: without the older cued facts, which are left to the search."""
        if root not in self._briefs:
            # The newest show how much room the entry has left for facts without cues.
            groups, to_fill = self._entities.name_groups(root), self._settings.lore_entry_tokens
            has_uncued = any(group.has("quote") or group.has("other") for group in groups)
            newest = to_fill // _TOKENS_IN_A_SHORT_FACT if has_uncued else _ENOUGH_TO_EXIST
            has_cued = any(group.has("cued") for group in groups)
            self._briefs[root] = (self._entry(root, newest) if has_cued else None) or self.entry(root)
        return self._briefs[root]

    def replacing(self, fact: Fact) -> Fact | None:
        """The fact that a model found to make this one untrue."""
        new, passed = self._next_after(fact), set[int]()
        while new and not self._listener.knows(new):
            passed.add(new.id)
            new = later if (later := self._next_after(new)) and later.id not in passed else None
        return new

    def _next_after(self, fact: Fact) -> Fact | None:
        if not self._replacements.may_replace(fact):
            return None
        return next((new for key in fact.line.basis if (new := self._replaced_at(key).get(fact.id))), None)

    def outdating(
        self,
        text: str,
        message_ids: Iterable[int],
        share: float = 0.5,
        elsewhere: Callable[[Fact], Fact | None] | None = None,
    ) -> Fact | None:
        """The newer fact, if a text has that share of the words of an outdated one of its messages, and not of it.

        `elsewhere` gives what replaces a fact in another chat.
        """

        def has_enough(words: set[str]) -> bool:
            return len(words.intersection(content_words(text))) >= max(
                share * len(words), min(len(words), 2), 1
            )

        keys = map(self._fact_index.key_of.get, message_ids) if elsewhere or self._replacements.pairs else ()
        for key in filter(None, keys):
            for old in self._fact_index.citing(key) if elsewhere or self._replacements.bear_on(key) else ():
                if new := self.replacing(old) or (elsewhere(old) if elsewhere else None):
                    then = set(content_words(old.text)) - set(content_words(old.entity))
                    if has_enough(then) and not has_enough(
                        set(content_words(new.text)) - set(content_words(old.text))
                    ):
                        return new
        return None

    def _replaced_at(self, key: int) -> dict[int, Fact]:
        if key not in self._replaced:
            self._replaced[key] = {
                old: self._corrected.get(new, new)
                for old, new in self._replacements.replaced(key, self._citing).items()
            }
        return self._replaced[key]

    def _citing(self, key: int) -> list[Fact]:
        return [*self._fact_index.citing(key), *(fact for fact in self._corrected if key in fact.line.basis)]

    @cached_property
    def _corrected(self) -> dict[Fact, Fact]:
        """Struck facts, each with the note in its place. What such a fact replaced stays replaced, by the note."""
        own = {one.fact.text: one.fact for one in self._fact_index.scenes[-1]}
        return {
            fact: own.get(strike.instead) or replace(fact, line=note_line(strike.instead))
            for strike in self.registry.choices.strikes
            for fact in strike.facts
            if strike.instead
        }

    def entry_of(self, fact: Fact) -> LoreEntry | None:
        """The brief entry in which a fact stands now, if it does."""
        root = self.registry.root_of((fact.entity,))
        return self.brief(root) if root and self._stands(root, fact) else None

    def may_send(self, fact: Fact, filed: Placed | None = None) -> bool:
        """Whether it stands, in an entry that is switched on. Given as it is `filed`, no other need be read."""
        root = self.registry.root_of((fact.entity,))
        if not root or self.registry.edits.get(root, _NO_EDITS).enabled is False:
            return False
        return self._stands(root, fact, filed)

    def filed(self, fact: Fact) -> Placed | None:
        """A writer's fact, with its scene's place."""
        near = (one for key in fact.line.basis[:1] for one in self._fact_index.placed_at(key))
        return next((one for one in near if one.fact == fact), None)

    def _stands(self, root: Words, fact: Fact, known: Placed | None = None) -> bool:
        if not self._listener.knows(fact):
            return False
        filed = (known or self.filed(fact)) if fact.cues else None
        cued = [filed] if filed and is_cued(filed) else []
        stands_alone = bool(self.registry.kept(root, cued)) and not self.replacing(fact)
        if stands_alone and not any(group.has("other") for group in self._entities.name_groups(root)):
            return True  # Nothing could supersede it.
        if not (entry := self.brief(root)):
            return False
        if root not in self._texts:
            self._texts[root] = dict.fromkeys((one.text for one in entry.history), False)
            self._texts[root] |= dict.fromkeys((one.text for one in entry.all_facts), True)
        return self._texts[root].get(fact.text, stands_alone)

    def entities_named(self, name: str) -> list[Words]:
        return [root for root in self.registry.entities_named(name) if self.entry(root)]

    def root(self, name: str) -> Words:
        """Of the one entry that a person means by a name."""
        roots = self.entities_named(one_line(clean_text(name))[:_LONGEST_NAME])
        if not roots:
            raise NotFoundError(f"This chat's lore has no entry {name!r:.60}.")
        if len(roots) > 1:
            names = " or ".join(entry.name for entry in self._existing(roots[:5]))
            raise InvalidValueError(f"{name!r:.60} could mean {names}. Give the full name.")
        return roots[0]

    def entries(self) -> list[LoreEntry]:
        found = self._existing(
            map(self._entities.root, self._fact_index.in_story_order(self._fact_index.name_groups))
        )
        return sorted(found, key=lambda e: e.name.casefold()) if self._settings.lore_alphabetical else found

    def changes(self) -> list[tuple[Fact, Fact]]:
        """Each fact that no longer stands, with the one that took its place: by a model's verdict, or by topic."""
        found = []
        for entry in self.entries():
            standing = {fact.text for fact in entry.all_facts}
            by_topic = {fact.attribute: fact for fact in entry.all_facts}
            for old in entry.history:
                is_outdated = old.text not in standing and old.line.kind != "quote"
                if is_outdated and (new := self.replacing(old) or by_topic.get(old.attribute)):
                    found.append((old, new))
        return found

    def steady(self) -> list[LoreEntry]:
        """The entries that are pinned or constant, or have a pinned fact."""
        constant = {name for name, is_constant in self._is_constant.items() if is_constant}
        keys = {key for kind in constant for key in self._fact_index.directory.of_type(kind)}
        typed = map(self._entities.root, self._fact_index.in_story_order(keys))
        edited = (
            root for root, edits in self.registry.edits.items() if edits.pinned or edits.type in constant
        )
        briefs = {root: self.brief(root) for root in (*edited, *self.registry.with_pinned_facts, *typed)}
        found = (self.entry(root) if e.pinned or e.constant else e for root, e in briefs.items() if e)
        return [entry for entry in found if entry and (entry.pinned or entry.constant or entry.pinned_facts)]

    def named_in(self, text: str) -> list[tuple[LoreEntry, float]]:
        """The brief entries whose keys a text has, each with how surely it is meant, up to 1."""
        return [(entry, sure) for root, sure in self._roots_in(text).items() if (entry := self.brief(root))]

    def known_in(self, text: str) -> Iterator[KnownEntity]:
        """What a writer is told of those entries."""
        for root in self._roots_in(text):
            if entry := self.brief(root):
                cued = (
                    one for group in self._entities.name_groups(root) for one, *_ in group.cued_attributes()
                )
                written = (fact.attribute for fact in entry.all_facts if fact.line.kind != "quote")
                is_established = _outlives_any_message(entry.history) or _outlives_any_message(
                    one.fact for one in self.registry.facts(root, _MORE_THAN_A_MESSAGE)
                )
                attributes = tuple(dict.fromkeys((*cued, *written)))
                yield KnownEntity(entry.name, entry.type, entry.aliases, attributes, is_established)

    def _roots_in(self, text: str) -> dict[Words, float]:
        if text not in self._named:
            if len(self._named) >= _TEXTS_REMEMBERED:
                del self._named[next(iter(self._named))]
            self._named[text] = self._find_named(text)
        return self._named[text]

    def other_names(self, text: str) -> list[str]:
        """Of whatever a text names, so that "the captain" finds what was said of Vane."""
        named = [entry for entry, sureness in self.named_in(text) if sureness == 1 and entry.enabled]
        return [name for entry in named for name in (entry.name, *entry.aliases)]

    def _find_named(self, text: str) -> dict[Words, float]:
        meant = self._meant(Wording(text))
        inside = {piece for span in meant for piece in _pieces(span)}
        sureness: dict[Words, float] = {}
        for span in sorted(meant, key=lambda span: span.start):
            if span not in inside and len(meant[span]) <= _MOST_NAMESAKES:
                for root in sorted(meant[span]):
                    sureness[root] = max(sureness.get(root, 0), 1 / len(meant[span]))
        return sureness

    def _meant(self, wording: Wording) -> dict[range, set[Words]]:
        """The entities that each name in a text may mean: all of them, or enough to be too many."""
        meant: defaultdict[range, set[Words]] = defaultdict(set)

        @cache
        def look_for(root: Words) -> None:
            for key in self._keys(root):
                for span in wording.find(key):
                    meant[span].add(root)

        for root in self.registry.edits:
            look_for(root)
        for call, name_groups in self._fact_index.directory.perhaps_called(wording):
            spans = list(wording.find(self._fact_index.name(call)))
            for name_group in name_groups:
                if all(len(meant.get(span, ())) > _MOST_NAMESAKES for span in spans):
                    break
                look_for(self._entities.root(name_group))
        return meant

    def _existing(self, roots: Iterable[Words]) -> list[LoreEntry]:
        return [entry for root in dict.fromkeys(roots) if (entry := self.entry(root))]

    def _entry(self, root: Words, newest: int = 0) -> LoreEntry | None:
        placed, edits = self.registry.facts(root, newest), self.registry.edits.get(root, _NO_EDITS)
        if self._listener is not OWNER:
            placed = [one for one in placed if self._listener.knows(one.fact)]
        self.size += len(placed)
        wanted = self._is_short or edits != _NO_EDITS
        if not placed or not (wanted or _is_established(placed, self._entities.name_groups(root))):
            return None
        standing = superseding.standing([one for one in placed if one.pinned or not self.replacing(one.fact)])
        if not standing:
            return None
        facts = superseding.with_overtaken_notes_flagged([one.fact for one in standing])
        pinned = [fact for fact, one in zip(facts, standing, strict=True) if one.pinned]
        kept = superseding.condensed(facts, pinned, self._settings.lore_entry_tokens, self._count)
        name, *others = self.registry.names(root)
        if self._listener.misses_something:  # Another name may be the very secret.
            used = [self._fact_index.name(one.fact.entity) for one in placed]
            name, others = name if name in used else used[0], []
        kind = self._type(root) if self._type(root) in self._is_constant else ANY_OTHER_TYPE
        return LoreEntry(
            edits.name or name.text,
            kind,
            tuple(other.text for other in others if self.registry.is_only_bearer(root, other.text)),
            tuple(fact for fact in facts if fact in kept),
            keys=tuple(key.text for key in self._keys(root)),
            synopsis=superseding.synopsis_of(facts).line.text,
            pinned=edits.pinned is True,
            constant=self._is_constant[kind],
            enabled=edits.enabled is not False,
            pinned_facts=tuple(pinned),
            all_facts=tuple(facts),
            history=tuple(one.fact for one in placed),
        )

    def _type(self, root: Words) -> str:
        """Empty for an entry that a person made and gave none."""
        return self.registry.edits.get(root, _NO_EDITS).type or type_of(self._entities.name_groups(root))

    def _keys(self, root: Words) -> list[Name]:
        if root not in self._known_keys:
            self._known_keys[root] = self._find_keys(root)
        return self._known_keys[root]

    def _find_keys(self, root: Words) -> list[Name]:
        names = self.registry.names(root)
        people = names if self._type(root) in (CHARACTER, "") else []
        short = (self._fact_index.name(form) for name in people for form in name.short_forms())
        given = map(self._fact_index.name, self.registry.edits.get(root, _NO_EDITS).keys or ())
        return distinct([*names, *(key for key in short if key.words not in self.registry.apart), *given])


def _pieces(span: range) -> set[range]:
    return {range(start, last + 1) for start in span for last in range(start, span.stop)} - {span}


def _outlives_any_message(facts: Iterable[Fact]) -> bool:
    cited = [set(fact.message_ids) for fact in facts]
    return len(cited) > 1 and not set.intersection(*cited)


def _is_established(placed: Sequence[Placed], name_groups: Sequence[NameGroup]) -> bool:
    """The built-in writer takes any capitalised phrase for a name, so one quote alone makes no entry of a thing."""
    titled = any(name.titles and name.core for name_group in name_groups for name in name_group.names)
    someone = titled or type_of(name_groups) in (CHARACTER, INSTRUCTION, RETCON)
    return len(placed) > 1 or someone or placed[0].pinned or placed[0].fact.line.kind != "quote"

"""Who knows what: a chat as one speaker may know it, and a person's choice of who knows a fact."""

from collections.abc import Iterable, Iterator, Sequence, Set
from copy import copy
from dataclasses import replace
from itertools import groupby, pairwise
from operator import attrgetter

from hitherto.engine import cast
from hitherto.engine.backlog import unread_secrets
from hitherto.engine.choices import here, store_choices
from hitherto.engine.fact_cache import secrets_of
from hitherto.engine.facts import LoreEditor, standing, view
from hitherto.engine.read_memory import provisional_part
from hitherto.engine.transaction import ChatTransaction
from hitherto.facts.choices import Knowers
from hitherto.facts.index import Place
from hitherto.facts.listener import Listener, Who
from hitherto.facts.secrets import Secrets, is_in, is_still_told
from hitherto.memory.recaps import Fact
from hitherto.memory.spans import END, SCENE
from hitherto.memory.story import LoreEntry
from hitherto.timeline.messages import Message
from hitherto.timeline.whispers import checked_names


def who_speaks(chat: ChatTransaction, speaker: str | None) -> Who:
    """None is a group's next speaker, and "" is the chat's own card."""
    name = cast.next_speaker(chat) if speaker is None else speaker
    return Who(chat.names_for(name)["char"], narrates=not name)


def the_user(chat: ChatTransaction) -> Who:
    """For a model that writes the user's message."""
    return Who(chat.names["user"], narrates=chat.group is None)


def as_known_to(chat: ChatTransaction, who: Who | None) -> ChatTransaction:
    """For reading only. Its lore lacks what is kept from them, and its `listener` judges the rest."""
    if who is not None and chat.listener.who == who:
        return chat
    known = copy(chat.ending_at(chat.end))
    secrets = _secrets(chat, who) if who is None or chat.memory_enabled else Secrets()
    known.listener = Listener(who, secrets, chat.path.whispers())
    return known


def choose_knowers(chat: ChatTransaction, fact: Fact, names: Iterable[str]) -> None:
    """It lies where the fact does, so every branch that has the fact has the choice."""
    names = checked_names("names", names)
    LoreEditor(chat, view(chat)).root_of(fact)
    if cited := chat.path.find(fact.message_ids):
        place = Place(cited[-1].position, max(fact.message_ids))
    else:
        place = next((note.place for note in chat.choices.notes if note.fact.id == fact.id), here(chat))
    bare = Fact(fact.entity, fact.attribute, replace(fact.line, flagged=False), fact.entity_type)
    others = (choice for choice in chat.choices.knowers if choice.fact.id != fact.id)
    store_choices(chat, replace(chat.choices, knowers=(Knowers(place, bare, names), *others)))
    chat.update()


def with_knowers(chat: ChatTransaction, facts: Iterable[Fact]) -> list[Fact]:
    """Each with who knows it by now, for the chat's owner."""
    return list(_labelled(as_known_to(chat, None).listener, facts))


def secret_facts(chat: ChatTransaction) -> list[Fact]:
    listener = as_known_to(chat, None).listener
    found = standing(chat, listener.known_to if listener.has_labels else attrgetter("known_to"))
    return [fact for fact in _labelled(listener, found) if fact.known_to]


def entries_with_knowers(
    chat: ChatTransaction, entries: Sequence[LoreEntry], at: Message | None
) -> list[LoreEntry]:
    listener = as_known_to(chat.ending_at(at.position) if at else chat, None).listener
    if not listener.has_labels:
        return list(entries)
    return [
        replace(
            entry,
            facts=_labelled(listener, entry.facts),
            pinned_facts=_labelled(listener, entry.pinned_facts),
            all_facts=_labelled(listener, entry.all_facts),
            history=_labelled(listener, entry.history),
        )
        for entry in entries
    ]


def _labelled(listener: Listener, facts: Iterable[Fact]) -> tuple[Fact, ...]:
    if not listener.has_labels:
        return tuple(facts)
    known = ((fact, listener.known_to(fact)) for fact in facts)
    return tuple(fact if names == fact.known_to else replace(fact, known_to=names) for fact, names in known)


def _secrets(chat: ChatTransaction, who: Who | None) -> Secrets:
    """The open scene counts only if a writer or a person may have labelled something in it."""
    closed = chat.spans.end_before(SCENE)
    is_labelled = chat.links.between(SCENE, closed, END) or any(
        c.place.position > closed for c in chat.choices.knowers
    )
    if chat.is_behind:
        others = unread_secrets(chat)
    elif who and who.narrates:
        others = []
    else:
        others = _awaiting_a_rewrite(chat)

    def unsourced(fact: Fact) -> Fact:
        members = chat.group.members if chat.group else ()
        return _naming_only({*chat.names.values(), *members, *([who.name] if who else ())}, fact)

    others = [(at, unsourced(fact)) for at, fact in others]
    return secrets_of(chat, provisional_part(chat, closed, END) if is_labelled else None, others, unsourced)


def _naming_only(present: Set[str], fact: Fact) -> Fact:
    """Any other knower's name may have come from a wording that is gone."""
    names = (name if is_in(name, tuple(present)) else "someone else" for name in fact.known_to)
    return replace(fact, known_to=tuple(dict.fromkeys(names)))


def _awaiting_a_rewrite(chat: ChatTransaction) -> list[tuple[int, Fact]]:
    """An edit, a rebuild or a new break costs a scene its facts. What its messages still tell stays secret."""
    found: list[tuple[int, Fact]] = []
    chosen = [(one.place.position, one.fact) for one in chat.choices.knowers]
    for after, through in _unwritten_stretches(chat):
        # A scene that was split has left its versions in the next one.
        labelled = chat.links.labelled_facts(after, chat.bounds(SCENE, min(through + 1, END))[1])
        near = [*labelled, *((at, fact) for at, fact in chosen if after < at <= through)]
        cited = chat.path.find({id_ for _, fact in near for id_ in fact.message_ids})
        here = {message.id: message for message in cited if after < message.position <= through}
        for at, fact in near:
            if any(is_still_told(fact, here[id_]) for id_ in fact.message_ids if id_ in here):
                found.append((min(at, through), fact))
    return found


def _unwritten_stretches(chat: ChatTransaction) -> Iterator[tuple[int, int]]:
    """The runs of scenes with no current version, the open one included, as (after, through)."""
    unwritten = {need.end for need in chat.spans.needs() if need.level == SCENE and need.end <= chat.end} | {
        END
    }
    start = chat.spans.end_before(SCENE, min(unwritten))
    scenes = pairwise([start, *chat.spans.ends(SCENE, start), END])
    for is_unwritten, run in groupby(scenes, lambda bounds: bounds[1] in unwritten):
        if is_unwritten and (some := list(run)):
            yield some[0][0], some[-1][1]

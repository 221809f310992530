"""What a library has beside its chats, as it ends an export of them all."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection as Transaction

from hitherto.errors import HithertoError
from hitherto.formats.archive import Archive, Shape, damaged, is_a_belonging
from hitherto.settings.profile import DEFAULT_PROFILE, Settings, guarded, parse_settings
from hitherto.settings.switch import MemorySwitch
from hitherto.store.archive_rows import user_document_bodies
from hitherto.store.cast import Records, default_persona, set_default_persona
from hitherto.store.chats import ChatList
from hitherto.store.documents import user_documents
from hitherto.store.lorebooks import Lorebooks
from hitherto.store.pools import PoolList, pool_of
from hitherto.store.profiles import Catalogue, Preferences, ProfileList
from hitherto.timeline.cast import Persona
from hitherto.transfer.archive.documents import check
from hitherto.transfer.archive.storing import add_resources, profile_like
from hitherto.transfer.importing.records import Arrivals

T = TypeVar("T")

_Choice = tuple[str, Callable[[], object] | None]
"""What it is called, and what makes it. None where this library has made another."""


class _Chosen(NamedTuple):
    catalogue: Catalogue
    switch: MemorySwitch
    persona: str | None
    lorebooks: list[str]
    pools: list[str]


def belongings_of(transaction: Transaction, owner: str) -> dict[str, str]:
    bodies = user_document_bodies(transaction, owner)
    return {f"{kind}/{name}": body for (kind, name), body in bodies.items() if is_a_belonging(kind, name)}


def add_belongings(arrivals: Arrivals, archive: Archive, *, has_other_chats: bool) -> list[str]:
    """Adds what the library lacks, and gives the profiles' names.

    What was chosen for a whole library would change the chats that were here, so it comes only if there are none.
    """
    transaction, owner = arrivals.transaction, arrivals.owner
    chosen = _chosen(archive.belongings)
    things = {key: value for key, value in archive.belongings.items() if key[0] not in ("option", "pools")}
    check(archive := replace(archive, belongings=things))
    arrivals.warnings += add_resources(transaction, owner, archive)

    profiles, ids = ProfileList(transaction, owner), {}
    for theirs, name in chosen.catalogue.names.items():
        values = things.get(("profile", theirs))
        if values or (values is not None and theirs != DEFAULT_PROFILE):
            ids[theirs] = _add_profile(profiles, name, values)

    # A private library does not hold all of its mode's chats.
    may_choose = not (has_other_chats or PoolList(transaction, owner).is_closed)
    left_out = []
    for what, choose in _differences(transaction, owner, chosen, {DEFAULT_PROFILE: DEFAULT_PROFILE} | ids):
        if may_choose and choose:
            choose()
            ChatList(transaction, owner).update_all()
        elif what not in left_out:
            left_out.append(what)
    if left_out:
        arrivals.warnings.append(f"These stay as they are in this library: {', '.join(left_out)}.")
    return [profiles.catalogue().names[profile] for profile in ids.values()]


def _chosen(belongings: Mapping[tuple[str, str], Any]) -> _Chosen:
    def read(kind: str, name: str, shape: Any, default: T) -> T:
        if (value := belongings.get((kind, name))) is None:
            return default
        found: T = Shape(shape).load(f"{kind}/{name}", json.dumps(value))
        return found

    return _Chosen(
        read("option", "profiles", Catalogue, Catalogue()),
        read("option", "memory_switch", MemorySwitch, MemorySwitch()),
        read("option", "default_persona", str, None),
        read("option", "lorebooks", list[str], []),
        read("pools", "characters", list[str], []),
    )


def _add_profile(profiles: ProfileList, name: str, values: Mapping[str, object]) -> str:
    active, settings = profiles.catalogue().active, parse_settings(values)
    profile = profiles.named(name)
    if profile is None or profiles.settings(profile).model_dump() != settings.model_dump():
        try:
            profile = profile_like(profiles, name, guarded(settings, profiles.settings(active)))
        except HithertoError as error:
            raise damaged("option/profiles", str(error)) from None
    return profile


def _differences(
    transaction: Transaction, owner: str, theirs: _Chosen, ids: Mapping[str, str]
) -> Iterator[_Choice]:
    preferences = Preferences(transaction, owner)
    profiles = preferences.profiles
    ours = profiles.catalogue()
    active = ids.get(theirs.catalogue.active, DEFAULT_PROFILE)
    if active not in (DEFAULT_PROFILE, ours.active):
        is_free = ours.active == DEFAULT_PROFILE and preferences.settings() == Settings()
        yield "the active profile", partial(profiles.update, active=active) if is_free else None
    for character, their_id in theirs.catalogue.by_character.items():
        if (profile := ids.get(their_id)) and profile != ours.by_character.get(character):
            is_free = character not in ours.by_character and not profiles.lifted(profile, ours.active)
            assign = partial(profiles.assign_to_character, character, profile)
            yield "the profiles of characters", assign if is_free else None

    if theirs.switch not in (MemorySwitch(), switch := preferences.switch()):
        is_free = switch == MemorySwitch()
        yield "the memory switch", partial(preferences.set_switch, theirs.switch) if is_free else None

    persona = Records(transaction, owner, Persona).find(theirs.persona) if theirs.persona else None
    if persona and persona.name != (default := default_persona(transaction, owner)):
        choose = partial(set_default_persona, transaction, owner, persona.name)
        yield "the default persona", None if default else choose

    everywhere = Lorebooks(transaction, owner).of_everything()
    for book in theirs.lorebooks:
        if book not in everywhere.names():
            yield "the lorebooks on every chat", partial(everywhere.add, book)

    pools, pooled = PoolList(transaction, owner), user_documents(transaction, owner, "pools")
    for pool in theirs.pools:
        if pool not in pooled.get("characters", ()):
            character = pool.removeprefix(pool_of(""))
            yield "the pools of characters", partial(pools.set_character, character, pooled=True)

"""One user's settings profiles and memory switch, and which profile a chat loads."""

import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from itertools import count
from typing import Any

from sqlalchemy import Connection, update

from hitherto.errors import InvalidValueError, NotFoundError
from hitherto.settings.profile import (
    DEFAULT_PROFILE,
    Settings,
    check_setting_names,
    guarded,
    lifted,
    parse_settings,
)
from hitherto.settings.switch import MemorySwitch
from hitherto.store.chats import ChatList, ChatRow
from hitherto.store.documents import ASSIGNED_PROFILE, ChatDocuments, in_each_chat, user_documents
from hitherto.store.schema import chats
from hitherto.store.switch import OPTION, SWITCH
from hitherto.text.clean import clean_text, one_line

# Assignments hold a profile's id, which is never used twice. So they follow a rename, and one whose profile has been
# deleted counts as none.


_MAX_NAME_LENGTH = 80
_CATALOGUE = "profiles"


@dataclass(frozen=True, slots=True)
class Catalogue:
    """The default profile's id is its name."""

    names: dict[str, str] = field(default_factory=lambda: {DEFAULT_PROFILE: DEFAULT_PROFILE})
    """By id, the oldest first."""
    active: str = DEFAULT_PROFILE
    by_character: dict[str, str] = field(default_factory=dict)
    last_loaded: str | None = None
    """None while the notice on switching is off."""


class ProfileList:
    """Its methods take ids. `find` gives the id of a name."""

    def __init__(self, connection: Connection, owner: str) -> None:
        self._connection = connection
        self._owner = owner
        self._values = user_documents(connection, owner, "profile")
        self._options = user_documents(connection, owner, "option")

    def catalogue(self) -> Catalogue:
        return Catalogue(**self._options.get(_CATALOGUE, {}))

    def everything(self) -> object:
        """Equal as long as no profile changes, nor which a character loads."""
        catalogue = self.catalogue()
        return catalogue, [self._values.get(profile) for profile in catalogue.names]

    def update(self, **values: Any) -> None:
        self._options.put(_CATALOGUE, asdict(replace(self.catalogue(), **values)))

    def named(self, name: str) -> str | None:
        wanted = one_line(clean_text(name)).casefold()
        return next(
            (id_ for id_, known in self.catalogue().names.items() if known.casefold() == wanted), None
        )

    def find(self, name: str) -> str:
        if (profile := self.named(name)) is None:
            known = ", ".join(self.catalogue().names.values())
            raise NotFoundError(f"There is no profile {name!r:.80}. The profiles are: {known:.200}.")
        return profile

    def loaded_by(self, chat: ChatRow) -> str:
        """The chat's own, else that of its character or group, else the active one."""
        catalogue = self.catalogue()
        if len(catalogue.names) > 1:  # Most libraries have one, and every turn comes here.
            own = ChatDocuments(self._connection, chat.id).get(ASSIGNED_PROFILE)
            if own in catalogue.names:
                return str(own)
        return catalogue.by_character.get(chat.character, catalogue.active)

    def settings(self, profile: str) -> Settings:
        return _parsed(json.dumps(self._values.get(profile, {})))

    def configure(self, profile: str, changes: Mapping[str, object]) -> Settings:
        return self._save(profile, parse_settings({**self._values.get(profile, {}), **changes}))

    def reset(self, profile: str, names: Iterable[str]) -> Settings:
        check_setting_names(names := list(names))
        kept = {name: value for name, value in self._values.get(profile, {}).items() if name not in names}
        return self._save(profile, parse_settings(kept))

    def reset_all(self, profile: str) -> Settings:
        return self._save(profile, guarded(Settings(), self.settings(profile)))

    def create_guarded(self, name: str, settings: Settings) -> str:
        """From the defaults or a file, neither of which may lift a safeguard of the active profile."""
        return self.create(name, guarded(settings, self.settings(self.catalogue().active)))

    def lifted(self, new: str, old: str) -> list[str]:
        """The safeguards that a chat would lose by going from the old profile to the new."""
        return lifted(self.settings(new), self.settings(old))

    def create(self, name: str, settings: Settings) -> str:
        profile = secrets.token_hex(6)
        self.update(names={**self.catalogue().names, profile: self._free(name, profile)})
        self._save(profile, settings)
        return profile

    def rename(self, profile: str, name: str) -> None:
        _spare_the_default(profile, "renamed")
        self.update(names={**self.catalogue().names, profile: self._free(name, profile)})

    def delete(self, profile: str) -> None:
        _spare_the_default(profile, "deleted")
        old = self.catalogue()
        if lost := {name for heir in self._heirs(profile) for name in self.lifted(heir, profile)}:
            raise InvalidValueError(
                f"Without the profile {old.names[profile]!r}, its chats would lose its {', '.join(sorted(lost))}."
                " Choose another profile for them first, or change that in this one."
            )
        self.update(
            names={id_: name for id_, name in old.names.items() if id_ != profile},
            active=DEFAULT_PROFILE if old.active == profile else old.active,
            by_character={name: id_ for name, id_ in old.by_character.items() if id_ != profile},
        )
        self._values.remove(profile)

    def assign_to_character(self, character: str, profile: str | None) -> None:
        others = {name: id_ for name, id_ in self.catalogue().by_character.items() if name != character}
        self.update(by_character=others if profile is None else {**others, character: profile})

    def assign_to_chat(self, chat: ChatRow, profile: str | None) -> None:
        ChatDocuments(self._connection, chat.id).put(ASSIGNED_PROFILE, profile)

    def hand_down(self, parent: ChatRow, branch: ChatRow) -> None:
        """A branch gets its parent's own profile only where it would otherwise lose a safeguard."""
        if self.lifted(self.loaded_by(branch), theirs := self.loaded_by(parent)):
            self.assign_to_chat(branch, theirs)

    def by_chat(self) -> dict[str, str | None]:
        """By a chat's public id, the profile that it was given."""
        return in_each_chat(self._connection, self._owner, ASSIGNED_PROFILE)

    def start_over(self) -> None:
        """Every chat gets the defaults, with the safeguards that it had.

        The other profiles are someone's work, so they stay, unused.
        """
        old, own = self.catalogue(), self._own_profiles()
        self.reset_all(DEFAULT_PROFILE)

        def successor(profile: str, next_in_line: str) -> str | None:
            return self._bare(profile) if self.lifted(next_in_line, profile) else None

        active = successor(old.active, DEFAULT_PROFILE) or DEFAULT_PROFILE
        by_character = {
            name: new for name, profile in old.by_character.items() if (new := successor(profile, active))
        }
        self.update(active=active, by_character=by_character, last_loaded=None)
        for chat, profile in own:
            self.assign_to_chat(chat, successor(profile, by_character.get(chat.character, active)))

    def _bare(self, profile: str) -> str:
        """A profile with this one's safeguards and nothing else. It is made if there is none."""
        wanted, names = guarded(Settings(), self.settings(profile)), self.catalogue().names
        for known in (profile, *names):
            if self.settings(known).model_dump() == wanted.model_dump():
                return known
        titles = (f"{names[profile]:.60} (reset{f' {nth}' if nth > 1 else ''})" for nth in count(1))
        return self.create(next(title for title in titles if self.named(title) is None), wanted)

    def _heirs(self, profile: str) -> set[str]:
        """The profiles that would be loaded in place of this one."""
        catalogue = self.catalogue()
        active = DEFAULT_PROFILE if catalogue.active == profile else catalogue.active
        heirs = {active} if profile in (catalogue.active, *catalogue.by_character.values()) else set()
        characters = (chat.character for chat, own in self._own_profiles() if own == profile)
        heirs |= {catalogue.by_character.get(character, active) for character in characters}
        return heirs - {profile}

    def _own_profiles(self) -> list[tuple[ChatRow, str]]:
        assigned, names = self.by_chat(), self.catalogue().names
        rows = ChatList(self._connection, self._owner).all()
        return [(row, own) for row in rows if (own := assigned.get(row.public_id)) and own in names]

    def _save(self, profile: str, settings: Settings) -> Settings:
        # Only what was set is stored, so that the rest follows the defaults of later versions.
        self._values.put(profile, settings.model_dump(mode="json", exclude_unset=True))
        return settings

    def _free(self, name: str, profile: str) -> str:
        name = one_line(clean_text(name))
        if not 0 < len(name) <= _MAX_NAME_LENGTH:
            raise InvalidValueError(f"A profile's name has 1 to {_MAX_NAME_LENGTH} characters.")
        if self.named(name) not in (None, profile):
            raise InvalidValueError(f"There is a profile {name!r} already. Choose another name.")
        return name


def _spare_the_default(profile: str, fate: str) -> None:
    if profile == DEFAULT_PROFILE:
        raise InvalidValueError(f"The profile {DEFAULT_PROFILE} cannot be {fate}, only copied or reset.")


@lru_cache(maxsize=32)
def _parsed(values: str) -> Settings:
    return parse_settings(json.loads(values))


class Preferences:
    def __init__(self, connection: Connection, owner: str) -> None:
        self._connection = connection
        self._owner = owner
        self.profiles = ProfileList(connection, owner)
        self._options = user_documents(connection, owner, OPTION)

    def settings(self) -> Settings:
        """Those of the active profile. A chat may load another."""
        return self.profiles.settings(self.profiles.catalogue().active)

    def configure(self, changes: Mapping[str, object]) -> Settings:
        return self.profiles.configure(self.profiles.catalogue().active, changes)

    def switch(self) -> MemorySwitch:
        return MemorySwitch(**self._options.get(SWITCH, {}))

    def set_switch(self, switch: MemorySwitch) -> None:
        self._options.put(SWITCH, asdict(switch))

    def reset(self) -> None:
        """Back to the defaults, except for whatever stops sending or spending."""
        self.profiles.start_over()
        self.set_switch(self.switch().reset())
        switched_on = (chats.c.owner == self._owner) & chats.c.memory_enabled.is_(True)
        self._connection.execute(update(chats).where(switched_on).values(memory_enabled=None))

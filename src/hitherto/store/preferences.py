"""One user's settings and memory switch."""

from collections.abc import Mapping
from dataclasses import asdict

from sqlalchemy import Connection

from hitherto.settings.profile import DEFAULT_PROFILE, Settings, parse_settings
from hitherto.settings.switch import MemorySwitch
from hitherto.store.documents import user_documents

_SWITCH = "memory_switch"


class Preferences:
    def __init__(self, connection: Connection, owner: str) -> None:
        self._profiles = user_documents(connection, owner, "profile")
        self._options = user_documents(connection, owner, "option")

    def settings(self) -> Settings:
        return parse_settings(self._profiles.get(DEFAULT_PROFILE, {}))

    def configure(self, changes: Mapping[str, object]) -> Settings:
        # Only what was set is stored, so that the rest follows the defaults of later versions.
        settings = parse_settings({**self._profiles.get(DEFAULT_PROFILE, {}), **changes})
        self._profiles.put(DEFAULT_PROFILE, settings.model_dump(mode="json", exclude_unset=True))
        return settings

    def switch(self) -> MemorySwitch:
        return MemorySwitch(**self._options.get(_SWITCH, {}))

    def set_switch(self, switch: MemorySwitch) -> None:
        self._options.put(_SWITCH, asdict(switch))

    def reset(self) -> None:
        self._profiles.remove(DEFAULT_PROFILE)
        self._options.remove(_SWITCH)

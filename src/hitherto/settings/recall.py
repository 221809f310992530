"""The settings of recall."""

from hitherto.settings.base import SettingsGroup


class RecallSettings(SettingsGroup):
    pass

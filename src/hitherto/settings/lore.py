"""The settings of the automatic lorebook."""

from hitherto.settings.base import SettingsGroup


class LoreSettings(SettingsGroup):
    pass

"""The settings of lorebooks that people wrote."""

from hitherto.settings.base import SettingsGroup


class LorebooksSettings(SettingsGroup):
    pass

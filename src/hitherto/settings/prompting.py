"""What the model writer is told. The defaults are the text files in prompts/."""

from importlib.resources import files

from hitherto.settings.base import Prompt, SettingsGroup


def _default(name: str) -> str:
    return (files(__package__) / "prompts" / f"{name}.txt").read_text("utf-8").strip()


class PromptsSettings(SettingsGroup):
    rules_prompt: Prompt = _default("rules")
    """The rules of language and truth that every kind of recap shares. It takes `{{user}}` and `{{char}}`."""
    scene_prompt: Prompt = _default("scene")
    """How to recap a scene. It takes `{{rules}}`, `{{answer}}`, `{{types}}`, `{{user}}` and `{{char}}`."""
    message_recaps_prompt: Prompt = _default("message_recaps")
    """Added when a scene's call recaps its messages too. It takes `{{user}}` and `{{char}}`."""
    scene_end_prompt: Prompt = _default("scene_end")
    """Added when the break may move. It takes `{{detected}}`, `{{first}}`, `{{last}}`, `{{user}}` and `{{char}}`."""
    chapter_prompt: Prompt = _default("chapter")
    """How to condense recaps into a chapter. It takes `{{rules}}`, `{{answer}}`, `{{user}}` and `{{char}}`."""
    message_prompt: Prompt = _default("message")
    """How to recap one message in a call of its own. It takes `{{rules}}`, `{{answer}}`, `{{user}}` and `{{char}}`."""

"""What the chat's model is told when it writes a reply in the app."""

from typing import Annotated

from pydantic import Field

from hitherto.settings.base import SettingsGroup

_Prompt = Annotated[str, Field(max_length=20_000)]


class RepliesSettings(SettingsGroup):
    reply_prompt: _Prompt = (
        "You play {{char}} in a story that you and {{user}} tell together. Write {{char}}'s next turn only."
        " Keep to what has happened so far, and leave {{user}}'s words and choices to {{user}}."
    )
    """Opens the app's prompt in a chat with a character or a group. It takes `{{user}}` and `{{char}}`."""
    next_turn_prompt: _Prompt = "[{{user}} says nothing. Write {{char}}'s next turn.]"
    """Asks for a reply when the last message is a reply too. It takes `{{user}}` and `{{char}}`."""
    continue_prompt: _Prompt = "[Go on with your last message from where it stops. Repeat none of it.]"
    """Asks for more of the last reply. It takes `{{user}}` and `{{char}}`."""
    impersonate_prompt: _Prompt = (
        "[This once, write {{user}}'s next turn, as {{user}} writes. Nothing for {{char}}.]"
    )
    """Asks for a draft of the user's next message. It takes `{{user}}` and `{{char}}`."""

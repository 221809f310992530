"""Applies the strip patterns to the window's older messages, where the settings ask for it."""

from dataclasses import replace

from hitherto.context.window import is_sent
from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.spans import END
from hitherto.operations.pins import pinned_messages
from hitherto.timeline.changes import with_swipe
from hitherto.timeline.messages import Message

_ROLES = {"off": (), "assistant": ("assistant",), "both": ("user", "assistant")}


class WindowStrip:
    def __init__(self, chat: OpenChat) -> None:
        self._chat = chat
        self._roles = _ROLES[chat.settings.window_strip]
        self._spared: set[int] = set()
        if self._roles:
            newest = chat.path.before(END, chat.settings.window_strip_depth)
            self._spared = {message.id for message in (*newest, *pinned_messages(chat))}

    def __call__(self, messages: list[Message]) -> list[Message]:
        return [self._stripped(message) for message in messages] if self._roles else messages

    def _stripped(self, message: Message) -> Message:
        if message.role not in self._roles or message.id in self._spared or not is_sent(message):
            return message
        text = self._chat.stripped(message.text)
        if text or message.swipe.images or message.swipe.tool_calls:
            return with_swipe(message, replace(message.swipe, text=text))
        return replace(message, forgotten=True)  # Some servers refuse an empty message.

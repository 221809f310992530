"""What the proxy last saw of a chat. It holds hashes and positions only, so that no deleted text lingers."""

from dataclasses import dataclass, field

from hitherto.jobs.open_chat import OpenChat
from hitherto.store.document_names import PROXY_VIEW


@dataclass(frozen=True, slots=True)
class View:
    shown: dict[int, int] = field(default_factory=dict)
    """By position, the mark of each message as the client worded it, which need not be as it is stored."""
    notes: list[int] = field(default_factory=list)
    """The marks of the client's notes that have the user's or the assistant's role."""
    ending: list[int] = field(default_factory=list)
    """The marks of the last two spoken messages."""
    asides: dict[int, int] = field(default_factory=dict)
    """The depth of each system message in the history, by a hash of it and the message before."""
    habits: list[int] = field(default_factory=list)
    """The depths at which the last turn lengthened a message; below zero, at which it shortened one."""
    prompts: int = 0
    """A hash of the opening prompts, if the client sends history."""
    size: int = 0
    """The largest prompt, in tokens, that the client is known to allow."""


def last_view(chat: OpenChat) -> View:
    stored = chat.documents.get(PROXY_VIEW)
    if stored is None:
        return View()
    shown, notes, ending, asides, habits, prompts, size = stored
    return View(dict(shown), notes, ending, dict(asides), habits, prompts, size)


def keep_view(chat: OpenChat, view: View) -> None:
    shown, asides = list(view.shown.items()), list(view.asides.items())
    chat.documents.put(
        PROXY_VIEW, [shown, view.notes, view.ending, asides, view.habits, view.prompts, view.size]
    )

"""Reads the model's answer as it passes by, and stores it."""

import re
from dataclasses import dataclass, replace

from hitherto.formats.loose import as_dict, as_index, as_list
from hitherto.jobs.workspace import Workspace
from hitherto.memory.spans import END
from hitherto.proxy.aligning import is_spoken
from hitherto.proxy.request import Kind, mark_of
from hitherto.proxy.view import keep_view, last_view
from hitherto.text.tokens import estimate_tokens
from hitherto.timeline import changes
from hitherto.timeline.messages import Message, Swipe
from hitherto.writers.model.failures import Failure
from hitherto.writers.model.replies import Json, Reply, chunks_of, reply_from, split_reasoning

_MOST_UNSEEN = 64
_END_OF_STREAM = re.compile(rb"^data: ?\[DONE\]", re.MULTILINE)


class Answer:
    """Takes a response's bytes, streamed or not. What it cannot read is no story, and never an error."""

    def __init__(self) -> None:
        self._body = bytearray()
        self.is_done = False
        """Whether the stream has said so."""

    def feed(self, data: bytes) -> None:
        start = max(len(self._body) - len(b"data: [DONE]"), 0)
        self._body += data
        self.is_done |= _END_OF_STREAM.search(self._body, start) is not None

    def swipes(self) -> list[Swipe]:
        """One for each choice, once the response has ended."""
        chunks = self._chunks()
        if Failure.within(chunks) or _tool_calls(chunks):
            return []
        read = ((*split_reasoning(reply.text), reply.reasoning) for reply in _replies(chunks))
        return [changes.new_swipe(text, reasoning=apart or tagged) for text, tagged, apart in read if text]

    def tokens(self, of_prompt: int) -> int:
        """What the call cost: as the server reported, or else estimated from what has come."""
        chunks = self._chunks()
        totals = (as_index(as_dict(chunk.get("usage")).get("total_tokens")) or 0 for chunk in chunks)
        written = [*(reply.text + reply.reasoning for reply in _replies(chunks)), *_tool_calls(chunks)]
        return max(totals, default=0) or of_prompt + sum(estimate_tokens(str(each)) for each in written)

    def _chunks(self) -> list[Json]:
        return chunks_of(self._body.decode("utf-8-sig", "replace"))


def _choices(chunks: list[Json]) -> list[Json]:
    return [as_dict(choice) for chunk in chunks for choice in as_list(chunk.get("choices"))]


def _replies(chunks: list[Json]) -> list[Reply]:
    """A client may ask for several, whose pieces then come mixed."""
    by_index: dict[int, list[Json]] = {}
    for choice in _choices(chunks):
        by_index.setdefault(as_index(choice.get("index")) or 0, []).append({"choices": [choice]})
    return [reply for index in sorted(by_index) if (reply := reply_from(by_index[index]))]


def _tool_calls(chunks: list[Json]) -> list[object]:
    parts = (as_dict(choice.get("message") or choice.get("delta")) for choice in _choices(chunks))
    return [calls for part in parts if (calls := part.get("tool_calls"))]


@dataclass(frozen=True, slots=True)
class Awaited:
    """The place in a chat that a reply is for."""

    workspace: Workspace
    chat_id: str
    kind: Kind
    last: Message
    """The message that it follows, continues or is a swipe of."""
    speaker: str

    def store(self, answer: Answer) -> None:
        """Not if the chat has moved on meanwhile. The client's next request then says what it kept."""
        swipes = [replace(s, text=s.text.removeprefix(f"{self.speaker}: ")) for s in answer.swipes()]
        if not swipes:
            return
        with self.workspace.writing(self.chat_id) as chat:
            found = chat.path.find([self.last.id])
            later = chat.path.between(self.last.position, END, limit=_MOST_UNSEEN)
            if not found or any(is_spoken(message) and not message.hidden for message in later):
                return
            last = found[0]
            if self.kind == "turn":
                reply = chat.append([Message("assistant", self.speaker, tuple(swipes))])[0]
            elif self.kind == "swipe":
                added = replace(last, swipes=(*last.swipes, *swipes), selected=len(last.swipes))
                reply = chat.replace(last, replace(added, name=self.speaker or last.name))
            else:  # Always with a space, as SillyTavern joins the two in its own copy.
                reply = chat.replace(last, changes.edit(last, f"{last.text.rstrip()} {swipes[0].text}"))
            view = last_view(chat)
            keep_view(
                chat, replace(view, shown=view.shown | {reply.position: mark_of(reply.role, reply.text)})
            )

"""Reads the model's answer as it passes by, and stores it."""

import json
from dataclasses import dataclass, replace
from typing import Any

from hitherto.jobs.workspace import Workspace
from hitherto.memory.spans import END
from hitherto.proxy.aligning import is_spoken
from hitherto.proxy.request import Kind, mark_of
from hitherto.proxy.view import keep_view, last_view
from hitherto.text.tokens import estimate_tokens
from hitherto.timeline import changes
from hitherto.timeline.messages import Message, Swipe
from hitherto.writers.model.replies import split_reasoning

_MOST_UNSEEN = 64


class Answer:
    """Takes a response's bytes, streamed or not. What it cannot read is no story, and never an error."""

    def __init__(self, *, streamed: bool) -> None:
        self._streamed = streamed
        self._unread = bytearray()
        self._choices: dict[int, tuple[list[str], list[str]]] = {}
        self._is_story = True
        self._written = 0
        self._reported = 0
        self.is_done = False
        """Whether the stream has said so."""

    def feed(self, data: bytes) -> None:
        self._unread += data
        if self._streamed and b"\n" in data:
            *lines, self._unread = self._unread.split(b"\n")
            for line in lines:
                self._read_line(bytes(line))

    def swipes(self) -> list[Swipe]:
        """One for each choice, once the response has ended."""
        self._read_rest()
        swipes = []
        for _, (content, thoughts) in sorted(self._choices.items()):
            text, inline = split_reasoning("".join(content))
            if text and self._is_story:
                swipes.append(changes.new_swipe(text, reasoning="".join(thoughts) or inline))
        return swipes

    def tokens(self, of_prompt: int) -> int:
        """What the call cost: as the server reported, or else estimated from what has come."""
        self._read_rest()
        return self._reported or of_prompt + self._written

    def _read_rest(self) -> None:
        rest, self._unread = bytes(self._unread), bytearray()
        if self._streamed:
            self._read_line(rest)
        else:
            self._read(rest, "message")

    def _read_line(self, line: bytes) -> None:
        if line.startswith(b"data:"):
            self.is_done |= line[5:].strip() == b"[DONE]"
            self._read(line[5:], "delta")

    def _read(self, data: bytes, field: str) -> None:
        try:
            body = json.loads(data)
            self._is_story &= not body.get("error")
            for choice in body.get("choices") or ():
                self._add(int(choice.get("index") or 0), choice.get(field) or {})
            self._reported = max(self._reported, int((body.get("usage") or {}).get("total_tokens") or 0))
        except (ValueError, OverflowError, TypeError, AttributeError, RecursionError):
            return

    def _add(self, index: int, part: dict[str, Any]) -> None:
        self._is_story &= not part.get("tool_calls")
        pieces = part.get("content"), part.get("reasoning_content") or part.get("reasoning")
        self._written += sum(estimate_tokens(str(said)) for said in (*pieces, part.get("tool_calls")) if said)
        for collected, piece in zip(self._choices.setdefault(index, ([], [])), pieces, strict=True):
            if isinstance(piece, str):
                collected.append(piece)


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
            else:
                reply = chat.replace(last, changes.edit(last, f"{last.text.rstrip()} {swipes[0].text}"))
            view = last_view(chat)
            keep_view(
                chat, replace(view, shown=view.shown | {reply.position: mark_of(reply.role, reply.text)})
            )

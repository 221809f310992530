"""Moves and removes a scene's break, keeping the chapters above it whole."""

from dataclasses import replace

from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.spans import SCENE, Span


def remove_break(chat: OpenChat, scene: Span) -> None:
    """Join a scene to the next. A chapter that ended with it now ends a scene earlier, or goes too."""
    previous = chat.spans.end_before(SCENE, scene.end)
    chat.touch(scene.end)
    chat.touch(scene.end + 1)
    for span in _ending_at(chat, scene.end):
        chat.jobs.remove((span.level, span.end))
        if previous > chat.spans.end_before(span.level, span.end):
            _move(chat, span, previous)
        else:
            chat.spans.remove(span)


def move_break(chat: OpenChat, scene: Span, end: int) -> None:
    """Move a scene's end within itself or the next scene, with the chapters that end there."""
    chat.touch(scene.end)
    chat.touch(scene.end + 1)
    for span in _ending_at(chat, scene.end):
        _move(chat, span, end)


def _move(chat: OpenChat, span: Span, end: int) -> None:
    # Its links stay where they are, or a branch from the new end would get what was written later.
    chat.spans.save(span, replace(span, end=end))
    chat.jobs.remove((span.level, span.end))


def _ending_at(chat: OpenChat, end: int) -> list[Span]:
    spans: list[Span] = []
    while (span := chat.spans.covering(len(spans), end)) and span.end == end:
        spans.append(span)
    return spans

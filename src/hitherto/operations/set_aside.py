"""Keeps messages out of one prompt, such as a reply that is being written again."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.upkeep import settle
from hitherto.timeline.messages import Message


@contextmanager
def set_aside(chat: OpenChat, messages: Sequence[Message]) -> Iterator[None]:
    """In a settled chat. They are back before the transaction ends, so no other reader sees them gone."""
    away = [chat.replace(message, replace(message, forgotten=True)) for message in messages]
    if away:
        settle(chat)
    yield
    for gone, message in zip(away, messages, strict=True):
        chat.replace(gone, message)

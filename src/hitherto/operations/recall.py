"""Recall, in a settled chat."""

from collections.abc import Sequence

from hitherto.context.blocks import Block, Offer, Turn
from hitherto.jobs.open_chat import OpenChat


def offer(chat: OpenChat, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
    return Offer()


def copy_to_branch(chat: OpenChat, branch: OpenChat, through: int) -> None:
    pass


def before_deleting(chat: OpenChat) -> None:
    pass

"""A chat's side of recall."""

from hitherto.chat.base import ChatBase


class ChatRecall(ChatBase):
    pass

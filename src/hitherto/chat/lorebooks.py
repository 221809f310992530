"""A chat's side of lorebooks that people wrote."""

from hitherto.chat.base import ChatBase


class ChatLorebooks(ChatBase):
    pass

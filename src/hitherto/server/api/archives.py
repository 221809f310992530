"""A family's archive, from which the page makes its exports and takes a chat into another save mode."""

from fastapi import APIRouter

from hitherto.handles import reading
from hitherto.operations.archiving import parts_of
from hitherto.server.access import OwnChat

router = APIRouter()


@router.get("/chats/{chat_id}/parts")
def get_parts(chat: OwnChat) -> dict[str, str]:
    """Of the chat and all its relatives."""
    with reading(chat) as opened:
        return parts_of(opened, family=True)

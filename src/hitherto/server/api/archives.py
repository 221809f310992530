"""A family's archive, from which the page makes its exports, and the steps of a move between save modes."""

from fastapi import APIRouter

from hitherto import Arrived
from hitherto.server.access import ChatLibrary, OwnChat, OwnLibrary, TheCaller, TheServerState
from hitherto.server.api.shapes import Body, View

router = APIRouter()


class TakenAlong(Body):
    chat_id: str
    parts: dict[str, str]


class SoughtChats(Body):
    chat_ids: list[str]


class Departure(Body):
    holdings: dict[str, list[list[int]]]


class Departed(View):
    deleted: bool


@router.get("/chats/{chat_id}/parts")
def get_parts(library: ChatLibrary, chat: OwnChat) -> dict[str, str]:
    """Of the chat and all its relatives."""
    return library.moves.parts(chat.id)


@router.get("/belongings")
def get_belongings(library: OwnLibrary) -> dict[str, str]:
    """What an export of all chats has beside them."""
    return library.moves.belongings()


@router.post("/parts")
def take_in(
    library: ChatLibrary, server_state: TheServerState, caller: TheCaller, body: TakenAlong
) -> Arrived:
    """Merges a family from another save mode with the copy here, deletions included."""
    arrived = library.moves.take_in(body.parts, body.chat_id)
    server_state.authenticator.storage.forget(caller.owner)
    return arrived


@router.post("/parts/holdings")
def get_holdings(library: ChatLibrary, body: SoughtChats) -> dict[str, list[list[int]]]:
    """For each of these chats, hashes of what each copy here holds."""
    return library.moves.holdings(body.chat_ids)


@router.delete("/chats/{chat_id}/parts")
def leave(library: ChatLibrary, chat: OwnChat, body: Departure) -> Departed:
    """Deletes the chat and its relatives, if another library's holdings have all of them."""
    return Departed(deleted=library.moves.leave(chat.id, body.holdings))

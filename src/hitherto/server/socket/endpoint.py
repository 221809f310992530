"""The route `/ws`: reads a socket's messages, and sends it what its rooms have to tell."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from hitherto.errors import HithertoError, StorageError
from hitherto.jobs.models import LentModels
from hitherto.jobs.workspace import Workspace
from hitherto.library import Library
from hitherto.server.access import StoredLibrary, TheHub
from hitherto.server.errors import FAULT, RefusedError, classify, first_complaint, log_fault
from hitherto.server.hub import Hub
from hitherto.server.socket import protocol
from hitherto.server.socket.room import Room
from hitherto.store.database import Database

router = APIRouter()

_MOST_UNSENT = 10_000
_POLICY_VIOLATION, _TRY_AGAIN_LATER = 1008, 1013
_SECONDS_BETWEEN_CHECKS = 10.0


@router.websocket("/ws")
async def socket(websocket: WebSocket, hub: TheHub, library: StoredLibrary) -> None:
    await websocket.accept()
    with hub.metrics.sockets.track_inprogress():
        await _Visit(websocket, hub, library).run()


class _Visit:
    def __init__(self, websocket: WebSocket, hub: Hub, library: Library) -> None:
        self._websocket = websocket
        self._hub = hub
        self._stored = hub.rooms.of(library)
        self._private: Room | None = None
        self._unsent: asyncio.Queue[protocol.Outgoing] = asyncio.Queue()

    async def run(self) -> None:
        self._stored.enter(self._send)
        tasks = [asyncio.create_task(self._close_when_revoked())]
        try:
            with suppress(HithertoError):  # A database that is away is reported at the first turn.
                await self._stored.look()
            await self._websocket.send_text(protocol.Ready().model_dump_json())
            tasks.append(asyncio.create_task(self._keep_sending()))
            while (frame := await self._websocket.receive())["type"] == "websocket.receive":
                await self._answer(frame.get("text") or frame.get("bytes") or "")
        except WebSocketDisconnect:
            pass
        finally:
            self._stored.leave(self._send)
            for task in tasks:
                task.cancel()
            if self._private:
                await self._private.stop_replies()
                await run_in_threadpool(self._private.library.close)

    def _send(self, message: protocol.Outgoing) -> None:
        if self._unsent.qsize() <= _MOST_UNSENT:
            self._unsent.put_nowait(message)

    async def _keep_sending(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            while self._unsent.qsize() <= _MOST_UNSENT:
                await self._websocket.send_text((await self._unsent.get()).model_dump_json())
            await self._websocket.close(_TRY_AGAIN_LATER)  # It reads everything afresh when it is back.

    async def _answer(self, frame: str | bytes) -> None:
        try:
            asked = protocol.INCOMING.validate_json(frame)
        except ValidationError as error:
            self._send(protocol.Error(error_type="invalid_value", message=first_complaint(error.errors())))
            return
        ids = asked.model_dump(include={"conversation_id", "turn_id"})
        try:
            await run_in_threadpool(self._admit, asked, len(frame))
            await self._do(asked)
        except HithertoError as error:
            self._send(protocol.Error(error_type=classify(error)[1], message=str(error), **ids))
        except Exception as error:
            log_fault(error)
            self._send(protocol.Error(error_type="fault", message=FAULT, **ids))

    def _admit(self, asked: protocol.Incoming, size: int) -> None:
        """Each message is a request of its own."""
        door = self._hub.door
        caller = door.admit(self._websocket)
        if isinstance(asked, protocol.Chat) and asked.save_mode == "server":
            door.check_room(caller, size)

    async def _close_when_revoked(self) -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_CHECKS)
            try:
                await run_in_threadpool(self._hub.door.identify, self._websocket)
            except RefusedError:
                await self._websocket.close(_POLICY_VIOLATION)
                return
            except StorageError:
                continue

    async def _do(self, asked: protocol.Incoming) -> None:
        match asked:
            case protocol.Ping():
                self._send(protocol.Pong())
            case protocol.Chat():
                await (await self._room(asked.save_mode)).play(asked, self._hub, self._send)
            case protocol.Stop():
                await (await self._room(asked.save_mode)).stop(asked.conversation_id)

    async def _room(self, save_mode: str) -> Room:
        mode = save_mode if save_mode in ("server", "local") else "none"
        if mode not in self._hub.options.save_modes:
            raise RefusedError(
                403, "save_mode_refused", f"This server does not offer the save mode {mode!r}."
            )
        if mode == "server":
            return self._stored
        if self._private is None:
            self._private = Room(await run_in_threadpool(self._open_private), stored=False)
            self._private.enter(self._send)
        return self._private

    def _open_private(self) -> Library:
        stored = self._stored.library._workspace
        private = Library(
            Workspace(Database(None), stored.count_tokens, LentModels(stored.models, stored.owner))
        )
        private._start_background()
        return private

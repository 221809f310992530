"""People who keep chatting whatever happens to the servers, and note what they were told is stored."""

import asyncio
import itertools
import json
import time
from contextlib import suppress
from dataclasses import dataclass, field

import httpx2
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

_PAUSE = 0.5
_TURNS_IN_A_SCENE = 2


@dataclass
class Player:
    owner: str
    chat_id: str
    token: str
    said: list = field(default_factory=list)
    """Messages that a server acknowledged."""
    heard: list = field(default_factory=list)
    """Replies that a server said were stored."""
    seconds_to_acknowledge: list = field(default_factory=list)
    seconds_to_reply: list = field(default_factory=list)

    async def play(self, addresses, texts, http):
        self._addresses = itertools.cycle(addresses)
        self._address, self._socket = next(self._addresses), None
        self._headers = {"Authorization": f"Bearer {self.token}"}
        for number, text in enumerate(texts, 1):
            await self._persist(self._turn, str(number), text, time.perf_counter())
            if number % _TURNS_IN_A_SCENE == 0:
                await self._persist(self._end_scene, http)
        await self._hang_up()

    async def _persist(self, attempt, *arguments):
        while True:
            try:
                if await attempt(*arguments):
                    return
            except (OSError, WebSocketException, httpx2.TransportError):
                await self._hang_up()
                self._address = next(self._addresses)
            await asyncio.sleep(_PAUSE)

    async def _turn(self, turn_id, text, began):
        """Sent again under the same id until it is acknowledged, as the page does."""
        if text in self.said:
            return True
        self._socket = self._socket or await connect(
            f"ws://{self._address}/ws", additional_headers=self._headers, proxy=None, open_timeout=None
        )
        turn = {"conversation_id": self.chat_id, "turn_id": turn_id}
        await self._socket.send(json.dumps({"type": "chat", "save_mode": "server", "content": text, **turn}))
        while message := await self._next_of(turn):
            if message["type"] == "turn_accepted":
                self.said.append(text)
                self.seconds_to_acknowledge.append(time.perf_counter() - began)
            elif message["type"] == "reply_ended":
                self.seconds_to_reply.append(time.perf_counter() - began)
                self.heard += filter(None, [message["text"]])
                break
            elif message["type"] == "error":
                break
        return text in self.said

    async def _next_of(self, turn):
        """None after a long silence: a turn that was taken before its server died gets no reply."""
        with suppress(TimeoutError):
            async with asyncio.timeout(30):
                while not turn.items() <= (message := json.loads(await self._socket.recv())).items():
                    pass
                return message
        return None

    async def _end_scene(self, http):
        messages = f"http://{self._address}/api/chats/{self.chat_id}/messages"
        page = await http.get(messages, params={"limit": 1}, headers=self._headers)
        if not page.is_success:
            return False
        last = page.json()["messages"][0]["id"]
        return (await http.put(f"{messages}/{last}/break", json={}, headers=self._headers)).is_success

    async def _hang_up(self):
        socket, self._socket = self._socket, None
        if socket:
            await socket.close()

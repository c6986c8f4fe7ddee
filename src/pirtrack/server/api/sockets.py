"""What every WebSocket route does: admit a limited number of clients, and send until either side ends."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect

TRY_AGAIN_LATER = 1013
Sender = Callable[[WebSocket], Coroutine[Any, Any, None]]


class Clients:
    def __init__(self, most: int) -> None:
        self._most, self._sockets = most, set[WebSocket]()

    async def serve(self, socket: WebSocket, *senders: Sender) -> None:
        """A sender that fails ends the connection, so that no client goes on trusting its last news."""
        if len(self._sockets) >= self._most:
            await socket.close(TRY_AGAIN_LATER)
            return
        self._sockets.add(socket)
        tasks: list[asyncio.Task[None]] = []
        try:
            await socket.accept()
            tasks = [asyncio.create_task(job(socket)) for job in (*senders, _until_closed)]
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._sockets.discard(socket)
            for task in tasks:
                task.cancel()
        for task in done:
            # Sending to a client that has just left raises either.
            with suppress(WebSocketDisconnect, RuntimeError):
                task.result()


async def _until_closed(socket: WebSocket) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass

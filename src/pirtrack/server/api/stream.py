"""The WebSocket of frames."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import APIRouter, WebSocket

from pirtrack.frames import Frame
from pirtrack.server.api.shapes import frame_json
from pirtrack.server.api.sockets import Clients
from pirtrack.server.service import Service
from pirtrack.server.sources.feeds import Simulation

MAX_CLIENTS = 100
MAX_WAITING_FRAMES = 50
PULSE_S = 0.2


def router(service: Service) -> APIRouter:
    routes, clients = APIRouter(), Clients(MAX_CLIENTS)

    @routes.websocket("/api/live")
    async def live(socket: WebSocket, pulse: bool = False) -> None:
        await clients.serve(socket, partial(_send_frames, service), *[partial(_send_pulses, service)] * pulse)

    return routes


async def _send_frames(service: Service, socket: WebSocket) -> None:
    waiting: deque[Frame] = deque(maxlen=MAX_WAITING_FRAMES)
    event_loop, news = asyncio.get_running_loop(), asyncio.Event()

    def listen(frames: Sequence[Frame], _: object) -> None:
        if (lost := len(waiting) + len(frames) - MAX_WAITING_FRAMES) > 0:
            service.troubles.drop("frames for slow clients", lost)
        waiting.extend(frames)
        with suppress(RuntimeError):  # the server is closing
            event_loop.call_soon_threadsafe(news.set)

    with service.listening(listen):
        await socket.send_json({"type": "frame", **frame_json(service.frame)})
        while await news.wait():
            news.clear()
            while waiting:
                await socket.send_json({"type": "frame", **frame_json(waiting.popleft())})
                await asyncio.sleep(0)


async def _send_pulses(service: Service, socket: WebSocket) -> None:
    while True:
        await socket.send_json(_pulse(service))
        await asyncio.sleep(PULSE_S)


def _pulse(service: Service) -> dict[str, Any]:
    return {
        "type": "pulse",
        "time": service.now,
        "revision": service.revision,
        "activity": {sensor: round(level, 2) for sensor, level in service.inbox.activity().items()},
        "problems": service.problems(),
        "truth": frame_json(service.feed.truth)["people"] if isinstance(service.feed, Simulation) else None,
    }

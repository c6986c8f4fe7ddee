"""The WebSocket that the Home Assistant integration reads."""

from __future__ import annotations

import asyncio
from contextlib import aclosing, suppress
from importlib.metadata import version

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from pirtrack.server.home_assistant.updates import server_id, updates
from pirtrack.server.service import Service

PROTOCOL = 1
MAX_CLIENTS = 10


def router(service: Service) -> APIRouter:
    routes, clients = APIRouter(), set[WebSocket]()

    @routes.websocket("/api/entities")
    async def entities(socket: WebSocket) -> None:
        if len(clients) >= MAX_CLIENTS:
            return await socket.close(1013)
        clients.add(socket)
        try:
            await socket.accept()
            sending = asyncio.create_task(_send(service, socket))
            try:
                while (await socket.receive())["type"] != "websocket.disconnect":
                    pass
            finally:
                sending.cancel()
        finally:
            clients.discard(socket)
        return None

    return routes


async def _send(service: Service, socket: WebSocket) -> None:
    # Sending to a client that has just left raises either.
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.send_json({"protocol": PROTOCOL, "id": server_id(service.data), "version": version("pirtrack")})
        async with aclosing(updates(service)) as news:
            async for entities, is_first, states, strangers in news:
                described = {key: entity._asdict() for key, entity in entities.by_key.items()} if is_first else None
                site = {"name": entities.site_name, "entities": described} if is_first else {}
                await socket.send_json({**site, "states": states, "strangers": strangers})

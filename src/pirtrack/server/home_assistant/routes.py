"""The WebSocket that the Home Assistant integration reads."""

from __future__ import annotations

from contextlib import aclosing
from functools import partial
from importlib.metadata import version

from fastapi import APIRouter, WebSocket

from pirtrack.server.api.sockets import Clients
from pirtrack.server.home_assistant.updates import server_id, updates
from pirtrack.server.service import Service

PROTOCOL = 1
MAX_CLIENTS = 10


def router(service: Service) -> APIRouter:
    routes, clients = APIRouter(), Clients(MAX_CLIENTS)

    @routes.websocket("/api/entities")
    async def entities(socket: WebSocket) -> None:
        await clients.serve(socket, partial(_send, service))

    return routes


async def _send(service: Service, socket: WebSocket) -> None:
    await socket.send_json({"protocol": PROTOCOL, "id": server_id(service.data), "version": version("pirtrack")})
    async with aclosing(updates(service)) as news:
        async for entities, is_first, states, strangers in news:
            described = {key: entity._asdict() for key, entity in entities.by_key.items()} if is_first else None
            site = {"name": entities.site_name, "entities": described} if is_first else {}
            await socket.send_json({**site, "states": states, "strangers": strangers})

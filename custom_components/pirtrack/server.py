"""A pirtrack server's API."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

import aiohttp
from homeassistant.const import CONF_URL
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.aiohttp_client import async_get_clientsession

from .const import CONF_SECRET

PROTOCOL = 1
ANSWER_WITHIN_S = 10


class ServerError(HomeAssistantError):
    """`reason` is the key of its text in the translations."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Server:
    def __init__(self, hass: HomeAssistant, settings: Mapping[str, Any]) -> None:
        self._session, self.url = async_get_clientsession(hass), settings[CONF_URL]
        self._headers = {"Authorization": f"Bearer {secret}"} if (secret := settings.get(CONF_SECRET)) else {}

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[tuple[dict[str, Any], aiohttp.ClientWebSocketResponse]]:
        """Gives the server's greeting, and the socket on which its entities and states follow."""
        try:
            async with asyncio.timeout(ANSWER_WITHIN_S) as patience:
                url = f"{self.url}/api/entities"
                async with self._session.ws_connect(url, headers=self._headers, heartbeat=15, max_msg_size=0) as socket:
                    greeting = await socket.receive_json()
                    if greeting.get("protocol") != PROTOCOL:
                        raise ServerError("other_version")
                    patience.reschedule(None)
                    yield greeting, socket
        except aiohttp.WSServerHandshakeError as error:
            refused = error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
            raise ServerError("invalid_auth" if refused else "cannot_connect") from error
        except (aiohttp.ClientError, TimeoutError, TypeError, ValueError) as error:
            raise ServerError("cannot_connect") from error

    async def correct(self, room: str | None, count: int) -> None:
        try:
            async with (
                asyncio.timeout(ANSWER_WITHIN_S),
                self._session.post(
                    f"{self.url}/api/correct", json={"room": room, "count": count}, headers=self._headers
                ) as answer,
            ):
                if not answer.ok:
                    raise HomeAssistantError(f"pirtrack refuses the correction: {await answer.text()}")
        except (aiohttp.ClientError, TimeoutError) as error:
            raise HomeAssistantError(f"pirtrack cannot be reached at {self.url}") from error

"""Home Assistant's WebSocket API."""

from __future__ import annotations

import json
import logging
import os
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from pirtrack.errors import InputError

TOKEN_VARIABLE = "PIRTRACK_HASS_TOKEN"
MAX_MESSAGE_BYTES = 64_000_000
ANSWER_WITHIN_S = 120.0
HISTORY_STEP_S = 86_400.0
"""The history is asked for a day at a time, which a Raspberry Pi answers without a stall."""
_HOW_TO_GET_A_TOKEN = (
    f"Make a long-lived access token under your profile's Security tab, and put it in {TOKEN_VARIABLE}"
)


class HassError(InputError):
    """Home Assistant cannot be reached, or will not answer."""


class TokenRefused(HassError):
    pass


class CommandFailed(HassError):
    pass


class Change(NamedTuple):
    time: float
    entity: str
    state: str


@dataclass(frozen=True)
class Hass:
    """Where a Home Assistant is, and how to log in."""

    name: str
    socket_url: str
    token: str = field(repr=False)

    @classmethod
    def at(cls, url: str, token: str | None = None) -> Hass:
        """No message repeats the URL, into which a token may have been pasted."""
        try:
            parts = urlsplit(url.strip())
            scheme = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}[parts.scheme]
            if not parts.hostname or parts.username or parts.password or parts.port == 0:
                raise ValueError
        except (KeyError, ValueError):
            raise InputError("--hass: write it like http://homeassistant.local:8123") from None
        if not (token := (token or os.environ.get(TOKEN_VARIABLE, "")).strip()):
            raise InputError(f"--hass needs a token. {_HOW_TO_GET_A_TOKEN}")
        # An address from the browser ends in a dashboard's path. Only a proxy, as an add-on has, moves the API.
        path = parts.path if parts.path.endswith("/websocket") else "/api/websocket"
        return cls(f"Home Assistant at {parts.netloc}", f"{scheme}://{parts.netloc}{path}", token)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Whatever goes wrong with the connection, also later, is a HassError."""
        silent = logging.getLogger("pirtrack.hass")  # at the debug level, the library would log the token
        silent.setLevel(logging.CRITICAL)
        try:
            with connect(
                self.socket_url,
                proxy=None,
                max_size=MAX_MESSAGE_BYTES,
                ping_interval=10,
                close_timeout=1,
                logger=silent,
            ) as socket:
                yield Connection(self, socket)
        except ConnectionClosed:
            raise HassError(f"{self.name} has closed the connection") from None
        except (OSError, WebSocketException) as error:
            raise HassError(f"{self.name} cannot be reached: {getattr(error, 'strerror', None) or error}") from None


class Connection:
    """For one thread."""

    def __init__(self, hass: Hass, socket: ClientConnection) -> None:
        self.name, self._socket = hass.name, socket
        self._ids, self._events = count(1), deque[dict[str, Any]]()
        if self._receive(ANSWER_WITHIN_S)["type"] != "auth_required":
            raise HassError(f"{self.name} is some other program")
        socket.send(json.dumps({"type": "auth", "access_token": hass.token}))
        if self._receive(ANSWER_WITHIN_S)["type"] != "auth_ok":
            raise TokenRefused(f"{self.name} refuses the token. {_HOW_TO_GET_A_TOKEN}")

    def call(self, command: str, **details: Any) -> Any:
        self._socket.send(json.dumps({"id": (number := next(self._ids)), "type": command, **details}))
        while (message := self._receive(ANSWER_WITHIN_S))["type"] == "event" or message.get("id") != number:
            if message["type"] == "event":
                self._events.append(message["event"])
        if not message.get("success"):
            raise CommandFailed(f"{self.name} refuses {command}: {message.get('error', {}).get('message')}")
        return message["result"]

    def next_event(self, within_s: float) -> dict[str, Any] | None:
        """Of any subscription."""
        try:
            return self._events.popleft() if self._events else self._receive(within_s).get("event")
        except TimeoutError:
            return None

    def history(self, entities: Collection[str], start: float, end: float) -> list[Change]:
        """What the recorder has, in order of time. Without a recorder, nothing."""
        changes: list[Change] = []
        while entities and start < end:
            try:
                found = self.call(
                    "history/history_during_period",
                    entity_ids=sorted(entities),
                    start_time=datetime.fromtimestamp(start, UTC).isoformat(),
                    end_time=datetime.fromtimestamp(start := min(start + HISTORY_STEP_S, end), UTC).isoformat(),
                    include_start_time_state=False,
                    minimal_response=True,
                    no_attributes=True,
                )
            except CommandFailed:
                break
            changes += (Change(row["lu"], entity, row["s"]) for entity, rows in found.items() for row in rows)
        return sorted(changes, key=lambda change: change.time)

    def _receive(self, within_s: float) -> dict[str, Any]:
        try:
            message = json.loads(self._socket.recv(within_s))
        except ValueError:
            message = None
        if not (isinstance(message, dict) and "type" in message):
            raise HassError(f"{self.name} is some other program")
        return message

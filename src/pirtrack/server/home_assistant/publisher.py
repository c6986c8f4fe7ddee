"""Keeps Home Assistant up to date over MQTT, and takes its corrections."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Coroutine
from contextlib import aclosing, suppress
from typing import Any

import aiomqtt

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.server.data_folder import read_kept
from pirtrack.server.home_assistant.discovery import Discovery, payload
from pirtrack.server.home_assistant.entities import STRANGER_KEY, States
from pirtrack.server.home_assistant.updates import server_id, updates
from pirtrack.server.service import Service

REPEAT_AFTER_S = (3.0, 17.0)
"""States are not retained, and Home Assistant subscribes only some time after it has read the discovery message."""


class Publisher:
    def __init__(self, service: Service, prefix: str) -> None:
        self._service, self._id = service, server_id(service.data)
        self._birth_topic, self._config_topic = f"{prefix}/status", f"{prefix}/device/pirtrack_{self._id}/config"
        self.status_topic = f"pirtrack/{self._id}/status"
        self.topics = {self._birth_topic, f"pirtrack/{self._id}/+/set"}
        self._discovery: Discovery | None = None
        self._states: States = {}
        self._corrections: dict[str | None, int] = {}
        self._to_correct, self._to_announce = asyncio.Event(), asyncio.Event()

    def receive(self, topic: str, content: bytes, retained: bool) -> bool:
        """Whether the message was for this alone. Home Assistant's status also concerns the sensors that it streams."""
        if topic == self._birth_topic and content == b"online" and not retained:
            self._to_announce.set()
        if not (topic.startswith(f"pirtrack/{self._id}/") and topic.endswith("/set")):
            return False
        count, commands = content.strip().removesuffix(b".0"), self._discovery.commands if self._discovery else {}
        # A retained one would be obeyed at every start.
        if topic in commands and count.isdigit() and len(count) <= 4 and not retained:
            self._corrections[commands[topic]] = int(count)
            self._to_correct.set()
        else:
            self._service.troubles.drop("malformed messages")
        return True

    def jobs(self, client: aiomqtt.Client) -> list[Coroutine[Any, Any, None]]:
        """To run together, for as long as one connection lasts."""
        return [self._follow(client), self._keep_announced(client), self._correct()]

    async def _follow(self, client: aiomqtt.Client) -> None:
        async with aclosing(updates(self._service)) as news:
            async for entities, is_first, states, strangers in news:
                if is_first:
                    self._discovery, self._states = Discovery(self._id, entities), {}
                    self._to_announce.set()
                assert self._discovery
                self._states |= states
                await self._send(client, self._discovery, [*states])
                for event in strangers:
                    await client.publish(self._discovery.topic(STRANGER_KEY), json.dumps(event), qos=1)

    async def _keep_announced(self, client: aiomqtt.Client) -> None:
        waits: list[float] = []
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(waits.pop(0) if waits else None):
                    await self._to_announce.wait()
            asked = self._to_announce.is_set()
            self._to_announce.clear()
            if discovery := self._discovery:
                if asked:
                    await self._announce(client, discovery)
                    waits = [*REPEAT_AFTER_S]
                await self._send(client, discovery, [*self._states])

    async def _correct(self) -> None:
        while await self._to_correct.wait():
            self._to_correct.clear()
            while self._corrections:
                room = next(iter(self._corrections))
                try:
                    await asyncio.to_thread(self._service.correct, room, self._corrections.pop(room))
                except InputError:
                    self._service.troubles.drop("malformed messages")

    async def _send(self, client: aiomqtt.Client, discovery: Discovery, values: list[str]) -> None:
        for value in values:
            if value in self._states:  # the site may change meanwhile
                await client.publish(discovery.topic(value), payload(self._states[value]))

    async def _announce(self, client: aiomqtt.Client, discovery: Discovery) -> None:
        # The last announcement is kept, so that what has gone since, even while the server was off, can be removed.
        memo = self._service.data / "home_assistant.json"
        known = read_kept(memo, lambda content: dict(json.loads(content)["platforms"])) or {}
        if removed := {key: platform for key, platform in known.items() if key not in discovery.platforms}:
            await client.publish(self._config_topic, json.dumps(discovery.config(removed)), qos=1, retain=True)
        await client.publish(self._config_topic, json.dumps(discovery.config({})), qos=1, retain=True)
        await client.publish(self.status_topic, "online", qos=1, retain=True)
        if discovery.platforms != known:
            with suppress(OSError), replacing(memo) as draft:
                draft.write_text(json.dumps({"version": 1, "platforms": discovery.platforms}))

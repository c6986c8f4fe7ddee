"""Keeps Home Assistant up to date over MQTT, and takes its corrections."""

from __future__ import annotations

import asyncio
import json
import math
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import aiomqtt

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.frames import Frame
from pirtrack.identity.naming import Sighting
from pirtrack.server.home_assistant.discovery import Entities
from pirtrack.server.service import Service
from pirtrack.walk import STRANGER

HEALTH_EVERY_S = 2.0
REPEAT_AFTER_S = (3.0, 20.0)
"""States are not retained, and Home Assistant subscribes only some time after it has read the discovery message."""


class HomeAssistant:
    def __init__(self, service: Service, server_id: str, prefix: str) -> None:
        self._service, self._id = service, server_id
        self._birth_topic, self._config_topic = f"{prefix}/status", f"{prefix}/device/pirtrack_{server_id}/config"
        self.status_topic = f"pirtrack/{server_id}/status"
        self.topics = {self._birth_topic, f"pirtrack/{server_id}/+/set"}
        self._entities: Entities | None = None
        self._announced: int | None = None
        self._sent: dict[str, str] = {}
        self._repeats: list[float] = []
        self._strangers: deque[Sighting] = deque(maxlen=20)
        self._corrections: dict[str | None, int] = {}
        self._news = asyncio.Event()

    def receive(self, topic: str, payload: bytes, retained: bool) -> bool:
        """Whether the message was for this alone. Home Assistant's status also concerns the sensors that it streams."""
        if topic == self._birth_topic and payload == b"online" and not retained:
            self._announced = None
            self._news.set()
        if not (self._entities and topic in self._entities.commands):
            return False
        count = payload.strip().removesuffix(b".0")
        if count.isdigit() and len(count) < 4 and not retained:  # a retained one would be obeyed at every start
            self._corrections[self._entities.commands[topic]] = int(count)
            self._news.set()
        else:
            self._service.troubles.drop("malformed messages")
        return True

    async def publish(self, client: aiomqtt.Client) -> None:
        """For as long as one connection lasts."""
        service, event_loop = self._service, asyncio.get_running_loop()
        self._announced, checked = None, -math.inf
        last_seen: list[object] = []

        def listen(frames: Sequence[Frame], sightings: Sequence[Sighting]) -> None:
            self._strangers.extend(sighting for sighting in sightings if sighting.name == STRANGER)
            seen: list[object] = [(person.room, person.zone, person.name) for person in service.loop.frame.people]
            if seen != last_seen or self._strangers:
                last_seen[:] = seen
                with suppress(RuntimeError):  # the server is closing
                    event_loop.call_soon_threadsafe(self._news.set)

        service.loop.listeners.append(listen)
        try:
            while True:
                self._news.clear()
                await self._correct()
                if self._announced != service.revision:
                    await self._announce(client)
                if self._repeats and time.monotonic() > self._repeats[0]:
                    self._sent, self._repeats = {}, self._repeats[1:]
                if entities := self._entities:
                    states = entities.whereabouts(service.frame)
                    if not self._sent or time.monotonic() > checked + HEALTH_EVERY_S:
                        states |= entities.conditions(await asyncio.to_thread(service.health))
                        checked = time.monotonic()
                    await self._send(client, entities, states)
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await self._news.wait()
        finally:
            service.loop.listeners.remove(listen)

    async def _correct(self) -> None:
        while self._corrections:
            room = next(iter(self._corrections))
            try:
                await asyncio.to_thread(self._service.correct, room, self._corrections.pop(room))
            except InputError:
                self._service.troubles.drop("malformed messages")

    async def _send(self, client: aiomqtt.Client, entities: Entities, states: dict[str, str]) -> None:
        for topic, state in states.items():
            if self._sent.get(topic) != state:
                self._sent[topic] = state
                await client.publish(topic, state)
        while self._strangers:
            sighting = self._strangers.popleft()
            event = {"event_type": STRANGER, "room": sighting.room, "confidence": round(sighting.confidence or 0, 3)}
            await client.publish(entities.stranger_topic, json.dumps(event), qos=1)

    async def _announce(self, client: aiomqtt.Client) -> None:
        service, asked = self._service, self._announced is None
        self._announced = service.revision
        if service.site is None:
            return
        entities, earlier = Entities(self._id, service.site, service.people.names), self._entities
        self._entities = entities
        if earlier and not asked and earlier.config({}) == entities.config({}):
            return
        # The last announcement is kept, so that what has gone since, even while the server was off, can be removed.
        memo = service.data / "home_assistant.json"
        known = json.loads(memo.read_bytes())["platforms"] if memo.exists() else {}
        platforms = {key: component["platform"] for key, component in entities.components.items()}
        if removed := {key: platform for key, platform in known.items() if key not in platforms}:
            await client.publish(self._config_topic, json.dumps(entities.config(removed)), qos=1, retain=True)
        await client.publish(self._config_topic, json.dumps(entities.config({})), qos=1, retain=True)
        await client.publish(self.status_topic, "online", qos=1, retain=True)
        if platforms != known:
            with suppress(OSError), replacing(memo) as draft:
                draft.write_text(json.dumps({"version": 1, "platforms": platforms}))
        self._sent, self._repeats = {}, [time.monotonic() + delay for delay in REPEAT_AFTER_S]

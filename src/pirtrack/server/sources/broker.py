"""The connection to an MQTT broker, which is tried again for ever."""

from __future__ import annotations

import asyncio
import logging
import re
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

import aiomqtt

from pirtrack.errors import InputError
from pirtrack.formats.sensor_ids import listing
from pirtrack.server.home_assistant.publisher import Publisher
from pirtrack.server.home_assistant.updates import server_id
from pirtrack.server.service import Service
from pirtrack.server.sources.mqtt_sensors import MqttSensors
from pirtrack.server.sources.payloads import USUAL_TOPICS
from pirtrack.server.troubles import log

PORTS = {"mqtt": 1883, "mqtts": 8883}
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 5.0
TOPICS_PER_REQUEST = 100
SILENCE_S = 120.0
"""Most brokers do not refuse a subscription that their rules forbid. They only send nothing."""


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    user: str | None
    password: str | None = field(repr=False)
    tls: ssl.SSLContext | None

    @classmethod
    def at(cls, url: str, password: str | None = None, authority: Path | None = None) -> Broker:
        """No message repeats the URL, which may hold a password."""
        try:
            parts = urlsplit(url)
            port = parts.port or PORTS[parts.scheme]
            has_more = parts.path.strip("/") or parts.query or parts.fragment
            if not parts.hostname or parts.scheme not in PORTS or has_more:
                raise ValueError
        except (KeyError, ValueError):
            raise InputError("--mqtt: write it like mqtt://USER@HOST:1883, or mqtts://HOST for TLS") from None
        if authority and parts.scheme != "mqtts":
            raise InputError("--mqtt-ca is for TLS, which needs an mqtts:// address")
        try:
            tls = ssl.create_default_context(cafile=authority) if parts.scheme == "mqtts" else None
        except OSError:
            raise InputError(f"{authority}: is not a certificate in PEM form") from None
        password = unquote(parts.password) if parts.password else password
        return cls(parts.hostname, port, unquote(parts.username) if parts.username else None, password, tls)


class BrokerLink:
    """Sensors in and, with a discovery prefix, Home Assistant out. Its own thread keeps a flood from the web server."""

    def __init__(
        self, service: Service, broker: Broker, discovery_prefix: str | None, only_source: bool = False
    ) -> None:
        self._service, self._broker = service, broker
        self._id = server_id(service.data)
        self._sensors = MqttSensors(service.inbox, only_source)
        self._home = Publisher(service, discovery_prefix) if discovery_prefix else None
        self._subject = f"The broker {broker.host}:{broker.port}"
        self._retry_s = FIRST_RETRY_S

    def __call__(self, stopping: threading.Event) -> None:
        asyncio.run(self._keep_connected(stopping))

    async def _keep_connected(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            try:
                await self._session(stopping)
            except Exception as error:
                if not isinstance(error, aiomqtt.MqttError):
                    log.exception("The link to the broker failed.")
                cause = re.sub(r"\[(Errno |code:)-?\d+\] ", "", str(error)).rstrip(".")
                self._service.troubles.report(
                    self._subject, f"{self._subject} is not connected: {cause}. Still trying."
                )
                self._sensors.connected(False)
                await asyncio.to_thread(stopping.wait, self._retry_s)
                self._retry_s = min(2 * self._retry_s, LONGEST_RETRY_S)

    async def _session(self, stopping: threading.Event) -> None:
        broker, home, quiet = self._broker, self._home, logging.getLogger("pirtrack.mqtt")
        quiet.setLevel(logging.CRITICAL)
        async with aiomqtt.Client(
            broker.host,
            broker.port,
            username=broker.user,
            password=broker.password,
            tls_context=broker.tls,
            identifier=f"pirtrack-{self._id}",
            will=aiomqtt.Will(home.status_topic, "offline", qos=1, retain=True) if home else None,
            keepalive=20,
            logger=quiet,
            queue_type=_handing_to(self._receive),
        ) as client:
            jobs = [_until_lost(client), self._subscribe(client, stopping), *(home.jobs(client) if home else [])]
            tasks = [asyncio.create_task(job) for job in jobs]
            done, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in running:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            done.pop().result()
            if home:
                await client.publish(home.status_topic, "offline", qos=1, retain=True)

    def _receive(self, message: aiomqtt.Message) -> None:
        topic, payload = message.topic.value, bytes(message.payload)
        if not (self._home and self._home.receive(topic, payload, message.retain)):
            self._sensors.receive(topic, payload, message.retain)

    async def _subscribe(self, client: aiomqtt.Client, stopping: threading.Event) -> None:
        """Only to the site's own topics, so that servers on one broker do not pay for each other's sensors."""
        service, subscribed, followed = self._service, set[str](), None
        refused, silent_after = set[str](), time.monotonic() + SILENCE_S
        while not stopping.is_set():
            situation = (service.revision, time.monotonic() < service.listen_widely_until)
            if situation != followed:
                wanted = self._sensors.use(service.site) | (self._home.topics if self._home else set())
                wanted |= set(USUAL_TOPICS if situation[1] else ())
                if followed is None:
                    self._sensors.connected(True)  # before the retained states come, which know better
                refused |= await _subscribe_to(client, sorted(wanted - subscribed))
                if old := sorted(subscribed - wanted):
                    await client.unsubscribe(old)
                if followed is None:
                    self._retry_s = FIRST_RETRY_S
                    service.troubles.clear(self._subject)
                subscribed, followed = wanted, situation
            self._report_silence(refused, time.monotonic() > silent_after)
            await asyncio.sleep(0.25)

    def _report_silence(self, refused: set[str], has_waited: bool) -> None:
        topics, troubles = self._sensors.kinds.keys(), self._service.troubles
        if denied := sorted(refused & topics):
            troubles.report("subscriptions", f"{self._subject} does not let this user read {listing(denied)}.")
        else:
            silent = bool(has_waited and topics and not self._sensors.has_heard)
            advice = "If sensors have fired, check their topics, and what this user may read."
            troubles.set("subscriptions", silent, f"{self._subject} has sent nothing from any sensor. {advice}")


async def _subscribe_to(client: aiomqtt.Client, topics: list[str]) -> set[str]:
    """Returns those that the broker refuses."""
    refused = set[str]()
    for first in range(0, len(topics), TOPICS_PER_REQUEST):
        some = topics[first : first + TOPICS_PER_REQUEST]
        answers = await client.subscribe([(topic, 0) for topic in some])
        refused.update(topic for topic, answer in zip(some, answers, strict=False) if answer != 0)
    return refused


def _handing_to(receive: Callable[[aiomqtt.Message], None]) -> type[asyncio.Queue[aiomqtt.Message]]:
    """A queue that holds nothing. Handling a message costs less than queueing it, and a burst cannot overflow."""

    class Queue(asyncio.Queue[aiomqtt.Message]):
        def put_nowait(self, item: aiomqtt.Message) -> None:
            receive(item)

    return Queue


async def _until_lost(client: aiomqtt.Client) -> None:
    """Waiting for a message is how the library tells of a lost connection."""
    await anext(client.messages)

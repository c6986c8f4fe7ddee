"""Messages from sensors, put into the inbox."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from pirtrack.formats.sensor_ids import listing
from pirtrack.server.clocks import NodeClock
from pirtrack.server.sources.channel import Address
from pirtrack.server.sources.inbox import MAX_UNBOUND, Inbox
from pirtrack.server.sources.payloads import Batch, availability_topics, is_online, parse
from pirtrack.site import Site


class MqttSensors:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._bound: set[str] = set()
        self._vouched_for: dict[str, list[str]] = {}
        """For each availability topic, the state topics that it speaks of."""
        self._offline: set[str] = set()
        """The availability topics that last said so."""
        self._understood: set[str] = set()
        self._puzzling: str | None = None
        self._clocks: dict[str, NodeClock] = defaultdict(NodeClock)
        self._last_batch: dict[str, float] = {}

    def use(self, site: Site | None) -> set[str]:
        """The topics to subscribe to."""
        sensors = [(sensor.topic, sensor) for sensor in (site.sensors if site else ()) if sensor.topic]
        # A broker hangs up on whoever subscribes with a control character.
        unfit = [sensor.id for topic, sensor in sensors if re.search(r"[+#\x00-\x1f\x7f-\x9f]", topic)]
        sentence = f"The topic of {listing(unfit)} has a wildcard or a control character. Give it in full."
        self._inbox.troubles.set("topics", bool(unfit), sentence)
        self._bound = {topic for topic, sensor in sensors if sensor.id not in unfit}
        self._vouched_for = defaultdict(list)
        for topic in {topic for topic, sensor in sensors if sensor.kind != "analog"} & self._bound:
            for notice in availability_topics(topic):
                self._vouched_for[notice].append(topic)
        if self._puzzling not in self._bound:
            self._inbox.troubles.clear("payloads")
        return self._bound | self._vouched_for.keys()

    def connected(self, connected: bool) -> None:
        self._put_reachable(self._bound, connected)

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        if topics := self._vouched_for.get(topic):
            online = is_online(payload)
            self._offline.discard(topic) if online else self._offline.add(topic)
            self._put_reachable(topics, online)
            return
        try:
            content = parse(payload)
        except ValueError as error:
            if topic in self._bound:
                self._malformed(topic, str(error))
            return
        if content and topic in self._bound:
            self._understood.add(topic)
            if topic == self._puzzling:
                self._inbox.troubles.clear("payloads")
        if isinstance(content, Batch):
            if not retained:
                self._receive_batch(topic, content)
        elif not (retained and self._is_offline(topic)):
            for label, kind, on in content:
                self._inbox.put_state(Address("mqtt", label, topic), kind, on, stale=retained)

    def _is_offline(self, topic: str) -> bool:
        return not self._offline.isdisjoint(availability_topics(topic))

    def _put_reachable(self, topics: Iterable[str], reachable: bool) -> None:
        self._inbox.put_reachable([topic for topic in topics if not (reachable and self._is_offline(topic))], reachable)

    def _malformed(self, topic: str, cause: str) -> None:
        """A stray message is only counted. A topic that has never made sense is set up wrongly, and is named."""
        self._inbox.troubles.drop("malformed messages")
        if topic not in self._understood and (self._puzzling not in self._bound or self._puzzling in self._understood):
            self._puzzling = topic
            self._inbox.troubles.report("payloads", f"The messages on {topic!r} are not understood: {cause}.")

    def _receive_batch(self, topic: str, batch: Batch) -> None:
        if self._last_batch.get(topic) == batch.t:  # sent twice, or heard through two subscriptions
            return
        if topic not in self._clocks and topic not in self._bound and len(self._clocks) >= MAX_UNBOUND:
            return
        self._last_batch[topic] = batch.t
        count = max(map(len, batch.samples.values()))
        lasts = (count - 1) / batch.rate
        start = self._clocks[topic].to_server(batch.t / 1000 + lasts, self._inbox.clock.now()) - lasts
        times = [start + index / batch.rate for index in range(count)]
        for label, values in batch.samples.items():
            self._inbox.put_samples(Address("mqtt", label, topic), times[: len(values)], values)

"""Messages from sensors, put into the inbox."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from pirtrack.formats.sensor_ids import listing
from pirtrack.server.clocks import NodeClock
from pirtrack.server.home_assistant.entities import own_entities
from pirtrack.server.sources.availability import Availability
from pirtrack.server.sources.channel import Address
from pirtrack.server.sources.inbox import MAX_UNBOUND, Inbox
from pirtrack.server.sources.payloads import Batch, NoState, State, parse
from pirtrack.site import Site


class MqttSensors:
    """As the only source, it must hear every sensor of the site."""

    def __init__(self, inbox: Inbox, only_source: bool = False) -> None:
        self._inbox, self._only_source = inbox, only_source
        self.kinds: dict[str, str] = {}
        """For each of the site's topics, the kind of its sensor."""
        self.has_heard = False
        """Anything at all, on the site's topics or from their devices."""
        self._is_own = own_entities(None)
        self._availability = Availability()
        self._last_said: dict[Address, bool | None] = {}
        self._understood: set[str] = set()
        self._unreadable: dict[str, str] = {}
        """For each topic that has never made sense, why not."""
        self._clocks: dict[str, NodeClock] = defaultdict(NodeClock)
        self._last_batch: dict[str, float] = {}

    def use(self, site: Site | None) -> set[str]:
        """The topics to subscribe to."""
        sensors, troubles = site.sensors if site else (), self._inbox.troubles
        # A broker hangs up on whoever subscribes with a control character.
        unfit = [each.id for each in sensors if re.search(r"[+#\x00-\x1f\x7f-\x9f]", each.topic or "")]
        sentence = f"The topic of {listing(unfit)} has a wildcard or a control character. Give it in full."
        troubles.set("topics", bool(unfit), sentence)
        lacking = [each.id for each in sensors if not each.topic and self._only_source]
        advice = "Give each its topic in the editor or, for Home Assistant's entities, start with --hass."
        sentence = f"The broker cannot deliver {listing(lacking)}: no topic is set. {advice}"
        troubles.set("no topics", bool(lacking), sentence)
        self.kinds = {each.topic: each.kind for each in sensors if each.topic and each.id not in unfit}
        self._is_own = own_entities(site)
        self._availability.watch(topic for topic, kind in self.kinds.items() if kind != "analog")
        self._unreadable.clear()
        self._report_unreadable()
        return {*self.kinds, *self._availability.speaks_for}

    def connected(self, connected: bool) -> None:
        self._availability.forget()
        self._put_reachable(self.kinds, connected)

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        if topic in self._availability.speaks_for:
            self.has_heard = True
            self._put_reachable(*self._availability.take_notice(topic, payload))
            return
        if kind := self.kinds.get(topic):
            self.has_heard = True
            self._availability.take_state(topic, payload)
        elif self._is_own(topic.removesuffix("/state").rpartition("/")[2]):
            return
        try:
            content = parse(topic, payload, kind)
        except ValueError as error:
            if kind and not isinstance(error, NoState):
                self._inbox.troubles.drop("malformed messages")
            self._note_unreadable(topic, str(error))
            return
        labels = [*content.samples] if isinstance(content, Batch) else [state.label for state in content]
        if isinstance(content, Batch):
            if not retained:
                self._receive_batch(topic, content)
        elif not (retained and self._availability.is_offline(topic)):
            self._receive_states(topic, content, retained)
        if kind and labels and topic not in self._understood:
            self._check_labels(topic, labels)

    def _receive_states(self, topic: str, states: list[State], retained: bool) -> None:
        for label, kind, on in states:
            address, cached = Address("mqtt", label, topic), False
            if topic in self.kinds:
                cached = self._last_said.get(address, on) == on and self._availability.is_starting(topic)
                if on is not None and self._inbox.is_bound(address):
                    self._last_said[address] = on
            self._inbox.put_state(address, kind, on, stale=retained or cached)

    def _put_reachable(self, topics: Iterable[str], reachable: bool) -> None:
        concerned = [topic for topic in topics if not (reachable and self._availability.is_offline(topic))]
        self._inbox.put_reachable(concerned, reachable)

    def _check_labels(self, topic: str, labels: list[str]) -> None:
        if any(self._inbox.is_bound(Address("mqtt", label, topic)) for label in labels):
            self._understood.add(topic)
            self._unreadable.pop(topic, None)
            self._report_unreadable()
        else:
            self._note_unreadable(
                topic, f"they speak of {listing(labels)}, and no sensor with this topic has such an id"
            )

    def _note_unreadable(self, topic: str, cause: str) -> None:
        """A stray message is only counted. A topic that has never made sense is set up wrongly, and is named."""
        if topic in self.kinds and topic not in self._understood:
            self._unreadable.setdefault(topic, cause)
            self._report_unreadable()

    def _report_unreadable(self) -> None:
        topic, cause = next(iter(self._unreadable.items()), ("", ""))
        self._inbox.troubles.set("payloads", bool(topic), f"The messages on {topic!r} are not understood: {cause}.")

    def _receive_batch(self, topic: str, batch: Batch) -> None:
        if self._last_batch.get(topic) == batch.t:  # sent twice, or heard through two subscriptions
            return
        if topic not in self._clocks and topic not in self.kinds and len(self._clocks) >= MAX_UNBOUND:
            return
        self._last_batch[topic] = batch.t
        count = max(map(len, batch.samples.values()))
        lasts = (count - 1) / batch.rate
        start = self._clocks[topic].to_server(batch.t / 1000 + lasts, self._inbox.clock.now()) - lasts
        times = [start + index / batch.rate for index in range(count)]
        for label, values in batch.samples.items():
            self._inbox.put_samples(Address("mqtt", label, topic), times[: len(values)], values)

"""Whether the devices behind MQTT topics, and their bridges, are online."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from time import monotonic

HASS_STATUS = "homeassistant/status"
STARTING_S = 4.0
"""For this long after a bridge has come online, it sends the states that it had cached."""


class Availability:
    def __init__(self) -> None:
        self.speaks_for: dict[str, list[str]] = {}
        """For each topic of notices, the state topics that it may concern."""
        self._offline: set[str] = set()
        self._online_since: dict[str, float] = {}
        self._streamed: set[str] = set()

    def watch(self, topics: Iterable[str]) -> None:
        speaks_for = defaultdict(list)
        for topic in topics:
            for notices in (*_device_notices(topic), *_bridge_notices(topic)):
                speaks_for[notices].append(topic)
        self.speaks_for = dict(speaks_for)

    def forget(self) -> None:
        """Notices may be missed while the broker is away. Those that still hold are retained, and come again."""
        self._offline.clear()

    def take_notice(self, notices: str, payload: bytes) -> tuple[list[str], bool]:
        """The state topics concerned, and whether the notice says online."""
        if online := b"offline" not in payload[:200].lower():
            self._offline.discard(notices)
            self._online_since[notices] = monotonic()
        else:
            self._offline.add(notices)
        return [topic for topic in self.speaks_for[notices] if self._concerns(notices, topic)], online

    def take_state(self, topic: str, payload: bytes) -> None:
        """ESPHome's topics look like those of Home Assistant's statestream, but it writes ON and OFF in capitals."""
        if payload.isupper():
            self._streamed.discard(topic)
        else:
            self._streamed.add(topic)

    def is_offline(self, topic: str) -> bool:
        notices = (*_device_notices(topic), *_bridge_notices(topic)) if self._offline else ()
        return any(each in self._offline and self._concerns(each, topic) for each in notices)

    def is_starting(self, topic: str) -> bool:
        return any(
            monotonic() < self._online_since.get(each, -math.inf) + STARTING_S and self._concerns(each, topic)
            for each in _bridge_notices(topic)
        )

    def _concerns(self, notices: str, topic: str) -> bool:
        return notices != HASS_STATUS or topic in self._streamed


def _is_entity_state(levels: list[str]) -> bool:
    return len(levels) > 3 and levels[-1] == "state" and levels[-3] in ("binary_sensor", "media_player", "person")


def _device_notices(topic: str) -> list[str]:
    levels = topic.split("/")
    if len(levels) == 3 and levels[0] in ("stat", "tele"):
        return [f"tele/{levels[1]}/LWT"]
    if _is_entity_state(levels):
        return [each for each in ["/".join([*levels[:-3], "status"])] if each != HASS_STATUS]
    device = topic.rpartition("/")[0] if levels[-1] in ("occupancy", "presence", "contact") else topic
    return [f"{device}/availability"]


def _bridge_notices(topic: str) -> list[str]:
    """Zigbee2MQTT's base topic may be anything, and may have several levels."""
    levels = topic.split("/")
    if _is_entity_state(levels):
        return [HASS_STATUS]
    return ["/".join([*levels[:depth], "bridge/state"]) for depth in range(1, min(len(levels), 4))]

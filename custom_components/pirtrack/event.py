"""A walk by someone who is not enrolled."""

from typing import Any

from homeassistant.components.event import EventEntity

from .entity import PirtrackEntity, platform_of


class Stranger(PirtrackEntity, EventEntity):
    def describe(self, description: dict[str, Any]) -> None:
        super().describe(description)
        self._attr_event_types = description["details"]["event_types"]

    def notice_stranger(self, event: dict[str, Any]) -> None:
        self._trigger_event(event["event_type"], {"room": event["room"], "confidence": event["confidence"]})
        self.show()


async_setup_entry = platform_of("event", Stranger)

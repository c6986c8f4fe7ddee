"""Counts, probabilities, people's rooms, and the health of sensors."""

from typing import Any

from homeassistant.components.sensor import SensorEntity

from .entity import PirtrackEntity, platform_of


class Reading(PirtrackEntity, SensorEntity):
    def describe(self, description: dict[str, Any]) -> None:
        super().describe(description)
        details = description["details"]
        self._attr_options = details.get("options")
        self._attr_state_class = details.get("state_class")
        self._attr_native_unit_of_measurement = details.get("unit_of_measurement")

    @property
    def native_value(self) -> int | str | None:
        # A frame may still name a room as it was called a moment ago.
        return self.shown if not self.options or self.shown in self.options else None


async_setup_entry = platform_of("sensor", Reading)

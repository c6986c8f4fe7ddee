"""Occupancy: the answer for a light."""

from homeassistant.components.binary_sensor import BinarySensorEntity

from .entity import PirtrackEntity, platform_of


class Occupancy(PirtrackEntity, BinarySensorEntity):
    @property
    def is_on(self) -> bool | None:
        return self.shown


async_setup_entry = platform_of("binary_sensor", Occupancy)

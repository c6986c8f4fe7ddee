"""Counts that can be corrected."""

from typing import Any

from homeassistant.components.number import NumberEntity, NumberMode

from .entity import PirtrackEntity, platform_of


class CorrectedCount(PirtrackEntity, NumberEntity):
    _attr_mode = NumberMode.BOX
    _attr_native_step = 1

    def describe(self, description: dict[str, Any]) -> None:
        super().describe(description)
        self._attr_native_min_value = description["details"]["min"]
        self._attr_native_max_value = description["details"]["max"]

    @property
    def native_value(self) -> int | None:
        return self.shown

    async def async_set_native_value(self, value: float) -> None:
        await self.hub.server.correct(self.description["room"], round(value))


async_setup_entry = platform_of("number", CorrectedCount)

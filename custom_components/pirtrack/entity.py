"""What the entities of every platform share."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from homeassistant.const import EntityCategory
from homeassistant.core import HomeAssistant
from homeassistant.helpers.device_registry import DeviceInfo
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .const import DOMAIN
from .hub import Hub, PirtrackEntry


class PirtrackEntity(Entity):
    _attr_has_entity_name = True
    _attr_should_poll = False

    def __init__(self, hub: Hub, key: str, description: dict[str, Any]) -> None:
        self.hub, self._is_shown = hub, False
        self._attr_unique_id = hub.unique_id(key)
        self._attr_device_info = DeviceInfo(identifiers={(DOMAIN, hub.entry.unique_id)})
        self.describe(description)

    def describe(self, description: dict[str, Any]) -> None:
        self.description, details = description, description["details"]
        self._attr_name = description["name"]
        self._attr_icon = details.get("icon")
        self._attr_device_class = details.get("device_class")
        self._attr_entity_category = (
            EntityCategory(details["entity_category"]) if "entity_category" in details else None
        )

    @property
    def available(self) -> bool:
        return self.hub.connected

    @property
    def shown(self) -> Any:
        return self.hub.states.get(self.description["value"])

    async def async_added_to_hass(self) -> None:
        self._is_shown = True

    async def async_will_remove_from_hass(self) -> None:
        self._is_shown = False

    def show(self) -> None:
        if self._is_shown:
            self.async_write_ha_state()

    def notice_stranger(self, event: dict[str, Any]) -> None:
        """Only the event entity does."""


def platform_of(
    platform: str, kind: type[PirtrackEntity]
) -> Callable[[HomeAssistant, PirtrackEntry, AddConfigEntryEntitiesCallback], Awaitable[None]]:
    """The `async_setup_entry` of a platform whose entities come whenever the server describes them."""

    async def set_up(_: HomeAssistant, entry: PirtrackEntry, add_entities: AddConfigEntryEntitiesCallback) -> None:
        def add(descriptions: dict[str, dict[str, Any]]) -> list[PirtrackEntity]:
            add_entities(entities := [kind(entry.runtime_data, key, each) for key, each in descriptions.items()])
            return entities

        entry.runtime_data.platforms[platform] = add

    return set_up

"""Keeps the entities as the server describes them."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import aiohttp
from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers import device_registry, entity_registry

from .const import DOMAIN
from .server import Server, ServerError

if TYPE_CHECKING:
    from .entity import PirtrackEntity

RETRY_S = 1.0
_LOGGER = logging.getLogger(__name__)

PirtrackEntry = ConfigEntry["Hub"]


class Hub:
    def __init__(self, hass: HomeAssistant, entry: PirtrackEntry) -> None:
        self._hass, self.entry, self.server = hass, entry, Server(hass, entry.data)
        self.connected = False
        self.states: dict[str, Any] = {}
        self.platforms: dict[str, Callable[[dict[str, dict[str, Any]]], list[PirtrackEntity]]] = {}
        """For each platform, what makes and adds the entities of these descriptions."""
        self._entities: dict[str, PirtrackEntity] = {}

    def unique_id(self, key: str) -> str:
        return f"{self.entry.unique_id}_{key}"

    async def keep_connected(self) -> None:
        """Home Assistant's own retries grow to minutes apart, which is long in the dark."""
        has_told = False
        while True:
            try:
                async with self.server.connect() as (greeting, socket):
                    has_told = False
                    async for message in socket:
                        if message.type is aiohttp.WSMsgType.TEXT:
                            self._take(message.json(), greeting["version"])
            except ServerError as error:
                if error.reason == "invalid_auth":
                    self.entry.async_start_reauth(self._hass)
                    return
                if not has_told:
                    _LOGGER.warning("pirtrack at %s: %s. Still trying", self.server.url, error.reason)
                has_told = True
            finally:
                if self.connected and not self._hass.is_stopping:
                    self.connected = False
                    for entity in self._entities.values():
                        entity.show()
            await asyncio.sleep(RETRY_S)

    def _take(self, message: dict[str, Any], version: str) -> None:
        self.states |= message["states"]
        if is_first := "entities" in message:
            self.connected = True
            self._describe(message["name"], version, message["entities"])
        for entity in self._entities.values():
            if is_first or entity.description["value"] in message["states"]:
                entity.show()
            for event in message["strangers"]:
                entity.notice_stranger(event)

    def _describe(self, site: str, version: str, descriptions: dict[str, dict[str, Any]]) -> None:
        device_registry.async_get(self._hass).async_get_or_create(
            config_entry_id=self.entry.entry_id,
            identifiers={(DOMAIN, self.entry.unique_id)},
            name=site,
            model="pirtrack",
            sw_version=version,
        )
        registry, wanted = entity_registry.async_get(self._hass), {*map(self.unique_id, descriptions)}
        for known in entity_registry.async_entries_for_config_entry(registry, self.entry.entry_id):
            if known.unique_id not in wanted:
                registry.async_remove(known.entity_id)
        self._entities = {key: entity for key, entity in self._entities.items() if key in descriptions}
        for key, entity in self._entities.items():
            entity.describe(descriptions[key])
        for platform, add in self.platforms.items():
            new = {
                k: each for k, each in descriptions.items() if each["platform"] == platform and k not in self._entities
            }
            self._entities |= zip(new, add(new), strict=True)

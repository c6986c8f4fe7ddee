"""The entities of a pirtrack server. All tracking happens there."""

from __future__ import annotations

import shutil
from pathlib import Path

from homeassistant.const import Platform
from homeassistant.core import HomeAssistant

from .const import DOMAIN
from .hub import Hub, PirtrackEntry

PLATFORMS = [Platform.BINARY_SENSOR, Platform.BUTTON, Platform.EVENT, Platform.NUMBER, Platform.SENSOR]


async def async_setup_entry(hass: HomeAssistant, entry: PirtrackEntry) -> bool:
    entry.runtime_data = hub = Hub(hass, entry)
    await hass.async_add_executor_job(_offer_blueprints, Path(hass.config.path("blueprints", "automation", DOMAIN)))
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    entry.async_create_background_task(hass, hub.keep_connected(), DOMAIN)
    return True


async def async_unload_entry(hass: HomeAssistant, entry: PirtrackEntry) -> bool:
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)


def _offer_blueprints(folder: Path) -> None:
    """One that is already there may have been edited, and stays."""
    folder.mkdir(parents=True, exist_ok=True)
    for blueprint in Path(__file__).with_name("blueprints").glob("*.yaml"):
        if not (folder / blueprint.name).exists():
            shutil.copyfile(blueprint, folder / blueprint.name)

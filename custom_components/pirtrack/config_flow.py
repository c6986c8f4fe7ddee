"""Finds the add-on by itself, or asks for a server's address and secret."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import voluptuous as vol
from homeassistant.config_entries import ConfigEntry, ConfigFlow, ConfigFlowResult
from homeassistant.const import CONF_URL
from homeassistant.helpers.selector import TextSelector, TextSelectorConfig, TextSelectorType
from homeassistant.helpers.service_info.hassio import HassioServiceInfo

from .const import CONF_SECRET, DOMAIN
from .server import Server, ServerError

FIELDS = vol.Schema(
    {
        vol.Required(CONF_URL): TextSelector(TextSelectorConfig(type=TextSelectorType.URL)),
        vol.Optional(CONF_SECRET): TextSelector(TextSelectorConfig(type=TextSelectorType.PASSWORD)),
    }
)


class PirtrackFlow(ConfigFlow, domain=DOMAIN):
    _discovered: dict[str, str]

    async def async_step_user(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        return await self._ask("user", user_input, None)

    async def async_step_reconfigure(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        return await self._ask("reconfigure", user_input, self._get_reconfigure_entry())

    async def async_step_reauth(self, _: Mapping[str, Any]) -> ConfigFlowResult:
        return await self.async_step_reauth_confirm()

    async def async_step_reauth_confirm(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        return await self._ask("reauth_confirm", user_input, self._get_reauth_entry())

    async def async_step_hassio(self, discovery_info: HassioServiceInfo) -> ConfigFlowResult:
        self._discovered = {key: discovery_info.config[key] for key in (CONF_URL, CONF_SECRET)}
        await self.async_set_unique_id(discovery_info.config["id"])
        self._abort_if_unique_id_configured(updates=self._discovered)
        return await self.async_step_hassio_confirm()

    async def async_step_hassio_confirm(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        if user_input is None:
            return self.async_show_form(step_id="hassio_confirm")
        return self.async_create_entry(title="pirtrack", data=self._discovered)

    async def _ask(self, step: str, typed: dict[str, Any] | None, entry: ConfigEntry | None) -> ConfigFlowResult:
        errors = {}
        if typed is not None:
            settings = {CONF_URL: _address(typed[CONF_URL]), CONF_SECRET: typed.get(CONF_SECRET, "").strip()}
            try:
                async with Server(self.hass, settings).connect() as (greeting, _):
                    server_id = greeting["id"]
            except ServerError as error:
                errors["base"] = error.reason
            else:
                if entry:
                    return self.async_update_reload_and_abort(entry, data=settings)
                await self.async_set_unique_id(server_id, raise_on_progress=False)
                self._abort_if_unique_id_configured(updates=settings)
                return self.async_create_entry(title="pirtrack", data=settings)
        suggested = typed or ({CONF_URL: entry.data[CONF_URL]} if entry else {})
        return self.async_show_form(
            step_id=step, data_schema=self.add_suggested_values_to_schema(FIELDS, suggested), errors=errors
        )


def _address(typed: str) -> str:
    """As it stands in the browser's address bar, or with no scheme."""
    address = typed.strip().partition("#")[0].rstrip("/")
    return address if "://" in address else f"http://{address}"

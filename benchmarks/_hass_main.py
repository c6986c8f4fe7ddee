"""Starts Home Assistant with no front end, and with nothing that looks beyond loopback. It runs in that one's Python.

    python _hass_main.py FOLDER PORT

FOLDER gets a `token`. The action `stand_in.remember` gives the recorder a past.
"""

import json
import sys
from pathlib import Path

import aiohttp
from homeassistant import __main__, bootstrap
from homeassistant.components import http, network, recorder
from homeassistant.components.http.config import _DEFAULT_CONFIG
from homeassistant.helpers import aiohttp_client
from homeassistant.helpers.service_info.hassio import HassioServiceInfo

folder, port, set_up = Path(sys.argv[1]), int(sys.argv[2]), bootstrap.async_setup_hass


class Resolver(aiohttp.ThreadedResolver):
    """The usual one listens for multicast DNS."""

    real_close = aiohttp.ThreadedResolver.close


async def loopback(*_: object, **__: object) -> str:
    return "127.0.0.1"


async def set_up_with_token(config):
    hass = await set_up(config)
    if not (folder / "token").exists():
        user = await hass.auth.async_create_system_user("pirtrack", group_ids=["system-admin"])
        refresh_token = await hass.auth.async_create_refresh_token(user)
        await hass.async_add_executor_job(
            (folder / "token").write_text, hass.auth.async_create_access_token(refresh_token)
        )

    async def remember(call) -> None:
        recorder.get_instance(hass).states_manager._oldest_ts = call.data["rows"][0][0]
        for moment, entity, state in call.data["rows"]:
            known = hass.states.get(entity)
            hass.states.async_set(entity, state, known and known.attributes, timestamp=moment)

    async def discover(call) -> None:
        """What Home Assistant does with an add-on's discovery message."""
        info = HassioServiceInfo(dict(call.data["config"]), "pirtrack", "local_pirtrack", "0")
        await hass.config_entries.flow.async_init(call.data["service"], context={"source": "hassio"}, data=info)

    hass.services.async_register("stand_in", "remember", remember)
    hass.services.async_register("stand_in", "discover", discover)
    return hass


# An address in YAML is only tried out, and after five minutes gives way to every address.
stable = {**_DEFAULT_CONFIG, "server_host": ["127.0.0.1"], "server_port": port}
stored = {"stable": stable, "pending": None, "yaml_migration_done": True}
(folder / ".storage").mkdir(exist_ok=True)
(folder / ".storage/http").write_text(json.dumps({"version": 3, "minor_version": 2, "key": "http", "data": stored}))
for usual in ("DEFAULT_INTEGRATIONS", "DEFAULT_INTEGRATIONS_RECOVERY_MODE", "CRITICAL_INTEGRATIONS"):
    getattr(bootstrap, usual).clear()
bootstrap.async_setup_hass = set_up_with_token
aiohttp_client._async_make_resolver = lambda _: Resolver()
http.async_get_source_ip = network.async_get_source_ip = loopback
network.util.async_get_source_ip = lambda _: "127.0.0.1"
sys.argv[1:] = ["--config", str(folder), "--skip-pip", "--log-no-color"]
sys.exit(__main__.main())

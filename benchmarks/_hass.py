"""A real Home Assistant on loopback, with a flat in it. `.ci/install-home-assistant` installs it."""

from __future__ import annotations

import json
import os
import socket
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx

from benchmarks._live import _Process, eventually
from pirtrack.server.home_assistant.client import Hass

HASS_PYTHON = Path(os.environ.get("PIRTRACK_TEST_HASS", Path.home() / ".cache/pirtrack/home-assistant")) / "bin/python"
BLUEPRINT = "pirtrack/follow_people.yaml"
FLAT = {
    "aq2_a1": ("motion", "Hall"),
    "aq2_b2": ("motion", "Living room"),
    "aq2_c3": ("occupancy", "Bedroom"),
    "front_door": ("door", "Hall"),
}
"""For each sensor, its device class and its area."""
ALL_DAY = {"night_from": "00:00:00", "night_until": "00:00:00"}
"""The blueprint's inputs for no night level."""
LAMPS = ("lamp", "night_lamp")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _configuration(sensors: Mapping[str, tuple[str, str]]) -> dict[str, Any]:
    """A helper stands behind each sensor and lamp, and keeps its state over a restart."""

    def behind(name: str) -> dict[str, Any]:
        return {"name": name, "unique_id": name, "state": f"{{{{ is_state('input_boolean.{name}', 'on') }}}}"}

    def switch(name: str, way: str) -> dict[str, Any]:
        return {"action": f"input_boolean.turn_{way}", "target": {"entity_id": f"input_boolean.{name}"}}

    lights = [
        behind(name) | {"turn_on": switch(name, "on"), "turn_off": switch(name, "off"), "set_level": switch(name, "on")}
        for name in LAMPS
    ]
    return {
        "homeassistant": {"name": "Flat", "time_zone": "UTC"},
        "recorder": {"commit_interval": 0},
        **{name: {} for name in ("api", "websocket_api", "auth", "config", "history")},
        "input_boolean": {name: {} for name in (*sensors, *LAMPS, "override")},
        "template": [
            {"binary_sensor": [behind(name) | {"device_class": kind} for name, (kind, _) in sensors.items()]},
            {"light": lights},
        ],
    }


class HomeAssistant(_Process):
    def __init__(self, folder: Path, sensors: Mapping[str, tuple[str, str]] = FLAT) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        (folder / "custom_components").symlink_to(Path(__file__).parents[1] / "custom_components")
        lines = [f"{key}: {json.dumps(value)}" for key, value in _configuration(sensors).items()]
        (folder / "configuration.yaml").write_text("\n".join([*lines, "automation: !include automations.yaml\n"]))
        (folder / "automations.yaml").write_text("[]")
        try:
            self.start()
            floor = self.call("config/floor_registry/create", name="Ground floor")["floor_id"]
            areas = {
                name: self.call("config/area_registry/create", name=name, floor_id=floor)["area_id"]
                for name in {area for _, area in sensors.values()}
            }
            for name, (_, area) in sensors.items():
                self.call("config/entity_registry/update", entity_id=f"binary_sensor.{name}", area_id=areas[area])
        except BaseException:
            self.kill()
            raise

    def start(self) -> None:
        command = [HASS_PYTHON, "-P", Path(__file__).with_name("_hass_main.py"), self.folder, str(self.port)]
        with (self.folder / "output.log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env={"HOME": str(self.folder)})
        eventually(self._is_running, 250)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(120)

    @property
    def log(self) -> str:
        return (self.folder / "output.log").read_text()

    @property
    def token(self) -> str:
        return (self.folder / "token").read_text()

    def call(self, command: str, **details: Any) -> Any:
        with Hass.at(self.url, self.token).connect() as connection:
            return connection.call(command, **details)

    def get(self, path: str) -> Any:
        return self._http.get(f"/api/{path}").json()

    def post(self, path: str, **content: Any) -> Any:
        answer = self._http.post(f"/api/{path}", json=content)
        assert answer.is_success, answer.text
        return answer.json()

    def state(self, entity: str) -> str | None:
        return self.get(f"states/{entity}").get("state")

    def becomes(self, entity: str, *states: str) -> None:
        eventually(lambda: self.state(entity) in states)

    def changed_at(self, entity: str) -> float:
        return datetime.fromisoformat(self.get(f"states/{entity}")["last_changed"]).timestamp()

    def switch(self, helper: str, on: bool) -> None:
        self.post(f"services/input_boolean/turn_{'on' if on else 'off'}", entity_id=f"input_boolean.{helper}")

    def set_up(self, integration: str, **answers: Any) -> dict[str, Any]:
        """Go through a config flow of one form. Returns its outcome."""
        flow = self.post("config/config_entries/flow", handler=integration)
        return self.post(f"config/config_entries/flow/{flow['flow_id']}", **answers)

    def remove(self, integration: str) -> None:
        for entry in self.call("config_entries/get", domain=integration):
            self._http.delete(f"/api/config/config_entries/entry/{entry['entry_id']}").raise_for_status()

    def offer_blueprint(self) -> None:
        """As someone does who has no integration to do it."""
        text = (self.folder / "custom_components/pirtrack/blueprints/follow_people.yaml").read_text()
        self.call("blueprint/save", domain="automation", path=BLUEPRINT, yaml=text)

    def automate(self, name: str, **inputs: Any) -> None:
        self.post(f"config/automation/config/{name}", alias=name, use_blueprint={"path": BLUEPRINT, "input": inputs})
        eventually(lambda: self.state(f"automation.{name}") == "on")

    def _is_running(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(self.log)
        with suppress(httpx.TransportError, FileNotFoundError, ValueError):
            self._http.headers["Authorization"] = f"Bearer {self.token}"
            return self.get("config")["state"] == "RUNNING"
        return False

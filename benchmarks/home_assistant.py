"""From a motion sensor in a real Home Assistant, through the server and the blueprint, to its light."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import Figure
from benchmarks._hass import ALL_DAY, HASS_PYTHON, HomeAssistant
from benchmarks._live import Server


def delay_s(hass: HomeAssistant) -> float:
    hass.post("services/button/press", entity_id="button.flat_nobody_is_here")
    hass.becomes("light.lamp", "off")
    hass.switch("aq2_a1", True)
    hass.becomes("light.lamp", "on")
    delay = hass.changed_at("light.lamp") - hass.changed_at("binary_sensor.aq2_a1")
    time.sleep(1.5)
    hass.switch("aq2_a1", False)
    return delay


def run(quick: bool) -> Iterator[Figure]:
    if not HASS_PYTHON.exists():
        print("  skipped: run .ci/install-home-assistant first")
        return
    with tempfile.TemporaryDirectory() as name, HomeAssistant(folder := Path(name)) as hass:
        token = {"PIRTRACK_HASS_TOKEN": hass.token}
        init = [sys.executable, "-m", "pirtrack", "init", "--hass", hass.url, "-o", folder / "home.toml"]
        subprocess.run(init, env=os.environ | token, check=True, capture_output=True)
        with Server(folder, "home.toml", "--hass", hass.url, env=token) as server:
            hass.set_up("pirtrack", url=server.url)
            hass.becomes(hall := "binary_sensor.flat_hall_occupancy", "on", "off")
            hass.automate("follow", occupancy=hall, lights=["light.lamp"], wait=0, **ALL_DAY)
            delays = [delay_s(hass) for _ in range(2 if quick else 9)]
    yield Figure("motion to light, median", 1000 * statistics.median(delays), "ms")
    yield Figure("motion to light, longest", 1000 * max(delays), "ms")

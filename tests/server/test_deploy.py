"""The systemd unit. Starting it would need a running systemd."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UNIT = (Path(__file__).parents[2] / "deploy/pirtrack.service").read_text()


def test_the_drivers_of_usb_boards_are_loaded_before_their_devices_are_allowed():
    for group, driver in {"ttyACM": "cdc_acm", "ttyUSB": "usbserial"}.items():
        assert f"DeviceAllow=char-{group} rw" in UNIT
        assert re.findall(rf"^(\w+)=.*modprobe@{driver}\.service", UNIT, re.MULTILINE) == ["Wants", "After"]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_finds_no_fault_in_it(tmp_path):
    (unit := tmp_path / "pirtrack.service").write_text(UNIT.replace("/opt/pirtrack/bin/pirtrack", sys.executable))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr

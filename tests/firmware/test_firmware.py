import binascii
import subprocess
from pathlib import Path

import numpy as np
import pytest

from benchmarks._live import still_inbox
from pirtrack.formats.recording import read_recording
from pirtrack.formats.site_file import load_site
from pirtrack.server.sources.payloads import Batch
from pirtrack.server.sources.serial_lines import SerialLines

SKETCH = Path(__file__).parents[2] / "firmware/pirtrack_node/pirtrack_node.ino"
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
CORE = ARDUINO / "cores/arduino"
CORE_FILES = ["wiring.c", "wiring_analog.c", "wiring_digital.c", "hooks.c", "main.cpp", "abi.cpp", "Print.cpp"]
CORE_FILES += ["HardwareSerial.cpp", "HardwareSerial0.cpp"]


@pytest.fixture
def printed(need, tmp_path):
    """What the sketch prints on a simulated Uno, as (time, line), until after its counter has wrapped."""
    need("avr-gcc", "gcc", CORE, Path("/usr/include/simavr"))
    sketch = tmp_path / "sketch.cpp"
    # Simulating twenty seconds would be slow, so the counter starts near its end.
    sketch.write_text("#include <Arduino.h>\n" + SKETCH.read_text().replace("period = 0;", "period = 940;"))
    flags = "-mmcu=atmega328p -Os -DF_CPU=16000000L -DDECIMAL_DIG=__DECIMAL_DIG__ -ffunction-sections -Wl,--gc-sections"
    avr = ["avr-gcc", *flags.split(), f"-I{CORE}", f"-I{ARDUINO}/variants/standard"]
    for command in (
        [*avr, "-std=gnu++11", "-Wall", "-Werror", "-c", sketch],
        [*avr, "-std=gnu++11", "-w", "sketch.o", *(CORE / name for name in CORE_FILES), "-o", "sketch.elf"],
        ["gcc", "-O2", Path(__file__).with_name("uno.c"), "-lsimavr", "-lelf", "-lm", "-o", "uno"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
    output = subprocess.run(["./uno", "sketch.elf", "2.5"], cwd=tmp_path, check=True, capture_output=True).stdout
    lines = [line.split(b" ", 1) for line in output.splitlines(keepends=True) if line[:1].isdigit()]
    return [(float(time), text) for time, text in lines]


def test_the_sketch_reports_the_voltages_on_its_pins_at_a_steady_50_hz(printed, tmp_path):
    ends = np.array([time for time, text in printed if text.strip()])
    assert np.polyfit(np.arange(len(ends)), ends, 1)[0] == pytest.approx(0.02, rel=1e-3)
    assert np.abs(np.diff(ends) - 0.02).max() < 0.002
    assert any(text.startswith(b"seq:0,") for _, text in printed)

    inbox = still_inbox(load_site("ceiling"))
    lines = SerialLines(inbox, "", 50)
    for time, text in printed:
        lines.take(text, time)
    signals = inbox.take(10).signals
    assert len(signals["s1"].times) >= len(ends) - 2
    assert np.abs(np.diff(signals["s1"].times) - 0.02).max() < 0.0021
    for sensor, volts in (("s2", 1), ("s3", 2.5), ("s4", 4)):
        assert signals[sensor].values == pytest.approx(volts / 5 * 1023, abs=1.5)
    times, values = signals["s1"]
    delay = 0.015  # half a period of averaging, and the time to print
    assert values / 1023 * 5 == pytest.approx(2.5 + 2 * np.sin(2 * np.pi * (times - delay)), abs=0.05)

    (tmp_path / "monitor.txt").write_bytes(b"".join(text for _, text in printed))
    copied = read_recording(tmp_path / "monitor.txt", sensors=[*signals]).whole().signals
    assert np.array_equal(copied["s1"].values[-len(values) :], values)


def on_the_host(tmp_path, chip, wifi):
    """What the ESP32's side of the sketch prints and publishes, between stand-ins for its libraries."""
    stand_ins = Path(__file__).with_name("esp32")
    (tmp_path / "sketch.ino").write_text(SKETCH.read_text().replace('WIFI_NAME[] = ""', f'WIFI_NAME[] = "{wifi}"'))
    flags = ["-std=c++17", "-Wall", "-Werror", "-DESP32", f"-DCONFIG_IDF_TARGET_{chip}=1"]
    includes = [f"-I{folder}" for folder in (tmp_path, stand_ins, SKETCH.parent)]
    subprocess.run(["g++", *flags, *includes, stand_ins / "main.cpp", "-o", tmp_path / "node"], check=True)
    done = subprocess.run([tmp_path / "node"], check=True, capture_output=True, text=True)
    return [line for line in done.stdout.splitlines() if line.startswith("seq")], done.stderr.splitlines()


@pytest.mark.parametrize(
    ("chip", "adc1"), [("ESP32", range(32, 40)), ("ESP32S3", range(1, 11)), ("ESP32C3", (0, 1, 3, 4))]
)
def test_each_esp32_reads_its_own_adc1_pins_and_keeps_its_radio_off(need, tmp_path, chip, adc1):
    need("g++")
    lines, published = on_the_host(tmp_path, chip, wifi="")
    assert len(lines) == 43 and not published
    for line in lines:
        text, crc = line.split(",crc:")
        assert int(crc) == binascii.crc_hqx(text.encode(), 0) % 1000
    pins = {int(field.split(":")[1]) / 10 for field in text.split(",")[1:]}
    assert len(pins) == 4 and pins <= set(adc1)


def test_batches_carry_every_sample_at_its_time_across_missed_periods(need, tmp_path):
    need("g++")
    lines, published = on_the_host(tmp_path, "ESP32S3", wifi="home")
    topics, payloads = zip(*map(str.split, published), strict=True)
    batches = [Batch.model_validate_json(payload) for payload in payloads]
    assert set(topics) == {"pirtrack/nodes/living"}
    assert batches[0].samples == {"s1": [10] * 10, "s2": [20] * 10, "s3": [40] * 10, "s4": [50] * 10}
    times = [batch.t + 1000 * n / batch.rate for batch in batches for n in range(len(batch.samples["s1"]))]
    assert times == [20 * int(line.split(",")[0].removeprefix("seq:")) for line in lines]
    assert max(np.diff(times)) == 60

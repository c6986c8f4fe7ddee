import subprocess
import sys
import threading
import time
from functools import cache

import numpy as np
import pytest

from benchmarks._live import Board
from benchmarks.signal_quality import real_qualities
from pirtrack import Readings, Signal, load_site
from pirtrack.diagnostics.diagnosis import Diagnosis
from pirtrack.diagnostics.quality import Grade, judge
from pirtrack.diagnostics.report import describe
from pirtrack.diagnostics.wave_test import grade_channels
from pirtrack.formats.clock import Clock
from pirtrack.formats.merging import divided, joined
from pirtrack.simulation.world import World


@cache
def healthy():
    """Nobody for 15 s, as the wave test asks, and then a walker."""
    world = World(load_site("ceiling"), 1)
    return joined([world.advance(15)[0], world.populate(1).advance(105)[0]]).signals


def hiss(counts):
    return np.random.default_rng(0).normal(0, counts, len(healthy()["s1"].times))


FAULTS = {
    "70 times too weak": (lambda own, _: 512 + (own - 512) / 70 + hiss(1), Grade.WEAK, "last amplifier"),
    "40 counts of noise": (lambda own, _: own + hiss(40), Grade.NOISY, "Shorten the wire"),
    "floating": (lambda _, neighbour: 0.8 * neighbour + 60 + hiss(6), Grade.COPY, "repeats s1"),
    "bridged": (lambda _, neighbour: neighbour, Grade.COPY, "repeats s1"),
    "OUT pin": (lambda own, _: 675.0 * (np.arange(len(own)) % 1200 > 900) + hiss(1), Grade.ON_OFF, "OUT pin"),
    "grounded": (lambda own, _: 0 * own, Grade.FLAT, "never changes"),
}


def with_fault(name, volts=1.0):
    signals = dict(healthy())
    values = FAULTS[name][0](signals["s2"].values, signals["s1"].values).round().clip(0, 1023)
    signals["s2"] = Signal(signals["s2"].times, values)
    return {id: Signal(times, values * volts) for id, (times, values) in signals.items()}


@pytest.mark.parametrize("volts", [1, 5 / 1023])
@pytest.mark.parametrize("name", FAULTS)
def test_the_wave_test_names_each_fault_and_blames_no_other_channel(name, volts):
    grades = {id: quality.grade for id, quality in grade_channels(with_fault(name, volts), 0, {}).items()}
    assert grades == dict.fromkeys(grades, Grade.GOOD) | {"s2": FAULTS[name][1]}


@pytest.mark.parametrize("name", FAULTS)
def test_a_recording_gets_the_same_remedy_and_no_other(name):
    words = describe(Diagnosis(divided(Readings(with_fault(name)), 50)), Clock())
    (note,) = words.split("\n\n")[2:]
    assert note.startswith("s2\n") and FAULTS[name][2] in " ".join(note.split())


def test_one_lively_minute_in_a_long_quiet_recording_is_enough():
    values = healthy()["s1"].values
    values = np.concatenate([*[values[:700]] * 40, values[700:1500], *[values[:700]] * 40])
    assert (
        Diagnosis([Readings({"s1": Signal(np.arange(len(values)) / 50, values)})]).sensors["s1"].quality.grade == "good"
    )


def test_a_restless_signal_is_noisy_and_few_samples_are_named():
    times, values = healthy()["s1"]
    draught = Signal(times, values + 80 * np.sin(3 * times))
    assert grade_channels({"s1": draught}, 0, {})["s1"].grade is Grade.NOISY
    assert judge("s1", {"s1": Signal(times[::10], values[::10])}).grade is Grade.SLOW
    assert grade_channels({"s1": Signal(times[:700], values[:700])}, 0, {})["s1"].grade is Grade.SILENT


@pytest.mark.filterwarnings("ignore:.*as not sensors")
def test_real_sensors_are_graded_good(shared_data):
    assert {quality.grade for _, found in real_qualities() for quality in found} == {Grade.GOOD}


def test_a_board_is_led_through_the_test(tmp_path):
    moving, ended = threading.Event(), threading.Event()

    def print_lines(board):
        began, line = time.monotonic(), 0
        while not ended.wait(max(began + line / 50 - time.monotonic(), 0)):
            swing = np.sin(line / 5) * moving.is_set()
            board.write(
                f"seq:{line % 1000},s1:{512 + 300 * swing:.0f},s2:{500 + 4 * np.sin(line / 7):.0f}\r\n".encode()
            )
            line += 1

    command = [sys.executable, "-m", "pirtrack", "inspect", "--serial", "port", "--seconds", "5", "-o", "a.png"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with Board(tmp_path / "port") as board, subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        (printer := threading.Thread(target=print_lines, args=(board,))).start()
        for instruction in process.stderr:
            if instruction.startswith("Now walk"):
                moving.set()
        ended.set()
        printer.join()
        words = " ".join(process.stdout.read().split())
    assert process.returncode == 0 and (tmp_path / "a.png").exists()
    assert "s1 good" in words and "s2 too weak" in words and "seq" not in words


def test_a_port_that_is_not_there_is_named(pirtrack):
    assert pirtrack("inspect", "--serial", "nowhere", fails=True).stderr.startswith("error: Serial port nowhere")

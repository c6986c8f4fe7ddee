"""Properties that must hold for any text."""

import contextlib
import io
import math
import warnings
from binascii import crc_hqx
from datetime import UTC
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.clock import Clock
from pirtrack.formats.recording_writer import write_recording
from pirtrack.formats.rows import WITNESSES
from pirtrack.formats.serial_text import SerialText, parse_line
from pirtrack.formats.table import Table
from pirtrack.formats.tracks import read_truth
from pirtrack.readings import Event, Readings, Signal

RECORDINGS = {
    "samples": "time,s1,s2\n" + "".join(f"{k / 50},{500 + k},{k / 8}\n" for k in range(30)),
    "German": "Zeit;s1;s2\n" + "".join(f"14.03.2026 12:00:00,{k:02};{k},5;on\n" for k in range(30)),
    "dated": "time,s1\n" + "".join(f"2026-03-14T12:00:00.{k:02}+01:00,{k}\n" for k in range(30)),
    "serial": "".join(f"23:59:59.{k * 30:03} -> 7,s1:{k},s2:2.50\n" for k in range(30)),
    "labelled": "".join(f"millis: {20 * k}\tseq={k}\t{k}.5\ts1 :-{k}\n" for k in range(30)),
    "sketch": "".join(
        f"{body},crc:{crc_hqx(body.encode(), 0) % 1000}\n" for body in map("seq:{},s1:7".format, range(30))
    ),
    "American": "Time,Point,Value\n"
    + "".join(f"3/{13 + k // 24}/2026 {(k - 1) % 12 + 1}:07:09 {'AP'[k // 12 % 2]}M,M01,{k % 2}\n" for k in range(30)),
    "spaces": "note time s1\n" + "".join(f"a 23:59:59.{k * 30:03} {k}\n" for k in range(30)),
    "casas": "".join(f"2026-03-14 12:{k:02}:00.5 M0{k % 3} {['ON', 'OFF'][k % 2]}\n" for k in range(30)),
    "history": "entity_id,state,last_changed\n"
    + "".join(f"e{k // 9},on,2026-03-14T12:{k % 9:02}:00Z\n" for k in range(30)),
}
TRACKS = [
    "time,track,x,y,room\n" + "".join(f"{k // 2},{k % 2 + 1},1.5,{k},hall\n" for k in range(12)) + "7,,,,\n",
    "start,end,room\n" + "".join(f"2026-03-14T12:0{k}:00Z,2026-03-14T12:0{k}:30Z,hall\n" for k in range(9)),
]
SPLINTERS = [
    *'\n\r\t ,;|"#:.-+eTZ09\0²٣\ufeff\u2028',
    "",
    "nan",
    "inf",
    "1e400",
    "1e18",
    "9" * 30,
    "time",
    "on",
    "PM",
    "_",
]


@st.composite
def damaged(draw, texts, after=0):
    text = draw(st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 5))):
        place = draw(st.integers(after, len(text)))
        text = text[:place] + draw(st.sampled_from(SPLINTERS)) + text[place + draw(st.integers(0, 3)) :]
    return text


def outcome(read, *texts, **options):
    try:
        found = read(*texts, **options)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
        return None
    return found.signals, found.events


@settings(max_examples=400)
@given(damaged([*RECORDINGS.values()]) | st.binary(max_size=60), st.sampled_from([None, ["s1", "M01", "e1"]]))
def test_damage_gives_sound_readings_or_one_line(read, text, sensors):
    signals, events = outcome(read, text, sensors=sensors) or ({}, [])
    for rows in [*signals.values(), [(time, 0) for time, _, _ in events]]:
        assert all(math.isfinite(time + value) for time, value in rows)
        assert [time for time, _ in rows] == sorted(time for time, _ in rows)


@settings(max_examples=150)
@given(damaged([*RECORDINGS.values()], after=150), st.integers(20, 200))
def test_the_size_of_a_block_changes_nothing(read, text, size):
    whole = outcome(read, text)
    with patch("pirtrack.formats.text_file.BLOCK_BYTES", size):
        assert outcome(read, text) == whole


@settings(max_examples=200)
@given(st.sampled_from([*RECORDINGS.values()]) | damaged([*RECORDINGS.values()]))
def test_numpy_reads_a_block_as_its_lines_are_read_one_by_one(read, text):
    at_once = outcome(read, text)
    with (
        patch.object(Table, "_regular", side_effect=ValueError),
        patch.object(SerialText, "_all_alike", return_value=None),
        patch("pirtrack.formats.date_columns.MAX_SHAPES", 0),
    ):
        assert outcome(read, text) == at_once


@pytest.mark.parametrize("form", ["serial", "labelled", "sketch"])
def test_a_boards_regular_lines_are_not_read_one_by_one(read, form):
    with patch.object(SerialText, "_line_by_line", side_effect=AssertionError):
        assert len(read(RECORDINGS[form]).signals["s1"]) == 30


@settings(max_examples=150)
@given(damaged([text for form, text in RECORDINGS.items() if form != "history"]), st.integers(12 + WITNESSES, 30))
def test_cutting_a_recording_short_changes_no_earlier_row(read, text, lines):
    whole, cut = outcome(read, text), outcome(read, "\n".join(text.split("\n")[:lines]) + "\n")
    if whole and cut:
        for own, full in [(cut[1], whole[1]), *((rows, whole[0].get(sensor, [])) for sensor, rows in cut[0].items())]:
            settled = own[:-2]  # a stray time in the last rows has no witnesses against it
            assert settled == full[: len(settled)]


@settings(max_examples=200)
@given(damaged(TRACKS))
def test_damaged_tracks_give_ordered_frames_or_one_line(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "damaged.csv").write_text(text, "utf-8")
    with contextlib.suppress(InputError), warnings.catch_warnings(action="ignore", category=InputWarning):
        times = [row[0] for row in read_truth(path)[0]]
        assert times == sorted(times) and all(map(math.isfinite, times))


@settings(max_examples=200)
@given(damaged(["13:30:30.079 -> s1:512,s2:4.98", "1 2 3"]) | st.text())
def test_any_line_gives_finite_values_or_none(line):
    parsed = parse_line(line)
    assert parsed is None or all(map(math.isfinite, parsed.values.values()))


def test_long_lines_take_no_backtracking():
    for line in ("1" * 200_000 + "x", "a " * 100_000, "1,2;" * 50_000 + ".x", "1 " * 100_000 + ",x"):
        assert parse_line(line) is None


steps = st.lists(st.integers(0, 200_000), min_size=1, max_size=40).map(np.cumsum)


@pytest.mark.parametrize("clock", [Clock(), Clock(dated=True), Clock(True, UTC)], ids=str)
@given(first=steps, second=steps, data=st.data())
def test_what_is_written_is_read_back_exactly(read, clock, first, second, data):
    start = 1_773_493_509_000_000 if clock.dated else 0
    values = st.floats(-1e6, 1e6, allow_subnormal=False) | st.integers(0, 1023).map(float)
    signals = {
        sensor: [((start + tick) / 1e6, data.draw(values)) for tick in ticks.tolist()]
        for sensor, ticks in (("=a", first), ('b, "the" second; x', first), ("time to go", second))
    }
    states = st.tuples(st.sampled_from(["door", "count"]), st.sampled_from([True, False, None]))
    events = [Event(start / 1e6, sensor, False) for sensor in ("door", "count")]  # or ons would be triggers
    events += [Event((start + tick) / 1e6, *data.draw(states)) for tick in second.tolist()]
    readings = Readings({s: Signal(*np.array(rows).T) for s, rows in signals.items()}, events, start / 1e6 + 60)
    write_recording(file := io.StringIO(), [readings], [*signals, "door", "count"], clock)
    found = read(file.getvalue(), sensors=[*signals, "door", "count"])
    assert (found.signals, found.events, found.end, found.clock) == (signals, events, readings.end, clock)

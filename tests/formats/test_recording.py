"""Each form, as people save it."""

import gzip
import os
import random
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock
from pirtrack.formats.recording import read_recording
from pirtrack.formats.site_file import load_site
from pirtrack.site import Site

ROWS = [(k / 50, 1000.5 + k, 2.125 - k / 4) for k in range(12)]
CLEAN = "time,s1,s2\n" + "".join(f"{t:.2f},{a},{b}\n" for t, a, b in ROWS)
SIGNALS = {"s1": [(t, a) for t, a, _ in ROWS], "s2": [(t, b) for t, _, b in ROWS]}
NOON = datetime(2026, 3, 14, 12, tzinfo=UTC).timestamp()
HISTORY = """entity_id,state,last_changed
binary_sensor.hall,on,2026-03-14T12:00:01.250Z
binary_sensor.hall,off,2026-03-14T12:00:09.000Z
binary_sensor.hall,unavailable,2026-03-14T12:00:30.000Z
sensor.heat,21.5,2026-03-14T12:00:02.000Z
binary_sensor.bath,unknown,2026-03-14T12:00:00.000Z
binary_sensor.bath,on,2026-03-14T12:00:05.000Z
"""
FLAT = load_site("flat")


def by_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def in_rows(header, row):
    return header + "\n" + "".join(row(*cells) + "\n" for cells in ROWS)


SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": "\ufeff" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": by_line(lambda line: '"' + line.replace(",", '","').replace(".", ",") + '"'),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "titles": "Export of 14 March,,\nStart time,12:00:00,\n,,\n" + CLEAN,
    "a dated title": "Date,2026-03-14\n50,Hz\n2026-03-14 12:00:00 Living room\n" + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "numpy's header": "# " + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "no last line end": CLEAN.rstrip(),
    "other case and order": in_rows("S2,Time (s),S1", lambda t, a, b: f"{b},{t},{a}"),
    "an index column": in_rows(",time,s1,s2", lambda t, a, b: f"{t * 50:.0f},{t},{a},{b}"),
    "milliseconds": in_rows("time_ms,s1,s2", lambda t, a, b: f"{t * 1000:.0f},{a},{b}"),
    "thousands": in_rows("time,s1,s2", lambda t, a, b: f'{t},"{a:,}",{b}'),
    "German thousands": in_rows("time;s1;s2", lambda t, a, b: f"{t};{a:_};{b}".replace(".", ",").replace("_", ".")),
    "times of day": in_rows("time,s1,s2", lambda t, a, b: f"13:30:{t + 30:06.3f},{a},{b}"),
    "newest first": "time,s1,s2\n" + "".join(CLEAN.splitlines(keepends=True)[:0:-1]),
    "gzipped": gzip.compress(CLEAN.encode()),
    "Serial Monitor": in_rows("", lambda t, a, b: f"13:30:{t + 30:06.3f} -> s1:{a},s2:{b}"),
    "a board's own clock": in_rows("", lambda t, a, b: f"millis:{t * 1000:.0f} s1:{a} s2:{b}"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_samples_are_the_same_however_they_are_saved(read, form):
    found = read(SAVED_AS[form], sensors=["s1", "s2"])
    assert (found.signals, found.warnings, found.clock) == (SIGNALS, [], Clock())


@pytest.mark.parametrize(
    "text",
    [
        in_rows("s1,s2", lambda t, a, b: f"{a},{b}"),
        in_rows("", lambda t, a, b: f"s1:{a}\ts2:{b}"),
        in_rows("", lambda t, a, b: f"s1: {a}\ns2: {b}"),
    ],
)
def test_a_file_with_no_clock_needs_a_rate(read, text):
    assert read(text, rate=50).signals == SIGNALS
    with pytest.raises(InputError, match="--rate"):
        read(text)


def test_the_first_time_column_counts_unless_another_is_named(read):
    text = in_rows("count,timestamp,Time [sec],address,s1", lambda t, a, b: f"7,{t + 100},{t},10.0.0.1,{a}")
    assert read(text).signals["s1"][0][0] == 100
    assert read(text).warnings == ["a.csv: ignored, as not sensors: count, Time [sec], address"]
    assert read(text, time_column="time [sec]").signals == {"s1": SIGNALS["s1"]}
    with pytest.raises(InputError, match="no column 'clock'"):
        read(text, time_column="clock")


def test_unmarked_milliseconds_are_read_with_a_warning(read):
    found = read(in_rows("time,s1,s2", lambda t, a, b: f"{t * 1000:.0f},{a},{b}"))
    assert found.signals == SIGNALS
    assert "read as milliseconds" in found.warnings[0]


def test_a_mark_beside_bare_hundreds_sets_thousands_apart(read):
    assert read("time_ms;s1\n0;998\n20;1.002\n").signals == {"s1": [(0, 998), (0.02, 1002)]}
    assert read("time_ms;s1\n0;1.998\n20;1.002\n").signals == {"s1": [(0, 1.998), (0.02, 1.002)]}


def test_an_accent_matches_however_it_is_stored(read):
    assert read("time,Ku\u0308che\n0,1\n", sensors=["küche"]).signals == {"küche": [(0, 1)]}


def test_an_empty_cell_is_a_missing_sample(read):
    assert read("time,s1,s2\n0,1,\n0.1,NaN,4\n").signals == {"s1": [(0, 1)], "s2": [(0.1, 4)]}


def test_decimals_below_whole_numbers_are_kept(read):
    found = read("time,s1\n" + "".join(f"{k / 50},2\n" for k in range(20)) + "0.4,2.75\n")
    assert found.signals["s1"][-1] == (0.4, 2.75)


def test_a_long_shuffled_history_is_sorted_and_keeps_the_order_of_equal_times(read, monkeypatch):
    monkeypatch.setattr("pirtrack.formats.text_file.BLOCK_BYTES", 300)
    monkeypatch.setattr("pirtrack.formats.sorting.RECORDS_AT_ONCE", 7)
    monkeypatch.setattr("pirtrack.formats.sorting.RECORDS_PER_RUN", 50)
    draw = random.Random(0)
    events = [(1800.0 * draw.randrange(100), f"pir{k % 5}", k % 3 == 0) for k in range(300)]
    events = [*((0.0, f"pir{k}", False) for k in range(5)), *events]
    found = read("time,sensor,state\n" + "".join(f"{time},{sensor},{on}\n" for time, sensor, on in events))
    assert found.events == sorted(events, key=lambda event: event[0])


def test_a_history_is_sorted_by_time(read):
    found = read(HISTORY)
    assert [(time - NOON, sensor[14:], on) for time, sensor, on in found.events] == [
        (0, "bath", None),
        (1.25, "hall", True),
        (5, "bath", True),
        (9, "hall", False),
        (30, "hall", None),
    ]
    assert found.clock == Clock(True, UTC)
    assert found.warnings == ["a.csv: ignored, as not sensors: sensor.heat"]
    with_thermostat = HISTORY.replace("last_changed", "last_changed,hvac_action").replace("02.000Z", "02.000Z,idle")
    assert read(with_thermostat).events == found.events
    other_order = by_line(lambda line: ";".join(line.split(",")[::-1]).upper(), HISTORY)
    assert read(other_order, sensors=["binary_sensor.hall", "binary_sensor.bath"]).events == found.events


@pytest.mark.parametrize("name", ["Küche", "Спальня", "x" * 62, "x" * 63, "x" * 200])
def test_a_history_keeps_any_name_whole(read, name):
    found = read(HISTORY.replace("binary_sensor.hall", f"{name}1").replace("binary_sensor.bath", f"{name}2"))
    assert [sensor for _, sensor, _ in found.events] == [f"{name}{k}" for k in (2, 1, 2, 1, 1)]


def test_phones_and_appliances_have_their_own_words(read):
    phone, player = {"id": "ann", "kind": "person", "name": "Ann"}, {"id": "tv", "kind": "activity", "room": "den"}
    site = Site.model_validate({"room": [{"name": "den"}], "sensor": [phone, player]})
    words = {"ann": "home not_home Work Open unknown", "tv": "playing paused idle standby unavailable"}
    log = "".join(f"{time},{name},{word}\n" for name in words for time, word in enumerate(words[name].split()))
    found = read("time,sensor,state\n" + log, site=site)
    for name in words:
        assert [on for _, sensor, on in found.events if sensor == name] == [True, False, False, False, None]
    assert not found.warnings


def test_a_casas_log_with_typing_errors(read):
    log = "2026-03-14\t12:00:01.5\tM01\tON 2 2\n2026-03-14 12:00:02 I04 ABSENT\n2026-03-14 12:00:03 M01 OF\n"
    found = read(log + "2026-03-14 12:00:04.000001 D07 OPEN", sensors=["M01", "D07", "M02"])
    assert found.events == [(NOON + 1.5, "M01", True), (NOON + 4.000001, "D07", True)]
    assert found.clock == Clock(dated=True)
    assert found.warnings == [
        "a.csv: line 3: skipped: M01: 'OF' is not on or off",
        "a.csv: ignored, as not listed: I04",
        "a.csv: has nothing from M02",
    ]


def test_a_sampled_on_off_sensor_gives_its_changes(read):
    found = read("time,hall_motion\n0,0\n1,0\n2,1\n3,1\n4,512\n5,0\n6,0\n", site=FLAT)
    assert found.events == [(0, "hall_motion", False), (2, "hall_motion", True), (5, "hall_motion", False)]
    assert (found.signals, found.end) == ({}, 6)
    assert "line 6: skipped: hall_motion: is an on/off sensor, and 512 is not 0 or 1" in found.warnings[-1]


def test_analog_samples_in_a_log_are_refused(read):
    with pytest.raises(InputError, match="line 2: living1: has a row for each sample"):
        read("time,sensor,value\n0,living1,512\n0.02,living1,513\n", site=FLAT)


def test_states_from_an_analog_sensor_are_refused(read):
    with pytest.raises(InputError, match='kind = "binary"'):
        read("time,living1\n0,on\n1,off\n", site=FLAT)


@pytest.mark.parametrize("text", [CLEAN, HISTORY, SAVED_AS["Serial Monitor"]])
def test_a_recording_with_no_sensor_of_the_site_is_refused(read, text):
    with pytest.raises(InputError, match=r"none of the sensors wanted \(living1, .*\); it has (s1|binary_sensor.hall)"):
        read(text, site=FLAT)


def test_a_site_with_no_sensors_is_refused(read):
    with pytest.raises(InputError, match=r"has no \[\[sensor\]\] yet"):
        read(CLEAN, site=FLAT.model_copy(update={"sensors": ()}))


def test_columns_of_one_name_get_their_files_stems(read):
    later = in_rows("time,s1,s3", lambda t, a, b: f"{t + 0.01},{a},{b}")
    assert set(read(CLEAN, later).signals) == {"a:s1", "b:s1", "s2", "s3"}
    assert read(CLEAN, later, sensors=["a:s1"]).signals == {"a:s1": SIGNALS["s1"]}


def test_files_may_continue_a_column_but_not_overlap_in_it(read):
    first, second, third = ("time,s1\n" + "".join(f"{s + k / 10},{k}\n" for k in range(50)) for s in (0, 5, 2))
    assert [t for t, _ in read(second, first, sensors=["s1"]).signals["s1"]] == pytest.approx(
        [k / 10 for k in range(100)]
    )
    with pytest.raises(InputError, match="<file stem>:<column>"):
        read(first, third, sensors=["s1"])


def test_files_on_different_clocks_are_not_merged(read):
    with pytest.raises(InputError, match=r"has dates with an offset, and \S+ seconds"):
        read(CLEAN, HISTORY)


def test_serial_monitors_share_their_origin_across_midnight(read):
    found = read("00:00:00.100 -> b:2\n", "23:59:59.900 -> a:1\n")
    assert found.signals == {"a": [(0, 1)], "b": [(0.2, 2)]}


def test_serial_labels_in_two_letter_cases_never_overwrite_each_other(tmp_path):
    (path := tmp_path / "board.txt").write_text("00:00:00.1 -> a:1\n00:00:00.2 -> A:2\n00:00:00.3 -> a:3\n")
    assert read_recording(path, sensors=["a"]).whole().signals["a"].values.tolist() == [1, 2, 3]
    path.write_text("00:00:00.1 -> a:1,A:2\n00:00:00.2 -> a:3,A:4\n")
    with pytest.raises(InputError, match="two values for 'a'"):
        read_recording(path, sensors=["a"]).whole()


def test_a_slow_pipe_is_read_as_it_comes():
    code = "from pirtrack import read_recording\nfor r in read_recording('-'): print(r.end, flush=True)"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        os.write(child.stdin.fileno(), CLEAN.encode() + b"0.24,1")
        assert child.stdout.readline() == b"0.22\n"
        os.write(child.stdin.fileno(), b"0,2\n")
        assert child.stdout.readline() == b"0.24\n"


def test_a_recording_can_be_read_twice_and_reports_progress(tmp_path):
    (path := tmp_path / "a.csv").write_text(CLEAN)
    recording = read_recording(path, progress=(shares := []).append)
    assert recording.whole().end == recording.whole().end == 0.22
    assert shares[-1] == 1


@pytest.mark.filterwarnings("ignore::pirtrack.errors.InputWarning")
def test_real_recordings_lose_no_line(shared_data):
    real = shared_data / "real"
    for path in [*real.glob("hallway/*"), *real.glob("serial-monitor/*"), *real.glob("ceiling-modules/*")]:
        rows = len(path.read_text().splitlines()) - (path.suffix == ".csv")
        assert {len(signal.times) for signal in read_recording(path).whole().signals.values()} == {rows}
    for path in [*real.glob("casas/*.txt"), *real.glob("sphere/??.csv")]:
        words = path.read_text().upper().replace(",", " ").split()
        states = ("ON", "OFF", "OPEN", "CLOSE", "PRESENT", "ABSENT")
        assert len(read_recording(path).whole().events) == sum(map(words.count, states))


@pytest.mark.filterwarnings("error")
def test_every_fortnight_is_read_with_its_site_and_no_warning(shared_data):
    for path in [*shared_data.glob("*/weeks/*/history.csv"), *shared_data.glob("*/reports/*/history.csv")]:
        events = read_recording(path, site=load_site(path.with_name("site.toml"))).whole().events
        assert len(events) == len(path.read_text().splitlines()) - 1

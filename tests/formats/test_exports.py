"""What building systems, spreadsheets and Home Assistant's recorder hand over."""

import gc
import gzip
import io
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from openpyxl import Workbook

from pirtrack.errors import InputError
from pirtrack.formats.recording import read_recording
from pirtrack.site import Site

START = datetime(2026, 3, 14)
ROOMS = ("North 1", "South 2")
SENSORS = [{"id": room, "kind": "binary", "room": room} for room in ROOMS]
SITE = Site.model_validate({"room": [{"name": room} for room in ROOMS], "sensor": SENSORS})
ROWS = [(START + timedelta(seconds=90 * k), ROOMS[k // 2 % 2], k % 2 == 0) for k in range(12)]
ZERO = START.replace(tzinfo=UTC).timestamp()
EVENTS = [(ZERO + 90 * k, name, on) for k, (_, name, on) in enumerate(ROWS)]


def table(header, row, words=("Unoccupied", "Occupied"), rows=ROWS):
    lines = (row.format(t=t, name=name, state=words[on], k=k) for k, (t, name, on) in enumerate(rows))
    return "\n".join([header, *lines, ""])


PLAIN = table("Timestamp,Point Name,Value", "{t},{name},{state}")


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(**sheets):
    book = Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


SHEET = [["Trend export"], [], ["When", "Point", "Value"], *ROWS]
EXPORTS = {
    "plain": PLAIN,
    "BACnet": table(
        "Point,Status,Time,Present Value", "{name},OK,{t:%m/%d/%Y %I:%M:%S %p},{state}", ("inactive", "active")
    ),
    "any names": table("Nr;Datum;Uhrzeit;Anlage;Datenpunkt;Wert", "{k};{t:%d.%m.%Y};{t:%X};GLT;{name};{state}", "01"),
    "no name for times": table("Horodatage|Capteur|Etat", "{t}|{name}|{state}"),
    "newest first": table("Timestamp,Point Name,Value", "{t},{name},{state}", rows=ROWS[::-1]),
    "workbook": workbook(Trend=SHEET),
    "a date beside a time": workbook(A=[["Date", "Time", "Tag", "On"], *([t.date(), t.time(), *r] for t, *r in ROWS)]),
    "zip": zipped({"logs/march.csv": PLAIN, "__MACOSX/logs/._march.csv": b"\0"}),
    "a zip of parts": zipped(
        {
            "1.csv.gz": gzip.compress(table("time,sensor,state", "{t},{name},{state}", rows=ROWS[:5]).encode()),
            "2.xlsx": workbook(Trend=[SHEET[2], *ROWS[5:]]),
        }
    ),
}


@pytest.mark.parametrize("site", [SITE, None], ids=["site", "no site"])
@pytest.mark.parametrize("form", EXPORTS)
def test_an_export_is_read_as_it_is(read, form, site):
    found = read(EXPORTS[form], site=site)
    assert (found.events, found.warnings) == (EVENTS, [])


def test_a_file_for_each_point_is_merged_by_time(read, monkeypatch):
    monkeypatch.setattr("pirtrack.formats.text_file.BLOCK_BYTES", 500)
    events = [(k, f"{k % 9}:Value", k % 2 == 0) for k in range(400)]
    files = {f"{n}.csv": "time,Value\n" + "".join(f"{t},{on}\n" for t, _, on in events[n::9]) for n in range(9)}
    assert read(zipped(files)).events == events


def test_notes_beside_a_recording_are_named_and_passed_over(read):
    found = read(workbook(Notes=[["Made by the caretaker"]], Trend=SHEET), site=SITE)
    assert (found.events, found.warnings) == (EVENTS, ["ignored, as no recordings: a.csv[Notes]"])


def test_words_of_its_own_are_asked_for_and_never_taken_for_triggers(read):
    text = table("Zeit;Raum;Zustand", "{t};{name};{state}", ("Frei", "Belegt"))
    with pytest.raises(InputError, match="give --on and --off"):
        read(text, site=SITE)
    assert read(text, site=SITE, on="besetzt,belegt", off="FREI").events == EVENTS
    wide = read("time,North 1\n0,8\n5,0\n9,8\n", site=SITE, on="8")
    assert [on for _, _, on in wide.events] == [True, False, True]


def test_columns_can_be_named(read):
    text = table("time,Building,Desk,Alarm,Seen", "{t},B{k},{name},off,{state}")
    assert read(text, sensor_column="desk", state_column="Seen").events == EVENTS
    with pytest.raises(InputError, match="line 1: has no column 'Chair'; it has time, Building"):
        read(text, sensor_column="Chair")


def test_newest_first_keeps_the_order_of_changes_within_a_minute(read):
    rows = [f"2026-03-14 12:{minute:02},North 1,{state}\n" for minute in range(9) for state in ("on", "off")]
    assert [on for _, _, on in read("time,sensor,state\n" + "".join(rows[::-1])).events] == [True, False] * 9


@pytest.mark.parametrize(
    "text",
    [
        "time,sensor,value\n0,North 1,1\n1,North 1,1\n30,South 2,1\n600,North 1,1\n",
        "time,sensor\n0,North 1\n1,North 1\n30,South 2\n600,North 1\n",
        "time,North 1,South 2\n0,1,\n1,1,\n30,,1\n600,1,\n",
    ],
)
def test_each_trigger_is_a_short_motion(read, text):
    assert read(text, site=SITE).events == [
        (time, name, on)
        for name, *times in (("North 1", 0, 3), ("South 2", 30, 32), ("North 1", 600, 602))
        for time, on in zip(times, (True, False), strict=True)
    ]


def test_a_sensor_of_triggers_among_ordinary_ones(read):
    rows = [(0, 1, 1), (5, 1, 0), *((6 + k, 1, 1) for k in range(12)), *((100 + 10 * k, 0, 1) for k in range(11))]
    found = read("time,sensor,state\n" + "".join(f"{t},{ROOMS[n]},{on}\n" for t, n, on in rows), site=SITE)
    assert found.events[:23] == [(time, ROOMS[n], on) for time, n, on in rows[:23]]
    assert [(time, on) for time, _, on in found.events[23:]] == [(190, 0), (190, 1), (192, 0), (200, 1), (202, 0)]


def test_a_sampled_sensor_that_begins_on_is_one_motion(read):
    found = read("time,North 1\n" + "".join(f"{k},{int(k < 20)}\n" for k in range(30)), site=SITE)
    assert found.events == [(0, "North 1", True), (20, "North 1", False)]


@pytest.mark.parametrize(
    ("fields", "sensor"),
    [
        ("Bedroom Closet {} Sleep", "Bedroom Closet"),
        ("M003 Kitchen Ignore {} Control4-Motion", "M003"),
        ("Kitchen {} Cook=begin", "Kitchen"),
    ],
)
def test_the_present_forms_of_casas(read, fields, sensor):
    lines = [fields.format("ON"), "T101 Ignore KitchenTemp 21 Control4-Temperature", fields.format("OFF")]
    found = read("".join(f"2026-03-14 00:00:0{k}.25 {line}\n" for k, line in enumerate(lines)))
    assert found.events == [(ZERO + 0.25, sensor, True), (ZERO + 2.25, sensor, False)]
    assert found.warnings == ["a.csv: ignored, as not sensors: T101"]


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path.read_bytes()


def test_the_recorder_gives_changes_of_state_only(read, tmp_path):
    recorder = database(
        tmp_path / "home-assistant_v2.db",
        f"""PRAGMA journal_mode = WAL;
        CREATE TABLE states_meta (metadata_id INTEGER PRIMARY KEY, entity_id TEXT);
        CREATE TABLE states (entity_id, state TEXT, last_changed_ts FLOAT, last_updated_ts FLOAT, metadata_id INTEGER);
        INSERT INTO states_meta VALUES (1, 'binary_sensor.hall'), (2, 'light.hall'), (3, 'person.ann');
        INSERT INTO states VALUES (NULL, 'on', NULL, {ZERO + 1.25}, 1), (NULL, 'on', {ZERO + 1.25}, {ZERO + 2}, 1),
            (NULL, 'on', NULL, {ZERO + 3}, 2), (NULL, 'Work, north', NULL, {ZERO + 4}, 3),
            (NULL, 'off', NULL, {ZERO + 5}, 1), (NULL, NULL, NULL, {ZERO + 6}, 1);""",
    )
    found = read(recorder)
    hall = "binary_sensor.hall"
    assert found.events == [(ZERO + 1.25, hall, True), (ZERO + 4, "person.ann", False), (ZERO + 5, hall, False)]
    assert (read(recorder, sensors=["light.hall"]).events, found.warnings) == ([(ZERO + 3, "light.hall", True)], [])
    with pytest.raises(InputError, match="is a database, but not the recorder's"):
        read(database(tmp_path / "other.db", "CREATE TABLE notes (text)"))
    with pytest.raises(InputError, match="is a database that cannot be read"):
        read(recorder[:100] + bytes(len(recorder) - 100))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (EXPORTS["zip"][:-40], "is a zip that cannot be opened"),
        (EXPORTS["zip"][:60] + b"damage" + EXPORTS["zip"][66:], "logs/march.csv: is compressed, and damaged"),
        (zipped({"inner.zip": EXPORTS["zip"]}), "inner.zip: is a zip or a workbook; give it as a file of its own"),
        (zipped({f"{k}.csv": "" for k in range(1001)}), "holds 1,001 files"),
        (zipped({"xl/workbook.xml": "<"}), "cannot be read as a workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "cannot be read as a workbook"),
        (workbook(Empty=[]), "is an empty workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_unpacked_is_named_for_what_it_is(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.filterwarnings("error")
def test_a_zip_is_closed_with_its_recording(tmp_path):
    (path := tmp_path / "logs.zip").write_bytes(EXPORTS["zip"])
    recording = read_recording(path)
    gc.collect()
    assert recording.clock.dated
    del recording
    gc.collect()

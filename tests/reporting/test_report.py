import csv
import io
import time
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock
from pirtrack.formats.recording import read_recording
from pirtrack.frames import Frame, Person, RoomState
from pirtrack.reporting.calendar import Calendar, WorkingHours, calendar_of
from pirtrack.reporting.recordings import report_on_recording
from pirtrack.reporting.tally import Tally
from pirtrack.reporting.usage import Report
from pirtrack.reporting.writing import write_csv, write_html
from pirtrack.signal.health import Condition
from pirtrack.site import Site
from pirtrack.tracking.tracker import Tracker

HOUR = 3600
BERLIN = ZoneInfo("Europe/Berlin")
MONDAY = datetime(2026, 3, 23, tzinfo=BERLIN).timestamp()
SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4]]
HOSTILE = "=<script>x</script>"
SITE = Site.model_validate(
    {
        "room": [
            {"name": "lab", "floor": 1, "capacity": 2, "outline": SQUARE},
            {"name": HOSTILE, "floor": 1, "capacity": 6},
            {"name": "hall", "floor": 0, "use": "pass"},
            {"name": "attic"},
        ],
        "zone": [{"name": "bench", "outline": SQUARE}],
        "sensor": [{"id": f"pir {room}", "kind": "binary", "room": room} for room in ("lab", HOSTILE, "hall", "attic")],
    }
)


def frame(hour, lab=0, chance=None, zone=None):
    own = RoomState("lab", lab, float(lab > 0) if chance is None else chance, lab > 0)
    others = (RoomState(room.name, 0, 0.0, False) for room in SITE.rooms[1:])
    return Frame(MONDAY + hour * HOUR, tuple(Person(n, room="lab", zone=zone) for n in range(lab)), 1, (own, *others))


def report(frames, hours, conditions=(), working="8-18", start=0):
    tally = Tally(SITE, Calendar(BERLIN, WorkingHours.parse(working), "Berlin"), MONDAY + start * HOUR)
    changes = [(MONDAY + hour * HOUR, sensor, condition) for hour, sensor, condition in conditions]
    tally.follow(frames, changes)
    tally.close(MONDAY + hours * HOUR)
    return Report(tally)


def test_the_figures_of_a_day():
    blip = [frame(12, 9), frame(12.005, 1)]
    found = report(
        [frame(0), frame(7, 1, zone="bench"), frame(9, 1), *blip, frame(13, 3), frame(14, 0, 0.5), frame(16)], 24
    )
    lab = found.rooms[0]
    assert (lab.occupied_hours, lab.working_hours_share, lab.person_hours) == pytest.approx((8, 0.7, 9.04))
    assert (lab.typical_count, lab.peak_count, lab.hours_over_capacity) == (1, 3, pytest.approx(1.005))
    assert lab.week[6:17] == [0, 1, 1, 1, 1, 1, 1, 1, 0.5, 0.5, 0] and lab.week[24:] == [None] * 144
    assert [(floor.name, floor.occupied_hours, floor.capacity) for floor in found.floors] == [
        ("1", 8, 8),
        ("0", 0, None),
    ]
    assert [(zone.name, zone.occupied_hours, zone.working_hours_share) for zone in found.zones] == [("bench", 2, 0.1)]
    assert (found.whole.occupied_hours, found.whole.capacity) == (8, None)


def test_working_hours_follow_summer_time():
    """The clocks go forward on Sunday, so that the next Monday's 08:00 comes after 175 hours."""
    found = report([frame(0), frame(175, 1), frame(176)], 191, start=167)
    assert (found.rooms[0].working_hours_share, found.rooms[0].week[8], found.tally.watched) == (0.1, 1, 24 * HOUR)
    assert report([frame(0, 1)], 167).rooms[0].week[6 * 24 + 1 : 6 * 24 + 4] == [1, None, 1]


def test_downtime_is_not_an_empty_building():
    found = report([frame(0), frame(8, 1), Frame(MONDAY + 10 * HOUR, (), 0), frame(16)], 24)
    assert (found.rooms[0].occupied_hours, found.rooms[0].working_hours_share) == (2, 0.5)


def test_a_room_is_not_called_unused_on_the_word_of_a_dead_sensor():
    conditions = [*((0, sensor.id, Condition.OK) for sensor in SITE.sensors), (6, "pir attic", Condition.DEAD)]
    found = report([frame(0), frame(8, 1), frame(10)], 24, conditions)
    assert [(room.trusted_share, room.hardly_used) for room in found.rooms] == [(1, 0), (1, 1), (1, 0), (0.25, 0)]
    assert found.sensors[-1] == ("pir attic", "attic", 0.25, Condition.DEAD)


@pytest.mark.filterwarnings("ignore:.*has nothing from")
def test_a_sensor_is_doubted_if_it_says_so_or_never_reports_but_not_for_a_late_first_report(tmp_path):
    rows = [(0, "lab", "off"), (6.5, "lab", "unavailable"), (19, "lab", "off"), (49.99, "attic", "on")]
    lines = [f"{MONDAY + hour * HOUR},pir {room},{state}\n" for hour, room, state in [*rows, (50, "attic", "off")]]
    (tmp_path / "log.csv").write_text("time,sensor,state\n" + "".join(lines))
    found = report_on_recording(Tracker(SITE), read_recording(tmp_path / "log.csv", site=SITE), WorkingHours(), BERLIN)
    assert [room.trusted_share for room in found.rooms] == [pytest.approx(0.75), 0, 0, 1]


def test_names_stay_text():
    found = report([frame(0), frame(8, 1)], 48)
    write_csv(table := io.StringIO(), found)
    rows = list(csv.DictReader(table.getvalue().splitlines()))
    assert [row["room"] for row in rows] == ["lab", f"'{HOSTILE}", "hall", "attic", "", "", ""]
    assert [(row["occupied_hours"], row["floor"], row["zone"]) for row in rows[::2]] == [
        ("40.000", "1", ""),
        ("0.000", "0", ""),
        ("40.000", "1", ""),
        ("0.000", "", "bench"),
    ]
    write_html(page := io.StringIO(), found)
    assert "=&lt;script&gt;x" in page.getvalue() and "<script" not in page.getvalue()


def test_working_hours_as_people_write_them():
    assert WorkingHours.parse("7.30 - 16:00", "Sunday-Tue, fri") == (450, 960, (0, 1, 4, 6))
    night = WorkingHours.parse("22-6", "fri")
    assert [night.include(*when) for when in ((4, 60), (4, 1380), (5, 60), (5, 360))] == [False, True, True, False]
    assert report([frame(0), frame(8, 1), frame(8.75)], 24, working="8:30-9").rooms[0].working_hours_share == 0.5
    assert report([frame(0), frame(18, 1)], 24, working="0-24").rooms[0].working_hours_share == 0.25
    for hours, days in (("9-9", "mon"), ("8-25", "mon"), ("9am", "mon"), ("8-18", "workdays")):
        with pytest.raises(InputError):
            WorkingHours.parse(hours, days)


@pytest.fixture
def in_new_york(monkeypatch):
    monkeypatch.setenv("TZ", "America/New_York")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("clock", "zone", "hour"),
    [
        (Clock(True, UTC), BERLIN, 14),
        (Clock(True, UTC), None, 8),
        (Clock(True, timezone(timedelta(hours=-5))), None, 8),
        (Clock(True, timezone(timedelta(hours=9))), None, 21),
        (Clock(dated=True), None, 12),
        (Clock(), None, 8),
    ],
)
def test_whose_clock_counts(in_new_york, clock, zone, hour):
    winter, summer = (datetime(2026, month, 1, 12, tzinfo=UTC).timestamp() for month in (1, 7))
    assert calendar_of(clock, winter, zone, WorkingHours()).slot(summer).hour == hour


def test_the_command_from_an_export_to_both_reports(pirtrack, tmp_path):
    rooms = [f'[[room]]\nname = "{r}"\n[[door]]\njoins = ["{r}", "outside"]\n' for r in ("lab", "spare")]
    sensors = [f'[[sensor]]\nid = "{r} PIR"\nkind = "binary"\nroom = "{r}"\n' for r in ("lab", "spare")]
    (tmp_path / "site.toml").write_text("".join(rooms + sensors))
    monday, rows = datetime(2026, 3, 2), [(0, "spare", "inactive"), (0, "lab", "inactive")]
    for start in range(9 * HOUR, 13 * HOUR, 97):
        rows += [(start + start % 31, "lab", "active"), (start + 40 + start % 43, "lab", "inactive")]
    lines = [f"{monday + timedelta(seconds=s)},{room} PIR,{state}\n" for s, room, state in rows]
    (tmp_path / "log.csv").write_text("Timestamp,Point Name,Value\n" + "".join(lines))
    words = ["report", "site.toml", "log.csv"]
    lab, spare = csv.DictReader(pirtrack(*words, "--start", "2026-03-02T10:00").stdout.splitlines())
    tracked = csv.DictReader(pirtrack("track", *words[1:], "-o", "tracks.csv", "--rooms", "-").stdout.splitlines())
    changes = [
        ((datetime.fromisoformat(row["time"]) - monday).total_seconds(), float(row["probability"]))
        for row in tracked
        if row["room"] == "lab"
    ]
    times, chances = np.transpose(changes)
    hours = np.diff(times.clip(10 * HOUR), append=rows[-1][0]) @ chances / HOUR
    assert float(lab["occupied_hours"]) == pytest.approx(hours, abs=0.01) and hours > float(spare["occupied_hours"])
    assert (lab["hardly_used"], float(lab["trusted_share"])) == ("0", pytest.approx(1, abs=0.05))
    pirtrack(*words, "-o", "report.html")
    assert "02 Mar 2026, 00:00" in (tmp_path / "report.html").read_text()
    assert "must end in .html or .csv" in pirtrack(*words, "-o", "report.pdf", fails=True).stderr
    assert "covers no time in that period" in pirtrack(*words, "--start", "2027-01-01", fails=True).stderr


def test_a_recording_without_dates_gets_hours_and_counts(pirtrack, tmp_path):
    pirtrack("simulate", "ceiling", "--seconds", 20, "-o", "walk.csv")
    row, *_ = csv.DictReader(pirtrack("report", "ceiling", "walk.csv").stdout.splitlines())
    assert (row["working_hours_share"], float(row["occupied_hours"])) == ("", pytest.approx(20 / HOUR, abs=0.002))
    pirtrack("report", "ceiling", "walk.csv", "-o", "report.html")
    assert "has no dates" in (tmp_path / "report.html").read_text()

"""Wrong dates and downtime. The machine's real clock is never touched."""

import csv
import io
from datetime import UTC

import pytest

from pirtrack.server.history.export import export_rooms, export_tracks
from pirtrack.server.history.retention import DAY_S, Retention
from pirtrack.simulation.world import World

WEEK, YEAR = 7 * DAY_S, 365 * DAY_S
ROUGHLY = {"abs": 15}


def stored(machine, end=1e10):
    return list(machine.history.frames(end=end)), [each.events for each in machine.history.readings(end=end)]


def exported(export, machine):
    export(machine.history, file := io.StringIO(), 0, 1e10, UTC)
    return list(csv.DictReader(io.StringIO(file.getvalue())))


@pytest.mark.parametrize("errors", [[YEAR], [YEAR, 3 * YEAR]])
def test_starts_with_the_clock_ahead_delete_nothing_and_times_are_right_afterwards(machine, errors):
    machine.start()
    machine.stay("kitchen", 1200)
    before = stored(machine, end := machine.time)
    for machine.error in errors:
        machine.restart()
        machine.stay("hall", 120)
        assert stored(machine, end) == before
    machine.error = 0
    service = machine.restart()
    assert service.now == pytest.approx(machine.time, **ROUGHLY) and not service.problems()
    machine.stay("kitchen", 240)
    assert stored(machine, end) == before and machine.history.span()[1] == pytest.approx(machine.time, **ROUGHLY)
    assert machine.dwell() == pytest.approx({"kitchen": 1440, "hall": 120 * len(errors)}, **ROUGHLY)
    times = [event.time for readings in machine.history.readings() for event in readings.events]
    assert times == sorted(times) and times[-1] < machine.time and not service.troubles.dropped()


@pytest.mark.parametrize("step", [90, WEEK, YEAR])
def test_a_step_ahead_is_downtime(machine, step):
    service = machine.start()
    machine.stay("kitchen", 600)
    machine.error, stepped = step, machine.time
    machine.wait(1)
    machine.stay("kitchen", 600)
    assert service.now == pytest.approx(machine.time + step, abs=1)
    assert machine.history.downtime() == [pytest.approx((stepped, stepped + step), abs=3)]
    assert machine.history.dwell(0, 1e10)["watched"] == pytest.approx(1200, **ROUGHLY)
    assert machine.dwell() == pytest.approx({"kitchen": 1200}, **ROUGHLY)


def test_a_step_that_is_taken_back_leaves_no_trace_in_the_times(machine):
    service = machine.start()
    machine.stay("kitchen", 600)
    machine.error = YEAR
    machine.wait(1)
    began = machine.time
    machine.stay("hall", 240)
    machine.error = 0
    machine.wait(1)
    machine.stay("kitchen", 120)
    assert service.now == pytest.approx(machine.time, **ROUGHLY)
    assert service.health()["hall"].last_heard < service.now
    hall = [event.time for each in machine.history.readings() for event in each.events if event.sensor == "hall"]
    assert hall[0] == pytest.approx(began, **ROUGHLY)
    assert machine.dwell() == pytest.approx({"kitchen": 720, "hall": 240}, **ROUGHLY)


@pytest.mark.parametrize("error", [-600, -YEAR, -1.79e9])
def test_a_clock_that_starts_behind_is_reported_and_moves_nothing(machine, error):
    machine.start()
    machine.stay("kitchen", 1200)
    before = stored(machine, end := machine.time)
    machine.error = error
    service = machine.restart(after=200)
    machine.stay("hall", 240)
    assert "before the end of the history" in service.problems()[0]
    machine.error = 0
    machine.wait(2, step=1)
    assert service.now == pytest.approx(machine.time, abs=1) and not service.problems()
    assert stored(machine, end) == before


def test_a_first_run_that_was_ahead_is_moved_once_the_clock_has_disagreed_for_longer(machine):
    machine.error = YEAR
    machine.start()
    machine.stay("kitchen", 240)
    machine.error = 0
    service = machine.restart()
    machine.stay("hall", 480)
    assert service.now == pytest.approx(machine.time, **ROUGHLY)
    assert machine.dwell()["kitchen"] == pytest.approx(240, **ROUGHLY)


def test_a_small_error_is_made_up_gradually(machine):
    service = machine.start()
    for machine.error in (4, -30):
        machine.stay("kitchen", 3600)
        assert service.now == pytest.approx(machine.time + machine.error, abs=0.01)
    assert not machine.history.downtime()


def test_a_process_that_was_frozen_invents_nothing(machine):
    machine.start()
    machine.stay("kitchen", 240)
    machine.wait(5000, step=5000)
    machine.stay("kitchen", 240)
    assert machine.dwell() == pytest.approx({"kitchen": 480}, **ROUGHLY)


def test_days_of_retention_count_only_while_recording(machine):
    options = {"retention": Retention(readings_days=1000 / DAY_S)}
    machine.start(**options)
    machine.stay("kitchen", 480)
    machine.restart(after=YEAR, **options)
    machine.stay("hall", 480)
    assert next(machine.history.readings()).events[0].sensor == "kitchen"
    machine.stay("hall", 720)
    assert next(machine.history.readings()).events[0].sensor == "hall"


def test_after_a_week_the_old_people_are_not_written_with_the_new_date(machine):
    machine.people = None
    machine.start()
    machine.stay("kitchen", 240)
    service = machine.restart(after=WEEK)
    assert service.frame[1:] == ((), 0.0, ())
    machine.wait(5, step=1)
    service.write_history()
    *_, last = frames = list(machine.history.frames(machine.time - 60))
    assert last.rooms and all(frame.confidence < 0.9 for frame in frames)
    assert machine.history.downtime() == [pytest.approx((machine.time - WEEK - 5, machine.time - 5), abs=3)]
    assert all(room.probability < 0.9 for frame in frames for room in frame.rooms)


def test_after_a_week_nobody_lingers_in_an_analog_room(machine):
    machine.site, machine.people = "ceiling", None

    def watch(people, seconds):
        service = machine.service
        readings, _ = World(service.site, seed=1).populate(people).advance(seconds)
        service.inbox.put_recorded("serial", readings, service.now)
        machine.wait(seconds, step=1)
        service.write_history()

    machine.start()
    watch(people=1, seconds=10)
    assert machine.rooms
    machine.restart(after=WEEK)
    watch(people=0, seconds=10)
    *_, last = frames = list(machine.history.frames(machine.time - 60))
    assert last.rooms and not any(frame.people for frame in frames)


def test_an_export_tells_downtime_from_an_empty_home_and_a_restart_is_no_visit(machine):
    machine.start()
    machine.stay("kitchen", 240)
    machine.restart(after=30)
    machine.stay("kitchen", 240)
    assert machine.dwell("visits") == {"kitchen": 1}
    machine.people = None
    machine.restart().correct(None, 0)
    machine.wait(10, step=1)
    machine.service.correct("kitchen", 1)
    machine.wait(2, step=1)
    machine.stop()
    rows = exported(export_tracks, machine)
    nobody = [row["confidence"] for row in rows if not row["room"]]
    assert 3 == nobody.count("0.000") < len(nobody)
    assert [row["room"] for row in rows[-2:]] == ["kitchen", ""]
    kitchen = [row["occupied"] for row in exported(export_rooms, machine) if row["room"] == "kitchen"]
    assert {*kitchen} == {"1", "0", ""} and kitchen.count("") == 3 and kitchen[-1] == ""

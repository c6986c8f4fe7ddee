import numpy as np
import pytest

from pirtrack.diagnostics.diagnosis import TRACE_POINTS, Diagnosis
from pirtrack.diagnostics.report import describe
from pirtrack.formats.clock import Clock
from pirtrack.formats.merging import divided
from pirtrack.formats.site_file import load_site
from pirtrack.readings import Event, Readings, Signal
from pirtrack.signal.health import Condition
from pirtrack.tracking.tracker import Tracker

TIMES = np.arange(15_000) / 50


def lively(seed, times=TIMES):
    return Signal(times, 512 + 200 * np.sin((3 + seed) * times) + np.random.default_rng(seed).normal(0, 2, len(times)))


def faulty_room():
    """s2 sticks at its rail after 100 s, s3 falls silent after 200 s, and s4 was never connected."""
    stuck = Signal(TIMES, np.where(TIMES < 100, lively(2).values, 1023))
    return Readings({"s1": lively(1), "s2": stuck, "s3": lively(3, TIMES[:10_000]), "s4": Signal(TIMES, 0 * TIMES)})


def test_planted_faults_are_found_when_they_begin():
    diagnosis = Diagnosis(divided(faulty_room(), 150))
    assert diagnosis.sensors["s1"].shares(diagnosis.end) == {Condition.OK: 1}
    assert diagnosis.sensors["s1"].rate == pytest.approx(50)
    assert diagnosis.sensors["s2"].changes[-1] == (pytest.approx(105, abs=5), Condition.STUCK)
    assert diagnosis.sensors["s3"].changes[-1] == (pytest.approx(202, abs=2), Condition.UNAVAILABLE)
    assert len(diagnosis.sensors["s1"].trace) <= 2 * TRACE_POINTS
    words = describe(diagnosis, Clock())
    assert all(part in words for part in ("s2\n  Stuck", "s3\n  Unavailable", "s4\n  It never changes"))


def test_the_verdict_is_the_trackers():
    tracker = Tracker(load_site("ceiling"))
    tracker.update(faulty_room())
    found = Diagnosis([faulty_room()]).sensors
    assert {s: found[s].changes[-1][1] for s in found} == {s: h.condition for s, h in tracker.health().items()}


def test_a_gap_of_months_is_counted_and_not_stepped_through():
    times = np.append(TIMES[:500], TIMES[:500] + 1e7)
    found = Diagnosis([Readings({"s1": lively(1, times)})]).sensors["s1"]
    assert (found.gaps, found.rate) == (1, pytest.approx(50))
    assert found.shares(times[-1])[Condition.UNAVAILABLE] > 0.99


def test_on_off_sensors_and_those_that_a_site_misses():
    events = [Event(6.4 * k + 2 * off, "hall_motion", not off) for k in range(200) for off in (0, 1)]
    diagnosis = Diagnosis([Readings(events=events)], load_site("flat"))
    hall = diagnosis.sensors["hall_motion"]
    assert (hall.count, hall.hold, hall.changes[-1][1]) == (200, pytest.approx(2), Condition.CHATTERING)
    assert diagnosis.sensors["bath_motion"].shares(diagnosis.end) == {Condition.UNAVAILABLE: 1}


def test_a_brief_outage_needs_advice_only_while_it_lasts():
    states = [(0, False), (40_000, None), (40_100, False), (86_000, None)]
    for count, advised in ((3, False), (4, True)):
        log = Readings(events=[Event(time, "hall_motion", on) for time, on in states[:count]], until=86_400)
        words = describe(Diagnosis([log]), Clock())
        assert "unavailable <1%" in words and ("Check its power" in words) == advised


def test_the_command_needs_no_site(pirtrack, tmp_path):
    rows = "".join(
        f"{time},{value:.0f},0,{'on' if time == 1 else ''}\n"
        for time, value in zip(*lively(1, TIMES[:500]), strict=True)
    )
    done = pirtrack("inspect", "-", "--plot", "a.svg", stdin="time,good,flat,pir\n" + rows)
    assert "good good ok 50.0 Hz" in " ".join(done.stdout.split()) and "flat\n  It never changes" in done.stdout
    assert "<!-- pir -->" in (tmp_path / "a.svg").read_text()


def test_a_sensor_that_only_recognises_walkers_is_judged_too():
    found = Diagnosis([Readings({"who": lively(1, TIMES[:1000])})], load_site("house")).sensors["who"]
    assert (found.count, found.changes[-1][1]) == (1000, Condition.OK)

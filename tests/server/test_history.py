import math
import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pirtrack.errors import InputError
from pirtrack.formats.merging import joined
from pirtrack.frames import Frame, Person
from pirtrack.readings import Event, Readings, Signal
from pirtrack.server.history.reader import History
from pirtrack.server.history.retention import DAY_S, Retention
from pirtrack.server.history.writer import Batch, HistoryWriter

START = 1_800_000_000
ROOMS = ["hall", "den", "<b>"]


def written(folder, batches, **retention):
    writer = HistoryWriter(folder, Retention(**retention))
    with closing(writer.database):
        writer.database.execute("PRAGMA synchronous = OFF")
        for batch in batches:
            writer.append(batch)
    return History(folder)


def samples(start, seconds, rng):
    times = np.round((start + np.arange(seconds * 50) / 50) * 1000) / 1000
    return Readings({"s1": Signal(times, rng.integers(0, 1024, len(times)).astype(float))})


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    """Two days of up to three people, and their history."""
    rng, frames = np.random.default_rng(1), []
    for time in START + np.cumsum(rng.exponential(100, 1800)).round(3):
        people = [
            Person(
                track, *rng.uniform(-2, 2, 2).round(3).tolist(), ROOMS[rng.integers(3)], [None, "sofa"][rng.integers(2)]
            )
            for track in range(rng.integers(4))
        ]
        frames.append(Frame(float(time), tuple(people), 0.9))
    edges = [frame.time for frame in frames[::30]] + [frames[-1].time + 10]
    batches = [Batch(edges[n], edges[n + 1], frames=frames[30 * n : 30 * n + 30]) for n in range(len(edges) - 1)]
    return frames, edges[-1], written(tmp_path_factory.mktemp("days"), batches)


def lasting(frames, recorded, start, end):
    for frame, until in zip(frames, [frame.time for frame in frames[1:]] + [recorded], strict=True):
        if (seconds := min(until, end) - max(frame.time, start)) > 0:
            yield frame, seconds


@given(st.floats(-1000, 170_000), st.floats(1, 200_000))
def test_summaries_of_any_period_equal_a_count_through_its_frames(days, offset, length):
    frames, recorded, history = days
    start, end = START + offset, START + offset + length
    spent, occupied, peak, cells, visits = Counter(), Counter(), Counter(), Counter(), Counter()
    for frame, seconds in lasting(frames, recorded, start, end):
        for room, count in Counter(person.room for person in frame.people).items():
            spent[room] += count * seconds
            occupied[room] += seconds
            peak[room] = max(peak[room], count)
        for person in frame.people:
            cells[person.x // 0.25 * 0.25 + 0.125, person.y // 0.25 * 0.25 + 0.125] += seconds
    for before, frame in zip([Frame(0), *frames], frames, strict=False):
        stays = {(each.track, each.room) for each in frame.people} - {(each.track, each.room) for each in before.people}
        visits.update(room for _, room in stays if start <= frame.time < end)
    rooms = history.dwell(start, end)["rooms"]
    for figure, expected in (
        ("person_seconds", spent),
        ("occupied_seconds", occupied),
        ("peak", peak),
        ("visits", visits),
    ):
        found = {room: figures[figure] for room, figures in rooms.items()}
        assert found == pytest.approx({room: expected[room] for room in spent}, abs=0.01)
    assert {(x, y): seconds for x, y, seconds in history.heat(start, end)["cells"]} == pytest.approx(cells, abs=0.1)


@pytest.mark.parametrize(("step", "hours"), [(0, 60), (1000, 60), (3600, 60), (DAY_S, 60), (7, 0.5)])
def test_occupancy_is_the_mean_count_of_each_step(days, step, hours):
    frames, recorded, history = days
    chart = history.occupancy(START - 600, START + 3600 * hours, step)
    assert chart["step"] >= step and (chart["step"] < 60) == (hours < 1)
    assert len(chart["site"]) <= 1000
    for number in range(0, len(chart["site"]), 1 + len(chart["site"]) // 40):
        start = chart["start"] + number * chart["step"]
        held = list(lasting(frames, recorded, start, min(start + chart["step"], START + 3600 * hours)))
        mean = np.average([len(frame.people) for frame, _ in held], weights=[s for _, s in held]) if held else None
        assert chart["site"][number] == pytest.approx(mean, abs=0.001)


def test_frames_come_back_whole_or_thinned(days):
    frames, recorded, history = days
    assert list(history.frames()) == frames
    start = frames[100].time + 0.0005
    expected = [frames[100]._replace(time=start), *frames[101:110]]
    assert list(history.frames(start, frames[110].time)) == history.thinned(start, frames[110].time, 600) == expected
    thinned = history.thinned(START, recorded, 50)
    assert 45 < len(thinned) <= 50 and set(thinned) <= set(frames)


def test_readings_come_back_exactly_and_take_little_room(tmp_path):
    rng = np.random.default_rng(0)
    stretches = [samples(START + 10 * n, 10, rng) for n in range(120)]
    volts = Signal(np.array([START + 1200.001] * 2), np.array([3.2999, -1e-7]))
    stretches.append(Readings({"volts": volts}, [Event(START + 1200.5, "door", None)]))
    history = written(tmp_path, [Batch(each.start, each.end, readings=[each]) for each in stretches])
    whole, back = joined(stretches), joined(history.readings())
    assert list(back.events) == list(whole.events)
    assert all(np.array_equal(back.signals[sensor], signal) for sensor, signal in whole.signals.items())
    assert len(joined(history.readings(START + 15, START + 25)).signals["s1"].times) == 500
    assert (tmp_path / "history.sqlite").stat().st_size < 4 * 60_000


def test_the_time_when_the_server_was_off_counts_for_nothing(tmp_path):
    frame, later = Frame(START, (Person(1, room="den"),), 0.8), START + 3000 * DAY_S
    batches = [Batch(START, START + 100, frames=[frame]), Batch(later, later + 200, held=frame)]
    history = written(tmp_path, batches, frames_days=9999)
    assert list(history.frames()) == [frame, Frame(START + 100, (), 0.0), frame._replace(time=later)]
    dwell = history.dwell(START - DAY_S, later + DAY_S)
    assert dwell["watched"] == dwell["rooms"]["den"]["person_seconds"] == 300


def busy_hours(count):
    rng = np.random.default_rng(0)
    for start in range(START, START + 3600 * count, 3600):
        frames = [Frame(start, (Person(1, room="den"),))]
        yield Batch(start, start + 3600, readings=[samples(start, 400, rng)], frames=frames)


def test_what_is_past_its_retention_goes(tmp_path):
    history, end = written(tmp_path, busy_hours(12), readings_days=0.125, frames_days=0.25), START + 12 * 3600
    assert next(history.readings()).start == end - 3 * 3600
    assert next(history.frames()).time == end - 7 * 3600
    assert history.dwell(START, end - 7 * 3600)["watched"] == 0


def test_what_is_left_of_a_day_that_is_expiring_still_counts(tmp_path):
    history, end = written(tmp_path, busy_hours(48), frames_days=1), START + 48 * 3600
    assert history.dwell(0, end)["watched"] == history.dwell(end - DAY_S, end)["watched"] == DAY_S


@pytest.mark.parametrize("days", [14, math.inf])
def test_the_size_is_bounded_and_the_newest_stays(tmp_path, days):
    history = written(tmp_path, busy_hours(30), megabytes=0.5, readings_days=days, frames_days=6 * days)
    assert (tmp_path / "history.sqlite").stat().st_size < 0.6e6
    starts = [readings.start for readings in history.readings()]
    assert 3 < len(starts) < 30 and starts[-1] == START + 29 * 3600


def test_a_history_from_a_later_release_is_left_alone(tmp_path):
    written(tmp_path, [])
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="format version 3"):
        written(tmp_path, [])
    assert not (tmp_path / "damaged").exists()

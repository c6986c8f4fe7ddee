from datetime import UTC, datetime
from functools import cache

import numpy as np
import pandas as pd
import pytest

import pirtrack
from pirtrack import Event, InputError, InputWarning, Readings, Signal, Tracker, load_site

CEILING, FLAT = load_site("ceiling"), load_site("flat")
START = pd.Timestamp("2026-03-29 00:59:56", tz="UTC")


@cache
def walk():
    return pirtrack.simulate("ceiling", seconds=12)


@cache
def expected():
    table = walk().readings
    signals = {id: Signal(table.time.to_numpy(), table[id].to_numpy()) for id in table.columns[1:]}
    return list(Tracker(CEILING, 1).track([Readings(signals)]))


def dates(table):
    return START + pd.to_timedelta(table.time, unit="s")


FORMS = {
    "as simulated": lambda table: table,
    "indexed by time": lambda table: table.set_index("time"),
    "shuffled, with whole numbers": lambda table: table.astype({"s1": "Int64"}).sample(frac=1, random_state=0),
    "a row for each reading": lambda table: table.melt("time", var_name="sensor"),
    "a dict of lists": lambda table: table.to_dict("list"),
    "dates in a zone": lambda table: table.assign(time=dates(table).dt.tz_convert("Europe/Berlin")),
    "an index of dates with no zone": lambda table: table.set_index(dates(table).dt.tz_localize(None)).iloc[:, 1:],
    "dates as text": lambda table: table.assign(time=dates(table).map(pd.Timestamp.isoformat)),
    "series": lambda table: Readings({id: Signal(table.time, table[id]) for id in table.columns[1:]}),
    "datetime64": lambda table: Readings(
        {id: Signal(dates(table).to_numpy("M8[ns]"), table[id]) for id in table.columns[1:]}
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_same_readings_gives_the_same_tracks(form):
    tracks = pirtrack.track("ceiling", FORMS[form](walk().readings), people=1).tracks
    assert tracks[["x", "y"]].to_numpy() == pytest.approx(np.array([f.people[0][1:3] for f in expected()]), abs=0.01)


def test_arrays_go_in_with_their_rate_and_dates_come_back_in_their_zone():
    table = walk().readings
    tracks, rooms = pirtrack.track(CEILING, table.to_numpy()[:, 1:], people=1, rate=50)
    assert tracks.time.tolist() == [frame.time for frame in expected()]
    assert [*rooms.columns] == ["time", "room", "count", "probability", "occupied"] and rooms.occupied.iloc[-1]
    dated = pirtrack.track(CEILING, FORMS["dates in a zone"](table), people=1).tracks
    assert str(dated.time.dt.tz) == "Europe/Berlin"
    assert (dated.time - START).dt.total_seconds().tolist() == pytest.approx(tracks.time.tolist())


def test_scores_are_the_same_from_tables_frames_and_files(tmp_path):
    tracking = pirtrack.track(CEILING, walk().readings, people=1)
    tracking.tracks.to_csv(tmp_path / "tracks.csv", index=False)
    errors = [pirtrack.score(walk().truth, t).mean_error for t in (tracking, expected(), tmp_path / "tracks.csv")]
    assert errors == pytest.approx([errors[0]] * 3) and 0 < errors[0] < 1
    assert pirtrack.score(walk().truth, walk().truth.assign(x=walk().truth.x + 0.5)).mean_error == pytest.approx(0.5)
    with pytest.raises(InputError, match="has dates with an offset, and the truth seconds"):
        pirtrack.score(walk().truth, tracking.tracks.assign(time=dates(tracking.tracks)))


def test_a_household_is_simulated_tracked_and_scored():
    site = pirtrack.Site(room=[{"name": "den"}], sensor=[{"id": "pir", "kind": "binary", "room": "den"}])
    readings, truth = pirtrack.simulate(site, days=0.5, people=2)
    assert {*truth.track.dropna()} >= {1, 2} and {*readings.state} >= {"on", "off"}
    history = readings.rename(columns={"time": "last_changed", "sensor": "entity_id"})
    scores = pirtrack.score(truth, pirtrack.track(site, history, people=2))
    assert scores.room_accuracy > 0.9 and scores.seconds > 40_000


@pytest.mark.parametrize("off", ["off", "Clear", 0, np.False_])
@pytest.mark.parametrize("time", [float, lambda t: datetime.fromtimestamp(t, UTC), lambda t: np.datetime64(t, "s")])
def test_states_and_times_of_events_may_be_as_tables_have_them(off, time):
    taken = Tracker(FLAT)._intake.take(Readings(events=[Event(time(9), "hall_motion", off)]))
    assert taken.events == [Event(9.0, "hall_motion", False)] and taken.events[0].on is False


@pytest.mark.parametrize(
    ("readings", "cause"),
    [
        (Readings({"pir": Signal([0, 1], [5, 6])}), "have pir, and none of the site's: s1"),
        (pd.DataFrame({"time": [0], "pir": [5]}), "have pir, and none of the site's: s1"),
        (pd.DataFrame({"s1": [5]}), "needs a time column"),
        (pd.DataFrame({"time": ["noon"], "s1": [5]}), "ISO 8601"),
        (pd.DataFrame({"time": [START, pd.NaT], "s1": [5, 6]}), "times are missing"),
        (Readings({"s1": Signal([0, 1], [5])}), "one value for each time"),
        (Readings({"s1": Signal([1, 0], [5, 6])}), "go back at sample 1"),
        (Readings({"s1": Signal([0], ["high"])}), "must be numbers"),
        (Readings(events=[Event(0, "hall_motion", "maybe")]), "'maybe' is not on or off"),
        ([1, 2], "not list"),
    ],
)
def test_what_cannot_be_used_is_named(readings, cause):
    site = FLAT if getattr(readings, "events", None) else CEILING
    with pytest.raises(InputError, match=cause):
        Tracker(site).update(readings)


def test_an_unknown_sensor_beside_known_ones_is_named_once():
    tracker = Tracker(FLAT)
    with pytest.warns(InputWarning, match="ignored.*: attic$") as caught:
        for time in (1.0, 2.0):
            tracker.update(Readings(events=[Event(time, "attic", True), Event(time, "hall_motion", True)]))
    assert len(caught) == 1

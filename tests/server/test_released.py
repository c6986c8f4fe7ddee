"""What release 0.1.0 stored opens whole."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from pirtrack.errors import InputError
from pirtrack.formats.merging import joined
from pirtrack.formats.recording import read_recording
from pirtrack.formats.tracks import read_tracks
from pirtrack.server.history.reader import History
from pirtrack.server.sources.feeds import Simulation


def check_whole(history, folder):
    answers, (tracks, _) = json.loads((folder / "answers.json").read_text()), read_tracks(folder / "tracks.csv")
    frames = list(history.frames(end=tracks[-1].time + 0.01))
    assert [frame.people for frame in frames] == [frame.people for frame in tracks]
    assert [frame.time for frame in frames] == pytest.approx([frame.time for frame in tracks], abs=1e-3)
    assert [(room.room, room.count) for room in frames[-1].rooms if room.occupied] == [("kitchen", 1)]
    readings, expected = joined(history.readings()), read_recording(folder / "readings.csv").whole()
    assert [event[1:] for event in readings.events] == [event[1:] for event in expected.events]
    assert all(np.array_equal(readings.signals[id].values, each.values) for id, each in expected.signals.items())
    assert [[each.walk.key, each.name] for each in history.walks()] == answers["walks"]
    assert history.sensors() == ["a1", "a2", "s1", "passage", "cooker"]
    (start, end), *_ = history.downtime()
    assert end - start == pytest.approx(3600, abs=10)
    return answers["dwell"]


def test_it_is_read_without_being_changed(released, tmp_path):
    before, history = (released.data / "history.sqlite").read_bytes(), History(released.data)
    dwell = check_whole(history, tmp_path)
    for room, figures in dwell["rooms"].items():
        assert history.dwell(0, 2e9)["rooms"][room]["person_seconds"] == figures["person_seconds"]
    assert (released.data / "history.sqlite").read_bytes() == before


def test_the_server_goes_on_from_it(released, tmp_path):
    released.time, released.people = History(released.data).span()[1] + 20, None
    service = released.start()
    check_whole(service.history, tmp_path)
    assert service.calibrated and service.people.recogniser.names == ["Ann"] and not service.problems()
    released.wait(2, step=1)
    assert [(person.room, person.name) for person in service.frame.people] == [("kitchen", "Ann")]
    released.stop()
    with pytest.raises(InputError, match="real sensors"):
        released.start(feed=Simulation())


def test_every_row_is_saved_without_the_first_page_which_lists_the_tables(released, tmp_path):
    (path := released.data / "history.sqlite").write_bytes(bytes(4096) + path.read_bytes()[4096:])
    service = released.start()
    check_whole(service.history, tmp_path)
    assert "history.sqlite" in service.problems()[0] and not service.is_trial


def test_a_trial_stays_a_trial(released):
    with closing(sqlite3.connect(released.data / "history.sqlite")) as database, database:
        database.execute("DELETE FROM notes WHERE key IN ('real', 'state')")
    assert released.start().is_trial

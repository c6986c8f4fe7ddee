"""Makes release-0.1.0.zip again. Run it with a Python that has that release installed:

    git archive --prefix=release/ a11c6f9 | tar -x -C /tmp
    python -m venv /tmp/release/venv && /tmp/release/venv/bin/pip install /tmp/release
    /tmp/release/venv/bin/python tests/server/write_release_files.py

The zip holds a site, the data folder of a server that ran twice, an hour apart, and what the release itself read from
that folder. The signals are simulated. Ann walks in the calibrated den, passes the wall sensor seven times and is
enrolled. In the second run she passes three more times and goes to the kitchen.
"""

import json
import shutil
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from pirtrack.live.history.export import export_readings, export_tracks
from pirtrack.live.history.reader import History
from pirtrack.live.service import Service
from pirtrack.live.web.calibration import Walks, course_of
from pirtrack.training.calibration import calibrate

from pirtrack.readings import Event, Readings
from pirtrack.simulation.corridor import Corridor
from pirtrack.simulation.habits import wandering
from pirtrack.simulation.world import World
from pirtrack.site import Site

SITE = """name = "Released"
room = [
    {name = "den", outline = [[0, 2], [2, 2], [2, 4], [0, 4]]},
    {name = "corridor", outline = [[-3, -3], [3, -3], [3, 2], [-3, 2]]},
    {name = "kitchen"},
]
door = [
    {joins = ["corridor", "outside"]}, {joins = ["corridor", "den"], at = [1, 2]}, {joins = ["corridor", "kitchen"]},
]
zone = [{name = "desk", outline = [[0, 3], [2, 3], [2, 4], [0, 4]]}]
sensor = [
    {id = "a1", kind = "analog", room = "den", position = [0.95, 3, 2.7], sees = [[0, 2], [1.3, 2], [1.3, 4], [0, 4]]},
    {id = "a2", kind = "analog", room = "den", position = [1.05, 3, 2.7], sees = [[0, 2.7], [2, 2.7], [2, 4], [0, 4]]},
    {id = "s1", kind = "analog", room = "corridor", position = [0, -3, 0.8], heading = 90, facets = 9},
    {id = "passage", kind = "binary", room = "corridor"},
    {id = "cooker", kind = "binary", room = "kitchen"},
]
"""
START, DOWNTIME_S, STEP_S = 1_778_000_000, 3600, 1


@contextmanager
def server(folder, start):
    """It is stepped by hand, so that the machine's date and speed leave no trace."""
    with patch("time.time", return_value=start):
        service = Service(folder / "site.toml", folder / "data")
    with service._resources:
        yield service
        service.write_history()


def play(service, seconds, signals=None, events=()):
    inbox, start = service.inbox, service.inbox.until
    inbox.put_recorded("script", Readings(signals or {}, [Event(*event) for event in events]), start)
    for time in np.arange(start + STEP_S, start + seconds + STEP_S, STEP_S).tolist():
        service.loop._step(inbox.take(time), hurried=True)
        if time % 10 == 0:
            service.write_history()
    service.write_history()


def calibrated_den(service):
    """Returns the den's world, with its walker."""
    site = service.site
    den = World(Site(room=[site.room_named["den"]], sensor=site.analog_rooms["den"]), seed=1)
    den.add_person(wandering())
    calibrate(site, [den.advance(300)], learning_s=0).model.save(model := service.data.with_name("model"))
    service.set_model(model)
    model.unlink()
    with Walks(service.data / "calibration").changing(site, "den") as walk:
        for seconds in range(0, 12, 2):
            walk.arrive(course_of(site, "den", walk.spots), START + seconds)
    return den


def from_zero(readings):
    return {id: signal._replace(times=signal.times - signal.times[0]) for id, signal in readings.signals.items()}


def record(folder):
    corridor = Corridor(seed=1)
    ann = corridor.pedestrian("Ann")

    def pass_the_sensor(service, times):
        signals = from_zero(corridor.record(corridor.habitual(ann, times))[0])
        seconds = round(signals["s1"].times[-1])
        play(service, seconds + 2, signals, [(1, "passage", True), (seconds, "passage", False)])

    with server(folder, START) as service:
        play(service, 45, from_zero(calibrated_den(service).advance(40)[0]))
        service.correct(None, 0)
        pass_the_sensor(service, 7)
        for sighting in service.people.walks():
            service.people.name_walk(sighting.walk.key, "Ann")
        stopped = service.inbox.until
    with server(folder, stopped + DOWNTIME_S) as service:
        service.correct(None, 0)
        pass_the_sensor(service, 3)
        play(service, 30, events=[(0, "passage", True), (3, "passage", False), (4, "cooker", True)])


def write_answers(folder):
    history = History(folder / "data")
    for name, export in (("tracks.csv", export_tracks), ("readings.csv", export_readings)):
        with (folder / name).open("w", newline="") as file:
            export(history, file, 0, 2e9, UTC)
    walks = [[each.walk.key, each.name] for each in reversed(history.walks())]
    (folder / "answers.json").write_text(json.dumps({"dwell": history.dwell(0, 2e9), "walks": walks}))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        (Path(scratch) / "site.toml").write_text(SITE)
        record(Path(scratch))
        write_answers(Path(scratch))
        shutil.make_archive(str(Path(__file__).with_name("release-0.1.0")), "zip", scratch)

"""The service and its web application, in this process."""

import asyncio
import csv
import math
import threading
from collections import defaultdict
from dataclasses import astuple
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from fastapi.testclient import TestClient

from benchmarks._live import eventually
from pirtrack.errors import InputError
from pirtrack.formats.model_file import ModelFile, layout_of
from pirtrack.formats.recording import read_recording
from pirtrack.formats.site_file import load_site
from pirtrack.server.access import Access
from pirtrack.server.api import stream
from pirtrack.server.app import create_app
from pirtrack.server.service import Service
from pirtrack.server.sources.channel import Address
from pirtrack.server.sources.feeds import Replay, Simulation
from pirtrack.tracking.association.naming import Namer
from pirtrack.tracking.tracker import Tracker

MORNING = datetime(2026, 3, 1, 8, tzinfo=UTC).timestamp()
CHANGES = [("00:00", "door", "on"), ("00:01", "hall", "on"), ("00:05", "door", "off"), ("00:09", "hall", "off")]
CHANGES += [("00:10", "kitchen", "on"), ("05:00", "kitchen", "off")]
CHANGES += [("05:01", "hall", "on"), ("05:08", "study", "on"), ("05:09", "hall", "off"), ("20:00", "study", "off")]


@pytest.fixture
def morning(tmp_path):
    rows = [f"{sensor},{state},2026-03-01T08:{time}Z\n" for time, sensor, state in CHANGES]
    rows.append("door,off,2026-03-01T08:20:01Z\n")
    (tmp_path / "morning.csv").write_text("entity_id,state,last_changed\n" + "".join(rows))
    return tmp_path / "morning.csv"


@pytest.fixture
def service(home, tmp_path, running):
    return running(Service(home, tmp_path / "data"))


def browser(service, **access):
    return TestClient(create_app(service, Access(service.data, **access)), "http://localhost", follow_redirects=False)


def rooms(service):
    return [person.room for person in service.frame.people]


def lit(service):
    return [state.room for state in service.frame.rooms if state.occupied]


def test_a_replay_keeps_its_dates_and_gives_the_frames_of_track(home, morning, tmp_path, pirtrack):
    with Service(home, tmp_path / "data", Replay([morning]), speed=math.inf) as service:
        eventually(lambda: service.frame.time > MORNING + 1202)
    site, end = load_site(home), MORNING + 1200
    offline = [frame for frame in Tracker(site).track(read_recording(morning, site=site)) if frame.time < end]
    live = list(service.history.frames(end=end))
    assert [(frame.time, [each.room for each in frame.people]) for frame in live] == [
        (frame.time, [each.room for each in frame.people]) for frame in offline
    ]

    client, period = browser(service), {"start": "2026-03-01T09:00", "end": end, "zone": "Europe/Paris"}
    download = client.get("/api/history/tracks.csv", params=period).text
    assert "2026-03-01T09:00:00.000+01:00" in download and "'=1+1" in download and ",=1+1" not in download
    words = ["--start", "2026-03-01T09:00", "--end", "2026-03-01T08:20Z", "--timezone", "Europe/Paris"]
    assert pirtrack("export", "data", *words).stdout == download
    assert client.get("/api/history/readings.csv", params=period).text.count(",on") == 5
    cooking = sum(b.time - a.time for a, b in pairwise(offline) if "kitchen" in [each.room for each in a.people])
    cooking += (end - offline[-1].time) * ("kitchen" in [each.room for each in offline[-1].people])
    dwell = client.get("/api/history/dwell", params=period).json()["rooms"]
    assert dwell["kitchen"]["occupied_seconds"] == pytest.approx(cooking, abs=0.1)
    for question in ("frames", "heat", "occupancy"):
        assert client.get(f"/api/history/{question}", params=period).status_code == 200
    day = client.get("/api/history/tracks.csv", params={"start": "20260301", "end": "20260302"}).text
    assert "2026-03-01T08:00:00.000" in day
    assert client.get("/api/history/tracks.csv", params={"zone": "Mars"}).status_code == 400
    for wrong in ({"start": "yesterday"}, {"zone": "../Mars"}, {"start": end + 1}, {"end": end * 1000}):
        assert client.get("/api/history/heat", params=period | wrong).status_code == 400


def test_real_and_simulated_histories_never_mix(home, morning, tmp_path, pirtrack):
    with Service(home, tmp_path / "real") as service:
        with pytest.raises(InputError, match="another server"):
            Service(home, tmp_path / "real")
        service.inbox.put_state(Address("serial", "hall"), "binary", True, stale=False)
        eventually(lambda: "hall" in lit(service))
    for feed in (Replay([morning]), Simulation()):
        with pytest.raises(InputError, match="real sensors"):
            Service(home, tmp_path / "real", feed)
    with Service(home, tmp_path / "trial", Replay([morning])) as service:
        eventually(lambda: "hall" in lit(service))
    assert "may not join" in pirtrack("serve", home, "--data", "trial", "--serial", "absent", fails=True).stderr


def test_a_site_file_that_is_edited_by_hand_is_taken_up_unless_it_has_a_mistake(service, home):
    service.correct("kitchen", 1)
    eventually(lambda: "kitchen" in rooms(service))
    home.write_text((text := home.read_text()).replace('room = "kitchen"', 'room = "kichen"'))
    assert "did you mean 'kitchen'" in eventually(service.troubles.problems)[0]
    home.write_text(text.replace('"Home"', '"Cottage"'))
    eventually(lambda: service.site.name == "Cottage" and not service.troubles.problems())
    assert "kitchen" in rooms(service)


def test_a_folder_is_no_site_file(pirtrack):
    assert "is a folder" in pirtrack("serve", ".", fails=True).stderr


def test_a_site_can_come_later_and_change_while_people_stay(home, tmp_path):
    with Service(tmp_path / "new.toml", tmp_path / "data") as service:
        client = browser(service)
        assert client.get("/api/site").json() is None and client.get("/api/state").json()["people"] == []
        assert client.post("/api/correct", json={"count": 1}).status_code == 400
        service.set_site(site := load_site(home))
        assert client.post("/api/correct", json={"room": "kitchen", "count": 2}).status_code == 204
        eventually(lambda: rooms(service).count("kitchen") == 2)
        service.set_site(site.model_copy(update={"sensors": site.sensors[:2]}))
        service.correct("hall", 1)
        eventually(lambda: "hall" in rooms(service) and "kitchen" in rooms(service))
        assert [sensor["id"] for sensor in client.get("/api/sensors").json()] == ["hall", "kitchen"]


def test_one_thread_alone_runs_the_tracker_whoever_asks(released, monkeypatch):
    callers = defaultdict(set)

    def noting(method):
        def noted(*arguments):
            callers[threading.current_thread()].add(method.__qualname__)
            return method(*arguments)

        return noted

    watched = {Tracker: "update correct health state restore", Namer: "update sightings"}
    methods = [getattr(owner, name) for owner, names in watched.items() for name in names.split()]
    for owner, names in watched.items():
        for name in names.split():
            monkeypatch.setattr(owner, name, noting(getattr(owner, name)))
    client = browser(service := released.start())
    released.stay("kitchen", 120, "cooker")
    released.edit('"kitchen"', '"galley"')
    for path in ("state", "sensors", "walks", "history/dwell"):
        client.get(f"/api/{path}").raise_for_status()
    client.post("/api/correct", json={"room": "den", "count": 1}).raise_for_status()
    client.post("/api/forget", json={"name": "Ann"}).raise_for_status()
    service.set_model(None)
    released.stop()
    ((thread, called),) = callers.items()
    assert thread.name.startswith("tracking") and called == {method.__qualname__ for method in methods}


def test_the_state_the_stream_and_the_history_carry_each_rooms_probability_and_occupied(machine):
    client = browser(machine.start())
    machine.stay("kitchen", 120)
    live = client.get("/api/state").json()["occupancy"]
    tracked = {
        room: (count, round(chance, 3), on) for room, count, chance, on in map(astuple, machine.service.frame.rooms)
    }
    assert {room: tuple(state.values()) for room, state in live.items()} == tracked
    assert live.keys() == {"hall", "kitchen", "=1+1"} and live["kitchen"]["occupied"]
    assert live["kitchen"]["probability"] > live["hall"]["probability"]
    with client.websocket_connect("ws://localhost/api/live") as socket:
        assert socket.receive_json()["occupancy"] == live
    assert client.get("/api/history/frames").json()["frames"][-1]["occupancy"] == live
    rows = csv.DictReader(client.get("/api/history/rooms.csv").text.splitlines())
    last = [row for row in rows if row["room"] == "kitchen" and row["occupied"]][-1]
    assert (float(last["probability"]), last["occupied"]) == (
        pytest.approx(live["kitchen"]["probability"], abs=0.01),
        "1",
    )


def test_a_wrong_correction_is_refused_in_one_line(service):
    client = browser(service)
    assert "did you mean 'kitchen'" in client.post("/api/correct", json={"room": "kichen", "count": 1}).json()["detail"]
    for wrong in ({"count": -1}, {"count": 10**9}, {"count": True}, {"rom": "hall", "count": 0}, {}):
        answer = client.post("/api/correct", json=wrong)
        assert answer.status_code in (400, 422) and isinstance(answer.json()["detail"], str)


def test_tracking_goes_on_after_a_fault_in_the_tracker(service):
    service.correct("kitchen", 1)
    eventually(lambda: "kitchen" in rooms(service))
    service.write_history()
    service.with_tracker(lambda tracker: setattr(tracker, "update", None))
    eventually(lambda: service.troubles.dropped() == {"steps of the tracker": 1})
    eventually(lambda: service.with_tracker(lambda tracker: tracker.update))
    service.correct("hall", 1)
    eventually(lambda: {*rooms(service)} >= {"hall", "kitchen"})


def test_a_fault_that_lasts_is_shown_and_the_readings_are_still_stored(service, monkeypatch):
    monkeypatch.setattr(Tracker, "update", None)
    service.inbox.put_state(Address("serial", "hall"), "binary", True, stale=False)
    assert "tracker failed with TypeError" in eventually(service.troubles.problems)[0]
    assert eventually(lambda: list(service.history.readings()))[0].events[0].on


def test_a_client_that_does_not_read_loses_old_frames_and_holds_nothing_up(service):
    class Socket:
        async def send_json(self, message):
            await asyncio.sleep(1000)

    async def crowd():
        sending = asyncio.create_task(stream._send_frames(service, Socket()))
        await asyncio.sleep(0)
        service.loop.listeners[-1]([service.frame] * 80, [])
        sending.cancel()

    asyncio.run(crowd())
    assert service.troubles.dropped() == {"frames for slow clients": 80 - stream.MAX_WAITING_FRAMES}


def test_a_fault_in_sending_ends_the_integrations_connection(service, monkeypatch):
    monkeypatch.setattr("pirtrack.server.home_assistant.routes.updates", None)
    with pytest.raises(TypeError), browser(service).websocket_connect("ws://localhost/api/entities") as socket:
        assert socket.receive_json()["protocol"]
        socket.receive_json()


def test_a_model_is_kept_over_a_restart_and_set_aside_for_another_site(tmp_path, monkeypatch):
    class Fitted:
        """A model that checks its site as every method's does, and takes over no room."""

        def __init__(self, path):
            self.file = ModelFile.load(path)

        def estimators(self, site, people):
            self.file.check_site(site)
            return {}

    monkeypatch.setattr("pirtrack.methods.load_model", Fitted)
    ModelFile("any", layout_of(load_site("ceiling")), {}, {}).save(model := tmp_path / "model")
    with pytest.raises(InputError, match="another site"):
        Service("wall", tmp_path / "data", model=model)
    with Service("ceiling", tmp_path / "data", model=model):
        model.unlink()
    with Service("ceiling", tmp_path / "data") as service:
        assert service.calibrated
        service.set_site(load_site("wall"))
        assert not service.calibrated and "calibration is not in use" in service.problems()[0]
        service.set_site(load_site("ceiling"))
        assert service.calibrated and not service.troubles.problems()
        service.set_model(None)
        assert not service.calibrated

import json
import math
import threading

import pytest
from fastapi.testclient import TestClient

from benchmarks._live import Client, eventually
from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock
from pirtrack.formats.gallery import Gallery, editing
from pirtrack.formats.recording_writer import write_recording
from pirtrack.server.app import create_app
from pirtrack.server.service import Service
from pirtrack.server.sources.broker import Broker, BrokerLink
from pirtrack.server.sources.feeds import Replay
from pirtrack.signal.walks import find_walks
from pirtrack.simulation.corridor import Corridor
from pirtrack.tracking.association.naming import Namer
from pirtrack.walk import Sighting

CORRIDOR = """
room = [{name = "corridor", outline = [[-3, -3], [3, -3], [3, 1], [-3, 1]]}]
door = [{joins = ["corridor", "outside"], at = [-3, 0]}, {joins = ["corridor", "outside"], at = [3, 0]}]
sensor = [{id = "s1", kind = "analog", room = "corridor", position = [0, -3, 0.8], heading = 90, facets = 9}]
"""


@pytest.fixture(scope="module")
def passes():
    corridor = Corridor(seed=1)
    return corridor.record(corridor.habitual(corridor.pedestrian("Ann"), 8))[0]


def recognised(service):
    return service.with_tracker(lambda tracker: tracker.namer.recogniser.names)


def test_recent_walks_outlive_a_restart_and_can_be_named_and_forgotten(passes, tmp_path):
    (site := tmp_path / "site.toml").write_text(CORRIDOR)
    with (tmp_path / "passes.csv").open("w") as file:
        write_recording(file, [passes], ["s1"], Clock())
    with Service(site, tmp_path / "data", Replay([tmp_path / "passes.csv"]), math.inf) as service:
        eventually(lambda: len(service.people.walks()) == 8)
    with Service(site, tmp_path / "data") as service:
        client = TestClient(create_app(service), "http://localhost")
        walks = client.get("/api/walks").json()
        assert len(walks) == 8 and {(walk["name"], walk["label"]) for walk in walks} == {(None, None)}
        for walk in walks[:6]:
            assert client.post(f"/api/walks/{walk['id']}/name", json={"name": "Ann"}).status_code == 204
        assert client.post(f"/api/walks/{walks[7]['id']}/name", json={"name": "stranger"}).status_code == 400
        assert [walk["label"] for walk in client.get("/api/walks").json()] == ["Ann"] * 6 + [None] * 2
        assert recognised(service) == ["Ann"]
        assert client.post("/api/forget", json={"name": "Anne"}).status_code == 400
        assert client.post("/api/forget", json={"name": "Ann"}).status_code == 204
        assert len(client.get("/api/walks").json()) == len(service.history.walks()) == 2
        assert not recognised(service)


def test_a_gallery_that_is_changed_beside_the_server_is_taken_up_and_never_overwritten(passes, tmp_path):
    (site := tmp_path / "site.toml").write_text(CORRIDOR)
    walks, path = list(find_walks([passes])), tmp_path / "people.gallery"
    with Service(site, tmp_path / "data", gallery=path) as service:
        with editing(path) as gallery:
            gallery.add("Ann", walks[:6])
        eventually(lambda: recognised(service) == ["Ann"])
        with service.people._changing:  # so that the server has not seen Bo when it makes a change of its own
            with editing(path) as gallery:
                gallery.add("Bo", walks[6:7])
            with service.people.editing() as gallery:
                gallery.add("Cy", walks[7:])
        assert list(Gallery.load(path).people) == service.people.names == ["Ann", "Bo", "Cy"]

        whole = path.read_bytes()
        path.write_bytes(whole[:100])
        assert "earlier one stays in use" in eventually(service.troubles.problems)[0]
        with pytest.raises(InputError, match="damaged"):
            service.people.forget("Ann")
        assert path.read_bytes() == whole[:100] and recognised(service) == ["Ann"]
        path.write_bytes(whole)
        eventually(lambda: not service.troubles.problems())
        site.write_text(CORRIDOR.replace('"s1"', '"s2"'))
        eventually(lambda: Gallery.load(path).sensors == {"s2"} == service.people.recogniser.sensors)
        assert service.people.names == ["Ann", "Bo", "Cy"] and not service.troubles.problems()
        site.write_text(CORRIDOR.replace('"s1"', '"s3"').replace("[0, -3, 0.8]", "[1, -3, 0.8]"))
        assert "enrolled at s2" in eventually(service.troubles.problems)[0]


def test_a_name_reaches_home_assistant_and_leaves_every_file_when_forgotten(
    passes, home, mosquitto, running, tmp_path, monkeypatch
):
    """Who is who is played here: recognition has its own tests."""
    walks, sightings = list(find_walks([passes])), []
    with editing(tmp_path / "gallery") as gallery:
        gallery.add("Annabel", walks[1:])

    def name_everyone(namer, _, frames):
        name = next(iter(namer.recogniser.names), None)
        return [frame._replace(people=tuple(each._replace(name=name) for each in frame.people)) for frame in frames]

    monkeypatch.setattr(Namer, "update", name_everyone)
    monkeypatch.setattr(Namer, "sightings", lambda _: [sightings.pop()] if sightings else [])
    service, broker = running(Service(home, tmp_path / "data", gallery=tmp_path / "gallery")), mosquitto()
    client, stopping = running(Client(broker, "#")), threading.Event()
    link = threading.Thread(target=BrokerLink(service, Broker.at(broker.url), "homeassistant"), args=(stopping,))
    link.start()
    try:

        def announced():
            return [json.loads(text)["components"] for topic, text, _ in client.heard if topic.endswith("/config")]

        components = eventually(announced)[0]
        ((key, whereabouts),) = [(key, each) for key, each in components.items() if each["name"] == "Annabel room"]
        service.correct(None, 0)
        service.correct("kitchen", 1)
        eventually(lambda: client.on(whereabouts["state_topic"])[-1:] == ["kitchen"])
        sightings.append(Sighting(walks[0], "s1", "hall", "stranger", 0.9, None))
        (event,) = eventually(lambda: client.on(components["stranger"]["state_topic"]))
        assert json.loads(event) == {"event_type": "stranger", "room": "hall", "confidence": 0.9}

        def stored_names():
            return {person.name for frame in service.history.frames() for person in frame.people}

        eventually(lambda: stored_names() == {"Annabel"})
        with editing(tmp_path / "gallery") as gallery:  # as `pirtrack gallery rename` does
            gallery.rename("Annabel", "Annabella")
        eventually(lambda: stored_names() == {"Annabella"})
        assert [person.name for person in service.frame.people] == ["Annabella"]
        eventually(lambda: "Annabella room" in [each.get("name") for each in announced()[-1].values()])
        service.people.forget("Annabella")
        assert stored_names() == {person.name for person in service.frame.people} == {None}
        eventually(lambda: "stranger" not in announced()[-1])
        assert {"platform": "sensor"} in [each.get(key) for each in announced()]
    finally:
        stopping.set()
        link.join()
    for path in [*service.data.iterdir(), tmp_path / "gallery"]:
        assert b"nnabel" not in path.read_bytes(), path

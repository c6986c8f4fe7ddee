import json
import socket
import threading

import pytest

from benchmarks._live import Client, eventually
from pirtrack.formats.site_file import load_site
from pirtrack.frames import Frame, Person, RoomState
from pirtrack.server.home_assistant.discovery import Discovery
from pirtrack.server.home_assistant.entities import Entities, own_entities
from pirtrack.server.service import Service
from pirtrack.server.sources import broker as broker_module
from pirtrack.server.sources.broker import Broker, BrokerLink
from pirtrack.site import Site

HOUSE = Site(room=[{"name": "hall", "floor": "0"}, {"name": "den", "floor": "0"}, {"name": "loft", "floor": "1"}])


def test_a_light_follows_occupied_and_a_count_follows_the_tracks():
    rooms = (RoomState("hall", 0, 0.31, True), RoomState("den", 1, 0.99, True), RoomState("loft", 0, 0.01, False))
    entities, frame = Entities(HOUSE), Frame(0, (Person(1, room="den"),), 1, rooms)
    states = entities.whereabouts(frame) | entities.probabilities(frame)
    shown = {each.name: states[each.value] for each in entities.by_key.values()}
    assert [shown[f"hall {what}"] for what in ("occupancy", "count", "probability")] == [True, 0, 30]
    assert [shown[f"floor {n} {what}"] for n in "01" for what in ("occupancy", "count")] == [True, 1, False, 0]
    assert (shown["occupancy"], shown["count"]) == (True, 1)


def test_all_is_unknown_until_the_tracker_has_spoken():
    assert {*Entities(HOUSE).whereabouts(Frame(0)).values(), *Entities(HOUSE).probabilities(Frame(0)).values()} == {
        None
    }


def test_a_renamed_room_keeps_its_entities():
    before, after = (Entities(Site(room=[room])) for room in ({"name": "den"}, {"name": "study", "uid": "den"}))
    assert before.by_key.keys() == after.by_key.keys() >= {"room_den--occupancy", "room_den--count", "room_den--set"}
    assert after.by_key["room_den--set"].room == "study"


def test_names_that_look_alike_get_entities_and_topics_of_their_own(home):
    discovery = Discovery("id", Entities(load_site(home), ["Zoë", "Zoé", "zo_", "a/#"]))
    components = json.loads(json.dumps(discovery.config({})))["components"].values()
    assert len({each["unique_id"] for each in components}) == len(components)
    topics = [each["state_topic"] for each in components if each["name"].endswith(" room")]
    assert len(set(topics)) == 4 and all(topic.count("/") == 2 and "#" not in topic for topic in topics)


@pytest.mark.parametrize("name", ["Home", "Дом"])
def test_other_occupancy_sensors_are_not_taken_for_the_sites_own(name):
    assert not own_entities(Site(name=name, room=[{"name": "кухня"}]))("aqara_occupancy")


@pytest.fixture
def linked(home, tmp_path, running):
    stopping, threads = threading.Event(), []

    def link(url):
        service = running(Service(home, tmp_path / "data"))
        threads.append(threading.Thread(target=BrokerLink(service, Broker.at(url), "homeassistant"), args=(stopping,)))
        threads[0].start()
        return service

    yield link
    stopping.set()
    threads[0].join()


def test_a_cut_memo_of_the_entities_is_made_again_and_a_silent_broker_is_named(
    mosquitto, running, tmp_path, linked, monkeypatch
):
    monkeypatch.setattr(broker_module, "SILENCE_S", 0)
    (tmp_path / "data").mkdir()
    (memo := tmp_path / "data/home_assistant.json").write_text('{"version": 1, "plat')
    client = running(Client(broker := mosquitto(), "homeassistant/device/#"))
    service = linked(broker.url)
    eventually(lambda: client.heard and memo.exists() and "room_hall--count" in memo.read_text())
    eventually(lambda: "has sent nothing" in str(service.problems()))
    eventually(lambda: client.publish("zigbee2mqtt/Hall motion", {"occupancy": True}) or service.frame.rooms)
    eventually(lambda: "broker" not in str(service.problems()))


def test_a_broker_that_refuses_subscriptions_is_named(running, linked):
    """Mosquitto's own rules never refuse, so this broker is played."""
    listener = running(socket.create_server(("127.0.0.1", 0)))
    service = linked(f"mqtt://127.0.0.1:{listener.getsockname()[1]}")
    with listener.accept()[0] as peer, peer.makefile("rb") as packets:
        while True:
            kind, length, shift = packets.read(1)[0] >> 4, 0, 0
            while (byte := packets.read(1)[0]) > 127:
                length, shift = length | (byte & 127) << shift, shift + 7
            body = packets.read(length | byte << shift)
            if kind == 1:
                peer.sendall(b"\x20\x02\x00\x00")
            elif kind == 8:
                topics = body[2:].count(0) // 2
                peer.sendall(bytes([0x90, 2 + topics]) + body[:2] + b"\x80" * topics)
                break
        eventually(lambda: "does not let this user read" in str(service.problems()))

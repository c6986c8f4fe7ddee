"""The command itself, with a real broker and a real pseudo-terminal."""

import json
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks._live import Board, Client, eventually
from pirtrack.formats.site_file import load_site
from pirtrack.formats.tracks import read_tracks
from pirtrack.server.api.shapes import frame_json
from pirtrack.server.history.reader import History
from pirtrack.server.service import Service
from pirtrack.simulation.world import World

HALL, KITCHEN = "zigbee2mqtt/Hall motion", "cooker/binary_sensor/motion/state"


def rooms(server):
    return [person["room"] for person in server.get("state")["people"]]


def problems(server):
    return " ".join(server.get("status")["problems"])


def announcement(client):
    return eventually(lambda: [json.loads(text) for topic, text, _ in client.heard if topic.endswith("/config")])[-1]


def test_a_home_on_mqtt_survives_its_broker_and_a_kill(home, mosquitto, serve, running, tmp_path):
    broker = mosquitto()
    broker.kill()
    server = serve(home, "--mqtt", broker.url)
    eventually(lambda: "not connected" in problems(server))
    broker.start()
    client = running(Client(broker, "homeassistant/device/#", "pirtrack/#"))
    config = announcement(client)
    eventually(lambda: not problems(server))
    kitchen = config["components"]["room_kitchen--set"]

    client.publish(HALL, {"occupancy": True})
    eventually(lambda: server.get("state")["occupancy"].get("hall", {}).get("occupied"))
    client.publish(HALL, {"occupancy": False})
    client.publish(HALL, "{ not JSON")
    client.publish(kitchen["command_topic"], "2")
    eventually(lambda: client.on(kitchen["state_topic"])[-1:] == ["2"])
    assert server.get("status")["dropped"] == {"malformed messages": 1}
    client.publish(config["components"]["site-empty"]["command_topic"], "0")
    eventually(lambda: rooms(server) == [])

    broker.kill()
    eventually(lambda: "not connected" in problems(server))
    broker.start()
    client = running(Client(broker, "homeassistant/device/#", "pirtrack/#"))
    assert announcement(client) == config
    eventually(lambda: not problems(server))
    client.publish(KITCHEN, "ON", retain=True)
    client.publish(kitchen["command_topic"], "1")
    eventually(lambda: rooms(server).count("kitchen") == 1)
    client.heard.clear()
    client.publish("homeassistant/status", "online")
    assert announcement(client) == config
    eventually(lambda: client.on(kitchen["state_topic"])[-1:] == ["1"])

    before = server.get("state")
    eventually(lambda: server.get("history/span")["end"] > before["time"] + 0.5)
    server.kill()
    eventually(lambda: client.on(config["availability_topic"])[-1:] == ["offline"])
    client.publish(kitchen["command_topic"], "9", retain=True)
    server = serve(home, "--mqtt", broker.url)
    eventually(lambda: server.get("status")["dropped"] == {"malformed messages": 1})
    eventually(lambda: client.on(config["availability_topic"])[-1] == "online")
    assert [(each["track"], each["room"]) for each in server.get("state")["people"]] == [
        (each["track"], each["room"]) for each in before["people"]
    ]

    client.publish("zigbee2mqtt/Attic", {"occupancy": True}, retain=True)
    eventually(lambda: [each for each in server.get("heard") if each["id"] == "Attic" and not each["sensor"]])
    late = running(Client(broker, "homeassistant/device/#", "pirtrack/+/+"))
    eventually(lambda: sum(retained for *_, retained in late.heard) >= 2)
    assert server.stop() == 0
    assert {topic.rpartition("/")[2] for topic, _, retained in late.heard if retained} == {"config", "status"}
    eventually(lambda: late.on(config["availability_topic"])[-1] == "offline")
    events = [event for readings in History(tmp_path / "data").readings() for event in readings.events]
    assert [event.sensor for event in events if event.on] == ["hall", "kitchen"]
    assert "Traceback" not in server.log


def test_a_board_is_tracked_live_as_its_recording_is_offline(serve, pirtrack, tmp_path, running):
    walk, _ = World(load_site("ceiling"), seed=1).populate(1).advance(200)
    server = serve("ceiling", "--serial", tmp_path / "ttyUSB*")
    eventually(lambda: "not there" in problems(server))
    with pytest.raises(InvalidStatus, match="403"):
        connect(server.socket_url, origin="http://elsewhere.example", proxy=None)
    socket, seen = running(connect(server.socket_url, proxy=None)), []
    socket.recv()

    def watch(board, count):
        with ThreadPoolExecutor() as pool:
            board.write(b"\xfe\x00ets Jun  8 2016\r\nload:0x3fff0030,len:1184\r\n")
            target, deadline = len(seen) + count, time.monotonic() + 100
            playing = pool.submit(board.play, walk, lambda: len(seen) >= target or time.monotonic() > deadline)
            while len(seen) < target:
                if (frame := json.loads(socket.recv(100)))["people"]:
                    seen.append(frame)
            playing.result()

    with Board(tmp_path / "ttyUSB0") as board:
        watch(board, 20)
        assert "Serial" not in problems(server)
    eventually(lambda: "cannot be read" in problems(server))
    with Board(tmp_path / "ttyUSB1") as board:
        eventually(lambda: board.write(b"seq:1,s1:500,s2:500,s3:500,s4:500\n") or not problems(server))
        watch(board, 20)
        eventually(lambda: server.get("history/span")["end"] > seen[-1]["time"] + 0.5)
        server.kill()

    pirtrack("export", "data", "-o", "live.csv")
    pirtrack("export", "data", "--readings", "-o", "recording.csv")
    pirtrack("track", "ceiling", "recording.csv", "-o", "offline.csv")
    live, offline = (read_tracks(tmp_path / name)[0] for name in ("live.csv", "offline.csv"))
    live, offline = ([frame for frame in frames if frame.time < seen[-1]["time"] - 0.7] for frames in (live, offline))
    assert live == offline
    stored = [frame_json(frame) for frame in live if frame.people]
    assert len(stored) > 30
    assert [frame["people"] for frame in stored] == [frame["people"] for frame in seen[: len(stored)]]
    *_, last = History(tmp_path / "data").frames()
    with Service("ceiling", tmp_path / "data") as again:
        assert frame_json(again.frame)["people"] == frame_json(last)["people"]


def test_a_full_disk_stops_the_recording_but_not_the_tracking(home, mosquitto, serve, running, tmp_path):
    """Also the broker's password and TLS, and the login, which would each cost another start."""
    certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert"
    for command in (
        f"{certificate} -subj /CN=broker -addext subjectAltName=IP:127.0.0.1",
        "mosquitto_passwd -b -c users me hunter2",
    ):
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    broker = mosquitto(f"certfile {tmp_path}/cert\nkeyfile {tmp_path}/key\npassword_file {tmp_path}/users")
    words = ["--mqtt", f"mqtts://me@127.0.0.1:{broker.port}", "--mqtt-ca", "cert", "--allow-host", "home.example"]
    server = serve(home, *words, env={"PIRTRACK_MQTT_PASSWORD": "hunter2"})
    assert server.http.get("/api/state").status_code == 401
    secret = (tmp_path / "data/secret").read_text().strip()
    server.http.headers["Authorization"] = f"Bearer {secret}"
    client = running(Client(broker, "homeassistant/device/#", login=("me", "hunter2"), authority=tmp_path / "cert"))
    announcement(client)
    eventually(lambda: client.publish(HALL, {"occupancy": False}) or server.get("history/span")["end"])

    unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4000, unlimited[1]))
    client.publish(HALL, {"occupancy": True})
    eventually(lambda: "Recording has stopped" in problems(server))
    server.http.post("/api/correct", json={"room": "kitchen", "count": 3}).raise_for_status()
    eventually(lambda: rooms(server).count("kitchen") == 3)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    eventually(lambda: not problems(server))
    eventually(lambda: server.get("history/dwell")["rooms"].get("kitchen", {}).get("peak", 0) >= 3)
    assert "Recording has stopped" in server.log and "hunter2" not in server.log and secret not in server.log
    assert (tmp_path / "data").stat().st_mode & 0o077 == 0

import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from benchmarks._live import MOSQUITTO, Mosquitto, Server
from pirtrack.server.clocks import MachineClocks
from pirtrack.server.service import Service
from pirtrack.server.sources.channel import Address
from pirtrack.tracking.tracker import Tracker

HOME = """
name = "Home"
room = [{name = "hall"}, {name = "kitchen"}, {name = "=1+1"}]
door = [{joins = ["hall", "outside"]}, {joins = ["hall", "kitchen"]}, {joins = ["hall", "=1+1"]}]
sensor = [
    {id = "hall", kind = "binary", room = "hall", topic = "zigbee2mqtt/Hall motion"},
    {id = "kitchen", kind = "binary", room = "kitchen", topic = "cooker/binary_sensor/motion/state"},
    {id = "study", kind = "binary", room = "=1+1", topic = "stat/study/RESULT"},
    {id = "door", kind = "contact", room = "hall", leads_to = "outside", topic = "zigbee2mqtt/Front door"},
]
"""


@pytest.fixture
def running():
    """Enters a context until the end of the test."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def home(tmp_path):
    """A site file with on/off sensors of several makes."""
    (tmp_path / "home.toml").write_text(HOME)
    return tmp_path / "home.toml"


@pytest.fixture
def serve(tmp_path, running):
    return lambda *words, **options: running(Server(tmp_path, *words, **options))


@pytest.fixture
def mosquitto(tmp_path, running, need):
    need(MOSQUITTO or "mosquitto")
    return lambda *settings: running(Mosquitto(tmp_path, *settings))


class Machine:
    """A server that is stepped by hand, on clocks of its own. `error` is how far the machine's date is ahead."""

    def __init__(self, site, data):
        self.site, self.data, self.service = site, data, None
        self.time, self.error = 1_800_000_000.0, 0.0
        self.after_step = lambda: None
        self.people = 1
        """The tracker is told, so that no test hangs on its judgement. With None it finds the number."""

    def start(self, **options):
        clocks = MachineClocks(lambda: self.time + self.error, lambda: self.time)
        self.service = Service(self.site, self.data, machine=clocks, **options)
        self.history = self.service.history
        return self.service

    def stop(self):
        if self.service:
            self.service.close()
        self.service = None

    def restart(self, after=10, **options):
        self.stop()
        self.wait(after)
        return self.start(**options)

    def kill(self):
        """The folder is left as it was on the disk at this moment."""
        self.service._recorder.with_writer(lambda _: None)
        snapshot = shutil.copytree(self.data, self.data.with_name("killed"), ignore=shutil.ignore_patterns("*-shm"))
        self.stop()
        shutil.rmtree(self.data)
        snapshot.rename(self.data)

    def wait(self, seconds, step=300):
        end = self.time + seconds
        while self.service and self.time < end:
            self.time = min(self.time + step, end)
            self.service.loop.step()
            self.service.look_outside()
            self.after_step()
        self.time = end

    def say(self, sensor, on):
        self.service.inbox.put_state(Address("serial", sensor), "binary", on, stale=False)
        self.wait(0.5)

    def stay(self, room, seconds, sensor=None):
        """One person is in a room, and stirs every two minutes. What was tracked is then in the history."""
        for other in self.service.site.room_named.keys() - {room}:
            self.service.correct(other, 0)
        self.service.correct(room, 1)
        for _ in range(round(seconds / 120)):
            self.say(sensor or room, True)
            self.wait(19.5)
            self.say(sensor or room, False)
            self.wait(99.5)
        self.service.write_history()

    @property
    def rooms(self):
        return [person.room for person in self.service.frame.people]

    def dwell(self, figure="occupied_seconds"):
        return {room: figures[figure] for room, figures in self.history.dwell(0, 1e10)["rooms"].items()}

    def edit(self, old, new):
        """Change the site file by hand."""
        self.site.write_text(self.site.read_text().replace(old, new))
        self.wait(2, step=1)


@pytest.fixture
def machine(home, tmp_path, monkeypatch):
    machine = Machine(home, tmp_path / "data")

    class Told(Tracker):
        def __init__(self, site, **options):
            super().__init__(site, machine.people, **options)

    monkeypatch.setattr("pirtrack.server.service.Tracker", Told)
    yield machine
    machine.stop()


@pytest.fixture
def released(machine, tmp_path):
    """A machine with the files that release 0.1.0 left. write_release_files.py makes and describes them."""
    shutil.unpack_archive(Path(__file__).with_name("release-0.1.0.zip"), tmp_path)
    machine.site, machine.time = tmp_path / "site.toml", 1_778_004_100.0
    return machine

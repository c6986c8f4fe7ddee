from contextlib import ExitStack

import pytest

from benchmarks._live import MOSQUITTO, Mosquitto, Server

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

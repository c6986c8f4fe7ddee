"""From MQTT messages to rooms and health, through restarts of a bridge, the broker and the server."""

import json

import pytest

from pirtrack.server.sources.mqtt_sensors import MqttSensors
from pirtrack.signal.health import Condition

HALL, KITCHEN, BRIDGE = "zigbee2mqtt/Hall motion", "zigbee2mqtt/Kitchen motion", "zigbee2mqtt/bridge/state"


class Zigbee:
    """Sensors behind Zigbee2MQTT, as the machine's server hears them."""

    def __init__(self, machine):
        self.machine, self.cached = machine, {}
        machine.site.write_text(machine.site.read_text().replace("cooker/binary_sensor/motion/state", KITCHEN))
        self._listen(machine.start())

    def say(self, topic, on, then_wait=0.5, retained=False):
        self.cached[topic] = on
        self.sensors.receive(topic, json.dumps({"occupancy": on}).encode(), retained)
        self.machine.wait(then_wait)

    def move(self, *topics):
        for topic in topics:
            self.say(topic, True, 4)
            self.say(topic, False)

    def restart_bridge(self):
        for state in (b"offline", b"online"):
            self.machine.wait(2)
            self.sensors.receive(BRIDGE, state, False)
        self.repeat(retained=False)

    def restart_broker(self):
        for connected in (False, True):
            self.machine.wait(2)
            self.sensors.connected(connected)
        self.repeat(retained=True)

    def restart_server(self, retains=True):
        self._listen(self.machine.restart())
        if retains:
            self.repeat(retained=True)
        self.machine.wait(1)

    def repeat(self, retained):
        for topic, on in self.cached.items():
            self.say(topic, on, retained=retained)

    def _listen(self, service):
        self.sensors = MqttSensors(service.inbox)
        self.sensors.use(service.site)
        self.sensors.connected(True)


@pytest.fixture
def zigbee(machine):
    return Zigbee(machine)


each_restart = pytest.mark.parametrize("restart", [Zigbee.restart_bridge, Zigbee.restart_broker, Zigbee.restart_server])


@each_restart
def test_motion_counts_at_once_after_a_restart(zigbee, machine, restart):
    zigbee.move(KITCHEN, HALL, HALL)
    machine.service.correct(None, 1)
    zigbee.move(HALL)
    restart(zigbee)
    machine.wait(5)
    zigbee.move(HALL)
    zigbee.say(KITCHEN, True)
    assert "kitchen" in [state.room for state in machine.service.frame.rooms if state.occupied]
    zigbee.move(KITCHEN, KITCHEN)
    machine.wait(30)
    assert "kitchen" in machine.rooms


@each_restart
def test_a_stuck_sensor_stays_so_until_it_goes_off(zigbee, machine, restart):
    zigbee.move(*[KITCHEN] * 5)
    zigbee.say(KITCHEN, True, 2 * 3600)
    assert machine.service.health()["kitchen"].condition is Condition.STUCK
    restart(zigbee)
    assert machine.service.health()["kitchen"].condition is Condition.STUCK
    zigbee.say(KITCHEN, False, 10)
    zigbee.move(KITCHEN)
    assert machine.service.health()["kitchen"].condition is Condition.OK


@pytest.mark.parametrize("change", ["restart", "edit"])
def test_a_sensor_that_retains_nothing_keeps_its_health_and_last_event(zigbee, machine, change):
    zigbee.move(HALL)
    before = machine.service.health()["hall"]
    if change == "restart":
        zigbee.restart_server(retains=False)
    else:
        machine.edit('name = "Home"', 'name = "Cottage"')
        assert machine.service.site.name == "Cottage"
    after = machine.service.health()["hall"]
    assert (after.condition, after.last_heard, after.last_on) == (Condition.OK, before.last_heard, before.last_on)
    assert after.last_on == pytest.approx(machine.time, abs=20)

"""A simulated month of wrong clocks, kills, damage, renames and broker outages. The history is what was seen live.

SOAK_SEEDS=20 runs that many different months.
"""

import json
import os
import random
from bisect import bisect_right

import pytest

from pirtrack.server import loop
from pirtrack.server.history.retention import DAY_S
from pirtrack.server.identities import Names
from pirtrack.server.sources.mqtt_sensors import MqttSensors

SITE = """
room = [{name = "hall"}, {name = "kitchen"}, {name = "study"}]
door = [{joins = ["hall", "outside"]}, {joins = ["hall", "kitchen"]}, {joins = ["hall", "study"]}]
sensor = [
    {id = "pir-0", kind = "binary", room = "hall", topic = "pir/0"},
    {id = "pir-1", kind = "binary", room = "kitchen", topic = "pir/1"},
    {id = "pir-2", kind = "binary", room = "study", topic = "pir/2"},
]
"""
HOUR, PAGE = 3600, 4096
UNKNOWN = ((), ())


def answer(frame, identities):
    frame = identities.in_frame(frame)
    rooms = tuple((each.room, each.count, round(each.probability, 3), each.occupied) for each in frame.rooms)
    return tuple((person.track, person.room) for person in frame.people), rooms


class Month:
    """Notes what the server shows while the date is right, and for how long it watches."""

    def __init__(self, machine, seed):
        self.machine, self.dice = machine, random.Random(seed)
        self.seen, self.lost, self.watched_s = {}, 0, 0.0
        self.mqtt, self.renaming = None, False
        machine.site.write_text(SITE)
        machine.after_step, machine.people = self.look, None
        self.start()

    def start(self):
        service = self.machine.start()
        self.mqtt, self.looked = MqttSensors(service.inbox), self.machine.time
        self.mqtt.use(service.site)
        self.mqtt.connected(True)
        service.loop.listeners.append(self.see)
        self.move(0)

    def look(self):
        self.watched_s, self.looked = self.watched_s + self.machine.time - self.looked, self.machine.time

    def see(self, frames, _):
        service = self.machine.service
        if abs(service.now - self.machine.time) < 60 and not self.renaming:
            identities = Names.to_identities(service.site)
            self.seen |= {frame.time + 1e-4: answer(frame, identities) for frame in frames if frame.rooms}

    def move(self, sensor):
        for on, seconds in ((True, 20), (False, 2)):
            self.mqtt.receive(f"pir/{sensor}", json.dumps({"occupancy": on}).encode(), retained=False)
            self.machine.wait(seconds)

    def live(self, seconds):
        for _ in range(2):
            self.move(0)
            self.move(self.dice.randrange(1, 3))
            self.machine.wait(seconds / 2, step=HOUR)

    def down(self, seconds):
        self.machine.wait(seconds)
        self.seen[self.machine.time - seconds / 2] = UNKNOWN

    def recorded(self):
        """The history's answer at each of the moments that were noted."""
        history = self.machine.history
        frames, identities = list(history.frames()), Names.to_identities(history.site())
        times = [frame.time for frame in frames]
        return {time: answer(frames[bisect_right(times, time) - 1], identities) for time in self.seen}

    def watched(self):
        return self.machine.history.dwell(0, 1e10)["watched"]

    def kill(self):
        self.machine.kill()
        self.down(self.dice.uniform(200, 6 * HOUR))
        self.start()

    def power_cut(self):
        """The machine comes back with the date at which it stopped, and is put right a little later."""
        self.machine.kill()
        self.machine.error = -(outage := self.dice.uniform(HOUR, 5 * HOUR)) + 5
        self.down(outage)
        self.start()
        self.machine.error = 0
        self.machine.wait(1)

    def step_ahead_and_back(self):
        self.machine.error = self.dice.choice([7, 365]) * DAY_S
        self.live(600)
        self.machine.error = 0
        self.machine.wait(2, step=1)

    def start_a_year_ahead(self):
        for self.machine.error in (365 * DAY_S, 0):
            self.machine.stop()
            self.machine.wait(30)
            self.start()

    def clock_behind(self):
        self.machine.error = -365 * DAY_S
        self.live(600)
        self.machine.error = 0

    def rename(self):
        site = self.machine.service.site
        old = self.dice.choice([*site.room_named, *(sensor.id for sensor in site.sensors)])
        self.renaming = True  # the frame gets the new name a moment before the site does
        self.machine.edit(f'"{old}"', f'"{old}{self.dice.randrange(10)}"')
        self.renaming = False
        self.mqtt.use(self.machine.service.site)

    def broker_outage(self):
        self.mqtt.connected(False)
        self.machine.wait(self.dice.uniform(5, HOUR), step=HOUR)
        self.mqtt.connected(True)

    def junk(self):
        self.machine.stop()
        (self.machine.data / self.dice.choice(["site.json", "lock", "people.gallery"])).write_bytes(b"junk" * 100)
        self.down(300)
        self.start()

    def damage(self):
        """What a zeroed page held may be lost, but then it is downtime, and nothing else changes."""
        self.machine.stop()
        assert self.recorded() == self.seen
        with (path := self.machine.data / "history.sqlite").open("r+b") as file:
            file.seek(self.dice.randrange(path.stat().st_size // PAGE) * PAGE)
            file.write(bytes(PAGE))
        self.down(300)
        self.start()
        self.machine.service.write_history()
        for time, found in self.recorded().items():
            if found != self.seen[time]:
                assert found == UNKNOWN or found[0] == self.seen[time][0]
                self.seen[time], self.lost = found, self.lost + 1
        assert self.watched() < self.watched_s + 60
        self.watched_s = self.watched()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SOAK_SEEDS", "1"))))
def test_the_history_of_a_troubled_month_is_what_was_seen_live(machine, monkeypatch, seed):
    monkeypatch.setattr(loop, "FROZEN_S", 2 * HOUR)  # quiet hours pass in one step
    month, end = Month(machine, seed), machine.time + 30 * DAY_S
    troubles = [month.kill, month.power_cut, month.step_ahead_and_back, month.start_a_year_ahead, month.clock_behind]
    troubles = [*troubles, month.rename, month.rename, month.broker_outage] * 4 + [month.damage, month.junk] * 2
    month.dice.shuffle(troubles)
    for left, trouble in zip(range(len(troubles), 0, -1), troubles, strict=True):
        month.live((end - machine.time) / (left + 1))
        trouble()
    month.live(end - machine.time)
    service = machine.service
    service.write_history()

    assert month.recorded() == month.seen
    assert len(set(month.seen.values())) > 20 and month.lost < len(month.seen) / 10
    assert month.watched() == pytest.approx(month.watched_s, abs=60) and month.watched_s > 25 * DAY_S
    assert machine.history.span()[1] == pytest.approx(machine.time, abs=1)
    assert machine.dwell().keys() == service.site.room_named.keys()
    assert machine.history.sensors() == [sensor.id for sensor in service.site.sensors]
    assert {"ok", "unavailable"} <= {condition for *_, condition in machine.history.conditions()}
    assert not service.troubles.dropped()

"""Events go into a section's records, and snapshots of those come out at the times when the network steps."""

from __future__ import annotations

import math
from collections.abc import Iterator
from ctypes import Array, Structure, c_float
from typing import NamedTuple

import numpy as np

from pirtrack.signal.switches import Cue, Switch
from pirtrack.tracking.occupancy.graph import ACTIVITY, MOTION, OUTER_DOOR, PHONE, Section, Wire
from pirtrack.tracking.occupancy.records import NEVER, RATE_SCALES_S, Habits, RoomRecord, SectionRecord

DAY_S = 86_400.0
WALK_S = 12.0
"""A walker fires the next room within this time."""
ECHO_S = 1.5
"""Two sensors that fire within this time have seen one movement."""
PAUSE_S = 600.0
"""A longer silence is a rest or an absence."""
LONGEST_DOWN_S = 1.5 * DAY_S
"""A longer downtime says no less about who is in."""
FASTEST_M_PER_S = 1.2
FADE_AFTER = 6000
"""Habits are halved whenever they rest on this many firings."""
KEPT_A_DAY = 0.9
"""Of the daily rounds."""
FOLLOWS, ECHOES = RELATIONS = range(2)


class Snapshots(NamedTuple):
    times: np.ndarray  # (step,)
    sections: np.ndarray  # (step,) of SectionRecord
    rooms: np.ndarray  # (step, room) of RoomRecord
    pairs: np.ndarray  # (step, room, relation, other room): how often one fired just after the other


def wait_after(silence_s: float) -> float:
    """The time until the next step, if nothing happens. After a week's silence the answer has settled."""
    if silence_s > 7 * DAY_S:
        return math.inf
    return min(max(2 * silence_s, WALK_S), 900.0 if silence_s < DAY_S / 2 else 3600.0)


def numbers(record: Structure | Array) -> np.ndarray:
    """A record's fields, to be changed in place."""
    return np.frombuffer(record, np.float64)  # type: ignore[call-overload]


_ROOM, _SECTION = np.dtype(RoomRecord), np.dtype(SectionRecord)


class Evidence:
    def __init__(self, section: Section) -> None:
        self.section, size = section, len(section.rooms)
        self.whole, self.table = SectionRecord(), (RoomRecord * size)()
        self.rooms = list(self.table)
        self._pairs = (c_float * (size * len(RELATIONS) * size))()
        self.pairs = np.frombuffer(self._pairs, np.float32).reshape(size, len(RELATIONS), size)  # type: ignore[call-overload]
        self.habits_table = (Habits * len(section.wires))()
        self.sensor_habits = dict(zip(section.wires, self.habits_table, strict=True))
        for record in (self.whole, *self.rooms):
            numbers(record.times).fill(NEVER)
        self._times = [room.times for room in self.rooms]
        self._adjoins = [set(np.flatnonzero(row).tolist()) for row in section.adjoins]
        self._states = dict.fromkeys(section.wires, (False, False))  # on, and faulty
        self._firings, self._latest = dict[str, float](), ""  # by sensor, and the one that fired last
        self._last: tuple[int, tuple[Habits, ...], bool] | None = None  # the latest firing: where, whose, and lone
        self._run_began = self._quiet_since = self._stepped_firing = NEVER
        self._due = math.inf
        self._taken: list[tuple[float, bytes, bytes, bytes]] = []

    def resume(self, time: float, down_s: float) -> None:
        """Start, or go on after a time in which nothing was heard."""
        self.whole.times.resumed = self.whole.times.stepped = time
        self.whole.down_s = min(down_s, LONGEST_DOWN_S)
        self.reconnect(time)

    def reconnect(self, time: float) -> None:
        """No sensor's state is known until it reports again."""
        self.whole.phones_home = self.whole.phones_faulty = 0
        for room in self.rooms:
            numbers(room.on).fill(0)
            numbers(room.faulty).fill(0)
        self._states, self._last = dict.fromkeys(self._states, (False, False)), None
        self._step_at(time)

    def shift(self, seconds: float) -> None:
        """Move the past, for a clock that has been set back."""
        for times in (numbers(record.times) for record in (self.whole, *self.rooms)):
            times[times > NEVER] += seconds

    def advance(self, until: float) -> None:
        """Take the steps before this time."""
        while (time := self._due) < until:
            whole = self.whole
            self._taken.append((time, bytes(whole), bytes(self.table), bytes(self._pairs)))
            days, whole.age_s = whole.age_s // DAY_S, whole.age_s + min(time - whole.times.stepped, 3600)
            if whole.age_s // DAY_S > days:
                for spans in (whole.rests, whole.absences, *(room.stays for room in self.rooms)):
                    numbers(spans)[:] *= KEPT_A_DAY
            whole.times.stepped, self._due = time, time + wait_after(time - self._quiet_since)

    def snapshots(self, most: int) -> Iterator[Snapshots]:
        """The steps taken since the last call, in blocks."""
        taken, self._taken = self._taken, []
        for first in range(0, len(taken), most):
            times, sections, rooms, pairs = zip(*taken[first : first + most], strict=True)
            yield Snapshots(
                np.array(times),
                np.frombuffer(b"".join(sections), _SECTION),
                np.frombuffer(b"".join(rooms), _ROOM).reshape(len(times), -1),
                np.frombuffer(b"".join(pairs), np.float32).reshape(len(times), *self.pairs.shape),
            )

    def take(self, time: float, switch: Switch, cue: Cue, hold: float | None) -> None:
        if self._due < time:
            self.advance(time)
        wire = self.section.wires[switch.sensor]
        changed = self._set_state(switch, wire)
        if cue is Cue.CONDITION:
            self._due = time if changed else self._due
        elif wire.channel == PHONE:
            setattr(self.whole.times, "phone_came" if cue is Cue.ON else "phone_went", time)
            self._step_at(time)
        elif cue is Cue.OFF:
            self._fall(time, time - switch.rose, wire, hold)
        else:
            for room in wire.rooms:
                self._times[room].rose[wire.channel] = time
                if self.section.exits[room]:  # the total may have changed, so what was said of it is old
                    self.whole.times.corrected = min(self.whole.times.corrected, time - PAUSE_S)
            if wire.channel <= ACTIVITY:
                self._fire(time, wire, hold)
                return
            if wire.channel == OUTER_DOOR:
                _count_in(self.whole.opening_rates, time - self.whole.times.opened)
                self.whole.fired_since_exit, self.whole.times.opened = 0, time
            self._step_at(time)

    def correct(self, time: float, room: int | None, count: int) -> None:
        self.advance(time)
        record = self.whole if room is None else self.rooms[room]
        record.times.corrected, record.correction = time, count
        self._step_at(time)

    def count(self, time: float, room: int, count: int) -> None:
        """An analog room now sees this many."""
        self.advance(time)
        record = self.rooms[room]
        if count != record.count:
            setattr(record.times, "count_rose" if count > record.count else "count_fell", time)
            record.count = count
            self._step_at(time)

    def _step_at(self, time: float) -> None:
        self._due = self._quiet_since = time

    def _set_state(self, switch: Switch, wire: Wire) -> bool:
        works, (was_on, was_faulty) = switch.works, self._states[switch.sensor]
        on, faulty = self._states[switch.sensor] = works and bool(switch.on), not works
        if wire.channel == PHONE:
            self.whole.phones_home += on - was_on
            self.whole.phones_faulty += faulty - was_faulty
        for room in wire.rooms:
            self.rooms[room].on[wire.channel] += on - was_on
            if faulty != was_faulty:
                self.rooms[room].faulty[wire.channel] += faulty - was_faulty
        return on != was_on or faulty != was_faulty

    def _fall(self, time: float, length: float, wire: Wire, hold: float | None) -> None:
        channel = wire.channel
        for number in wire.rooms:
            room, times = self.rooms[number], self._times[number]
            times.fell[channel], usual = time, room.usual_log_length[channel]
            room.usual_log_length[channel] = usual + (0.1 if usual else 1) * (math.log1p(length) - usual)
            if channel == MOTION:
                room.hold_s, room.hold_known = hold or 0, True
                room.longest_on_s = max(0.99 * room.longest_on_s, min(length, 2 * room.longest_on_s or length))
                times.moved = max(times.moved, time - room.hold_s)
        if channel != MOTION:
            self._step_at(time)
        elif length > WALK_S / 2:  # the end of a shorter one can wait for the step that follows every firing
            self._due, self._quiet_since = time, max(self._quiet_since, time - (hold or 0))

    def _fire(self, time: float, wire: Wire, hold: float | None) -> None:
        (number,), whole = wire.rooms, self.whole
        room, times = self.rooms[number], self._times[number]
        habits = room.habits, self.sensor_habits[wire.sensor.id], whole.habits
        pause, silence = time - times.fired, time - whole.times.fired
        led = self._meet_neighbours(time, number)
        angle = math.tau * (time % DAY_S) / DAY_S
        cos, sin = math.cos(angle), math.sin(angle)
        for each in habits:
            each.firings += 1
            each.day_cos += cos
            each.day_sin += sin
            if led:
                each.led += 1
            if pause > PAUSE_S:
                each.wakings += 1
                each.led_wakings += led
        repeats = self._last is not None and self._last[0] == number
        self._relate(time, number, habits, silence)
        room.sensor_habits = habits[1]
        _count_in(room.rates, pause)
        _count_in(whole.rates, silence)
        if pause > PAUSE_S:
            times.woke = time
        if not led and WALK_S < pause < DAY_S / 6:
            _add_span(room.stays, times.fired, time)
        is_on_the_beat = abs(pause - (times.fired - times.fired_before)) < 0.15 * pause
        room.steadiness += 0.25 * (is_on_the_beat - room.steadiness)
        if wire.channel == MOTION:
            room.hold_s, room.hold_known = hold or 0, hold is not None
        times.fired_before, times.fired, times.moved, whole.times.fired = times.fired, time, time, time
        whole.fired_since_exit += 1
        self._look_for_two(time, room, wire)
        if whole.habits.firings >= FADE_AFTER:
            self._fade()
        self._schedule_firing(time, repeats and wire.channel == MOTION and pause < WALK_S)

    def _schedule_firing(self, time: float, continues: bool) -> None:
        """A run of firings in one room is taken in ever larger helpings, which saves most steps of quick sensors."""
        if not continues:
            self._run_began = time
        stepped = self.whole.times.stepped
        if continues and stepped == self._stepped_firing and time - stepped < min((time - self._run_began) / 2 + 4, 40):
            self._quiet_since, self._due = time, self._due if self._due == time else time + WALK_S
        else:
            self._stepped_firing = time
            self._step_at(time)

    def _meet_neighbours(self, time: float, number: int) -> bool:
        """Returns whether one of them has just fired."""
        led = False
        for other in self._adjoins[number]:
            theirs = self._times[other]
            if time - theirs.moved < WALK_S:
                led, theirs.left, self._times[number].entered = True, time, time
            elif self.rooms[other].on[MOTION]:
                theirs.left = time
        return led

    def _relate(self, time: float, number: int, habits: tuple[Habits, ...], silence: float) -> None:
        """Learn from this firing and the one before."""
        last, self._last = self._last, (number, habits, silence > PAUSE_S / 5)
        if last is None:
            return
        (before, earlier_habits, was_lone), whole = last, self.whole
        if silence > PAUSE_S / 5:
            for each in earlier_habits:
                each.lone += was_lone
                if silence > PAUSE_S:
                    each.silences += 1
                    each.silences_ended_here += before == number
                    each.silences_ended_at_exit += self.section.exits[number] > 0
                    each.log_silence_s += math.log(min(silence, DAY_S) / PAUSE_S)
        if silence > PAUSE_S:
            self._wake(time, before, number)
        if before == number:
            return
        whole.moves += 1
        if before not in self._adjoins[number] and self._times[number].entered != time:
            whole.jumps += 1
            _count_in(whole.jump_rates, time - whole.times.jumped)
            whole.times.jumped = time
        if silence < WALK_S:
            self.pairs[number, FOLLOWS, before] += 1
            self.pairs[before, FOLLOWS, number] += 1
            for each in earlier_habits:
                each.leading += 1
        if silence < ECHO_S:
            self.pairs[number, ECHOES, before] += 1
            self.pairs[before, ECHOES, number] += 1
            for each in (*habits, *earlier_habits):
                each.echoes += 0.5

    def _wake(self, time: float, before: int, number: int) -> None:
        whole, exits, began = self.whole, self.section.exits, self.whole.times.fired
        whole.times.woke, whole.lull_s, whole.lulled_at_exit = time, time - began, exits[before] > 0
        whole.lulled_at_opening = abs(whole.times.opened - began) < PAUSE_S / 5
        whole.woke_at_exit = exits[number] > 0 or time - whole.times.opened < PAUSE_S / 10
        _add_span(whole.absences if whole.woke_at_exit else whole.rests, max(began, time - DAY_S), time)

    def _look_for_two(self, time: float, room: RoomRecord, wire: Wire) -> None:
        room.stride_m, room.speed = wire.gaps_m.get(self._latest, 0), 0
        self._firings[wire.sensor.id], self._latest = time, wire.sensor.id
        for other, gap in wire.gaps_m.items():
            room.speed = max(room.speed, gap / (time - self._firings.get(other, NEVER) + 0.3))
        if room.speed > FASTEST_M_PER_S:
            room.pairs_seen = 1 + room.pairs_seen * math.exp((room.times.two_at_once - time) / RATE_SCALES_S[1])
            room.times.two_at_once = time

    def _fade(self) -> None:
        for habits in (self.whole.habits, *(room.habits for room in self.rooms), *self.sensor_habits.values()):
            numbers(habits)[:] /= 2
        self.pairs /= 2
        self.whole.jumps /= 2
        self.whole.moves /= 2


def _add_span(spans: Array, start: float, end: float) -> None:
    first, last = math.tau * start / DAY_S, math.tau * end / DAY_S
    spans[0] += last - first
    for k in (1, 2):
        spans[2 * k - 1] += (math.sin(k * last) - math.sin(k * first)) / k
        spans[2 * k] += (math.cos(k * first) - math.cos(k * last)) / k


def _count_in(rates: Array, since_s: float) -> None:
    rates[:] = [1 + rate * math.exp(-since_s / scale) for rate, scale in zip(rates, RATE_SCALES_S, strict=True)]

"""People go into analog rooms and come out again, and stay the same people."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from pirtrack.frames import Frame, Person
from pirtrack.tracking.gates import AT_DOOR_M, IN_DOOR_M, NEAR_DOOR_M, Gate, likeliest
from pirtrack.tracking.numbering import Numbering
from pirtrack.tracking.occupants import Occupant, Occupants
from pirtrack.tracking.onoff.filter import Filter
from pirtrack.tracking.onoff.places import Kind, Places

COUNTED_WITHIN_S, UNCOUNTED_S = 15.0, 600.0
"""A room usually counts someone who has come in within the first time, and in company may take the second."""
LEAVING_S = 6.0
"""Someone who goes out is beyond the door within this time of moving, and the room sees no more of them."""
AT_OPEN_DOOR_S, LEAVER_KEPT_S = 60.0, 120.0
DOUBT_SEEN, DOUBT_AT_DOOR, DOUBT = 0.1, 0.35, 0.7
"""The chance that nobody went out: a track ended at a door with motion behind it, or with none; and otherwise."""
ENDED = 30.0  # how much likelier a leaver is once their track has ended
FLICKER_RATE = 5e-4  # a second: a track begins, in company, for nobody
SEEN_IN_DOOR_RATE, LATE_S = 0.04, 2.0  # a sensor fires for someone in the door of the next room, or just after
Key = tuple[str, int]


@dataclass
class Leaver:
    """Someone whom their room still has, but who may have given the cues beyond its door."""

    label: int
    occupant: Occupant
    since: float
    first_place: int
    went_on: bool = False
    opened_door: bool = False

    def is_out(self, time: float) -> bool:
        """They went on outside, while their track keeps still. A door alone may have been opened for someone else."""
        return time - self.occupant.moved > (
            LEAVING_S if self.went_on else AT_OPEN_DOOR_S if self.opened_door else math.inf
        )


class Handover:
    """An analog room knows best who is in it, and the filter has everyone else. Each checks the other at the doors."""

    def __init__(
        self, places: Places, rooms: list[str], people_filter: Filter, numbering: Numbering, fixed: bool
    ) -> None:
        self._places, self._filter, self._numbering, self._fixed = places.all, people_filter, numbering, fixed
        self._rooms = {room: Occupants() for room in rooms}
        self.passed: dict[int, float] = {}
        """By place: when someone last went from it into an analog room."""
        self._gates = {room: [Gate.at(places, gate) for gate in places.in_room[room]] for room in rooms}
        self._leavers: dict[int, Leaver] = {}  # by gate
        self._last_cues: dict[int, tuple[float, int]] = {}  # by label: when and where
        self.inside: dict[Key, Person] = {}

    @property
    def confidence(self) -> float:
        return math.prod(room.confidence for room in self._rooms.values())

    @property
    def twins(self) -> list[int]:
        """The labels of those in the filter who are still shown in an analog room."""
        return [leaver.label for leaver in self._leavers.values()]

    def take(self, room: str, frame: Frame) -> bool:
        """Take a frame of an analog room, and say whether anyone came or went."""
        occupants, time = self._rooms[room], frame.time
        ended, began = occupants.take(frame)
        if not occupants.is_told(time):
            for occupant in ended:
                self._come_out(room, occupant, time)
            for occupant in began:
                self._go_in(room, occupant, time)
        settled = [self._settle(room, gate, time) for gate in self._gates[room] if gate.place in self._leavers]
        changed = bool(ended or began or any(settled) or occupants.hide_surplus(time))
        if changed:
            self.inside = {key: person for key, person in self.inside.items() if key[0] != room}
        for occupant in occupants.shown():
            self.inside[room, occupant.person.track] = occupant.person
            for gate in self._gates[room]:
                if gate.distance(occupant) <= IN_DOOR_M:
                    self._filter.excuse(gate.beyond, SEEN_IN_DOOR_RATE, time + LATE_S)
        if changed:
            self._filter.leave_aside(len(self.inside))
        return changed

    def before_cue(self, time: float, place: int) -> None:
        """Whoever has just moved near a door may have gone through it, whatever their room says."""
        for room, occupants in () if self._fixed else self._rooms.items():
            movers = [occupant for occupant in occupants.shown() if time - occupant.moved < LEAVING_S]
            for gate in self._gates[room] if movers else ():
                mover = min(movers, key=gate.distance)
                if place in gate.first_cues and gate.place not in self._leavers and gate.distance(mover) < NEAR_DOOR_M:
                    label = self._admit(time, place if place in gate.beyond else gate.beyond[0], gate, DOUBT)
                    self._leavers[gate.place] = Leaver(label, mover, time, place)

    def after_cue(self, time: float, place: int) -> None:
        if not self._rooms:
            return
        label = self._filter.latest_label
        self._last_cues = {other: cue for other, cue in self._last_cues.items() if time - cue[0] < UNCOUNTED_S}
        self._last_cues[label] = time, place
        for leaver in self._leavers.values():
            if leaver.label == label:
                leaver.went_on |= place != leaver.first_place or time > leaver.since + 2 * LEAVING_S
                leaver.opened_door |= self._places[place].kind is Kind.CONTACT

    def correct(self, room: str, count: int) -> None:
        """A user has given the room's count: its next frames are taken as they come."""
        self._rooms[room].tell(count)
        for gate in self._gates[room]:
            if leaver := self._leavers.pop(gate.place, None):
                self._filter.withdraw(leaver.label)

    def state(self) -> dict[str, Any]:
        saved: dict[str, Any] = {room: {"hidden": own.hidden(), "tracks": []} for room, own in self._rooms.items()}
        for room, track in sorted(key for key in self.inside if key in self._numbering.of):
            saved[room]["tracks"].append([track, self._numbering.of[room, track]])
        return saved

    def restore(self, state: dict[str, Any]) -> None:
        for room in self._rooms.keys() & state.keys():
            self._rooms[room].keep_hidden(map(int, state[room]["hidden"]))
            self._numbering.of |= {(room, int(track)): int(number) for track, number in state[room]["tracks"]}

    def _settle(self, room: str, gate: Gate, time: float) -> bool:
        """Returns whether it has become clear if the gate's leaver has left. One who moves on inside has not."""
        leaver = self._leavers[gate.place]
        occupant = leaver.occupant
        is_shown = occupant in self._rooms[room].shown()
        if leaver.is_out(time) or (leaver.went_on and not is_shown):
            occupant.leave()
            self._numbering.pass_on((room, occupant.person.track), leaver.label)
        elif occupant.moved > leaver.since + LEAVING_S or time > leaver.since + LEAVER_KEPT_S or not is_shown:
            self._filter.withdraw(leaver.label)
            self._last_cues.pop(leaver.label, None)
        else:
            return False
        del self._leavers[gate.place]
        return True

    def _go_in(self, room: str, occupant: Occupant, time: float) -> None:
        gate, key = likeliest(self._gates[room], occupant, self._filter), (room, occupant.person.track)
        in_company, since = len(self._rooms[room].shown()) > 1, time - COUNTED_WITHIN_S
        if self._from_next_room(gate, key):
            occupant.expected = True
        elif not in_company or any(each.may_have_passed(occupant, self._filter, since) for each in self._gates[room]):
            self.passed.update(dict.fromkeys(gate.beyond, time))
            self._filter.excuse(gate.beyond, SEEN_IN_DOOR_RATE, time + LATE_S)
            self._filter.excuse([gate.place], FLICKER_RATE * in_company, time + LATE_S)
            self._filter.step(time, gate.place)
            occupant.expected = self._take_number(self._filter.latest_label, key)
        elif label := self._uncounted(room):
            occupant.expected = self._take_number(label, key)
        elif not self._fixed:
            self._rooms[room].add_surplus(time)

    def _take_number(self, label: int, key: Key) -> bool:
        self._last_cues.pop(label, None)
        return self._numbering.pass_on(label, key)

    def _from_next_room(self, gate: Gate, key: Key) -> bool:
        """Where that is an analog room too, it may still have them in the door."""
        for other in (self._places[place].room for place in gate.beyond if self._places[place].kind is Kind.GATE):
            near = min(self._rooms[other].shown(), key=gate.distance, default=None)
            if near and gate.distance(near) < IN_DOOR_M:
                near.leave()
                del self.inside[other, near.person.track]
                self._numbering.pass_on((other, near.person.track), key)
                return True
        return False

    def _uncounted(self, room: str) -> int:
        """The label of someone who was last noticed just outside the room and has been lost since, or 0."""
        outside = {place for gate in self._gates[room] for place in gate.beyond}
        lost = self._last_cues.keys() - {label for label, _, _ in self._filter.shown}
        return max((label for label in lost if self._last_cues[label][1] in outside), default=0)

    def _come_out(self, room: str, occupant: Occupant, time: float) -> None:
        if any(leaver.occupant is occupant and leaver.went_on for leaver in self._leavers.values()):
            return  # which `_settle` sees to
        gate, key = likeliest(self._gates[room], occupant, self._filter), (room, occupant.person.track)
        if leaver := self._leavers.pop(gate.place, None):
            self._filter.favour(leaver.label, ENDED)
            self._numbering.pass_on(key, leaver.label)
            return
        passed = gate.may_have_passed(occupant, self._filter, time - LEAVING_S)
        double = None if passed else self._rooms[room].take_for_surplus()
        if not gate.beyond or self._places[gate.beyond[0]].kind is Kind.OUTSIDE:
            return
        doubt = DOUBT_SEEN if passed else DOUBT_AT_DOOR if occupant.expected else DOUBT
        place = max(gate.beyond, key=lambda place: self._filter.is_on([place]))
        label = self._admit(time, place, gate, doubt if gate.distance(occupant) < AT_DOOR_M else DOUBT)
        if double:
            self._leavers[gate.place] = Leaver(label, double, time, 0)
        else:
            self._numbering.pass_on(key, label)

    def _admit(self, time: float, place: int, gate: Gate, doubt: float) -> int:
        label = self._filter.new_label()
        self._filter.step(time)
        self._filter.admit(label, place, gate.place, 0.0 if self._fixed else doubt)
        return label

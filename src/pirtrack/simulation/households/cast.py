"""Who lives, works or calls in a site, and what else moves there."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

from pirtrack.simulation.households import routines
from pirtrack.simulation.households.chance import DAY_S, HOUR_S, Chance
from pirtrack.simulation.households.layout import AWAY, Layout, Seat
from pirtrack.simulation.households.movement import Journey
from pirtrack.simulation.households.routines import AT_HOME, AT_WORK, Agenda, Block, Routine


class Life(NamedTuple):
    """What kind of household it is."""

    residents: int = 1
    pets: int = 0
    visits_a_day: float = 0.15
    robot_vacuum: bool = False
    workplace: bool = False
    """The residents work here, and sleep elsewhere."""
    pace: float = 1.0
    """Under 1, people stay at nothing for long."""
    stillness: float = 1.0
    """People sit this many times longer than usual between two stirs, and sleep somewhat more soundly."""
    from_s: float = 0.0
    """Until then, whoever is in lies still, which takes no time to simulate."""


class Cast:
    def __init__(self, layout: Layout, chance: Chance, life: Life, end: float) -> None:
        self._layout, self._chance, self._life, self._end = layout, chance, life, end
        self._days = math.ceil(end / DAY_S)
        agendas = self._workers() if life.workplace else self._residents()
        host = agendas[0] if agendas else []
        visitors = self._callers() if life.workplace else self._guests(host)
        self.people = [Journey(layout, chance, agenda, end, 1, life.stillness) for agenda in [*agendas, *visitors]]
        """Residents first."""
        self.others = [
            Journey(layout, chance, routines.pet(layout, chance, life.from_s, end, host), end, chance.scale(0.04, 0.8))
            for _ in range(life.pets)
        ]
        if life.robot_vacuum:
            agenda = routines.robot_vacuum(layout, chance, self._cleaning_times(host))
            self.others.append(Journey(layout, chance, agenda, end, chance.scale(0.1, 1), stillness=math.inf))

    def _own_seats(self, rooms: list[int], first_two_share: bool) -> list[Seat]:
        self._chance.shuffle(rooms)
        turns = (max(person - first_two_share, 0) for person in range(self._life.residents))
        return [self._chance.choice(self._layout.seats[rooms[turn % len(rooms)]]) for turn in turns]

    def _residents(self) -> list[Agenda]:
        chance, agendas = self._chance, list[Agenda]()
        together = chance.choice((0.0, 0.2, 0.6))
        shared = [
            b for day in range(self._days) for b in routines.outings_after(chance, (day + 0.33) * DAY_S, together)
        ]
        for leaves in chance.times(0.02, self._end).tolist():  # holidays
            leaves = (leaves // DAY_S + chance.uniform(0.35, 0.7)) * DAY_S
            shared.append(Block(leaves, leaves + (chance.randint(1, 5) + chance.uniform(0, 0.2)) * DAY_S, AWAY))
        closeness, first = chance.choice((0.0, 0.0, 0.3, 0.7, 0.9, 0.98)), list[Block]()
        for bed in self._own_seats(self._layout.rooms_for("sleep", "sit"), chance.happens(0.7)):
            lag = chance.scale(0.5, 20)
            own = [Block(start + lag, end + lag, seat) for start, end, seat in shared if chance.happens(0.9)]
            leader = chance.choice(agendas) if agendas else []
            routine = Routine(self._layout, chance, AT_HOME, bed, self._life.pace * chance.about(1, 0.25), leader)
            routine.stepping_out /= self._life.pace**0.4
            blocks = routines.resident_blocks(chance, bed, self._days)
            if first and chance.happens(0.9 if len(agendas) == 1 else 0.5):
                blocks = routines.in_company(chance, blocks, first, bed, closeness)
                routine.sociability += 0.3 * closeness
            first = first or blocks
            agendas.append(routine.follow([*own, *blocks], self._life.from_s, self._end))
        return agendas

    def _workers(self) -> list[Agenda]:
        chance, layout, agendas = self._chance, self._layout, []
        meetings = [
            Block(start, start + chance.choice((0.45, 0.9, 0.9, 1.5)) * HOUR_S, layout.seats[room][0])
            for room, use in enumerate(layout.uses)
            if use == "sit"
            for day in range(self._days)
            for hour in range(9, 17, 2)
            if chance.happens(0.45) and (start := day * DAY_S + (hour + chance.choice((0, 0.5))) * HOUR_S)
        ]
        desks = [room for room in layout.rooms_for("work") for _ in range(1 + int(layout.shapes[room].area / 25))]
        desks += desks[:1] * chance.choice((0, 0, self._life.residents // 2))  # an open plan
        elsewhere, attends = chance.scale(0.3, 4), min(4 / max(self._life.residents, 1), 0.6)
        for desk in self._own_seats(desks, False):
            routine = Routine(layout, chance, AT_WORK, desk, self._life.pace * chance.about(1, 0.25), [])
            agenda = routine.follow(routines.worker_blocks(chance, self._days, elsewhere), self._life.from_s, self._end)
            agendas.append(routines.with_meetings(agenda, [m for m in meetings if chance.happens(attends)], chance))
        return agendas

    def _callers(self) -> list[Agenda]:
        times = self._chance.times(3 * self._life.visits_a_day, self._end)
        in_office_hours = times[(times % DAY_S > 8 * HOUR_S) & (times % DAY_S < 18 * HOUR_S)].tolist()
        return [routines.passer_by(self._layout, self._chance, in_office_hours[turn::3]) for turn in range(3)]

    def _guests(self, host: Agenda) -> list[Agenda]:
        chance, layout, agendas = self._chance, self._layout, []
        for time in chance.times(self._life.visits_a_day, self._end).tolist():
            comes = (time // DAY_S + chance.uniform(0.38, 0.85)) * DAY_S
            receives = any(abs(start - comes) < HOUR_S and seat is not AWAY for start, seat, _ in host)
            if not receives and chance.happens(0.75):  # the rest have a key
                continue
            goes, blocks = comes + min(chance.about(1.5, 0.9), 6) * HOUR_S, [Block(0.0, comes, AWAY)]
            bed = chance.choice(layout.seats[chance.choice(layout.rooms_for("sleep", "sit"))])
            if receives and chance.happens(0.12):
                midnight = (comes // DAY_S + 1) * DAY_S
                blocks.append(Block(midnight, midnight + 8 * HOUR_S, bed))
                goes = midnight + chance.uniform(9, 14) * HOUR_S
            for _ in range(chance.choice((1, 1, 1, 1, 2, 2, 3, 5)) if receives else 1):
                routine = Routine(layout, chance, AT_HOME, bed, self._life.pace * (1 if receives else 0.3), host)
                routine.sociability = 0.92
                agendas.append(routine.follow([*blocks, Block(goes + chance.random(), math.inf, AWAY)], 0, self._end))
        return agendas

    def _cleaning_times(self, host: Agenda) -> list[float]:
        """By the clock, or a while after its owner has gone out."""
        chance = self._chance
        hour, keenness = chance.uniform(9, 16), chance.uniform(0.3, 1)
        if chance.happens(0.4):
            return [day * DAY_S + hour * HOUR_S for day in range(self._days) if chance.happens(keenness)]
        gone = {
            left.start // DAY_S: left.start
            for left, back in pairwise(host)
            if left.seat is AWAY and back.start - left.start > 2 * HOUR_S
        }
        return [time + chance.uniform(300, 5000) for time in gone.values() if chance.happens(keenness)]

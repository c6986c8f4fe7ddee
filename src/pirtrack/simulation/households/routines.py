"""What residents, workers, guests, pets and robots do, and when. Time 0 is the midnight that begins a Monday."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from enum import IntEnum
from operator import itemgetter
from typing import NamedTuple

from pirtrack.simulation.households.chance import DAY_S, HOUR_S, Chance
from pirtrack.simulation.households.layout import AWAY, OUT, Layout, Seat
from pirtrack.site import RoomUse


class Manner(IntEnum):
    WALKING = 0
    BUSY = 1
    SITTING = 2
    ASLEEP = 3


class Activity(NamedTuple):
    """It lasts until the next begins."""

    start: float
    seat: Seat
    manner: Manner


class Pastime(NamedTuple):
    uses: tuple[RoomUse, ...]
    manner: Manner
    median_s: float
    weight: float


class Block(NamedTuple):
    """A fixed part of the day: asleep in bed, or out."""

    start: float
    end: float
    seat: Seat


Agenda = list[Activity]
AT_HOME = (
    Pastime(("sit", "sleep"), Manner.SITTING, 1500, 3.0),
    Pastime(("sit", "cook"), Manner.SITTING, 700, 1.0),
    Pastime(("work", "sleep"), Manner.SITTING, 1800, 1.0),
    Pastime(("sleep", "sit"), Manner.SITTING, 1000, 0.5),
    Pastime(("cook", "sit"), Manner.SITTING, 700, 0.4),
    Pastime(("sleep", "sit"), Manner.ASLEEP, 3000, 0.1),
    Pastime(("sit",), Manner.ASLEEP, 2400, 0.08),
    Pastime(("cook",), Manner.BUSY, 330, 1.6),
    Pastime(("wash",), Manner.BUSY, 240, 1.4),
    Pastime(("wash",), Manner.SITTING, 400, 0.4),
    Pastime(("sleep",), Manner.BUSY, 90, 1.0),
    Pastime(("sit",), Manner.BUSY, 80, 0.8),
    Pastime(("store", "pass"), Manner.BUSY, 60, 0.3),
    Pastime((), Manner.BUSY, 40, 1.0),
)
AT_WORK = (
    Pastime(("work",), Manner.SITTING, 2200, 5.0),
    Pastime(("sit", "work"), Manner.SITTING, 2400, 0.4),
    Pastime(("cook", "work"), Manner.BUSY, 170, 1.3),
    Pastime(("wash", "work"), Manner.BUSY, 170, 1.2),
    Pastime((), Manner.BUSY, 90, 0.5),
)
_start = itemgetter(0)


class Routine:
    """One person's tastes. `pace` shortens everything that they do, and a `leader` is someone whom they often join."""

    def __init__(
        self, layout: Layout, chance: Chance, pastimes: tuple[Pastime, ...], own: Seat, pace: float, leader: Agenda
    ) -> None:
        self._layout, self._chance, self._own, self._pace, self._leader = layout, chance, own, pace, leader
        sloth = chance.choice((1, 1, 1, 2, 4))
        self._pastimes = [
            each._replace(median_s=chance.about(each.median_s, 0.35) * (sloth if each.manner is Manner.SITTING else 1))
            for each in pastimes
        ]
        self._weights = [chance.about(each.weight, 0.7) for each in pastimes]
        self._favourites = [self._seat_for(each) for each in pastimes]
        self._errands = [each for each in pastimes if each.manner is Manner.BUSY]
        self._errand_gap_s = chance.scale(1200, 9000) * pace * sloth**0.7
        self.sociability = chance.uniform(0, 0.6) if leader else 0.0
        self.stepping_out = chance.scale(0.002, 0.05)
        """The chance, between two pastimes, of going out for some minutes."""
        self.agenda: Agenda = []

    def follow(self, blocks: list[Block], first: float, end: float) -> Agenda:
        """Keep to these blocks, and from `first` on fill the time between them."""
        time = 0.0
        for block in sorted(blocks):
            if block.end > time + 60 and block.start < end:
                time = max(self._spend(time, first, block.start), block.start)
                if block.seat is AWAY:
                    self.agenda.append(Activity(time, AWAY, Manner.BUSY))
                else:
                    self._sleep(time, block.end, block.seat)
                time = max(time + 30, block.end)
        self._spend(time, first, end)
        return self.agenda

    def _spend(self, time: float, first: float, until: float) -> float:
        chance, joined = self._chance, False
        if time < min(first, until):
            self.agenda.append(Activity(time, self._own, Manner.ASLEEP))
            time = first
        while time < until:
            joined = chance.happens(self.sociability ** (0.4 if joined else 1)) and self._can_join(time)
            if joined:
                time = self._join(time)
            elif self.agenda and chance.happens(self.stepping_out):
                self.agenda.append(Activity(time, AWAY, Manner.BUSY))
                time += 15 + chance.about(240, 1.2) * self._pace
            else:
                time = self._pass_time(time, until)
        return min(time, until)

    def _seat_for(self, pastime: Pastime) -> Seat:
        rooms = self._layout.rooms_for(*pastime.uses)
        if pastime.uses and self._own.room in rooms and self._chance.happens(0.93):
            return self._own if self._chance.happens(0.6) else self._chance.choice(self._layout.seats[self._own.room])
        return self._chance.choice(self._layout.seats[self._chance.choice(rooms)])

    def _can_join(self, time: float) -> bool:
        index = bisect_right(self._leader, time, key=_start)
        if not 0 < index < len(self._leader):
            return False
        _, seat, manner = self._leader[index - 1]
        return seat.room != OUT and manner is not Manner.ASLEEP and self._layout.uses[seat.room] != "wash"

    def _join(self, time: float) -> float:
        index = bisect_right(self._leader, time, key=_start)
        _, seat, manner = self._leader[index - 1]
        self.agenda.append(Activity(time, self._chance.choice(self._layout.seats[seat.room]), manner))
        return self._leader[index].start + self._chance.about(15, 1.6) * self._pace**0.5

    def _pass_time(self, time: float, until: float) -> float:
        chance = self._chance
        (index,) = chance.choices(range(len(self._pastimes)), self._weights)
        pastime = self._pastimes[index]
        seat = self._favourites[index] if pastime.uses and chance.happens(0.75) else self._seat_for(pastime)
        end = min(time + 4 + min(chance.about(pastime.median_s, 0.9), 5 * HOUR_S) * self._pace, until)
        self.agenda.append(Activity(time, seat, pastime.manner))
        gap_s = self._errand_gap_s * (0.25 if pastime.manner is Manner.BUSY else 1)
        while pastime.manner is not Manner.ASLEEP and (time := time + 10 + chance.expovariate(1 / gap_s)) < end:
            goal = AWAY if chance.happens(2 * self.stepping_out) else self._seat_for(chance.choice(self._errands))
            self.agenda.append(Activity(time, goal, Manner.BUSY))
            time += 6 + chance.about(25, 1.1)
            if time < end:
                self.agenda.append(Activity(time, seat, pastime.manner))
        return end

    def _sleep(self, time: float, until: float, bed: Seat) -> None:
        chance = self._chance
        washrooms = self._layout.rooms_for("wash")
        washroom = self._layout.seats[min(washrooms, key=lambda room: len(self._layout.route(bed.room, room)))][0]
        if time > 0:
            for seat, manner, median_s in ((washroom, Manner.BUSY, 240), (bed, Manner.SITTING, 300)):
                if chance.happens(0.7):
                    self.agenda.append(Activity(time, seat, manner))
                    time += 10 + min(chance.about(median_s, 0.8), HOUR_S)
        gap_s = chance.scale(2.5, 40) * HOUR_S
        while time < until:
            self.agenda.append(Activity(time, bed, Manner.ASLEEP))
            time += 600 + chance.expovariate(1 / gap_s)
            if time < until:
                self.agenda.append(Activity(time, washroom, Manner.BUSY))
                time += chance.about(160, 0.5)


def resident_blocks(chance: Chance, bed: Seat, days: int) -> list[Block]:
    """Nights, work and outings."""
    bedtime, sleep_h, irregular = chance.gauss(23.4, 1.4), chance.uniform(6, 9.5), chance.scale(0.2, 1.3)
    workdays, work_h, outings = chance.choice((0, 0, 0, 3, 5, 5, 5, 6)), chance.uniform(4, 13), chance.scale(0.2, 3.5)
    on_shifts, nights_out = chance.happens(0.06), chance.choice((0.0, 0.0, 0.03, 0.15))
    blocks, shift = [], 0.0
    for day in range(-1, days):
        if on_shifts and chance.happens(0.3):
            shift = chance.choice((0.0, 8.0, -5.0))
        asleep = day * DAY_S + (chance.gauss(bedtime, irregular) + shift) * HOUR_S
        awake = asleep + max(chance.gauss(sleep_h, irregular), 3) * HOUR_S
        if chance.happens(nights_out):
            blocks.append(Block(asleep - chance.uniform(1, 6) * HOUR_S, awake + chance.uniform(1, 9) * HOUR_S, AWAY))
        blocks.append(Block(asleep, awake, bed))
        if (day + 1) % 7 < workdays and chance.happens(0.88):
            leaves = awake + chance.about(HOUR_S, 0.5)
            blocks.append(Block(leaves, leaves + chance.about(work_h, 0.15) * HOUR_S, AWAY))
        blocks += outings_after(chance, awake, outings)
    return blocks


def in_company(chance: Chance, own: list[Block], partners: list[Block], bed: Seat, closeness: float) -> list[Block]:
    """Someone who comes and goes with a partner this share of the time, and may keep the same nights."""
    same_nights, lag_s = chance.happens(closeness**0.3), chance.scale(0.5, 40)

    def is_shared(block: Block) -> bool:
        return chance.happens(closeness) if block.seat is AWAY else same_nights

    blocks = [block for block in own if not is_shared(block)]
    for start, end, seat in filter(is_shared, partners):
        lags = (chance.choice((-1, 1)) * chance.about(lag_s if seat is AWAY else 500, 1.2) for _ in range(2))
        blocks.append(Block(start + next(lags), end + next(lags), seat if seat is AWAY else bed))
    return blocks


def outings_after(chance: Chance, awake: float, usual_number: float) -> Iterator[Block]:
    for _ in range(chance.arrays.poisson(usual_number)):
        leaves = awake + chance.uniform(0.7, 13) * HOUR_S
        yield Block(leaves, leaves + min(chance.about(1.4, 0.9), 9) * HOUR_S, AWAY)


def worker_blocks(chance: Chance, days: int, elsewhere_a_day: float) -> list[Block]:
    """The times away from the workplace."""
    usual, attendance = chance.gauss(8.6, 0.8), chance.uniform(0.5, 1)
    blocks, left = [], 0.0
    for day in range(days):
        if chance.happens(attendance if day % 7 < 5 else 0.03):
            comes = day * DAY_S + chance.gauss(usual, 0.5) * HOUR_S
            blocks.append(Block(left, comes, AWAY))
            left = comes + max(chance.gauss(8.3, 1.3), 1) * HOUR_S
            for _ in range(chance.arrays.poisson(elsewhere_a_day)):
                goes = chance.uniform(comes + 600, left)
                blocks.append(Block(goes, goes + chance.about(1800, 0.8), AWAY))
    return [*blocks, Block(left, (days + 1) * DAY_S, AWAY)]


def with_meetings(agenda: Agenda, meetings: list[Block], chance: Chance) -> Agenda:
    """Whoever is in when a meeting begins goes to it, and then back to what they would have been doing."""
    for start, end, seat in meetings:
        start, end = start + chance.gauss(0, 70), end + chance.about(20, 1)
        first, last = bisect_right(agenda, start, key=_start), bisect_right(agenda, end, key=_start)
        if first and agenda[first - 1].seat is not AWAY:
            agenda[first:last] = [Activity(start, seat, Manner.SITTING), agenda[last - 1]._replace(start=end)]
    return agenda


def passer_by(layout: Layout, chance: Chance, times: list[float]) -> Agenda:
    """Comes in, looks into one room, and goes."""
    agenda = [Activity(0.0, AWAY, Manner.BUSY)]
    for time in times:
        if time > agenda[-1].start:
            seat = chance.choice(chance.choice(layout.seats))
            agenda += [Activity(time, seat, Manner.BUSY), Activity(time + chance.about(25, 1.2), AWAY, Manner.BUSY)]
    return agenda


def pet(layout: Layout, chance: Chance, first: float, end: float, owner: Agenda) -> Agenda:
    """Naps, prowls, and keeps its owner company."""
    rooms = [seats for seats in layout.seats if chance.happens(0.8)] or layout.seats
    nap_s, prowling, loyalty = chance.scale(900, 7000), chance.uniform(0.4, 0.85), chance.uniform(0, 0.6)
    agenda, time = [], 0.0
    while time < end:
        seat = chance.choice(chance.choice(rooms))
        if owner and chance.happens(loyalty):
            theirs = owner[max(bisect_right(owner, time, key=_start) - 1, 0)].seat
            seat = seat if theirs is AWAY else theirs
        prowls = chance.happens(prowling)
        agenda.append(Activity(time, seat, Manner.BUSY if prowls else Manner.ASLEEP))
        time = max(time + 5 + chance.about(45 if prowls else nap_s, 1.0), first)
    return agenda


def robot_vacuum(layout: Layout, chance: Chance, starts: list[float]) -> Agenda:
    """Goes from its dock through the rooms, and back."""
    dock = chance.choice(layout.seats[chance.choice(layout.rooms_for("sit") + layout.rooms_for("cook", "pass"))])
    agenda, room_s = [Activity(0.0, dock, Manner.ASLEEP)], chance.scale(200, 800)
    for time in starts:
        if time > agenda[-1].start:
            others = chance.sample(layout.seats, min(chance.randint(2, 8), len(layout.seats)))
            for seats in [layout.seats[dock.room], *others]:
                agenda.append(Activity(time, seats[0], Manner.BUSY))
                time += chance.about(room_s, 0.4)
            agenda.append(Activity(time, dock, Manner.ASLEEP))
    return agenda

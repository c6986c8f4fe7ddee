"""Simulated days as the occupancy network is trained on them: its inputs at each step, and the true counts."""

from __future__ import annotations

import heapq
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from pirtrack.readings import Event
from pirtrack.signal.switches import Switch, SwitchMonitor
from pirtrack.simulation.households import spans
from pirtrack.simulation.households.chance import DAY_S, HOUR_S, Chance
from pirtrack.simulation.households.household import MONDAY, Household
from pirtrack.simulation.households.plans import busy_life, random_life, random_site
from pirtrack.site import OUTSIDE, Site
from pirtrack.tracking.occupancy.evidence import LONGEST_DOWN_S, Evidence, wait_after
from pirtrack.tracking.occupancy.features import features
from pirtrack.tracking.occupancy.graph import ANALOG_HOLD_S, Doorways, Section

PATIENCE = 0.65
"""A step counts in proportion to its length, over the longest that it could have had to the power of one less this.
As that is known beforehand, the probabilities stay true to shares of time, while short steps count for more."""
_BUSY_WEIGHT = 2.5  # its steps are short, and would count for little
_time = itemgetter(0)
Deed = tuple[float, Callable[[], None]]


class Episode(NamedTuple):
    rooms: np.ndarray  # (step, room, feature), in quanta
    section: np.ndarray  # (step, feature)
    links: np.ndarray  # (step, room x link, other room)
    counts: np.ndarray  # (step, room and last the residents who are out): at a random time before the next step
    weights: np.ndarray  # (step,)


def episode(
    seed: int, rooms: int, most_steps: int, busy: bool = False, stillness: float = 1.0, **make: float
) -> Episode:
    """A `busy` one begins in the evening, when most are in."""
    chance = Chance(seed)
    life = busy_life(chance) if busy else random_life(chance, rooms)._replace(stillness=stillness)
    site = random_site(chance, rooms, life)
    analog = _analog_rooms(site, chance)
    site = site.model_copy(update={"sensors": tuple(_quickened(site, analog))})
    start = chance.uniform(0.3, 0.9) * DAY_S if most_steps < 1000 else chance.uniform(0, 1.2) * DAY_S
    start = chance.uniform(0.7, 0.85) * DAY_S if busy else start
    if life.workplace and chance.happens(0.2):
        start += 3 * DAY_S
    steps_a_day = 900 * (life.residents + life.pets) ** (0.4 if life.workplace else 0.7) / life.pace**0.6
    days = start / DAY_S + min(max(1.2 * most_steps / steps_a_day, 0.12 if busy else 0.5), 10)
    household = Household(site, days, seed, life._replace(from_s=start - HOUR_S * life.pace), **make)
    section = Section(told := _as_told(household, chance), told.rooms, analog, _doorways(household))
    evidence, start = Evidence(section), MONDAY + start
    deeds = [*_corrections(household, evidence, chance, start), *_analog_counts(household, evidence, chance, analog)]
    blocks, steps, gaps = [], 0, _silent_gaps(household, chance, start)
    for until in _run(household, evidence, chance, start, sorted(deeds, key=_time), gaps):
        evidence.advance(until)
        for block in evidence.snapshots(512):
            silence = block.times - np.maximum(block.sections["times"]["fired"], block.sections["times"]["resumed"])
            blocks.append((block.times, silence, *features(section, block)))
            steps += len(block.times)
        if steps > most_steps:
            break
    times, silence, *inputs = (np.concatenate(parts)[: most_steps + 1] for parts in zip(*blocks, strict=True))
    longest = np.array([min(wait_after(seconds), HOUR_S) for seconds in silence[:-1].tolist()])
    lengths = np.minimum(np.diff(times), longest)
    moments = times[:-1] + lengths * chance.arrays.random(len(lengths))
    since = [*_known_from(household, told, start, gaps, min(map(_time, deeds), default=np.inf))]
    out = life.residents - household.counts(moments, since[: life.residents]).sum(axis=1)
    counts = np.c_[household.counts(moments, since), out]
    weights = (lengths + 0.3) * longest ** (PATIENCE - 1) * (_BUSY_WEIGHT if busy else 1) * ~_within(gaps, moments)
    return Episode(*(part[:-1] for part in inputs), counts.astype(np.int8), weights.astype(np.float32))  # type: ignore[call-arg]


def _doorways(household: Household) -> Doorways:
    """Each made-up room has a plan of its own."""
    index, doorways = household.layout.index, household.layout.doorways
    ways = (way for door in household.site.doors for way in (door.joins, door.joins[::-1]))
    return {(room, beyond): doorways[index[room]][index[beyond]] for room, beyond in ways}


def _silent_gaps(household: Household, chance: Chance, start: float) -> np.ndarray:
    """Spans in which messages are lost with no sign, as where an exported history begins before its records do.

    Nothing is asked of the network during them. Afterwards it has to find who has come and drop who has gone.
    """
    starts = MONDAY + chance.times(0.04, household.seconds)
    ends = starts + np.array([chance.scale(60, 3 * HOUR_S) for _ in starts])
    first_s = chance.uniform(0, min(DAY_S, (MONDAY + household.seconds - start) / 2)) * chance.happens(0.2)
    return spans.merged(np.r_[start + 1, starts], np.r_[start + 1 + first_s, ends])


def _within(gaps: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.searchsorted(gaps.ravel(), times) % 2 == 1


def _known_from(household: Household, told: Site, start: float, gaps: np.ndarray, told_at: float) -> Iterator[float]:
    """Whoever is in at the very start counts only once there is a sign of them, or newcomers would meet guesses."""
    has_other_signs = told.residents or any(sensor.kind in ("person", "presence") for sensor in told.sensors)
    for times in household.noticed:
        times = times[(times >= start) & ~_within(gaps, times)]
        yield start if has_other_signs else times.min(initial=told_at)


def _analog_rooms(site: Site, chance: Chance) -> set[str]:
    share = chance.choice((0.2, 0.2, 0.7)) if chance.happens(0.14) else 0
    watched = [sensor.room for sensor in site.sensors if sensor.kind == "binary"]
    return {room for room in dict.fromkeys(watched) if share and (room == watched[0] or chance.happens(share))}


def _quickened(site: Site, analog: set[str]) -> Iterator[Any]:
    for sensor in site.sensors:
        yield (
            sensor.model_copy(update={"hold": ANALOG_HOLD_S})
            if sensor.room in analog and sensor.kind == "binary"
            else sensor
        )


def _as_told(household: Household, chance: Chance) -> Site:
    """The site file that a user would have written: with little optional, and with mistakes."""
    site, life = household.site, household.life
    told = site.model_dump(by_alias=True, exclude_defaults=True)
    names, uses_given, holds_given = list(site.room_named), chance.choice((0, 0, 0.6, 1)), chance.happens(0.15)
    for room in told["room"]:
        if not chance.happens(uses_given):
            del room["use"]
    for sensor in told["sensor"]:
        if holds_given and sensor["kind"] == "binary":
            sensor["hold"] = household.motion_sensors[sensor["id"]].hold_s
    with_contact = [{sensor.room, sensor.leads_to} for sensor in site.sensors if sensor.leads_to]
    forgotten = chance.choice((0.08, 0.25)) if chance.happens(0.2) else 0
    told["door"] = [
        door
        for door in told["door"]
        if {*door["joins"]} in with_contact or not chance.happens(forgotten / (2 if OUTSIDE in door["joins"] else 1))
    ]
    while len(names) > 2 and chance.happens(0.13):
        told["door"].append({"joins": chance.sample(names, 2)})
    if chance.happens(0.04):
        told["door"].append({"joins": (chance.choice(names), OUTSIDE)})
    if chance.happens(0.12 if life.workplace else 0.5):
        told["residents"] = max(life.residents + (chance.choice((-1, 1)) if chance.happens(0.02) else 0), 1)
    if chance.happens(0.7 if life.pets else 0.15):
        told["pets"] = life.pets + (life.robot_vacuum and chance.happens(0.3))
    return Site.model_validate(told)


def _corrections(household: Household, evidence: Evidence, chance: Chance, start: float) -> Iterator[Deed]:
    per_day = chance.scale(1, 10) if chance.happens(0.25) else 0
    times = np.sort(np.r_[start, MONDAY + chance.times(per_day, household.seconds)])
    for time, counts in zip(times.tolist(), household.counts(times).tolist(), strict=True):
        if time == start:  # as after an upgrade, when only who is where is known
            rooms: list[int | None] = [*range(len(counts)), None] if chance.happens(0.1) else []
        else:
            rooms = [chance.choice((None, chance.randrange(len(counts)), *np.flatnonzero(counts).tolist()))]
        for room in rooms:
            yield time, partial(evidence.correct, time, room, sum(counts) if room is None else counts[room])


def _analog_counts(household: Household, evidence: Evidence, chance: Chance, analog: set[str]) -> Iterator[Deed]:
    """The count of an analog room is late, flickers, keeps ghosts of those who left, and loses those who sit."""
    for room in sorted(evidence.section.index[name] for name in analog):
        ghosts, losses, changes = chance.scale(0.02, 0.3), chance.scale(0.02, 0.4), []
        for person in household.cast.people:
            legs = person.legs[person.legs["room"] == room]
            first = np.flatnonzero(legs["start"] > np.r_[-np.inf, legs["end"][:-1]])
            for came, went in zip(
                legs["start"][first], np.r_[legs["end"][first[1:] - 1], legs["end"][-1:]], strict=True
            ):
                seen = [(came + chance.about(0.7, 1), went + chance.about(0.7, 1))]
                if chance.happens(losses):
                    seen = [(seen[0][0], min(came + chance.about(60, 1.5), went)), (went - 4, went + 1)]
                if chance.happens(ghosts):
                    seen.append((seen[-1][1], seen[-1][1] + min(chance.about(60, 2), 2 * HOUR_S)))
                if chance.happens(ghosts):
                    seen.append((flickers := chance.uniform(came, went), flickers + chance.about(3, 1)))
                changes += [change for on, off in seen if off > on for change in ((on, 1), (off, -1))]
        count = 0
        for time, change in sorted(changes):
            count += change
            yield MONDAY + time, partial(evidence.count, MONDAY + time, room, count)


def _heard(events: list[Event], gaps: np.ndarray) -> list[Event]:
    """At the end of a gap, each sensor that has changed says its state."""
    for first, last in gaps[::-1].tolist():
        begin, end = (bisect_left(events, moment, key=_time) for moment in (first, last))
        states = {event.sensor: event.on for event in events[begin:end]}
        events = [*events[:begin], *(Event(last, *state) for state in states.items()), *events[end:]]
    return events


def _run(
    household: Household, evidence: Evidence, chance: Chance, start: float, deeds: list[Deed], gaps: np.ndarray
) -> Iterator[float]:
    """Feeds the evidence as a tracker does, with downtime. Yields now and then how far it has come."""
    wires, events = evidence.section.wires, _heard(household.events, gaps)
    monitor = SwitchMonitor(Switch(sensor, wire.sensor.kind, wire.sensor.hold) for sensor, wire in wires.items())
    end, states, position = MONDAY + household.seconds, dict[str, bool | None](), 0
    stops = MONDAY + chance.times(chance.choice((0, 0, 0.3, 1.5)), household.seconds)
    time, down_s = start, 0.0
    for stop in [*stops[stops > start].tolist(), end]:
        if stop <= time:
            continue
        first, last = (bisect_left(events, moment, key=_time) for moment in (time, stop))
        states |= {event.sensor: event.on for event in events[position:first]}
        reports = [Event(time, *state) for state in states.items()] if chance.happens(0.7) else []
        monitor.resume(time)
        evidence.resume(time, down_s)
        own = deeds[bisect_left(deeds, time, key=_time) : bisect_left(deeds, stop, key=_time)]
        cues = monitor.cues([*reports, *events[first:last]], stop)
        merged: Iterator[Any] = heapq.merge(cues, own, key=_time)
        for number, (moment, *news) in enumerate(merged, 1):
            if len(news) == 1:
                news[0]()
            else:
                evidence.take(moment, news[0], news[1], monitor.hold(news[0]))
            if number % 400 == 0:
                yield moment
        yield stop
        down_s, position = chance.scale(5, LONGEST_DOWN_S), first
        time = stop + down_s

"""When radar, mats, appliances, door contacts and phones are on."""

from __future__ import annotations

import numpy as np
import shapely

from pirtrack.simulation.households import spans
from pirtrack.simulation.households.cast import Cast
from pirtrack.simulation.households.chance import HOUR_S, Chance
from pirtrack.simulation.households.layout import OUT, Layout
from pirtrack.simulation.households.movement import Journey
from pirtrack.simulation.households.routines import Manner
from pirtrack.site import Sensor


def _legs_in(room: int, journeys: list[Journey]) -> np.ndarray:
    return np.concatenate([journey.legs[journey.legs["room"] == room] for journey in journeys])


def _stretches(chance: Chance, per_day: float, median_s: float, end: float) -> np.ndarray:
    starts = chance.times(per_day, end)
    return spans.merged(starts, starts + median_s * chance.arrays.lognormal(0, 1, len(starts)))


def presence(sensor: Sensor, layout: Layout, cast: Cast, chance: Chance, flaws: float, end: float) -> np.ndarray:
    """Radar, or a mat under one seat or bed."""
    room, rng = layout.index[sensor.room], chance.arrays
    legs = _legs_in(room, cast.people + [other for other in cast.others if chance.happens(0.4 * other.warmth)])
    hold = chance.scale(2, 120) if sensor.hold is None else sensor.hold
    if sensor.view and layout.site.rooms[room].outline:
        legs = legs[shapely.contains_xy(sensor.view, legs["to_x"], legs["to_y"])]
    elif chance.happens(0.35):
        legs = legs[legs["manner"] > Manner.BUSY]
        used = np.bincount(legs["seat"], legs["end"] - legs["start"], 1).argmax()
        legs, hold = legs[legs["seat"] == used], min(hold, 10)
    else:
        hidden = rng.random(layout.seat_count) < chance.choice((0, 0, 0.3))
        legs = legs[~(hidden[legs["seat"]] & (legs["manner"] > Manner.BUSY))]
    on = spans.merged(legs["start"] + chance.scale(0.1, 2), legs["end"] + 2 + hold)
    on = spans.without(on, _stretches(chance, chance.scale(0.1, 30) * flaws, chance.scale(20, 400), end))
    return spans.joined(on, _stretches(chance, chance.scale(0.02, 4) * flaws, chance.scale(20, 600), end))


def activity(sensor: Sensor, layout: Layout, cast: Cast, chance: Chance, end: float) -> np.ndarray:
    """A television, which may be left on; or a fridge door or a tap."""
    room, rng = layout.index[sensor.room], chance.arrays
    legs = _legs_in(room, cast.people)
    if chance.happens(0.2 if layout.uses[room] in ("cook", "wash", "store") else 0.9):
        legs = legs[(legs["manner"] == Manner.SITTING) & (rng.random(len(legs)) < chance.uniform(0.2, 0.9))]
        left_on = (rng.random(len(legs)) < chance.scale(0.01, 0.3)) * rng.lognormal(6.5, 1.2, len(legs))
        starts = legs["start"] + np.minimum(rng.lognormal(2.5, 1.2, len(legs)), (legs["end"] - legs["start"]) / 2)
        on = spans.merged(starts, legs["end"] + left_on)
        return spans.joined(on, _stretches(chance, chance.choice((0, 0, 0.1)), HOUR_S / 2, end))
    legs = legs[legs["manner"] == Manner.BUSY]
    legs = np.repeat(legs, rng.poisson((legs["end"] - legs["start"]) / chance.scale(100, 1200)))
    starts = rng.uniform(legs["start"], legs["end"])
    return spans.merged(starts, starts + chance.scale(4, 120) * rng.lognormal(0, 0.7, len(starts)))


def contact(sensor: Sensor, layout: Layout, cast: Cast, chance: Chance, flaws: float) -> np.ndarray:
    """It misses some passages, is opened for callers who stay outside, and is sometimes left open."""
    rooms, rng = frozenset(layout.index[name] for name in (sensor.room, sensor.leads_to) if name), chance.arrays
    times = np.array([time for person in cast.people for time, passed in person.passages if passed == rooms])
    missed = chance.scale(0.005, 0.16) * (0.5 + flaws) if OUT in rooms else chance.uniform(0, 0.9)
    times = times[rng.random(len(times)) > missed]
    legs = _legs_in(layout.index[sensor.room], cast.people)
    pauses = legs[(legs["manner"] == Manner.BUSY) & (legs["end"] - legs["start"] > 10)]
    callers = pauses["start"][rng.random(len(pauses)) < chance.scale(0.003, 0.08)] + 5
    times = np.r_[times, callers]
    left_open = (rng.random(len(times)) < chance.scale(0.003, 0.08)) * rng.lognormal(5, 1.5, len(times))
    before, after = (chance.scale(1, 7) * rng.lognormal(0, 0.5, len(times)) for _ in range(2))
    return spans.merged(times - before, times + after + left_open)


def phone(owner: Journey, chance: Chance, flaws: float, end: float) -> np.ndarray:
    """It is late, is sometimes left behind, and drops off the network."""
    rng = chance.arrays
    home = spans.merged(owner.legs["start"], owner.legs["end"] + chance.scale(60, 400))
    early, late = chance.choice((0, 0, 90)), chance.scale(15, 300)
    starts = home[:, 0] - early + late * rng.lognormal(0, 0.7, len(home)) * (home[:, 0] > 0)
    ends = np.maximum(home[:, 1] + late * rng.lognormal(0, 0.7, len(home)), starts + 1)
    left_behind = rng.random(len(home)) < chance.scale(0.01, 0.2)
    on = spans.merged(starts, np.where(left_behind, np.r_[ends[1:], end][: len(ends)], ends))
    return spans.without(on, _stretches(chance, chance.choice((0, 0, 0.3, 2)) * flaws, chance.scale(200, 3000), end))

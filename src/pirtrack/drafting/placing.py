"""Where things are, from the motion around them: appliances, door contacts, and the way outside."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from pirtrack.drafting.motion import Motion
from pirtrack.drafting.transitions import CHANCE_SHIFTS_S

AT_DOOR_S = 10.0
SETTLING_S = 120.0
"""People sit down some time before they turn a television on."""
REPORTING_S = 2.0
BESIDE_SHARE = 0.15
"""How much more often than by chance a room has motion when something in it is used."""
ABSENCE_S = 3600.0
"""Shorter silences are mostly someone on a sofa that no sensor sees."""
PASSING_S = 30.0
LEAVING_S = 90.0


def rooms_beside(openings: np.ndarray, motion: Mapping[str, Motion]) -> list[str]:
    """The rooms with motion when a door opens, the surest first."""

    def moving(times: np.ndarray) -> np.ndarray:
        return np.array([each.any_within(times - AT_DOOR_S, times + AT_DOOR_S) for each in motion.values()])

    return _above_chance(moving, openings, [*motion])


def rooms_of_use(uses: np.ndarray, motion: Mapping[str, Motion]) -> list[str]:
    """The rooms that had the last motion when a seat or an appliance came into use, the surest first."""

    def moved_last(times: np.ndarray) -> np.ndarray:
        last = np.array([each.last_before(times + REPORTING_S) for each in motion.values()])
        return (last == last.max(axis=0)) & (last > times - SETTLING_S)

    return _above_chance(moved_last, uses, [*motion])


def _above_chance(holds: Callable[[np.ndarray], np.ndarray], times: np.ndarray, rooms: list[str]) -> list[str]:
    """`holds` answers as (room, time)."""
    if not len(times):
        return []
    chance = np.mean([holds(times + shift).mean(axis=1) for shift in CHANCE_SHIFTS_S], axis=0)
    excess = holds(times).mean(axis=1) - chance
    return [rooms[index] for index in np.argsort(-excess, kind="stable") if excess[index] > BESIDE_SHARE]


class Silences:
    """The long spells in which no room has motion: everyone is out, or asleep."""

    def __init__(self, motion: Mapping[str, Motion]) -> None:
        self._motion = motion
        anywhere = Motion.of(np.concatenate([np.column_stack(each) for each in motion.values()])).bridged(ABSENCE_S)
        self._edges = np.concatenate([anywhere.ends[:-1], anywhere.starts[1:]])

    def suggest_outer_door(self, openings: np.ndarray) -> bool:
        """Whether many of a door's openings begin or end a silence."""
        at_edge = Motion.of(np.column_stack([self._edges] * 2)).any_within(openings - LEAVING_S, openings + LEAVING_S)
        return at_edge.sum() >= 3 and at_edge.mean() > 0.25

    def entrance_scores(self) -> dict[str, float]:
        """Silences begin and end in a bed too, but only in the entrance does nobody stir without passing through."""
        scores = {}
        everyone = np.sort(np.concatenate([np.concatenate(each) for each in self._motion.values()]))
        for room, own in self._motion.items():
            starts, ends = own.bridged(PASSING_S)
            around = [
                np.searchsorted(times, ends + PASSING_S, side="right") - np.searchsorted(times, starts - PASSING_S)
                for times in (everyone, np.sort(np.concatenate(own)))
            ]
            passing = (around[0] > around[1]) & (ends - starts < LEAVING_S)
            at_edge = np.isin(starts, self._edges) | np.isin(ends, self._edges)
            scores[room] = float((passing & at_edge).sum() * (passing.sum() / (len(starts) + 1)) ** 2)
        return scores

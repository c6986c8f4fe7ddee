"""The search for one room's layout: geometry makes a shortlist, and simulation decides."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np
import shapely
from pydantic import ValidationError

from pirtrack.errors import InputError
from pirtrack.parallel import Workers
from pirtrack.planning.coverage import seen_area
from pirtrack.planning.layouts import STYLES, Mounting, Placer
from pirtrack.planning.runs import alone, misses, simulated_runs
from pirtrack.planning.surrogate import Surrogate
from pirtrack.progress import Progress
from pirtrack.site import Sensor, Site

DRAWS = 400
SHORTLIST = 12
ROUNDS = ((6, 4), (12, 2), (24, 1))
"""For each round: the runs for each number of people, and how many layouts go on."""
BLIND_FLOOR_M = 0.5
"""Added to the error, times the share of the floor that nobody sees: people sit where simulated walkers rarely go."""


def _blindness(layout: Site) -> float:
    (room,) = layout.rooms
    seen = shapely.union_all([seen_area(layout, sensor) for sensor in layout.sensors])
    return BLIND_FLOOR_M * (1 - seen.area / shapely.area(room.shape))


@dataclass(frozen=True)
class Search:
    site: Site
    mount: str
    height: float
    people: int
    effort: float
    seed: int
    workers: Workers

    def best(self, room: str, identities: Sequence[Mounting], progress: Progress) -> tuple[Sensor, ...]:
        """A sensor for each identity: the keys that do not say where it is. What the room has now competes too."""
        layouts = self.shortlist(room, identities)
        present = self.site.analog_rooms.get(room, ())
        kinds = {"ceiling" if sensor.heading is None else "wall" for sensor in present}
        if len(present) == len(identities) and (self.mount == "any" or kinds == {self.mount}):
            layouts.append(alone(self.site, room, present))
        totals = np.zeros(len(layouts))
        for stage, (many, survivors) in enumerate(ROUNDS):

            def watch(done: float, stage: int = stage) -> None:
                progress((stage + done) / len(ROUNDS))

            jobs = [
                simulated_runs(one, self.people, math.ceil(self.effort * many), self.seed, 1 + stage) for one in layouts
            ]
            errors = [rows[:, 2].mean() for rows in self.workers.map(misses, [*chain(*jobs)], watch)]
            totals += (np.reshape(errors, (len(layouts), -1)) + np.c_[[*map(_blindness, layouts)]]).sum(axis=1)
            going_on = np.argsort(totals, kind="stable")[:survivors]
            layouts, totals = [layouts[index] for index in going_on], totals[going_on]
        return layouts[0].sensors

    def shortlist(self, room: str, identities: Sequence[Mounting]) -> list[Site]:
        """The best few of each style: geometry can rank similar layouts, but not a fan against a dome."""
        floor, rng = self.site.floor(room), np.random.default_rng(self.seed)
        assert floor is not None
        placer, surrogate = Placer(floor, self.height, rng), Surrogate(floor, self.people, rng)
        styles, ranked = STYLES[self.mount], []
        for style in styles:
            drawn = {}
            for _ in range(math.ceil(min(self.effort, 3) * DRAWS / len(styles))):
                with suppress(ValidationError):  # such as a mask that misses a narrow room
                    keys = zip(identities, style(placer, len(identities)), strict=True)
                    layout = alone(self.site, room, [Sensor(**identity, **place) for identity, place in keys])
                    drawn[surrogate.error(layout) + _blindness(layout)] = layout
            # The very best are nearly alike, so the ranks thin out: 1, 4, 9, ...
            guesses = sorted(drawn)
            ranked.append([drawn[guesses[n * n - 1]] for n in range(1, math.isqrt(len(guesses)) + 1)])
        layouts = list(islice(filter(None, chain(*zip_longest(*ranked))), SHORTLIST))
        if not layouts:
            raise InputError(f"room {room!r}: no layout fits it; check its outline")
        return layouts

"""One simulated run of the real tracker. Its seed decides the people, their paths and the hardware."""

from __future__ import annotations

from typing import NamedTuple

from pirtrack.evaluation.scores import Scores, score
from pirtrack.frames import Frame
from pirtrack.simulation.world import World
from pirtrack.site import Site
from pirtrack.tracking.tracker import Tracker

SETTLING_S = 3.0
"""The tracker has heard nothing at the start, and is not judged yet."""
_LOOK_AHEAD_S = 1.0


class SimulatedRun(NamedTuple):
    site: Site
    people: int
    seed: int
    seconds: float
    count_given: bool = True
    visits: bool = False
    rate: float = 50.0

    def run(self) -> tuple[list[Frame], list[Frame]]:
        """The truth, and what was found."""
        world = World(self.site, self.seed, rate=self.rate).populate(self.people, self.visits)
        tracker = Tracker(self.site, self.people if self.count_given else None)
        truth, found = [], []
        for readings, frames in world.run(SETTLING_S + self.seconds + _LOOK_AHEAD_S):
            truth += [frame for frame in frames if SETTLING_S <= frame.time <= SETTLING_S + self.seconds]
            found += tracker.update(readings)
        return truth, found + tracker.finish()

    def scores(self) -> Scores:
        return score(*self.run())

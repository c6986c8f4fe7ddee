"""What a benchmark is made of: tasks, their cases, a method's answer, and the measures that score it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pirtrack.frames import Frame
from pirtrack.readings import Readings
from pirtrack.site import Site

LabelledWalks = Sequence[tuple[Readings, Sequence[Frame]]]


class NamedWalk(NamedTuple):
    start: float
    end: float
    name: str


@dataclass(frozen=True)
class Case:
    """Every method gets the site, the readings, `people`, `training` and `enrolled`. The rest is for scoring."""

    site: Site
    readings: Readings
    truth: Sequence[Frame] = ()
    times: np.ndarray = field(default_factory=lambda: np.empty(0))
    """When rooms and counts are compared."""
    people: int | None = None
    """The count, where it is given."""
    training: LabelledWalks = ()
    """Other people on the same hardware."""
    enrolled: Mapping[str, Readings] = field(default_factory=dict)
    walks: Sequence[NamedWalk] = ()
    """The truth, where walkers are to be named."""

    @cached_property
    def true_rooms(self) -> np.ndarray:
        return Answer.of_frames(self, self.truth).rooms

    @cached_property
    def true_people(self) -> np.ndarray:
        return self.true_rooms.sum(axis=1)


class Answer(NamedTuple):
    rooms: np.ndarray = np.empty((0, 0), int)
    """(time, room): how many are there, at the case's times."""
    people: np.ndarray = np.empty(0, int)
    """(time,): how many in all."""
    frames: Sequence[Frame] = ()
    walks: Sequence[NamedWalk] = ()

    @classmethod
    def of_frames(cls, case: Case, frames: Sequence[Frame]) -> Answer:
        """In a site of one room, people need not be given a room."""
        column: dict[str | None, int] = {room.name: index for index, room in enumerate(case.site.rooms)}
        column |= {None: 0} if len(column) == 1 else {}
        holding = np.searchsorted([frame.time for frame in frames], case.times + 5e-4, "right")
        used, at = np.unique(holding, return_inverse=True)
        counts = np.zeros((len(used), len(case.site.rooms) + 1), int)  # the last is for rooms that the site lacks
        for row, index in zip(counts, used.tolist(), strict=True):
            for person in frames[index - 1].people if index else ():
                row[column.get(person.room, -1)] += 1
        return cls(counts[at, :-1], counts[at].sum(axis=1), frames)


class Measure(NamedTuple):
    name: str
    of: Callable[[Case, Answer], float]
    form: str
    """How a value is written, for `format`."""
    more_is_better: bool


class Task(NamedTuple):
    name: str
    cases: Callable[[], Iterable[Case]]
    measures: tuple[Measure, ...]
    real: bool = False

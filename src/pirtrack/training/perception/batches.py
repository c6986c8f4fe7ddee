"""The order in which scenes are shown to the network."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, cycle, islice
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from torch.utils.data import IterableDataset

from pirtrack.signal.resampling import SAMPLES_PER_STEP
from pirtrack.tracking.perception.layout import grid_shape
from pirtrack.tracking.perception.shapes import WINDOW
from pirtrack.training.perception.random_sites import random_size
from pirtrack.training.perception.scenes import Scene, Style, random_scene

BATCH = 16
STREAMS = 21
_SENSOR_ODDS = np.array([0.01, 0.04, 0.12, 0.42, 0.14, 0.17, 0.03, 0.04, 0.02, 0.005, 0, 0.005])


class Course(NamedTuple):
    """One stage of the training."""

    updates: int
    rates: tuple[float, float]
    """The learning rate falls in a straight line between these."""
    steps: int
    """Gradients reach this far back. Memory is carried on through the whole scene."""
    ordinary: bool
    steady_streams: int
    longest_scene: int
    """In steps. Steady scenes are shorter."""


class Lesson(NamedTuple):
    """The next stretch of a batch of scenes that share a grid shape and a number of sensors."""

    stream: int
    fresh: bool
    scenes: Scene  # with a batch axis in front; `samples` is cut into windows (batch, step, sensor, WINDOW)


class Lessons(IterableDataset):
    """Several batches of scenes take turns, so that neighbouring updates see different rooms.

    The first `done` lessons are passed over, without simulating them.
    """

    def __init__(self, course: Course, seed: int, done: int = 0) -> None:
        self.course, self.seed, self.done = course, seed, done

    def __iter__(self) -> Iterator[Lesson]:
        streams = [self._stream(number, len(range(number, self.done, STREAMS))) for number in range(STREAMS)]
        return map(next, islice(cycle(streams), self.done % STREAMS, None))

    def _stream(self, number: int, done: int) -> Iterator[Lesson]:
        course = self.course
        style = Style(number * course.steady_streams % STREAMS < course.steady_streams, course.ordinary)
        for batch in count():
            rng = np.random.default_rng([self.seed, number, course.steps, course.ordinary, batch])
            size = random_size(rng)
            sensors = max(1 + rng.choice(len(_SENSOR_ODDS), p=_SENSOR_ODDS), round(size[0] * size[1] / 20))
            length = rng.uniform(0.35, 1) * course.longest_scene * (0.3 if style.steady else 1)
            lessons = max(round(length / course.steps), 1)
            if done >= lessons:
                done -= lessons
                continue
            steps, first, done = course.steps * lessons, course.steps * done, 0
            scenes = [random_scene(rng, grid_shape(*size), sensors, steps, style) for _ in range(BATCH)]
            whole = [np.stack(arrays) for arrays in zip(*scenes, strict=True)]
            whole[3] = sliding_window_view(whole[3], WINDOW, axis=2)[:, :, ::SAMPLES_PER_STEP].swapaxes(1, 2)
            for start in range(first, steps, course.steps):
                parts = (array[:, start : start + course.steps].copy() for array in whole[3:])
                yield Lesson(number, start == 0, Scene(*whole[:3], *parts))

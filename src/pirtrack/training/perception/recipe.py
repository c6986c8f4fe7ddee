"""Training the shipped network, from the simulator alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from pirtrack.training.optimiser import Descent, half_precision
from pirtrack.training.perception.batches import BATCH, STREAMS, Course, Lessons
from pirtrack.training.perception.losses import WEIGHTS, losses
from pirtrack.training.perception.network import Answer, Memory, Network, blank_levels, blank_memory, follow_levels

COURSES = (
    Course(23100, (2.5e-3, 7e-4), steps=30, ordinary=False, steady_streams=10, longest_scene=1500),
    Course(8400, (7e-4, 1e-5), steps=30, ordinary=True, steady_streams=10, longest_scene=1500),
    Course(13000, (1.6e-3, 1e-5), steps=120, ordinary=True, steady_streams=7, longest_scene=2400),
)
"""Hearing is learned fastest from short stretches. Remembering those who pause takes long ones."""
REPORT_EVERY = 20 * STREAMS
Report = Callable[[str, dict[str, float]], None]


class _Reader:
    """Runs the network through the lessons of one stream, carrying its memory from each to the next."""

    def __init__(self, network: Network, scenes: Any) -> None:
        self._network = network
        self._memory = blank_memory(BATCH, *scenes.pairs.shape[1:3])
        self._levels = blank_levels(BATCH, scenes.pairs.shape[1])

    def read(self, scenes: Any) -> Answer:
        network, usable = self._network, scenes.usable[..., None].transpose(0, 1)
        windows = scenes.samples.transpose(0, 1)
        with half_precision():
            maps, plan, kinds = network.prepare(scenes.cells, scenes.pairs)
            waves, power = network.split_bands(windows)
            levels = []
            for news in zip(power.detach(), usable, strict=True):
                self._levels = follow_levels(self._levels, *news)
                levels.append(self._levels)
            heard = network.listen(windows, waves, power, torch.stack(levels)) + kinds
            memory, answers = self._memory, []
            for inputs in zip(heard, usable, scenes.told.transpose(0, 1), strict=True):
                memory, answer = network.step(memory, *inputs, maps, plan)
                answers.append(answer)
        self._memory = Memory(*(part.detach() for part in memory))
        return Answer(*(torch.stack(parts, 1) for parts in zip(*answers, strict=True)))


def train(share: float, seed: int, report: Report) -> Network:
    """Run this share of each course. `report` gets how far it is, and the recent mean losses."""
    torch.manual_seed(seed)
    network = Network()
    for course in COURSES:
        study(network, course._replace(updates=max(round(share * course.updates), 1)), seed, report)
    return network


def study(network: Network, course: Course, seed: int, report: Report) -> None:
    """One core learns while another simulates."""
    descent = Descent(network, ("bank", "tally.read.2"), weight_decay=0.1)
    readers: dict[int, _Reader] = {}
    recent: dict[str, list[float]] = defaultdict(list)
    # Lessons travel as arrays: handing over tensors waits for the busy worker's interpreter lock.
    loader = DataLoader(Lessons(course, seed), None, collate_fn=tuple, num_workers=1, prefetch_factor=48)
    rates = np.linspace(*course.rates, course.updates).tolist()
    for done, (rate, (stream, fresh, arrays)) in enumerate(zip(rates, loader, strict=False), 1):
        scenes = arrays._make(map(torch.from_numpy, arrays))
        if fresh:
            readers[stream] = _Reader(network, scenes)
        truth = scenes.present, scenes.places, scenes.velocities, scenes.crossings
        parts = losses(readers[stream].read(scenes), scenes.cells.shape[1:3], scenes.walkable, *truth)
        descent.step(torch.stack([WEIGHTS[name] * part for name, part in parts.items()]).sum(), rate)
        for name, part in parts.items():
            recent[name].append(part.item())
        if done % REPORT_EVERY == 0 or done == course.updates:
            report(f"course of {course.updates}, update {done}", {name: fmean(each) for name, each in recent.items()})
            recent.clear()

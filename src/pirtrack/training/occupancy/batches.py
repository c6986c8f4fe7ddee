"""Episodes cut into stretches, side by side, with the network's memory carried from each stretch to the next."""

from __future__ import annotations

import random
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pirtrack.tracking.occupancy.features import QUANTUM
from pirtrack.training.occupancy.episodes import Episode, episode
from pirtrack.training.occupancy.markov import RELATIONS, Places
from pirtrack.training.occupancy.network import ROOM, SECTION

STEPS = 96
"""In one stretch: how far back gradients reach."""
FIRST_SEED = 10**9
"""Benchmarks and tests use lower ones, and so never meet a home that was trained on."""
USES, POOL = 5, 250
"""An episode is used this often, at random times while it is among this many latest of its size."""


class Size(NamedTuple):
    fewest_rooms: int
    most_rooms: int
    lanes: int
    share: float
    busy: bool = False


SIZES = (
    Size(1, 4, 48, 0.1),
    Size(5, 7, 44, 0.4),
    Size(8, 10, 32, 0.3),
    Size(11, 14, 24, 0.13),
    Size(15, 24, 16, 0.05),
    Size(3, 9, 32, 0.16, busy=True),
)


class Batch(NamedTuple):
    """As an Episode, with the axes (step, lane, ...), and rooms padded."""

    rooms: Tensor
    section: Tensor
    links: Tensor
    counts: Tensor
    weights: Tensor
    real: Tensor  # (lane, room, 1)


def _episode(seed: int, size: Size) -> Episode:
    """Most are short, because a cold start is over in an hour."""
    draw = random.Random(-seed - 10**12)
    stretches = draw.choice((2, 3, 4)) if size.busy or draw.random() < 0.55 else draw.randint(12, 56)
    return episode(seed, draw.randint(size.fewest_rooms, size.most_rooms), stretches * STEPS, size.busy)


class Lanes:
    """Homes of one size. What comes next depends only on the seed and on `state`."""

    def __init__(self, size: Size, seed: int, simulator: Executor) -> None:
        self.size, self._simulator = size, simulator
        self._first_seed = FIRST_SEED * (1 + seed) + 10**7 * size.fewest_rooms
        self._episodes: dict[int, Future[Episode]] = {}
        self.state: dict[str, Any] = {
            "drawn": 0,
            "places": [(-1, 0)] * size.lanes,  # each lane's episode and step
            "rooms": torch.zeros(size.lanes, size.most_rooms, ROOM),
            "section": torch.zeros(size.lanes, SECTION),
            "markov": [*Places.blank(size.lanes, rooms=size.most_rooms)],
        }

    def _get(self, number: int) -> Future[Episode]:
        if number not in self._episodes:
            self._episodes[number] = self._simulator.submit(_episode, self._first_seed + number, self.size)
        return self._episodes[number]

    def _draw(self) -> int:
        drawn = self.state["drawn"] = self.state["drawn"] + 1
        newest = min(drawn, self.size.lanes + drawn // USES)
        for coming in range(newest, newest + 8):
            self._get(coming)
        for old in self._episodes.keys() - {number for number, _ in self.state["places"]}:
            if old < newest - POOL:
                del self._episodes[old]
        return random.Random(self._first_seed + drawn).randint(max(newest - POOL, 0), newest)

    def next(self) -> Batch:
        lanes, most, places = self.size.lanes, self.size.most_rooms, self.state["places"]
        stretches = []
        for lane, (number, step) in enumerate(places):
            if number < 0 or step >= len(self._get(number).result().weights):
                number, step = self._draw(), 0
                for memory in (self.state["rooms"], self.state["section"], *self.state["markov"]):
                    memory[lane] = 0
            stretches.append(Episode(*(part[step : step + STEPS] for part in self._get(number).result())))
            places[lane] = number, step + STEPS
        rooms = np.zeros((STEPS, lanes, most, stretches[0].rooms.shape[-1]), np.int8)
        section = np.zeros((STEPS, lanes, stretches[0].section.shape[-1]), np.int8)
        links, counts = np.zeros((STEPS, lanes, RELATIONS * most, most), np.int8), np.zeros((STEPS, lanes, most), int)
        weights, real = np.zeros((STEPS, lanes), np.float32), torch.zeros(lanes, most, 1)
        for lane, stretch in enumerate(stretches):
            steps, size = stretch.counts.shape
            rooms[:steps, lane, :size], section[:steps, lane] = stretch.rooms, stretch.section
            links[:steps, lane, : RELATIONS * size, :size] = stretch.links
            counts[:steps, lane, :size], weights[:steps, lane], real[lane, :size] = stretch.counts, stretch.weights, 1
        kind = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        inputs = (torch.from_numpy(part).to(kind).mul_(QUANTUM) for part in (rooms, section, links))
        return Batch(*inputs, torch.from_numpy(counts), torch.from_numpy(weights), real)  # type: ignore[call-arg]

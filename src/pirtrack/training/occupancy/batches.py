"""Episodes cut into stretches, side by side, with the network's memory carried from each stretch to the next."""

from __future__ import annotations

import random
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pirtrack.tracking.occupancy.features import QUANTUM
from pirtrack.tracking.occupancy.seatings import listed
from pirtrack.training.occupancy.episodes import Episode, episode
from pirtrack.training.occupancy.markov import Tables
from pirtrack.training.occupancy.network import blank_memories

STEPS = 96
"""In one stretch: how far back gradients reach."""
MOST_LANES = 40
FIRST_SEED = 10**9
"""Benchmarks and tests use lower ones, and so never meet a home that was trained on."""
_GROUPS = {1: 1, 2: 1, 3: 1, 4: 2, 5: 4, 6: 7, 7: 8, 8: 5, 9: 3, 10: 3, 11: 2, 12: 1, 15: 1, 22: 1}
SIZES = [rooms for turn in range(8) for rooms, groups in _GROUPS.items() if (turn + rooms) % 8 < groups]
"""The numbers of rooms of the groups of lanes, which take turns. No step is used twice, and a home's stretches come far
apart: otherwise the network learns to know each home by its habits, and who lives there by heart."""
STILL_SHARE, STILL_AFTER = 0.35, 14
"""Of the homes, after this many in each lane, this share has people who hardly stir when they sit, as real ones do."""
REPEATING_SHARE = 0.2
"""Late in a run, of the homes: restless people set off sensors on a beat, which is otherwise the sign of a fault."""
_LATE = 10**6  # late episodes are numbered from this on
_AHEAD = 8  # episodes


class Batch(NamedTuple):
    """As an Episode, with the axes (step, lane, ...)."""

    rooms: Tensor
    section: Tensor
    links: Tensor
    counts: Tensor
    weights: Tensor
    seatings: Tensor  # the true one's number, or -1 where more are in than can be seated


def _episode(seed: int, rooms: int, still_share: float, is_late: bool) -> Episode:
    """Most are short, because a cold start is over in an hour."""
    draw = random.Random(-seed - 10**12)
    busy = rooms <= 10 and draw.random() < 0.42
    stretches = draw.choice((2, 3, 4)) if busy or draw.random() < 0.35 else round(7 * 8 ** draw.random())
    stillness = 3 * 15 ** draw.random() if draw.random() < still_share else 1
    if is_late and not busy and draw.random() < REPEATING_SHARE:
        return episode(seed, rooms, 8 * STEPS, False, 0.1, repeats_s=draw.uniform(45, 150), blind_seats=0)
    return episode(seed, rooms, stretches * STEPS, busy, stillness)


class Lanes:
    """Homes of one size. What comes next depends only on the seed and on `state`."""

    def __init__(self, group: int, seed: int, simulator: Executor) -> None:
        self._rooms = rooms = SIZES[group]
        self._simulator, self.tables = simulator, Tables.of(rooms)
        self._lanes = min(round(500 / rooms**1.4 if rooms <= 12 else 220 / rooms), MOST_LANES)  # at like cost
        self._first_seed = FIRST_SEED * (1 + seed) + 10**7 * group
        self._episodes: dict[int, Future[Episode]] = {}
        seatings = np.array(listed(rooms))
        self._numbers = np.zeros((rooms + 2,) * seatings.shape[1], int)
        self._numbers[*seatings.T] = range(len(seatings))
        self.state: dict[str, Any] = {
            "drawn": 0,
            "places": [(-1, 0)] * self._lanes,  # each lane's episode and step
            "memories": blank_memories(self._lanes, rooms),
        }

    def _get(self, number: int) -> Future[Episode]:
        if number not in self._episodes:
            seed, still_share = self._first_seed + number, STILL_SHARE * (number > STILL_AFTER * self._lanes)
            self._episodes[number] = self._simulator.submit(_episode, seed, self._rooms, still_share, number > _LATE)
        return self._episodes[number]

    def _draw(self, is_late: bool) -> int:
        drawn = self.state["drawn"] = max(self.state["drawn"], _LATE * is_late) + 1
        for coming in range(drawn, drawn + _AHEAD):
            self._get(coming)
        return drawn

    def next(self, is_late: bool = False) -> Batch:
        places, stretches = self.state["places"], []
        for lane, (number, step) in enumerate(places):
            if number < 0 or step + STEPS // 4 > len(self._get(number).result().weights):
                self._episodes.pop(number, None)
                number, step = self._draw(is_late), 0
                for memory in self.state["memories"].values():
                    memory[lane] = 0
            stretches.append([part[step : step + STEPS] for part in self._get(number).result()])
            places[lane] = number, step + STEPS
        arrays = [np.zeros((STEPS, self._lanes, *part.shape[1:]), part.dtype) for part in stretches[0]]
        for lane, stretch in enumerate(stretches):
            for array, part in zip(arrays, stretch, strict=True):
                array[: len(part), lane] = part
        *inputs, counts, weights = map(torch.from_numpy, arrays)
        kind = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        rooms, section, links = (part.to(kind).mul_(QUANTUM) for part in inputs)
        return Batch(rooms, section, links, counts[..., :-1].long(), weights, self._seatings(counts.numpy()))

    def _seatings(self, counts: np.ndarray) -> Tensor:
        so_far, most = counts.cumsum(axis=-1), self._numbers.ndim
        places = tuple((so_far <= person).sum(axis=-1) for person in range(most))
        return torch.from_numpy(np.where(so_far[..., -2] <= most, self._numbers[places], -1))

"""Training the slow stage, from the simulator alone. A run that was stopped goes on where it was."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from pirtrack.formats.atomic import replacing
from pirtrack.tracking.perception.evidence import FEATURES
from pirtrack.tracking.perception.shapes import UNKNOWN_COUNT
from pirtrack.training.counting.evenings import MOST_CELLS, Evening, Kind, cached_evening
from pirtrack.training.counting.network import COUNTS, HIDDEN, QUIET, SEAT_MAPS, Answer, Memory, Network
from pirtrack.training.optimiser import Descent
from pirtrack.training.tracing import traced

BATCH, STRETCH, ROUND = 24, 96, 500  # evenings, summaries, updates
_QUIET_WEIGHT = 4.0  # a quiet summary lasts ten times as long as another
_WEIGHTS = {"count": 1.0, "place": 0.45, "crossing": 1.0}
_JITTER = np.repeat([0.04, 0.25, 0], [15, 4, FEATURES - QUIET])
"""Loudness and what is told of the room are shifted anew for each stretch, so that no evening is known by them."""
Report = Callable[[str], None]


class Course(NamedTuple):
    evenings: int
    empties: int
    desks: int
    updates: int
    rate: float
    """It falls from this in a straight line to nothing."""


COURSES = (Course(265, 0, 0, 1500, 8e-3), Course(320, 80, 45, 800, 4e-3))
"""The second dwells on the two kinds that are most easily confused."""


def blank_memory(batch: int, places: int) -> Memory:
    people = torch.tensor(UNKNOWN_COUNT).repeat(batch, 1)
    shapes = (SEAT_MAPS, places), (3, 5), (4, HIDDEN)
    return Memory(people, *(torch.zeros(batch, *shape) for shape in shapes))


class Reader:
    """Goes through a batch of evenings in stretches, and takes up another wherever one ends."""

    def __init__(self, evenings: Sequence[Evening], rng: np.random.Generator) -> None:
        self._evenings, self._rng = evenings, rng
        self._places = [(evenings[0], len(evenings[0].cells))] * BATCH
        self.memory = blank_memory(BATCH, MOST_CELLS)

    def next(self) -> list[Tensor]:
        """Features, maps and cells, and which summaries there are."""
        arrays = [np.zeros((BATCH, STRETCH, *part.shape[1:]), part.dtype) for part in self._evenings[0]]
        there = np.zeros((BATCH, STRETCH), np.float32)
        for row, (evening, start) in enumerate(self._places):
            if start + STRETCH // 4 > len(evening.cells):
                evening, start = self._take_up(row)
            for array, part in zip(arrays, evening, strict=True):
                array[row, : len(part) - start] = part[start : start + STRETCH]
            there[row, : len(evening.cells) - start] = 1
            self._places[row] = evening, start + STRETCH
        features, maps, cells = map(torch.from_numpy, arrays)
        jitter = torch.from_numpy(self._rng.normal(0, _JITTER, (BATCH, 1, FEATURES))).float()
        return [features + jitter, maps.float(), cells.long(), torch.from_numpy(there)]

    def _take_up(self, row: int) -> tuple[Evening, int]:
        """From its start, or from anywhere: after a restart that kept who is where, or one that kept nothing."""
        evening, way = self._evenings[self._rng.choice(len(self._evenings))], self._rng.random()
        # Quiets are drawn out, which makes fidgets rarer at no cost.
        extra = self._rng.poisson(self._rng.uniform(0, 2), len(evening.cells)) * (evening.features[:, QUIET] > 0)
        evening = Evening(*(part.repeat(1 + extra, axis=0) for part in evening))
        start = 0 if way < 0.55 else int(self._rng.integers(len(evening.cells)))
        for part, blank in zip(self.memory, blank_memory(1, MOST_CELLS), strict=True):
            part[row] = blank[0]
        if way > 0.65:
            cells = evening.cells[start][evening.cells[start] >= 0].tolist()
            self.memory.people[row] = torch.eye(COUNTS)[len(cells)]
            self.memory.seats[row, :, cells] = 1
        return evening, start


def losses(answer: Answer, features: Tensor, maps: Tensor, cells: Tensor, there: Tensor) -> dict[str, Tensor]:
    inside, weights = cells >= 0, there * torch.where(features[..., QUIET] > 0, _QUIET_WEIGHT, 1.0)
    counts, weights = inside.sum(-1), weights / (2 * weights.numel())
    chance = (answer.people * one_hot(counts, COUNTS)).sum(-1)
    at = cells.clamp(min=0)
    live = (answer.live[..., None] * maps[:, :, :2].gather(3, at[:, :, None].expand(-1, -1, 2, -1))).sum(2)
    surprise = -((answer.seated.gather(2, at) + live + 1e-3).log() * inside).sum(-1) / counts.clamp(min=1).sqrt()
    before = inside[:, (torch.arange(inside.shape[1]) - 3).clamp(min=0)]
    crossed = torch.stack([(inside & ~before).any(-1), (before & ~inside).any(-1)], -1).float()
    crossing = binary_cross_entropy_with_logits(answer.crossings, crossed, reduction="none").sum(-1)
    return {
        "count": -((chance + 1e-4).log() * weights).sum(),
        "place": (surprise * weights).sum(),
        "crossing": (crossing * there).mean(),
    }


def train(folder: Path, share: float, seed: int, report: Report) -> Network:
    """Run this share of each course. The folder keeps the evenings, and a checkpoint after each round."""
    torch.manual_seed(seed)
    network, checkpoint, end = Network(), folder / f"counting-{seed}-{share:g}.checkpoint", 0
    descent = Descent(network, ("odds", "gates"), weight_decay=0.15)
    if checkpoint.exists():
        descent.restore(torch.load(checkpoint, weights_only=True))
    for course in COURSES:
        *counts, updates = (math.ceil(max(share, 1e-9) * whole) for whole in course[:4])
        kinds = zip(get_args(Kind), counts, strict=True)
        evenings = [cached_evening(folder, seed, number, kind) for kind, count in kinds for number in range(count)]
        start, end = end, end + updates
        while (done := descent.updates) < end:
            reader, recent = Reader(evenings, np.random.default_rng([seed, done])), defaultdict(list)
            for update in range(done, min(done + ROUND, end)):
                features, maps, cells, there = reader.next()
                answer, memory = network(features, maps, reader.memory)
                reader.memory = Memory(*(part.detach().clone() for part in memory))
                parts = losses(answer, features, maps, cells, there)
                loss = torch.stack([_WEIGHTS[name] * part for name, part in parts.items()]).sum()
                descent.step(loss, course.rate * (1 - (update - start) / updates))
                for name, part in parts.items():
                    recent[name].append(part.item())
            with replacing(checkpoint) as draft:
                torch.save(descent.state(), draft)
            report(f"{descent.updates} of {end}: " + ", ".join(f"{k} {fmean(v):.3f}" for k, v in recent.items()))
    return network.eval()


class _Step(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor, maps: Tensor, *memory: Tensor) -> tuple[Tensor, ...]:
        answer, after = self.network(features[None, None], maps[None, None], Memory(*(part[None] for part in memory)))
        return answer.seated[0, 0], answer.live[0, 0], *(part[0] for part in after)


def export(network: Network, folder: Path) -> None:
    """Write counting.onnx, which takes one summary."""
    inputs = {"features": torch.zeros(FEATURES), "maps": torch.zeros(4, 35)}
    inputs |= {name: part[0] for name, part in blank_memory(1, 35)._asdict().items()}
    outputs = ["seated", "live", *(f"next_{name}" for name in Memory._fields)]
    with replacing(folder / "counting.onnx") as draft:
        draft.write_bytes(
            traced(_Step(network).eval(), inputs, outputs, {"maps": {1: "points"}, "seats": {1: "points"}})
        )

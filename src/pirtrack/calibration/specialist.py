"""A small network for one calibrated room, trained on its twin to find those who move."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from pirtrack.calibration.model.optics import Optics
from pirtrack.calibration.twin import STEPS, SingleWalks, single_walks
from pirtrack.progress import Progress
from pirtrack.signal.resampling import SAMPLES_PER_STEP
from pirtrack.site import Site
from pirtrack.tracking.perception.layout import Layout, lay_out
from pirtrack.tracking.perception.shapes import WINDOW
from pirtrack.training.optimiser import Descent, half_precision
from pirtrack.training.perception.network import filter_bank
from pirtrack.training.tracing import traced

_BANDS, _MEMORY = 8, 224
_BATCH, _STRETCH, _SCENE, _STREAMS = 48, 30, 150, 4
"""Gradients reach back one stretch; memory is carried through a scene."""
_CROWD_ODDS = torch.tensor([0.14, 0.48, 0.33, 0.05])
_LEARNING_RATE = 7e-3
_WALKERS_A_ROUND, _MOST_WALKERS = 5, 1000
STEPS_A_ROUND = 30


class _Network(nn.Module):
    def __init__(self, sensors: int, points: int) -> None:
        super().__init__()
        self.bank = filter_bank(_BANDS)
        self.encode = nn.Linear(sensors * (3 * _BANDS + 10), _MEMORY)
        self.memory = nn.LSTM(_MEMORY, _MEMORY)
        self.combine = nn.Linear(2 * _MEMORY, _MEMORY)
        self.answer = nn.Linear(_MEMORY, points)

    def forward(self, windows: Tensor, recent: Tensor, lasting: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(step, batch, sensor, WINDOW) to logits (step, batch, point), and the next state."""
        waves = self.bank(windows).float()
        cosines, sines = (waves * waves).split(_BANDS, dim=-1)
        power = torch.log(cosines + sines + 3e-3) / 2 + 0.5
        features = torch.cat([2 * windows[..., -10:], 2 * waves / (waves.abs() + 0.7), power], dim=-1)
        encoded = silu(2 * self.encode(features.flatten(2)))
        remembered, (recent, lasting) = self.memory(encoded, (recent, lasting))
        return 3 * self.answer(silu(self.combine(torch.cat([2 * remembered, encoded], dim=-1)))), recent, lasting


class _Batch(NamedTuple):
    windows: Tensor  # (step, batch, sensor, WINDOW)
    points: Tensor  # (step, batch, person x 4)
    shares: Tensor  # the same: the part of the density that should lie on each


def _scenes(walkers: SingleWalks, layout: Layout, rails: np.ndarray) -> Iterator[list[_Batch]]:
    """Batches of crowds: single walkers from any moment of their walks, added and clipped."""
    points, shares = map(torch.from_numpy, layout.spread_over_points(walkers.places))
    shares = shares.float() * torch.from_numpy(walkers.moving)[..., None]
    lead = WINDOW // SAMPLES_PER_STEP - 1
    signals = torch.from_numpy(walkers.signals).unfold(2, (_SCENE + lead) * SAMPLES_PER_STEP, SAMPLES_PER_STEP)
    _, half, fitted_knee = torch.from_numpy(rails).float().T[..., None]
    while True:
        who, start = (torch.randint(most, (_BATCH, len(_CROWD_ODDS))) for most in (len(signals), STEPS - _SCENE - lead))
        others = torch.multinomial(_CROWD_ODDS, _BATCH, replacement=True)
        there = (torch.arange(len(_CROWD_ODDS)) <= others[:, None])[..., None, None]
        summed = (signals[who, :, start] * there).sum(1)
        # One walker seldom reaches the rails, and so leaves in doubt how softly they bend.
        knee = torch.where(torch.rand(_BATCH, 1, 1) < 0.5, fitted_knee, 0.95)
        clipped = half * (torch.tanh(knee * summed) / knee).clamp(-1, 1) + 0.008 * torch.randn_like(summed)
        clipped *= torch.rand(*clipped.shape[:2], 1) > 0.01  # a faulty sensor
        steps = who[..., None], start[..., None] + lead + torch.arange(_SCENE)
        wanted = (shares[steps] * there).permute(2, 0, 1, 3).flatten(2)
        whole = _Batch(
            clipped.unfold(2, WINDOW, SAMPLES_PER_STEP).permute(2, 0, 1, 3),
            points[steps].permute(2, 0, 1, 3).flatten(2),
            wanted / wanted.sum(-1, keepdim=True).clamp(min=1),
        )
        yield [_Batch(*parts) for parts in zip(*(each.split(_STRETCH) for each in whole), strict=True)]


def train_specialist(
    site: Site, room: str, optics: Optics, path: np.ndarray, rounds: int, progress: Progress
) -> np.ndarray:
    """The bytes of the ONNX graph of one step. The same input gives the same network, however busy the machine."""
    layout = lay_out(site, room)
    torch.manual_seed(0)
    network = _Network(len(layout.pairs), layout.walkable.size)
    descent = Descent(network, ("bank", "answer"), weight_decay=0.05)
    walkers = single_walks(
        site, room, optics, path, min(_WALKERS_A_ROUND * rounds, _MOST_WALKERS), np.random.default_rng(0)
    )
    scenes = _scenes(walkers, layout, optics.rails)
    streams, steps = [_losses(network, scenes) for _ in range(_STREAMS)], rounds * STEPS_A_ROUND
    for step in range(steps):
        descent.step(next(streams[step % _STREAMS]), _LEARNING_RATE * (1 - step / steps))
        progress(step / steps)
    return _graph(network, len(layout.pairs))


def _losses(network: _Network, scenes: Iterator[list[_Batch]]) -> Iterator[Tensor]:
    for scene in scenes:
        state = [torch.zeros(1, _BATCH, _MEMORY)] * 2
        for windows, points, shares in scene:
            with half_precision():
                logits, *state = network(windows, *(part.detach() for part in state))
            yield -(logits.float().log_softmax(-1).gather(2, points) * shares).sum(-1).mean()


def _graph(network: _Network, sensors: int) -> np.ndarray:
    inputs = torch.zeros(1, 1, sensors, WINDOW), *torch.zeros(2, 1, 1, _MEMORY)
    return np.frombuffer(traced(network, dict(zip(("windows", "recent", "lasting"), inputs, strict=True))), np.uint8)

"""Training the perception network, from the simulator alone. A run that was stopped goes on where it was."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from pirtrack.formats.atomic import replacing
from pirtrack.training.optimiser import Descent, half_precision
from pirtrack.training.perception.batches import STREAMS, Course, Lessons
from pirtrack.training.perception.losses import WEIGHTS, losses
from pirtrack.training.perception.network import Answer, Memory, Network, blank_levels, blank_memory, follow_levels

COURSES = (
    Course(23100, (2.5e-3, 7e-4), steps=30, ordinary=False, steady_streams=10, longest_scene=1500),
    Course(8400, (7e-4, 1e-5), steps=30, ordinary=True, steady_streams=10, longest_scene=1500),
    Course(13000, (1.6e-3, 1e-5), steps=120, ordinary=True, steady_streams=7, longest_scene=2400),
)
"""Hearing is learned fastest from short stretches. Remembering those who pause takes long ones."""
CHECKPOINT_EVERY = 20 * STREAMS
Report = Callable[[str], None]


def _read(network: Network, scenes: Any, before: list[Tensor]) -> tuple[Answer, list[Tensor]]:
    """Run the network through a lesson. The list holds its memory and its levels, from one lesson to the next."""
    usable, windows = scenes.usable[..., None].transpose(0, 1), scenes.samples.transpose(0, 1)
    memory, levels, answers = Memory(*before[:-1]), before[-1:], []
    with half_precision():
        maps, plan, kinds = network.prepare(scenes.cells, scenes.pairs)
        waves, power = network.split_bands(windows)
        for news in zip(power.detach(), usable, strict=True):
            levels.append(follow_levels(levels[-1], *news))
        heard = network.listen(windows, waves, power, torch.stack(levels[1:])) + kinds
        for inputs in zip(heard, usable, scenes.told.transpose(0, 1), strict=True):
            memory, answer = network.step(memory, *inputs, maps, plan)
            answers.append(answer)
    after = [part.detach() for part in (*memory, levels[-1])]
    return Answer(*(torch.stack(parts, 1) for parts in zip(*answers, strict=True))), after


def train(folder: Path, share: float, seed: int, report: Report) -> Network:
    """Run this share of each course. The folder keeps a checkpoint of each."""
    torch.manual_seed(seed)
    network = Network()
    for number, course in enumerate(COURSES, 1):
        checkpoint = folder / f"perception-{seed}-{share:g}-{number}.checkpoint"
        study(network, course._replace(updates=max(round(share * course.updates), 1)), seed, checkpoint, report)
    return network


def study(network: Network, course: Course, seed: int, checkpoint: Path, report: Report) -> None:
    """One core learns while another simulates."""
    descent = Descent(network, ("bank", "tally.read.2"), weight_decay=0.1)
    memories: dict[int, list[Tensor]] = {}  # by stream
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        descent.restore(saved["descent"])
        memories = saved["memories"]
    if descent.updates == course.updates:
        return
    recent: dict[str, list[float]] = defaultdict(list)
    # Lessons travel as arrays: handing over tensors waits for the busy worker's interpreter lock.
    lessons = Lessons(course, seed, descent.updates)
    loader = DataLoader(lessons, None, collate_fn=tuple, num_workers=1, prefetch_factor=48)
    rates = np.linspace(*course.rates, course.updates)[descent.updates :].tolist()
    for rate, (stream, fresh, arrays) in zip(rates, loader, strict=False):
        scenes = arrays._make(map(torch.from_numpy, arrays))
        if fresh:
            memories[stream] = [*blank_memory(*scenes.pairs.shape[:3]), blank_levels(*scenes.pairs.shape[:2])]
        answer, memories[stream] = _read(network, scenes, memories[stream])
        truth = scenes.present, scenes.places, scenes.velocities, scenes.crossings
        parts = losses(answer, scenes.cells.shape[1:3], scenes.walkable, *truth)
        descent.step(torch.stack([WEIGHTS[name] * part for name, part in parts.items()]).sum(), rate)
        for name, part in parts.items():
            recent[name].append(part.item())
        if descent.updates % CHECKPOINT_EVERY == 0 or descent.updates == course.updates:
            with replacing(checkpoint) as draft:
                torch.save({"descent": descent.state(), "memories": memories}, draft)
            means = ", ".join(f"{name} {fmean(each):.3f}" for name, each in recent.items())
            report(f"{descent.updates} of {course.updates}: {means}")
            recent.clear()

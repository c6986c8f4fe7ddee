"""Training the occupancy network, from the household simulator alone."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.tracking.occupancy.features import QUANTUM
from pirtrack.tracking.occupancy.network import MEMORIES
from pirtrack.training.gated_memory import remember
from pirtrack.training.occupancy import markov
from pirtrack.training.occupancy.batches import FIRST_SEED, SIZES, Batch, Lanes
from pirtrack.training.occupancy.episodes import episode
from pirtrack.training.occupancy.markov import Tables
from pirtrack.training.occupancy.network import ROOM_COUNTS, TOTALS, Network
from pirtrack.training.optimiser import Descent, half_precision

UPDATES, HORIZON = 12_500, 1.2
"""The rate would reach nothing at this multiple of the updates. Going on to there did worse in a real home."""
RATE, DECAYING_SHARE = 2.2e-3, 0.7
LATE_FROM = 0.88
CHECKPOINT_EVERY = 500
AVERAGED_SHARE = 0.15
"""The result is a running mean over about this last share of the updates. Single ones lean towards the latest homes."""
_LOSS_WEIGHTS = {"occupancy": 1.0, "count": 0.5, "total": 1.2, "seating": 0.6, "crowd": 0.15}
_EXAMPLES = 40  # episodes, by which the inputs are standardised
_USUAL_WEIGHT = 9.0  # of a step, so that the losses read as nats


class Run(NamedTuple):
    counts: Tensor  # (step, lane, room, count): the logarithm of the chance
    totals: Tensor  # (step, lane, total): the same
    odds: Tensor  # (step, lane, seating)
    crowd: Tensor  # (step, lane, place, 1)


def blank_network() -> Network:
    examples = [episode(FIRST_SEED - 1 - number, 3 + number % 8, 300) for number in range(_EXAMPLES)]
    network = Network(examples[0].rooms.shape[-1], examples[0].section.shape[-1])
    for part, layer in enumerate((network.room_inputs, network.section_inputs)):
        layer.standardise(torch.cat([torch.from_numpy(each[part]).flatten(0, -2) for each in examples]) * QUANTUM)
    return network


def _remembered(memory: Tensor, candidates: Tensor, shares: Tensor) -> Tensor:
    return torch.stack([memory := remember(memory, *news) for news in zip(candidates, shares, strict=True)])


def run(network: Network, memories: dict[str, Tensor], inputs: Sequence[Tensor], tables: Tables) -> Run:
    """The inputs are (step, lane, ...). The memories are replaced by those after the last step."""
    rooms, section, *proposed = network.listen(*inputs)
    before = _remembered(memories["before"], *proposed)
    rooms, section, moves = network.set_rates(rooms, section, before, inputs[1], inputs[2], tables.at_least)
    path = [(memories["seatings"], memories["crowd"])]
    indices = [table.expand(len(path[0][0]), -1) for table in (tables.joined, tables.parted)]
    for each in zip(*moves, strict=True):
        path.append(markov.step(*path[-1], markov.Moves(*each), *indices))
    odds, crowd = (torch.stack(parts) for parts in zip(*path[1:], strict=True))
    chances = markov.marginals(odds, tables.at_least)
    rooms, section, *proposed = network.weigh(rooms, section, chances, crowd)
    after = _remembered(memories["after"], *proposed)
    last = (each[-1].detach().clone() for each in (before, odds, crowd, after))
    memories.update(zip(MEMORIES, last, strict=True))
    counts, totals = (logits.log_softmax(-1) for logits in network.answer(rooms, section, after, chances))
    return Run(counts, totals, odds, crowd)


def _losses(network: Network, lanes: Lanes, batch: Batch) -> Tensor:
    """Of whether each room is occupied, of how many it then holds, of the total, and of the two Markov filters."""
    counts, totals, odds, crowd = run(network, lanes.state["memories"], batch[:3], lanes.tables)
    true_total, seating = batch.counts.sum(-1, keepdim=True), batch.seatings.clamp(min=0)[..., None]
    of_count = -counts.gather(-1, batch.counts.clamp(max=ROOM_COUNTS - 1)[..., None])[..., 0]
    of_occupancy = -torch.where(batch.counts > 0, counts[..., 1:].logsumexp(-1), counts[..., 0])
    of_total = -totals.gather(-1, true_total.clamp(max=TOTALS - 1))[..., 0]
    of_seating = -(odds.gather(-1, seating)[..., 0] + 1e-9).log() * (batch.seatings >= 0)
    of_crowd = 4 * (((crowd[..., :-1, 0] + 0.3).sqrt() - (batch.counts + 0.3).sqrt()) ** 2).sum(-1)
    parts = torch.stack([of_occupancy.sum(-1), (of_count - of_occupancy).sum(-1), of_total, of_seating, of_crowd])
    size = (true_total[..., 0].float().mean(0) / 2).clamp(min=1) ** 0.5  # or offices would outweigh homes
    return (parts * batch.weights / size).mean((1, 2)) / _USUAL_WEIGHT


def train(checkpoint: Path, share: float, seed: int, report: Callable[[str], None]) -> Network:
    """Goes on from the checkpoint, if there is one, to the same end as an unbroken run."""
    torch.manual_seed(seed)
    network, updates = blank_network(), max(round(share * UPDATES), 1)
    descent = Descent(network, ("total_answer.2", "rates"), weight_decay=0.15)
    mean = parameters_to_vector(network.parameters()).detach()
    # The simulator makes many small objects, and each collection would go through all of torch.
    with ProcessPoolExecutor(1, get_context("spawn"), gc.freeze) as simulator:
        groups = [Lanes(group, seed, simulator) for group in range(len(SIZES))]
        if checkpoint.exists():
            saved = torch.load(checkpoint, weights_only=True)
            if saved["seed"] != seed or saved["descent"]["updates"] > updates:
                raise InputError(f"{checkpoint}: is from another seed or a longer run; name another folder")
            descent.restore(saved["descent"])
            mean = saved["mean"]
            for lanes, state in zip(groups, saved["lanes"], strict=True):
                lanes.state = state
        recent = []
        while (done := descent.updates) < updates:
            lanes = groups[done % len(groups)]
            with half_precision():
                losses = _losses(network, lanes, lanes.next(done >= LATE_FROM * updates))
            rate = RATE * min((1 - done / (HORIZON * updates)) / DECAYING_SHARE + 0.005, 1)
            descent.step(losses @ torch.tensor([*_LOSS_WEIGHTS.values()]), rate)
            mean.lerp_(parameters_to_vector(network.parameters()).detach(), 1 / (1 + AVERAGED_SHARE * done))
            recent.append(losses.detach())
            if descent.updates % CHECKPOINT_EVERY == 0 or descent.updates == updates:
                with replacing(checkpoint) as draft:
                    torch.save(
                        {
                            "seed": seed,
                            "descent": descent.state(),
                            "mean": mean,
                            "lanes": [s.state for s in groups],
                        },
                        draft,
                    )
                means = zip(_LOSS_WEIGHTS, torch.stack(recent).mean(0).tolist(), strict=True)
                report(f"{done + 1} of {updates}: " + ", ".join(f"{name} {loss:.3f}" for name, loss in means))
                recent.clear()
        simulator.shutdown(cancel_futures=True)
    vector_to_parameters(mean, network.parameters())
    return network

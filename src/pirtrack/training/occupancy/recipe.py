"""Training the occupancy network, from the household simulator alone."""

from __future__ import annotations

import random
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.training.occupancy import markov
from pirtrack.training.occupancy.batches import SIZES, Batch, Lanes
from pirtrack.training.occupancy.episodes import episode
from pirtrack.training.occupancy.network import ROOM_COUNTS, TOTALS, Network
from pirtrack.training.optimiser import Descent, half_precision

UPDATES = 15_000
RATE, DECAYING_SHARE = 2.2e-3, 0.7
CHECKPOINT_EVERY = 500
AVERAGED_FROM = 0.6
"""The result is the mean of the checkpoints from this share on. Single ones lean towards the homes last seen."""
_LOSS_WEIGHTS = {"occupancy": 1.0, "count": 0.5, "total": 1.2, "one": 0.4, "two": 0.4, "crowd": 0.25}
_USUAL_WEIGHT = 9.0  # of a step, so that the losses read as nats


def blank_network() -> Network:
    example = episode(0, 1, 2)
    return Network(example.rooms.shape[-1], example.section.shape[-1])


def _losses(network: Network, lanes: Lanes, batch: Batch) -> Tensor:
    """Of whether each room is occupied, of how many it then holds, of the total, and of the Markov filters."""
    own, shared = network.listen(batch.rooms, batch.section)
    path = [markov.Places(*lanes.state["markov"])]
    for moves in zip(*network.rates(own, batch.links, batch.real), strict=True):
        path.append(markov.step(path[-1], markov.Moves(*moves)))
    lanes.state["markov"] = [memory.detach().clone() for memory in path[-1]]
    places = markov.Places(*(torch.stack(parts) for parts in zip(*path[1:], strict=True)))
    own, shared = network.add_places(own, shared, *(seen := markov.features(places)))
    own = own + (1e4 * (batch.real - 1)).to(own.dtype)  # padding hears nothing, and so says nothing
    memories = [(lanes.state["rooms"], lanes.state["section"])]
    for inputs in zip(own, shared, batch.links, strict=True):
        memories.append(network.step(*memories[-1], *inputs))
    lanes.state["rooms"], lanes.state["section"] = (memory.detach().clone() for memory in memories[-1])
    rooms, section = (torch.stack(parts) for parts in zip(*memories[1:], strict=True))
    counts, totals = (logits.log_softmax(-1) for logits in network.answer(rooms, section, seen[0], shared, batch.real))
    true_total = batch.counts.sum(-1, keepdim=True)
    of_count = -counts.gather(-1, batch.counts.clamp(max=ROOM_COUNTS - 1)[..., None])[..., 0]
    of_occupancy = -torch.where(batch.counts > 0, counts[..., 1:].logsumexp(-1), counts[..., 0])
    of_total = -totals.gather(-1, true_total.clamp(max=TOTALS - 1))[..., 0]
    real = batch.real[..., 0]
    of_rooms = (of_occupancy * real).sum(-1), ((of_count - of_occupancy) * real).sum(-1)
    parts = torch.stack([*of_rooms, of_total, *markov.losses(places, batch.counts).unbind(-1)])
    crowd = (true_total[..., 0].float().mean(0) / 2).clamp(min=1) ** 0.5  # or offices would outweigh homes
    return (parts * batch.weights / crowd).mean((1, 2)) / _USUAL_WEIGHT


def train(checkpoint: Path, share: float, seed: int, report: Callable[[str], None]) -> Network:
    """Goes on from the checkpoint, if there is one, to the same end as an unbroken run."""
    torch.manual_seed(seed)
    network, updates = blank_network(), max(round(share * UPDATES), 1)
    descent = Descent(network, ("total_answer.2", "rates.logits"), weight_decay=0.05)
    late: list[Tensor] = []
    with ProcessPoolExecutor(1, get_context("spawn")) as simulator:
        every_size = [Lanes(size, seed, simulator) for size in SIZES]
        if checkpoint.exists():
            saved = torch.load(checkpoint, weights_only=True)
            if saved["seed"] != seed or saved["descent"]["updates"] > updates:
                raise InputError(f"{checkpoint}: is from another seed or a longer run; name another folder")
            descent.restore(saved["descent"])
            late = saved["late"]
            for lanes, state in zip(every_size, saved["lanes"], strict=True):
                lanes.state = state
        recent = []
        while (done := descent.updates) < updates:
            (lanes,) = random.Random(f"{seed} {done}").choices(every_size, [size.share for size in SIZES])
            with half_precision():
                losses = _losses(network, lanes, lanes.next())
            rate = RATE * min((1 - done / updates) / DECAYING_SHARE + 0.005, 1)
            descent.step(losses @ torch.tensor([*_LOSS_WEIGHTS.values()]), rate)
            recent.append(losses.detach())
            if descent.updates % CHECKPOINT_EVERY == 0 or descent.updates == updates:
                if descent.updates >= AVERAGED_FROM * updates:
                    late.append(parameters_to_vector(network.parameters()).detach())
                with replacing(checkpoint) as draft:
                    torch.save(
                        {
                            "seed": seed,
                            "descent": descent.state(),
                            "late": late,
                            "lanes": [s.state for s in every_size],
                        },
                        draft,
                    )
                means = zip(_LOSS_WEIGHTS, torch.stack(recent).mean(0).tolist(), strict=True)
                report(f"{done + 1} of {updates}: " + ", ".join(f"{name} {loss:.3f}" for name, loss in means))
                recent.clear()
        simulator.shutdown(cancel_futures=True)
    vector_to_parameters(torch.stack(late).mean(0), network.parameters())
    return network

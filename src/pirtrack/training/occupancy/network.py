"""A network on the graph of rooms, for any plan.

At each step a room hears its own inputs, then its neighbours and the section. From that and a memory come the rates of
the Markov filters. Their beliefs and a second memory give the answer. Only the memories and the filters are loops.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from pirtrack.tracking.occupancy.features import LINKS
from pirtrack.tracking.occupancy.network import MEMORIES
from pirtrack.tracking.occupancy.seatings import seatings
from pirtrack.training.gated_memory import GatedMemory
from pirtrack.training.occupancy import markov
from pirtrack.training.occupancy.markov import FEATURES, Moves, Rates

MEMORY = 32
"""Memories are (..., node, MEMORY): one for each room, and last the section's."""
HEARD, MESSAGE, HIDDEN = 96, 24, 64
ROOM_COUNTS, TOTALS = 9, 25
"""The last of each stands for that many or more."""
_SPANS = 6.5, 1.5  # the depth and skew of the memories


def _pooled(rooms: Tensor) -> Tensor:
    return torch.cat([rooms.sum(-2) / 4, rooms.max(-2).values], -1)


class Inputs(nn.Linear):
    """Takes its inputs as if they were standardised, so that rare ones are learned as fast as common ones."""

    def __init__(self, inputs: int) -> None:
        super().__init__(inputs, HEARD)
        self.mean, self.scale = nn.Buffer(torch.zeros(inputs)), nn.Buffer(torch.ones(inputs))

    def standardise(self, examples: Tensor) -> None:
        self.mean[:], self.scale[:] = examples.mean(0), 0.5 / (examples.std(0) + 0.15)

    def forward(self, inputs: Tensor) -> Tensor:
        weights = self.weight * self.scale
        return nn.functional.linear(inputs, weights, self.bias - (weights * self.mean).sum(1))


class _Memories(nn.Module):
    def __init__(self, room_inputs: int, section_inputs: int) -> None:
        super().__init__()
        self.rooms, self.section = (GatedMemory(inputs, MEMORY, *_SPANS) for inputs in (room_inputs, section_inputs))

    def forward(self, rooms: Tensor, section: Tensor) -> tuple[Tensor, ...]:
        parts = zip(self.rooms.propose(rooms), self.section.propose(section.unsqueeze(-2)), strict=True)
        return tuple(torch.cat(part, -2) for part in parts)


class _Layer(nn.Module):
    """The section hears the rooms, and then each room hears the section."""

    def __init__(self, room_inputs: int, section_inputs: int, width: int) -> None:
        super().__init__()
        self.gather = nn.Linear(section_inputs + 2 * MEMORY, HEARD)
        self.broadcast, self.mix = nn.Linear(HEARD, width), nn.Linear(room_inputs, width, bias=False)

    def forward(self, rooms: list[Tensor], section: list[Tensor]) -> tuple[Tensor, Tensor]:
        kind = rooms[0].dtype
        overview = [_pooled(rooms[0][..., -MEMORY:]), *(part.to(kind) for part in section)]
        whole = torch.relu(self.gather(torch.cat(overview, -1)))
        own = self.mix(torch.cat([part.to(kind) for part in rooms], -1))
        return torch.relu(own + self.broadcast(whole).unsqueeze(-2)), whole


class Network(nn.Module):
    def __init__(self, room_features: int, section_features: int) -> None:
        super().__init__()
        self.room_inputs = Inputs(room_features)
        self.section_inputs, self.to_rooms = Inputs(section_features), nn.Linear(HEARD, HEARD)
        self.neighbours = _Layer(HEARD + LINKS * MESSAGE, HEARD, HEARD)
        self.before = _Memories(HEARD, HEARD)
        self.recall = _Layer(HEARD + MEMORY, HEARD + MEMORY, HIDDEN)
        self.rates = Rates(HIDDEN, HEARD)
        self.beliefs = _Layer(HIDDEN + FEATURES, HEARD + 3 * FEATURES, HIDDEN)
        self.after = _Memories(HIDDEN, HEARD)
        self.verdict = _Layer(HIDDEN + MEMORY, HEARD + MEMORY, 48)
        self.room_answer, self.trust = nn.Linear(48, ROOM_COUNTS), nn.Linear(HEARD, 1)
        self.total_answer = nn.Sequential(nn.Linear(HEARD + 4, 96), nn.ReLU(), nn.Linear(96, TOTALS + 1))
        with torch.no_grad():
            self.room_answer.bias[:] = -0.5 * torch.arange(ROOM_COUNTS)

    def listen(self, rooms: Tensor, section: Tensor, links: Tensor) -> tuple[Tensor, ...]:
        """What each room and the section have heard, and what that proposes to the first memory."""
        section = torch.relu(self.section_inputs(section))
        rooms = torch.relu(self.room_inputs(rooms) + self.to_rooms(section).unsqueeze(-2))
        messages = (links @ rooms[..., :MESSAGE]).reshape(*rooms.shape[:-1], LINKS * MESSAGE)
        heard = self.neighbours([rooms, messages], [section])
        return *heard, *self.before(*heard)

    def set_rates(
        self, rooms: Tensor, section: Tensor, memory: Tensor, inputs: Tensor, links: Tensor, at_least: Tensor
    ) -> tuple[Tensor, Tensor, Moves]:
        """The first of the section's `inputs` is the length of the step."""
        rooms, section = self.recall([rooms, memory[..., :-1, :]], [section, memory[..., -1, :]])
        return rooms, section, self.rates(rooms, section, links, inputs[..., :1].float(), at_least)

    def weigh(self, rooms: Tensor, section: Tensor, chances: Tensor, crowd: Tensor) -> tuple[Tensor, ...]:
        """As `listen`, with the filters' beliefs, for the second memory."""
        seen = markov.features(chances, crowd)
        heard = self.beliefs([rooms, seen[..., :-3, :]], [section, seen[..., -3:, :].flatten(-2)])
        return *heard, *self.after(*heard)

    def answer(self, rooms: Tensor, section: Tensor, memory: Tensor, chances: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of each room's count and of the total. The exact filter is trusted less where it cannot seat all."""
        rooms, section = self.verdict([rooms, memory[..., :-1, :]], [section, memory[..., -1, :]])
        trust = torch.sigmoid(self.trust(section).float() + 1)
        filtered = trust.unsqueeze(-1) * markov.exactly(chances[..., :-3, :], ROOM_COUNTS)
        counts = 2 * self.room_answer(rooms).float() + filtered
        shares = counts.softmax(-1).sum(-2)
        expected = (shares * torch.arange(ROOM_COUNTS)).sum(-1, keepdim=True)
        seen = torch.cat([section.float(), shares[..., 1:4], expected / 2], -1)
        totals, sharpness = self.total_answer(seen).float().split([TOTALS, 1], dim=-1)
        near = nn.functional.softplus(sharpness) * (torch.arange(TOTALS) - expected).abs()
        return counts, 2 * totals - near + trust * markov.exactly(chances[..., -2, :], TOTALS)


def blank_memories(lanes: int, rooms: int) -> dict[str, Tensor]:
    shapes = (rooms + 1, MEMORY), (len(seatings(rooms).at_least),), (rooms + 1, 1), (rooms + 1, MEMORY)
    return {name: torch.zeros(lanes, *shape) for name, shape in zip(MEMORIES, shapes, strict=True)}

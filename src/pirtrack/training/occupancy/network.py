"""A recurrent network on the graph of rooms, for any plan.

Each room has a memory, and so has the whole section. At each step a room hears its own inputs, then its neighbours
and the section, and updates its memory through a gate.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from pirtrack.training.gated_memory import GatedMemory
from pirtrack.training.occupancy.markov import FEATURES, RELATIONS, Rates

ROOM, SECTION = 64, 64  # sizes of the memories
HEARD, MESSAGE = 96, 32
ROOM_COUNTS, TOTALS = 9, 25
"""The last of each stands for that many or more."""
_SPANS = 6.5, 1.5  # the depth and skew of the memories
_CONTEXT = SECTION + HEARD + 16


class Network(nn.Module):
    def __init__(self, room_features: int, section_features: int) -> None:
        super().__init__()
        self.section_features = section_features
        self.room_inputs = nn.Linear(room_features, HEARD, bias=False)
        self.section_inputs = nn.Sequential(nn.Linear(section_features, 96), nn.ReLU(), nn.Linear(96, 2 * HEARD))
        self.rates = Rates(HEARD)
        self.to_rooms, self.to_section = (nn.Linear(FEATURES, HEARD, bias=False) for _ in range(2))
        self.recall = nn.Linear(ROOM, HEARD, bias=False)
        self.gather = nn.Linear(SECTION + 2 * (HEARD - MESSAGE), HEARD, bias=False)
        self.section_memory = GatedMemory(HEARD, SECTION, *_SPANS)
        self.broadcast = nn.Linear(HEARD, HEARD)
        self.mix = nn.Linear(HEARD + RELATIONS * MESSAGE, HEARD, bias=False)
        self.room_memory = GatedMemory(HEARD, ROOM, *_SPANS)
        self.room_hidden, self.room_context = nn.Linear(ROOM, 48, bias=False), nn.Linear(_CONTEXT, 48)
        self.room_places = nn.Linear(FEATURES, 48, bias=False)
        self.room_summary = nn.Linear(ROOM, 16)
        self.room_answer = nn.Linear(48, ROOM_COUNTS)
        self.total_answer = nn.Sequential(nn.Linear(_CONTEXT + 4, 96), nn.ReLU(), nn.Linear(96, TOTALS + 1))
        with torch.no_grad():
            self.room_answer.bias[:] = -1.0 * torch.arange(ROOM_COUNTS)

    def listen(self, rooms: Tensor, section: Tensor) -> tuple[Tensor, Tensor]:
        """What needs no memory: (..., room, HEARD) and (..., HEARD)."""
        to_rooms, to_section = self.section_inputs(section).split(HEARD, dim=-1)
        return self.room_inputs(rooms) + to_rooms.unsqueeze(-2), to_section

    def add_places(self, own: Tensor, shared: Tensor, inside: Tensor, outside: Tensor) -> tuple[Tensor, Tensor]:
        """What was heard, with the features of the Markov filters."""
        return own + self.to_rooms(inside), shared + self.to_section(outside)

    def step(self, rooms: Tensor, section: Tensor, own: Tensor, shared: Tensor, links: Tensor) -> tuple[Tensor, Tensor]:
        """The next memories, (..., room, ROOM) and (..., SECTION). `own` and `shared` are from `listen`."""
        heard = torch.relu(own + self.recall(rooms))
        message, pooled = heard.split([MESSAGE, HEARD - MESSAGE], dim=-1)
        overview = torch.cat([section.to(heard.dtype), pooled.sum(-2) / 4, pooled.amax(-2)], -1)
        overview = torch.relu(self.gather(overview) + shared)
        messages = (links @ message).reshape(*heard.shape[:-1], RELATIONS * MESSAGE)
        news = torch.relu(self.mix(torch.cat([heard, messages], -1)) + self.broadcast(overview).unsqueeze(-2))
        return self.room_memory.update(rooms, news), self.section_memory.update(section, overview)

    def answer(
        self, rooms: Tensor, section: Tensor, inside: Tensor, shared: Tensor, real: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits of each room's count and of the total. `real` is (..., room, 1), and 0 for padding."""
        summary = (torch.relu(self.room_summary(rooms)) * real).sum(-2).float() / 4
        context = torch.cat([section, torch.relu(shared).float(), summary], -1)
        hidden = torch.relu(
            self.room_hidden(rooms) + self.room_places(inside) + self.room_context(context).unsqueeze(-2)
        )
        counts = 2 * self.room_answer(hidden).float()
        chances = (counts.softmax(-1) * real).sum(-2)
        expected = (chances * torch.arange(ROOM_COUNTS)).sum(-1, keepdim=True)
        seen = torch.cat([context, chances[..., 1:4], expected / 2], -1)
        totals, sharpness = self.total_answer(seen).float().split([TOTALS, 1], dim=-1)
        return counts, 2 * totals - nn.functional.softplus(sharpness + 1) * (torch.arange(TOTALS) - expected).abs()

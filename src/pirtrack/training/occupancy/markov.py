"""Three small filters, whose rates the network sets anew at each step: for one person, for two, and for a crowd.

A gated memory is slow to learn that someone who has gone to one room is no longer in another. These filters know it.
Their places are the rooms, and last the outside.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn

RELATIONS = 3
FEATURES = 7
_KINDS = 4
_USUAL = (0.0, -3.0, -3.0, -4.0, -4.0) * _KINDS + (3.0, 1.0, 0.0, -3.0)
"""Logits: of staying, leaving, arriving, going out and coming in; of each relation; and of fading away."""
_FLOOR = 1e-7  # no place is ever ruled out, and a memory of zeros knows nothing


class Places(NamedTuple):
    one: Tensor  # (..., place, 1): the chances, if at most one person is in
    two: Tensor  # (..., place, place): the same for a pair
    crowd: Tensor  # (..., place, 1): the expected number

    @classmethod
    def blank(cls, *lanes: int, rooms: int) -> Places:
        return cls(*(torch.zeros(*lanes, rooms + 1, width) for width in (1, rooms + 1, 1)))


class Moves(NamedTuple):
    """Each is (..., to, from): the odds of a move and of what was heard, given that move."""

    one: Tensor
    cause: Tensor  # of the one of a pair who set the sensor off
    bystander: Tensor  # of the other
    crowd: Tensor  # of the one of a crowd who set it off
    kept: Tensor  # (..., place, 1): the share of a crowd that does not fade away


class Rates(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.hidden, self.logits = nn.Linear(inputs, 64), nn.Linear(64, len(_USUAL))
        with torch.no_grad():
            self.logits.weight *= 0.3
            self.logits.bias[:] = torch.tensor(_USUAL) / 3

    def forward(self, heard: Tensor, links: Tensor, real: Tensor) -> Moves:
        logits = (3 * self.logits(torch.relu(self.hidden(torch.relu(heard)))).float()).clamp(max=12)
        own, by_relation, fading = logits.split([5 * _KINDS, RELATIONS, 1], -1)
        links = links.float().reshape(*links.shape[:-2], -1, RELATIONS, links.shape[-1])
        ease = (by_relation.unsqueeze(-1) * links).sum(-2).clamp(max=12).exp()
        odds, same, moves = (own.exp() * real).split(1, -1), torch.eye(links.shape[-1]), []
        for kind in range(_KINDS):
            stay, leave, arrive, go_out, come_in = odds[5 * kind : 5 * kind + 5]
            inside = arrive * ease * leave.transpose(-1, -2) + stay * same
            outwards = nn.functional.pad(go_out.transpose(-1, -2), (0, 1), value=1.0)
            moves.append(torch.cat([torch.cat([inside, come_in], -1), outwards], -2))
        return Moves(*moves, nn.functional.pad(torch.sigmoid(-fading) * real, (0, 0, 0, 1)))  # type: ignore[call-arg]


def step(places: Places, moves: Moves) -> Places:
    """one' ~ M one;  two' ~ C two B' + its transpose;  and of a crowd, one person in all moves, from where some are."""
    with torch.autocast("cpu", enabled=False):
        one = moves.one @ (places.one + _FLOOR)
        two = moves.cause @ (places.two + _FLOOR) @ moves.bystander.transpose(-1, -2)
    two = two + two.transpose(-1, -2)
    present = nn.functional.pad(places.crowd[..., :-1, :].clamp(max=1) + 1e-3, (0, 0, 0, 1), value=1.0)
    flows = moves.crowd * present.transpose(-1, -2)
    flows = flows / flows.sum((-1, -2), keepdim=True)
    crowd = (torch.relu(places.crowd - flows.sum(-2).unsqueeze(-1)) + flows.sum(-1, keepdim=True)) * moves.kept
    return Places(one / one.sum(-2, keepdim=True), two / two.sum((-1, -2), keepdim=True), crowd)


def features(places: Places) -> tuple[Tensor, Tensor]:
    """Of (..., room, feature), and of the outside, for which the crowd is that of all the rooms."""
    both = (places.two * torch.eye(places.two.shape[-1])).sum(-1, keepdim=True)
    chances = torch.cat([places.one, 2 * places.two.sum(-1, keepdim=True) - both], -1)
    crowd = torch.cat([places.crowd[..., :-1, :], places.crowd.sum(-2, keepdim=True)], -2)
    found = torch.cat(
        [2 * chances, (chances + 1e-3).log() / 4 + 1, 2 * both, crowd.clamp(max=1), (1 + crowd).log()], -1
    )
    return found[..., :-1, :], found[..., -1, :]


def losses(places: Places, counts: Tensor) -> Tensor:
    """(..., filter). The first two are asked only while no more people are in than they can hold."""
    total = counts.sum(-1, keepdim=True)
    one, two = (torch.cat([counts, most - total], -1) * (total <= most) for most in (1, 2))
    pairs = (two.unsqueeze(-1) * two.unsqueeze(-2) - torch.diag_embed(two)) / 2
    return torch.stack(
        [
            -(one * (places.one[..., 0] + 1e-6).log()).sum(-1),
            -(pairs * (places.two + 1e-6).log()).sum((-1, -2)),
            (((places.crowd[..., :-1, 0] + 0.3).sqrt() - (counts + 0.3).sqrt()) ** 2).sum(-1) * 4,
        ],
        -1,
    )

"""Two filters, whose rates the network sets anew at each step: an exact one for a few people, and one for a crowd.

A gated memory is slow to learn that someone who has gone to one room is no longer in another. These filters know it.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import hardtanh, pad

from pirtrack.tracking.occupancy.features import LINKS
from pirtrack.tracking.occupancy.seatings import MOST_PEOPLE, seatings

FEATURES = 2 * MOST_PEOPLE + 2
"""Of each room, and of each of the three groups that follow the rooms in `Seatings.at_least`."""
_WAYS = (-1.0, -3.0, -3.0, -5.0, -5.0)
"""Logits of staying, leaving, arriving, going out and coming in."""
_OF_ROOM = (*_WAYS, -5, -3, -3, -6, -6, -9, -3, -3, -4, -4, *_WAYS, 3, 1, 0, 1, -3)
"""For the first to move, twice; for one who moves with them; for a crowd; then of each link; and of fading away."""
_OF_SECTION = (-3.0, -3.0, -6.0, -6.0, -8.0)
"""Logits: that who comes is no resident, or who goes; of a resident more, or fewer; and of starting afresh."""


class Tables(NamedTuple):
    """`Seatings`, as tensors."""

    joined: Tensor
    parted: Tensor
    at_least: Tensor

    @classmethod
    def of(cls, rooms: int) -> Tables:
        return cls(*map(torch.from_numpy, seatings(rooms)))


class Moves(NamedTuple):
    """Matrices are (..., to, from): the odds of a move and of what was heard, given that move."""

    first: Tensor
    second: Tensor  # of someone who moves in the same step
    fit: Tensor  # (..., seating): how well each goes with what was heard
    afresh: Tensor  # (..., 1): the odds that nothing known before holds
    crowd: Tensor  # of the one of a crowd who set the sensor off; its last place is the outside
    kept: Tensor  # (..., place, 1): the share of a crowd that does not fade away


def _head(inputs: int, usual: tuple[float, ...], fits: int) -> nn.Linear:
    head = nn.Linear(inputs, len(usual) + 2 * fits)
    with torch.no_grad():
        head.weight *= 0.3
        head.bias[:] = pad(torch.tensor(usual) / 4, (0, 2 * fits))
    return head


def _logits(head: nn.Linear, hidden: Tensor, fits: int, seconds: Tensor) -> tuple[Tensor, Tensor]:
    """Of the moves; and of the fit, which has a part that grows with the length of the step."""
    moves, sudden, lasting = head(hidden).float().split([head.out_features - 2 * fits, fits, fits], -1)
    # Flat near zero: thousands of steps that say nothing must add up to nothing.
    fit = 0.4 * sudden * (0.1 + sudden.abs()) + seconds * lasting * (0.2 + lasting.abs())
    return hardtanh(4 * moves, -18, 10), fit


class Rates(nn.Module):
    def __init__(self, room_inputs: int, section_inputs: int) -> None:
        super().__init__()
        self.of_room = _head(room_inputs, _OF_ROOM, MOST_PEOPLE)
        self.of_section = _head(section_inputs, _OF_SECTION, 3 * MOST_PEOPLE)

    def forward(self, rooms: Tensor, section: Tensor, links: Tensor, seconds: Tensor, at_least: Tensor) -> Moves:
        logits, room_fit = _logits(self.of_room, rooms, MOST_PEOPLE, seconds.unsqueeze(-1))
        whole, section_fit = _logits(self.of_section, section, 3 * MOST_PEOPLE, seconds)
        own, by_link, fading = logits.split([4 * len(_WAYS), LINKS + 1, 1], -1)
        with torch.autocast("cpu", enabled=False):
            ease, ways = _ease(by_link, links.float()), own.exp().split(len(_WAYS), -1)
            first, also, second, crowd = (_matrix(each, ease) for each in ways)
            guest_in, guest_out, more, fewer, afresh = whole.exp().unsqueeze(-1).split(1, -2)
            fit = torch.cat([room_fit.flatten(-2), section_fit], -1) @ at_least.T
        return Moves(
            _with_nobody(first + also, guest_in, guest_out, more, fewer),
            _with_nobody(second, guest_in, guest_out, more, fewer),
            hardtanh(fit, -20, 20).exp(),
            afresh[..., 0],
            crowd + pad(torch.ones(1, 1), (ease.shape[-1], 0, ease.shape[-1], 0)),
            pad(torch.sigmoid(-fading), (0, 0, 0, 1)),
        )


def _ease(by_link: Tensor, links: Tensor) -> Tensor:
    """(..., to, from). Besides the links that it is given, it knows which rooms are two doors apart."""
    links = links.reshape(*links.shape[:-2], -1, LINKS, links.shape[-1])
    doors = links[..., 0, :]
    links = torch.cat([links, (doors @ doors).clamp(max=1).unsqueeze(-2)], -2)
    return hardtanh((by_link.unsqueeze(-1) * links).sum(-2), -10, 10).exp() * (1 - torch.eye(links.shape[-1]))


def _matrix(odds: Tensor, ease: Tensor) -> Tensor:
    stay, leave, arrive, go_out, come_in = odds.split(1, -1)
    inside = arrive * ease * leave.transpose(-1, -2) + stay * torch.eye(ease.shape[-1])
    return torch.cat([torch.cat([inside, come_in], -1), pad(go_out.transpose(-1, -2), (0, 1))], -2)


def _with_nobody(moves: Tensor, guest_in: Tensor, guest_out: Tensor, more: Tensor, fewer: Tensor) -> Tensor:
    """A last row of zeros is for the repeats in `Seatings.parted`."""
    coming = torch.cat([moves[..., :-1, -1:] * guest_in, more], -2)
    going = torch.cat([moves[..., -1:, :-1] * guest_out, fewer, torch.zeros_like(fewer)], -1)
    return torch.cat([torch.cat([moves, coming], -1), going, torch.zeros_like(going)], -2)


def one_moved(odds: Tensor, moves: Tensor, joined: Tensor, parted: Tensor) -> Tensor:
    """One person is taken out of each seating, moved, and put back. `odds` is (..., seating), and the tables alike.

    A place counts once however many it holds, or each firing would be strong evidence for a crowd.
    """
    *lanes, count = odds.shape
    apart = odds.gather(-1, joined).view(*lanes, moves.shape[-1], -1)
    return (moves @ apart).view(*lanes, -1).gather(-1, parted).view(*lanes, -1, count).sum(-2)


def step(odds: Tensor, crowd: Tensor, moves: Moves, joined: Tensor, parted: Tensor) -> tuple[Tensor, Tensor]:
    """odds' ~ fit (1 + first + second first) odds. Of a crowd, one person in all moves, from where some are."""
    with torch.autocast("cpu", enabled=False):
        moved = one_moved(odds, moves.first, joined, parted)
        odds = (odds + moved + one_moved(moved, moves.second, joined, parted) + moves.afresh * 1e-4) * moves.fit
    present = pad(crowd[..., :-1, :].clamp(max=1) + 1e-3, (0, 0, 0, 1), value=1.0)
    flows = moves.crowd * present.transpose(-1, -2)
    flows = flows / flows.sum((-1, -2), keepdim=True)
    crowd = (torch.relu(crowd - flows.sum(-2).unsqueeze(-1)) + flows.sum(-1, keepdim=True)) * moves.kept
    return odds / odds.sum(-1, keepdim=True), crowd


def marginals(odds: Tensor, at_least: Tensor) -> Tensor:
    """(..., group, k): the chance of more than k people."""
    with torch.autocast("cpu", enabled=False):
        return (odds @ at_least).reshape(*odds.shape[:-1], -1, MOST_PEOPLE)


def exactly(chances: Tensor, counts: int) -> Tensor:
    """The logarithm of the chance of each count. Those that the filter cannot tell apart have the same."""
    each = (pad(chances, (1, 0), value=1.0) - pad(chances, (0, 1))).clamp(min=0)
    return (each + 1e-4).log()[..., torch.arange(counts).clamp(max=MOST_PEOPLE)]


def features(chances: Tensor, crowd: Tensor) -> Tensor:
    """(..., group, feature). For the groups, the crowd is that of all the rooms."""
    total = crowd.sum(-2, keepdim=True)
    crowd = torch.cat([crowd[..., :-1, :], total, total, total], -2)
    return torch.cat([2 * chances, (chances + 1e-3).log() / 4 + 1, crowd.clamp(max=1), (1 + crowd).log()], -1)

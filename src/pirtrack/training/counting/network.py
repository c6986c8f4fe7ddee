"""The slow stage: a Bayes filter over the count, and maps of where people have stopped.

A recurrent network reads each summary. It says where to put someone down on the maps and where to pick them up, reads
back whether the motion is at a known seat, and gives the filter its odds of coming and going, and its likelihoods.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from pirtrack.signal.resampling import STEP_S
from pirtrack.tracking.perception.evidence import FEATURES, QUIET_STEPS, STIRRING_STEPS
from pirtrack.tracking.perception.shapes import MOST_PEOPLE

HIDDEN, SEAT_MAPS = 32, 2
COUNTS = MOST_PEOPLE + 1
_MIXED = 40
# Where Summariser puts a feature: 0.5 in a quiet; for each step, the chances of coming, going and of nobody moving.
QUIET, _CAME, _WENT, _STILL = 19, slice(20, 40, 5), slice(21, 40, 5), slice(22, 40, 5)
_PEAKS, _LOUDEST = slice(4), 14
_SPANS_S = torch.tensor([[4.0], [40.0], [240.0]])
_BUSY = 0.25
"""The perception network's own count is believed only past this share of motion in 40 s: it cannot keep sitters."""


class Memory(NamedTuple):
    people: Tensor  # (batch, COUNTS): probabilities
    seats: Tensor  # (batch, SEAT_MAPS, place)
    averages: Tensor  # (batch, span, [motion, stirring, coming, going, loudness])
    hidden: Tensor  # (batch, 4, HIDDEN): the two states of each of two LSTMs


class Answer(NamedTuple):
    """Each starts (batch, summary). Someone picked at random is at `seated + live @ maps[:2]`."""

    people: Tensor  # (..., COUNTS)
    seated: Tensor  # (..., place)
    live: Tensor  # (..., 2): the shares of the perception network's densities of everyone, and of movers
    crossings: Tensor  # (..., 2): logits that someone has just come, and gone. Only training uses them


def _running_averages(plain: Tensor, before: Tensor) -> Tensor:
    """average = kept average + (1 - kept) news, in closed form: (batch, summary, span, 5)."""
    stirring = 1 - 2 * plain[..., QUIET]
    still, came, went = (plain[..., part].mean(-1) for part in (_STILL, _CAME, _WENT))
    loud = torch.sigmoid(12 * (plain[..., _PEAKS].amax(-1) - plain[..., _LOUDEST].clamp(min=0.15) - 0.8))  # a walk
    news = torch.stack([stirring - still, stirring, 4 * came, 4 * went, loud], -1).clamp(min=0)[:, :, None]
    spans = (STEP_S * (QUIET_STEPS + (STIRRING_STEPS - QUIET_STEPS) * stirring)[..., None, None] / _SPANS_S).double()
    growth = spans.cumsum(1).exp()
    return ((before[:, None] + ((1 - (-spans).exp()) * news * growth).cumsum(1)) / growth).float()


class Network(nn.Module):
    moves: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.hear = nn.Linear(FEATURES - COUNTS + 15, _MIXED)
        self.first = nn.LSTM(_MIXED, HIDDEN, batch_first=True)
        self.gates = nn.Linear(HIDDEN, 4 * SEAT_MAPS)
        self.mix = nn.Linear(_MIXED + HIDDEN + 3 * SEAT_MAPS, _MIXED)
        self.second = nn.LSTM(_MIXED, HIDDEN, batch_first=True)
        self.odds = nn.Linear(_MIXED + HIDDEN, COUNTS + 8)
        self.shares = nn.Sequential(
            nn.Linear(_MIXED + HIDDEN + COUNTS, _MIXED), nn.SiLU(), nn.Linear(_MIXED, SEAT_MAPS + 3)
        )
        one_more, one_fewer = (torch.diag(torch.ones(COUNTS - 1), side) for side in (1, -1))
        self.register_buffer("moves", torch.stack([m - m.sum(1).diag() for m in (one_more, one_fewer)]), False)
        with torch.no_grad():
            self.gates.bias[:] = torch.tensor([-0.7, -1.5, -0.7, -2]).repeat_interleave(SEAT_MAPS)
            self.odds.weight *= 0.3
            self.odds.bias[:] = torch.tensor([0] * COUNTS + [-1.2, -1.2, -1, 0, 0, -0.4, -1, -1])
            for name in ("first", "second"):  # some forget gates start nearly open, for a memory of minutes
                self.get_parameter(f"{name}.bias_hh_l0")[HIDDEN : 2 * HIDDEN] = torch.linspace(0, 4, HIDDEN)

    def forward(self, features: Tensor, maps: Tensor, memory: Memory) -> tuple[Answer, Memory]:
        """`features` and `maps` are those of Evidence, after (batch, summary)."""
        plain, perceived = features.split([FEATURES - COUNTS, COUNTS], -1)
        averages = _running_averages(plain, memory.averages)
        heard = silu(self.hear(torch.cat([plain, 2 * averages.flatten(2).sqrt() - 0.7], -1)))
        states = [state.contiguous() for state in memory.hidden.transpose(0, 1).split(1)]
        first, states[:2] = self.first(heard, states[:2])
        seats, read = self._seat(first, maps, memory.seats)
        mixed = silu(self.mix(torch.cat([heard, first, read], -1)))
        second, states[2:] = self.second(mixed, states[2:])
        known = torch.cat([mixed, second], -1)
        busy = (averages[:, :, 1, :1] - _BUSY).relu() * perceived.sum(-1, keepdim=True)
        people, crossings = self._filter(known, perceived, busy, memory.people)

        logits = 2 * self.shares(torch.cat([known, people.detach()], -1))
        live, trail, kept = logits.softmax(-1).split([2, 1, SEAT_MAPS], -1)
        seated = ((kept / (seats.sum(-1) + 1e-6))[..., None] * seats).sum(2) + trail * maps[:, :, 2]
        after = Memory(people[:, -1], seats[:, -1], averages[:, -1], torch.cat(states).transpose(0, 1))
        return Answer(people, seated, live, crossings), after

    def _seat(self, first: Tensor, maps: Tensor, seats: Tensor) -> tuple[Tensor, Tensor]:
        """seats = seats (1 - faded) (1 - lifted near) + put trail + seen density; and what was near the motion."""
        put, seen, lifted, faded = torch.sigmoid(4 * self.gates(first))[..., None].split(SEAT_MAPS, 2)
        density, _, trail, near = maps.split(1, 2)
        kept, added, history = (1 - faded) * (1 - lifted * near), put * trail + seen * density, [seats]
        for keep, add in zip(kept.unbind(1), added.unbind(1), strict=True):
            history.append(torch.addcmul(add, history[-1], keep))
        every = torch.stack(history, 1)
        whole, nearby = every[:, :-1].sum(-1) + 0.02, (every[:, :-1] * near).sum(-1) + 0.002
        return every[:, 1:], torch.cat([whole.log() / 2, (nearby / whole).log() / 2 + 1, 2 * nearby / whole], -1)

    def _filter(self, known: Tensor, perceived: Tensor, busy: Tensor, people: Tensor) -> tuple[Tensor, Tensor]:
        """people = (people @ transitions) * likelihoods, normalised."""
        likelihoods, passing, afresh, slope, bend, trust, crossings = (4 * self.odds(known)).split(
            [COUNTS, 2, 1, 1, 1, 1, 2], -1
        )
        counts = torch.arange(COUNTS) / 4
        evidence = 0.1 * (likelihoods + (slope + bend * counts) * counts)
        evidence = evidence + 0.6 * busy * trust.sigmoid() * (perceived + 0.01).log()
        passing = torch.cat([passing, torch.zeros_like(afresh)], -1).softmax(-1)[..., :2]
        transitions = torch.eye(COUNTS) + (passing @ self.moves.flatten(1)).unflatten(-1, (COUNTS, COUNTS))
        transitions = transitions.lerp(perceived[..., None, :], (busy * afresh.sigmoid())[..., None]) + 1e-8
        history = [people[:, None]]
        for matrix in (transitions * evidence.softmax(-1)[..., None, :]).unbind(1):
            joint = history[-1] @ matrix
            history.append(joint / joint.sum(-1, keepdim=True))
        return torch.cat(history[1:], 1), crossings

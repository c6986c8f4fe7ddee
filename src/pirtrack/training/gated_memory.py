"""The recurrent part that the product's networks share."""

from __future__ import annotations

import torch
from torch import Tensor, nn


class GatedMemory(nn.Linear):
    """Its channels start with spans from one step to about exp(`depth` - 1.5). More `skew` makes more of them short."""

    def __init__(self, inputs: int, size: int, depth: float = 6, skew: float = 2) -> None:
        super().__init__(inputs, 2 * size)
        with torch.no_grad():
            self.bias[:size] = 1.5 - depth * torch.linspace(0, 1, size) ** skew

    def propose(self, news: Tensor) -> tuple[Tensor, Tensor]:
        """What the memory is to move towards, and what share of the way."""
        gate, candidate = self(news).float().split(self.out_features // 2, dim=-1)
        return torch.tanh(candidate), torch.sigmoid(gate)

    def update(self, memory: Tensor, news: Tensor) -> Tensor:
        return remember(memory, *self.propose(news))


def remember(memory: Tensor, candidate: Tensor, share: Tensor) -> Tensor:
    return memory + share * (candidate - memory)

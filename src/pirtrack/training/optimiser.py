"""How the product's own networks are optimised."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

_WARM_UP = 50


def half_precision() -> torch.autocast:
    """It pays only where the processor has instructions for it."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


class Descent:
    """Muon for the inner matrices, and Adam at half the rate for the rest and for those whose names begin `outer`."""

    def __init__(self, network: nn.Module, outer: tuple[str, ...], weight_decay: float) -> None:
        torch.set_num_threads(1)  # the matrices are small, and a second thread waits whenever its core is busy
        torch.set_flush_denormal(True)
        self._network, self.updates = network, 0
        inner: list[Tensor] = []
        rest: list[Tensor] = []
        for name, weights in network.named_parameters():
            is_inner = weights.ndim == 2 and min(weights.shape) >= 20 and not name.startswith(outer)
            (inner if is_inner else rest).append(weights)
        self._optimisers = {
            torch.optim.Muon(inner, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"): 1.0,
            torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True): 0.5,
        }

    def step(self, loss: Tensor, rate: float) -> None:
        self.updates += 1
        self._network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, error_if_nonfinite=True)
        for optimiser, share in self._optimisers.items():
            optimiser.param_groups[0]["lr"] = share * rate * min(self.updates / _WARM_UP, 1)
            optimiser.step()

    def state(self) -> dict[str, Any]:
        optimisers = [optimiser.state_dict() for optimiser in self._optimisers]
        return {"updates": self.updates, "weights": self._network.state_dict(), "optimisers": optimisers}

    def restore(self, state: dict[str, Any]) -> None:
        self.updates = state["updates"]
        self._network.load_state_dict(state["weights"])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)

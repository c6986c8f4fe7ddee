"""The trained network as two ONNX graphs: one run once for a room, and one run at every step."""

from __future__ import annotations

from pathlib import Path

import torch
from torch import Tensor, nn

from pirtrack.formats.atomic import replacing
from pirtrack.tracking.perception.layout import CELL_FEATURES, PAIR_FEATURES
from pirtrack.tracking.perception.shapes import WINDOW
from pirtrack.training.perception.network import COUNTS, Memory, Network, blank_levels, blank_memory, follow_levels
from pirtrack.training.tracing import traced

_AXES = {
    "layout": {1: "rows", 2: "columns"},
    "pairs": {1: "sensors", 2: "cells"},
    "windows": {1: "sensors"},
    "usable": {1: "sensors"},
    "maps": {1: "cells", 2: "sensor maps"},
    "plan": {1: "rows", 2: "columns"},
    "kinds": {1: "sensors"},
    "sensors": {1: "sensors"},
    "cells": {1: "cells"},
    "levels": {1: "sensors"},
}


class _Prepare(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, cells: Tensor, pairs: Tensor) -> tuple[Tensor, ...]:
        return self.network.prepare(cells, pairs)


class _Step(_Prepare):
    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        windows, usable, told, maps, plan, kinds, *before, levels = inputs
        waves, power = self.network.split_bands(windows)
        levels = follow_levels(levels, power, usable)
        heard = self.network.listen(windows, waves, power, levels) + kinds
        memory, answer = self.network.step(Memory(*before), heard, usable, told, maps, plan)
        by_room = torch.cat([memory.people, answer.moving.softmax(-1), answer.crossing.sigmoid()], dim=-1)
        return answer.by_cell, by_room, *memory, levels


def export(network: Network, folder: Path) -> None:
    """Write layout.onnx and step.onnx."""
    layout = {"layout": torch.zeros(1, 5, 7, CELL_FEATURES), "pairs": torch.zeros(1, 3, 35, PAIR_FEATURES)}
    prepared = dict(zip(["maps", "plan", "kinds"], network.prepare(*layout.values()), strict=True))
    news = {"windows": torch.zeros(1, 3, WINDOW), "usable": torch.ones(1, 3, 1), "told": torch.zeros(1, COUNTS)}
    memories = blank_memory(1, 3, 35)._asdict() | {"levels": blank_levels(1, 3)}
    step = news | prepared | memories
    answers = ["by_cell", "by_room", *(f"next_{name}" for name in memories)]
    folder.mkdir(parents=True, exist_ok=True)
    for name, graph, inputs, outputs in (("layout", _Prepare, layout, list(prepared)), ("step", _Step, step, answers)):
        with replacing(folder / f"{name}.onnx") as draft:
            draft.write_bytes(traced(graph(network), inputs, outputs, {k: _AXES[k] for k in inputs if k in _AXES}))

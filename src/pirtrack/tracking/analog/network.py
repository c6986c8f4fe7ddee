"""The shipped network, run with onnxruntime for one room."""

from __future__ import annotations

import math
import os
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from pirtrack.tracking.analog.layout import Layout
from pirtrack.tracking.analog.shapes import MOST_PEOPLE, TOLD_STEPS, WINDOW

_COUNTS = MOST_PEOPLE + 1


class Belief(NamedTuple):
    """What the network makes of one step."""

    density: np.ndarray  # (point,): where a person picked at random is; sums to 1
    motion: np.ndarray  # (cell, [velocity in x, in y, logit of moving at all]): of whoever is there
    people: np.ndarray  # the probability of each number of people
    moving: np.ndarray  # the same for those who move
    came: float  # the probability that someone came in during the last second
    went: float


def weights_folder() -> Path:
    """The shipped weights, or those from `pirtrack train` that PIRTRACK_NETWORK names."""
    return Path(os.environ.get("PIRTRACK_NETWORK") or str(files(__package__) / "weights"))


def open_graph(graph: bytes, sizes: tuple[tuple[str, int], ...] = ()) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # a step is too small to share out
    for axis, size in sizes:  # with its sizes fixed, the graph loses the nodes that work them out
        options.add_free_dimension_override_by_name(axis, size)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


@lru_cache(maxsize=32)
def _session(path: Path, sizes: tuple[tuple[str, int], ...] = ()) -> onnxruntime.InferenceSession:
    return open_graph(path.read_bytes(), sizes)


class RoomNetwork:
    def __init__(self, layout: Layout, people: int | None) -> None:
        folder = weights_folder()
        prepared = _session(folder / "layout.onnx").run(
            None, {"layout": layout.cells[None], "pairs": layout.pairs[None]}
        )
        self._inputs = dict(zip(("maps", "plan", "kinds"), prepared, strict=True))
        self._inputs["told"] = np.zeros((1, _COUNTS), np.float32)
        self._telling_for = 0.0
        if people is not None:
            self.tell(people, math.inf)
        self._walls = np.where(layout.walkable, 0, -30).astype(np.float32)
        sizes = {"sensors": len(layout.pairs), "rows": layout.cells.shape[0], "columns": layout.cells.shape[1]}
        sizes["cells"], sizes["sensor maps"] = self._inputs["maps"].shape[1:]
        self._step = _session(folder / "step.onnx", tuple(sizes.items()))
        # After its two answers, the graph gives the next value of each memory that it takes.
        shapes = {each.name: each.shape for each in self._step.get_inputs()}
        self._outputs = [each.name for each in self._step.get_outputs()]
        memories = [name.removeprefix("next_") for name in self._outputs[2:]]
        self._memory_shapes = {name: shapes[name] for name in memories}
        self.windows = np.zeros((1, len(layout.pairs), WINDOW), np.float32)
        self.forget()

    def tell(self, people: int, steps: float = TOLD_STEPS) -> None:
        self._inputs["told"][0] = np.arange(_COUNTS) == min(people, MOST_PEOPLE)
        self._telling_for = steps

    def forget(self) -> None:
        self._inputs |= {name: np.zeros(shape, np.float32) for name, shape in self._memory_shapes.items()}

    def step(self, swings: np.ndarray, usable: np.ndarray) -> Belief:
        """Take the next (sensor, sample) of conditioned signal."""
        self.windows = np.concatenate([self.windows[..., swings.shape[1] :], swings[None]], axis=2)
        self._inputs["windows"], self._inputs["usable"] = self.windows, usable.astype(np.float32)[None, :, None]
        by_cell, by_room, *memory = self._step.run(self._outputs, self._inputs)
        self._inputs.update(zip(self._memory_shapes, memory, strict=True))
        self._telling_for -= 1
        if self._telling_for == 0:
            self._inputs["told"][:] = 0
        by_cell, by_room = by_cell[0], by_room[0]
        logits = (by_cell[:, :4] + self._walls).ravel()
        density = np.exp(logits - logits.max())
        density /= density.sum()
        came, went = by_room[-2:].tolist()
        return Belief(density, by_cell[:, 4:], by_room[:_COUNTS], by_room[_COUNTS:-2], came, went)

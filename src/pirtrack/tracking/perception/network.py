"""The shipped network, run with onnxruntime for one room."""

from __future__ import annotations

import math
from itertools import permutations
from typing import NamedTuple

import numpy as np
import onnxruntime

from pirtrack.tracking.graphs import shared_graph, weights_file
from pirtrack.tracking.perception.layout import Layout
from pirtrack.tracking.perception.shapes import MOST_PEOPLE, TOLD_STEPS

_COUNTS = MOST_PEOPLE + 1


class Belief(NamedTuple):
    """What the network makes of one step."""

    density: np.ndarray  # (point,): where a person picked at random is; sums to 1
    movers: np.ndarray  # the same for one who moves
    motion: np.ndarray  # (cell, [velocity in x, in y, logit of moving at all]): of whoever is there
    people: np.ndarray  # the probability of each number of people
    moving: np.ndarray  # the same for those who move
    came: float  # the probability that someone came in during the last second
    went: float


def session(name: str, sizes: tuple[tuple[str, int], ...] = ()) -> onnxruntime.InferenceSession:
    return shared_graph(weights_file(__package__, name), sizes)


class RoomNetwork:
    """The graph reads and writes arrays that stay in place: handing them over anew would add a sixth to a step."""

    def __init__(self, layout: Layout, people: int | None) -> None:
        prepared = session("layout.onnx").run(None, {"layout": layout.cells[None], "pairs": layout.pairs[None]})
        sensors, (rows, columns, _) = len(layout.pairs), layout.cells.shape
        sizes = {"sensors": sensors, "rows": rows, "columns": columns, "cells": rows * columns}
        self._graph = session("step.onnx", (*sizes.items(), ("sensor maps", prepared[0].shape[2])))
        inputs = {each.name: np.zeros(each.shape, np.float32) for each in self._graph.get_inputs()}
        inputs |= zip(("maps", "plan", "kinds"), prepared, strict=True)
        self.windows, self._usable, self._told = inputs["windows"], inputs["usable"], inputs["told"]
        # After its two answers, the graph gives the next value of each memory. Two sets of memories take turns.
        outputs = [each.name for each in self._graph.get_outputs()]
        self._by_cell, self._by_room, *spare = self._graph.run(outputs, inputs)
        names = [name.removeprefix("next_") for name in outputs[2:]]
        self._turns = [
            self._bound(
                inputs | dict(zip(names, read, strict=True)),
                dict(zip(outputs, [self._by_cell, self._by_room, *written], strict=True)),
            )
            for read, written in permutations([[inputs[name] for name in names], spare])
        ]
        self._inputs = inputs  # the bindings do not keep their arrays alive
        self._walls = np.where(layout.walkable, 0, -30).astype(np.float32)
        self._telling_for = 0.0
        if people is not None:
            self.tell(people, math.inf)

    def _bound(self, inputs: dict[str, np.ndarray], outputs: dict[str, np.ndarray]) -> onnxruntime.IOBinding:
        binding = self._graph.io_binding()
        for bind, arrays in ((binding.bind_ortvalue_input, inputs), (binding.bind_ortvalue_output, outputs)):
            for name, array in arrays.items():
                bind(name, onnxruntime.OrtValue.ortvalue_from_numpy(array))
        return binding

    def tell(self, people: int, steps: float = TOLD_STEPS) -> None:
        self._told[0] = np.arange(_COUNTS) == min(people, MOST_PEOPLE)
        self._telling_for = steps

    def hear(self, swings: np.ndarray) -> None:
        """Take the next (sensor, sample) of conditioned signal."""
        self.windows[0] = np.concatenate([self.windows[0, :, swings.shape[1] :], swings], axis=1)

    def step(self, usable: np.ndarray) -> Belief:
        self._usable[0, :, 0] = usable
        self._graph.run_with_iobinding(self._turns[0])
        self._turns.reverse()
        self._telling_for -= 1
        if self._telling_for == 0:
            self._told.fill(0)
        by_cell, by_room = self._by_cell[0].copy(), self._by_room[0].copy()
        logits = (by_cell[:, :4] + self._walls).ravel()
        density = np.exp(logits - logits[logits.argmax()])
        density /= density.sum()
        came, went = by_room[-2:].tolist()
        movers = density * (1.001 + np.tanh(by_cell[:, 6] / 2)).repeat(4)
        movers /= movers.sum()
        return Belief(density, movers, by_cell[:, 4:], by_room[:_COUNTS], by_room[_COUNTS:-2], came, went)

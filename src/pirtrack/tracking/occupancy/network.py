"""The shipped network, run with onnxruntime for one section."""

from __future__ import annotations

import zlib
from functools import cache

import numpy as np

from pirtrack.tracking.graphs import shared_graph, weights_file
from pirtrack.tracking.occupancy.features import LINKS, QUANTUM, Features
from pirtrack.tracking.occupancy.seatings import seatings

WEIGHTS = "occupancy.onnx"
MEMORIES = ("before", "seatings", "crowd", "after")
_GROUP = 8
"""Steps are run in whole groups of this many, and a part of a group is run again with the rest of it. The rounding of
a step depends on its place in memory, and the frames would otherwise depend on how the readings were cut."""
_checksum = cache(lambda path: zlib.crc32(path.read_bytes()))  # once, however many sections there are


def axes(rooms: int) -> dict[str, int]:
    """The sizes in the graph that depend on the section."""
    joined, parted, at_least = seatings(rooms)
    sizes = {"rooms": rooms, "nodes": rooms + 1, "places": rooms + 2, "groups": rooms + 3, "links": LINKS * rooms}
    return sizes | {"joined": len(joined), "parted": len(parted), "seatings": len(at_least), "bounds": len(at_least.T)}


class SectionNetwork:
    def __init__(self, rooms: int) -> None:
        path, tables = weights_file(__package__, WEIGHTS), seatings(rooms)
        self._graph, self.checksum = shared_graph(path, tuple(axes(rooms).items())), _checksum(path)
        self._tables, inputs = tables._asdict(), self._graph.get_inputs()[: -len(tables)]
        self._names = [each.name for each in inputs]
        self.memories = [np.zeros(each.shape, np.float32) for each in inputs[: -len(Features._fields)]]
        self._group_began, self._group = (
            self.memories,
            [np.zeros((0, *e.shape[1:]), np.int8) for e in inputs[len(self.memories) :]],
        )

    def run(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """The chances of (step, room, count) and of (step, total)."""
        parts = [np.concatenate(pair) for pair in zip(self._group, features, strict=True)]
        done, steps = len(self._group[0]), len(parts[0])
        padded = [np.zeros((steps + -steps % _GROUP, *part.shape[1:]), np.float32) for part in parts]
        for part, array in zip(parts, padded, strict=True):
            np.multiply(part, np.float32(QUANTUM), array[:steps])
        inputs = dict(zip(self._names, [*self._group_began, *padded], strict=True))
        *memories, counts, totals = self._graph.run(None, inputs | self._tables)
        whole = steps - steps % _GROUP
        self.memories, self._group = [memory[steps - 1].copy() for memory in memories], [part[whole:] for part in parts]
        self._group_began = [memory[whole - 1].copy() for memory in memories] if whole else self._group_began
        return counts[done:steps], totals[done:steps]

"""Opening the ONNX graphs that hold the trained networks."""

from __future__ import annotations

import os
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

import onnxruntime

from pirtrack.errors import InputError


def weights_file(package: str, name: str) -> Path:
    """The one from `pirtrack train` in the folder that PIRTRACK_NETWORK names or, if it has none, the shipped one."""
    folder = os.environ.get("PIRTRACK_NETWORK")
    if folder and not Path(folder).is_dir():
        raise InputError(f"PIRTRACK_NETWORK: {folder} is no folder")
    return Path(folder, name) if folder and Path(folder, name).exists() else Path(str(files(package)), "weights", name)


def open_graph(graph: bytes, sizes: tuple[tuple[str, int], ...] = ()) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # a step is too small to share out
    for axis, size in sizes:  # with its sizes fixed, the graph loses the nodes that work them out
        options.add_free_dimension_override_by_name(axis, size)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


@lru_cache(maxsize=32)
def shared_graph(path: Path, sizes: tuple[tuple[str, int], ...] = ()) -> onnxruntime.InferenceSession:
    return open_graph(path.read_bytes(), sizes)

"""The trained network as one ONNX graph, which runs any number of steps. Only its two memories are loops."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable
from pathlib import Path

import onnx
import torch
from onnx import compose, helper
from torch import Tensor, nn

from pirtrack.formats.atomic import replacing
from pirtrack.tracking.occupancy.network import WEIGHTS
from pirtrack.training.occupancy import markov
from pirtrack.training.occupancy.network import ROOM, SECTION, Network

_STEPS, _ROOMS, _OPSET = 2, 10, 17
_AXES = {_STEPS: "steps", _ROOMS: "rooms", _ROOMS + 1: "places", markov.RELATIONS * _ROOMS: "links"}
"""The example's sizes are those of no other axis."""
Part = Callable[..., tuple[Tensor, ...]]


class _Module(nn.Module):
    def __init__(self, network: Network, part: Part) -> None:
        super().__init__()
        self.network, self.forward = network, part


class _Graph:
    """Parts are joined by the names of their tensors. An example of each is kept."""

    def __init__(self, network: Network, inputs: dict[str, Tensor]) -> None:
        self._network, self.tensors = network, dict(inputs)
        self.nodes, self.weights = list[onnx.NodeProto](), list[onnx.TensorProto]()

    def end(self, name: str) -> onnx.ValueInfoProto:
        shape = [_AXES.get(size, size) for size in self.tensors[name].shape]
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    def _traced(self, part: Part, inputs: dict[str, Tensor], outputs: list[str]) -> onnx.GraphProto:
        ends = inputs | dict(zip(outputs, part(*inputs.values()), strict=True))
        axes = {name: {k: _AXES[n] for k, n in enumerate(end.shape) if n in _AXES} for name, end in ends.items()}
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _Module(self._network, part),
                tuple(inputs.values()),
                file := io.BytesIO(),  # type: ignore[arg-type]
                input_names=list(inputs),
                output_names=outputs,
                dynamic_axes=axes,
                opset_version=_OPSET,
                dynamo=False,
            )
        self.tensors |= {name: ends[name] for name in outputs}
        return onnx.load_from_string(file.getvalue()).graph

    def add(self, part: Part, inputs: str, outputs: str) -> None:
        graph = self._traced(part, {name: self.tensors[name] for name in inputs.split()}, outputs.split())
        graph = compose.add_prefix_graph(graph, f"{len(self.nodes)}/", rename_inputs=False, rename_outputs=False)
        self.nodes += graph.node
        self.weights += graph.initializer

    def add_loop(self, part: Part, memories: str, inputs: str) -> None:
        """For each memory M it gives next_M, and every_M with the value after each step."""

        def body(*tensors: Tensor) -> tuple[Tensor, ...]:
            after = part(*tensors)
            return *after, *(memory.clone() for memory in after)

        kept, read = memories.split(), inputs.split()
        outputs = [f"{which}_{name}" for which in ("next", "every") for name in kept]
        first = {name: self.tensors[name] for name in kept} | {name: self.tensors[name][0] for name in read}
        graph = compose.add_prefix_graph(self._traced(body, first, outputs), f"{len(self.nodes)}/")
        self.nodes.append(helper.make_node("Scan", [*first], outputs, body=graph, num_scan_inputs=len(read)))
        self.tensors |= {f"every_{name}": torch.stack([self.tensors[f"next_{name}"]] * _STEPS) for name in kept}


def export(network: Network, folder: Path) -> None:
    def listen(rooms: Tensor, section: Tensor, links: Tensor) -> tuple[Tensor, ...]:
        own, shared = network.listen(rooms, section)
        return own, shared, *network.rates(own, links, torch.ones(1))

    def follow(*tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(markov.step(markov.Places(*tensors[:3]), markov.Moves(*tensors[3:])))

    def add_places(own: Tensor, shared: Tensor, *places: Tensor) -> tuple[Tensor, ...]:
        seen = markov.features(markov.Places(*places))
        return *network.add_places(own, shared, *seen), seen[0]

    def answer(rooms: Tensor, section: Tensor, inside: Tensor, shared: Tensor) -> tuple[Tensor, ...]:
        return tuple(logits.softmax(-1) for logits in network.answer(rooms, section, inside, shared, torch.ones(1)))

    memories = {"rooms": torch.zeros(_ROOMS, ROOM), "section": torch.zeros(SECTION)}
    memories |= markov.Places.blank(rooms=_ROOMS)._asdict()
    features = {
        "room_features": torch.zeros(_STEPS, _ROOMS, network.room_inputs.in_features),
        "section_features": torch.zeros(_STEPS, network.section_features),
        "links": torch.zeros(_STEPS, markov.RELATIONS * _ROOMS, _ROOMS),
    }
    graph, moves = _Graph(network, memories | features), " ".join(f"moves_{name}" for name in markov.Moves._fields)
    graph.add(listen, " ".join(features), f"own shared {moves}")
    graph.add_loop(follow, "one two crowd", moves)
    graph.add(add_places, "own shared every_one every_two every_crowd", "to_rooms to_section inside")
    graph.add_loop(network.step, "rooms section", "to_rooms to_section links")
    graph.add(answer, "every_rooms every_section inside to_section", "counts totals")
    inputs, outputs = [*memories, *features], [*(f"every_{name}" for name in memories), "counts", "totals"]
    whole = helper.make_graph(
        graph.nodes, "occupancy", [*map(graph.end, inputs)], [*map(graph.end, outputs)], graph.weights
    )
    with replacing(folder / WEIGHTS) as draft:
        onnx.save(
            helper.make_model_gen_version(whole, opset_imports=[helper.make_opsetid("", _OPSET)]), draft, "protobuf"
        )

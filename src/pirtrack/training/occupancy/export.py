"""The trained network as one ONNX graph, which runs any number of steps. Its memories and filters are loops."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import onnx
import torch
from onnx import compose, helper
from torch import Tensor, nn

from pirtrack.formats.atomic import replacing
from pirtrack.tracking.occupancy.features import LINKS
from pirtrack.tracking.occupancy.network import WEIGHTS, axes
from pirtrack.training.gated_memory import remember
from pirtrack.training.occupancy import markov
from pirtrack.training.occupancy.network import Network, blank_memories
from pirtrack.training.tracing import OPSET, traced

_STEPS, _ROOMS = 2, 11
_AXES = {_STEPS: "steps", **{size: name for name, size in axes(_ROOMS).items()}}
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
        kind = helper.np_dtype_to_tensor_dtype(self.tensors[name].detach().numpy().dtype)
        return helper.make_tensor_value_info(name, kind, shape)

    def _traced(self, part: Part, inputs: dict[str, Tensor], outputs: list[str]) -> onnx.GraphProto:
        ends = inputs | dict(zip(outputs, part(*inputs.values()), strict=True))
        axes = {name: {k: _AXES[n] for k, n in enumerate(end.shape) if n in _AXES} for name, end in ends.items()}
        self.tensors |= {name: ends[name] for name in outputs}
        return onnx.load_from_string(traced(_Module(self._network, part), inputs, outputs, axes)).graph

    def add(self, part: Part, inputs: str, outputs: str) -> None:
        graph = self._traced(part, {name: self.tensors[name] for name in inputs.split()}, outputs.split())
        graph = compose.add_prefix_graph(graph, f"{len(self.nodes)}/", rename_inputs=False, rename_outputs=False)
        self.nodes += graph.node
        self.weights += graph.initializer

    def add_loop(self, part: Part, memories: str, constants: str, inputs: str) -> None:
        """For each memory M it gives next_M, and every_M with the value after each step."""

        def body(*tensors: Tensor) -> tuple[Tensor, ...]:
            after = part(*tensors)
            return *after, *(memory.clone() for memory in after)

        kept, read = memories.split(), inputs.split()
        outputs = [f"{which}_{name}" for which in ("next", "every") for name in kept]
        first = {name: self.tensors[name] for name in [*kept, *constants.split()]}
        graph = self._traced(body, first | {name: self.tensors[name][0] for name in read}, outputs)
        del graph.input[len(kept) : len(first)]  # the body finds them outside itself
        graph = compose.add_prefix_graph(graph, f"{len(self.nodes)}/")
        self.nodes.append(helper.make_node("Scan", [*kept, *read], outputs, body=graph, num_scan_inputs=len(read)))
        self.tensors |= {f"every_{name}": torch.stack([self.tensors[f"next_{name}"]] * _STEPS) for name in kept}


def export(network: Network, folder: Path) -> None:
    def set_rates(*tensors: Tensor) -> tuple[Tensor, ...]:
        rooms, section, memory, inputs, links, at_least = tensors
        rooms, section, moves = network.set_rates(rooms, section, memory, inputs, links, at_least)
        return rooms, section, *moves

    def follow(odds: Tensor, crowd: Tensor, joined: Tensor, parted: Tensor, *moves: Tensor) -> tuple[Tensor, ...]:
        return markov.step(odds, crowd, markov.Moves(*moves), joined, parted)

    def weigh(rooms: Tensor, section: Tensor, odds: Tensor, crowd: Tensor, at_least: Tensor) -> tuple[Tensor, ...]:
        chances = markov.marginals(odds, at_least)
        return chances, *network.weigh(rooms, section, chances, crowd)

    def answer(*tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(logits.softmax(-1) for logits in network.answer(*tensors))

    memories = {name: memory[0] for name, memory in blank_memories(1, _ROOMS).items()}
    features = {
        "room_features": torch.zeros(_STEPS, _ROOMS, network.room_inputs.in_features),
        "section_features": torch.zeros(_STEPS, network.section_inputs.in_features),
        "links": torch.zeros(_STEPS, LINKS * _ROOMS, _ROOMS),
    }
    inputs = memories | features | markov.Tables.of(_ROOMS)._asdict()
    graph, moves = _Graph(network, inputs), " ".join(f"moves_{name}" for name in markov.Moves._fields)
    graph.add(network.listen, " ".join(features), "rooms_1 section_1 candidate_1 share_1")
    graph.add_loop(lambda *tensors: (remember(*tensors),), "before", "", "candidate_1 share_1")
    graph.add(set_rates, "rooms_1 section_1 every_before section_features links at_least", f"rooms_2 section_2 {moves}")
    graph.add_loop(follow, "seatings crowd", "joined parted", moves)
    heard = "rooms_2 section_2 every_seatings every_crowd at_least"
    graph.add(weigh, heard, "chances rooms_3 section_3 candidate_3 share_3")
    graph.add_loop(lambda *tensors: (remember(*tensors),), "after", "", "candidate_3 share_3")
    graph.add(answer, "rooms_3 section_3 every_after chances", "counts totals")
    outputs = [*(f"every_{name}" for name in memories), "counts", "totals"]
    whole = helper.make_graph(
        graph.nodes, "occupancy", [*map(graph.end, inputs)], [*map(graph.end, outputs)], graph.weights
    )
    with replacing(folder / WEIGHTS) as draft:
        onnx.save(
            helper.make_model_gen_version(whole, opset_imports=[helper.make_opsetid("", OPSET)]), draft, "protobuf"
        )

"""The network that calibration trains for one room, run beside the shipped one."""

from __future__ import annotations

import numpy as np

from pirtrack.errors import InputError
from pirtrack.tracking.graphs import open_graph
from pirtrack.tracking.perception.network import Belief

# Both networks hear the same signals, so their powers add up to little more than one.
_SHIPPED_POWER, _OWN_POWER = 0.45, 0.8


class Specialist:
    """It knows the lenses, but only those who move. The shipped network says how many do, and holds the others."""

    def __init__(self, graph: np.ndarray) -> None:
        try:
            self._graph = open_graph(graph.tobytes())
        except Exception as error:  # onnxruntime's errors share no base
            raise InputError(f"the model is damaged: its network does not load ({type(error).__name__})") from None
        self._inputs = {each.name: np.zeros(each.shape, np.float32) for each in self._graph.get_inputs()}

    def sharpen(self, belief: Belief, windows: np.ndarray) -> Belief:
        self._inputs["windows"] = windows[None]
        logits, self._inputs["recent"], self._inputs["lasting"] = self._graph.run(None, self._inputs)
        moving = belief.density * (0.5 + 0.5 * np.tanh(belief.motion[:, 2] / 2)).repeat(4)
        agreed = moving**_SHIPPED_POWER * np.exp(_OWN_POWER * (logits - logits.max())).ravel()
        return belief._replace(density=belief.density - moving + agreed * (moving.sum() / (agreed.sum() + 1e-30)))

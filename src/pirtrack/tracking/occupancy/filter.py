"""The filter of one section: evidence goes in, and beliefs about its rooms come out."""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pirtrack.tracking.occupancy.evidence import RELATIONS, WALK_S, Evidence, numbers
from pirtrack.tracking.occupancy.features import features
from pirtrack.tracking.occupancy.graph import Section
from pirtrack.tracking.occupancy.network import MEMORIES, SectionNetwork
from pirtrack.tracking.occupancy.records import Habits

_BLOCK = 2048  # steps times rooms, so that the features stay in the processor's cache


class Beliefs(NamedTuple):
    times: np.ndarray  # (step,)
    at_least: np.ndarray  # (step, room, k): the chance of more than k people
    totals: np.ndarray  # (step, n): the chance of n people in the section
    just_fired: np.ndarray  # (step, room)


class Filter:
    def __init__(self, section: Section) -> None:
        self.section, self.evidence = section, Evidence(section)
        self._network = SectionNetwork(len(section.rooms))

    def beliefs(self, until: float) -> Iterator[Beliefs]:
        self.evidence.advance(until)
        for steps in self.evidence.snapshots(_BLOCK // len(self.section.rooms)):
            counts, totals = self._network.run(features(self.section, steps))
            just_fired = steps.times[:, None] < steps.rooms["times"]["fired"] + WALK_S
            yield Beliefs(steps.times, counts[..., :0:-1].cumsum(axis=-1)[..., ::-1], totals, just_fired)

    def state(self) -> dict[str, Any]:
        """Rooms and sensors are known by their identities, so that a site may change in between."""
        return {
            "network": self._network.checksum,
            "rooms": [room.identity for room in self.section.rooms],
            "sensors": [wire.sensor.identity for wire in self.section.wires.values()],
            **{name: b64encode(array.tobytes()).decode() for name, array in self._arrays().items()},
        }

    def restore(self, states: list[dict[str, Any]]) -> bool:
        """From the saved section that has most of its rooms. Returns whether it still knows who is in them."""
        rooms = [room.identity for room in self.section.rooms]
        state = max(states, key=lambda state: len({*rooms} & {*state["rooms"]}), default=None)
        if not state or {*rooms}.isdisjoint(state["rooms"]):
            return False
        own = self._arrays()
        saved = {name: np.asarray_chkfinite(np.frombuffer(b64decode(state[name]), own[name].dtype)) for name in own}
        (new, old), size, relations = _common(rooms, state["rooms"]), len(state["rooms"]), range(len(RELATIONS))
        own["section"][:], own["records"][new] = saved["section"], saved["records"].reshape(size, -1)[old]
        own["pairs"][np.ix_(new, relations, new)] = saved["pairs"].reshape(size, -1, size)[np.ix_(old, relations, old)]
        kept, was = _common([wire.sensor.identity for wire in self.section.wires.values()], state["sensors"])
        own["habits"][kept] = saved["habits"].reshape(-1, own["habits"].shape[1])[was]
        if state["network"] != self._network.checksum or state["rooms"] != rooms:
            return False
        for name in MEMORIES:
            own[name][:] = saved[name].reshape(own[name].shape)
        return True

    def _arrays(self) -> dict[str, np.ndarray]:
        evidence = self.evidence
        return {
            "section": numbers(evidence.whole),
            "records": numbers(evidence.table).reshape(len(evidence.rooms), -1),
            "habits": numbers(evidence.habits_table).reshape(-1, len(Habits._fields_)),
            "pairs": evidence.pairs,
            **dict(zip(MEMORIES, self._network.memories, strict=True)),
        }


def _common(these: list[str], those: list[str]) -> tuple[list[int], list[int]]:
    """Where each list has the items that both have."""
    shared = [item for item in these if item in those]
    return [these.index(item) for item in shared], [those.index(item) for item in shared]

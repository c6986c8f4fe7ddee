"""A room empties only through a door: where someone must still be, once nothing is heard of anyone."""

from __future__ import annotations

from pirtrack.signal.resampling import STEP_S
from pirtrack.tracking.perception.network import Belief

XY = tuple[float, float]

WALKED_S = 2.0
_IN_A_DOOR_M, BY_A_DOOR_M, _FAR_FROM_DOORS_M = 0.6, 0.9, 1.3
_WENT_FROM_FLOOR, _WENT_FROM_BY_A_DOOR = 0.15, 0.04
"""A walk that ends with a greater chance of an exit than this may have been one."""
_TELLING_S = 5.0  # after a walk ends, for the network to say whether it was an exit


class Vigil:
    def __init__(self) -> None:
        self._halt: XY | None = None
        self._moved_s = self._quiet_s = self._most_went = 0.0
        self._was_sure = False
        """That this was a person, and no cat."""
        self._plainly_inside = False

    def halt(self, belief: Belief) -> XY | None:
        """Where the last motion in the room ended, if that was clearly not on the way out."""
        is_known = self._plainly_inside or self._quiet_s > 1
        return self._halt if is_known and belief.went < _WENT_FROM_FLOOR else None

    def follow(self, belief: Belief, mover: XY | None, from_door_m: float) -> None:
        """`mover` is the track that moved last."""
        moving = belief.moving[0] < 0.5
        self._quiet_s = 0.0 if moving else self._quiet_s + STEP_S
        self._was_sure = mover is not None and (self._was_sure or belief.people[0] < 0.005)
        self._moved_s = self._moved_s + moving * STEP_S if mover else 0.0
        if moving:
            self._halt = mover if self._moved_s > WALKED_S and from_door_m > _IN_A_DOOR_M else None
            self._most_went = _WENT_FROM_FLOOR if from_door_m > BY_A_DOOR_M else _WENT_FROM_BY_A_DOOR
            self._plainly_inside = self._was_sure and from_door_m > _FAR_FROM_DOORS_M
        if self._halt and self._quiet_s < _TELLING_S:
            doubted = belief.people[0] > 0.25 and self._quiet_s < 2 and not self._plainly_inside
            if doubted or belief.went > self._most_went:
                self._halt = None

"""A steady count from the network's step-by-step odds."""

from __future__ import annotations

from pirtrack.tracking.perception.network import Belief
from pirtrack.tracking.perception.shapes import MOST_PEOPLE, TOLD_STEPS

_LEAD = 0.1
"""Another count takes over when it is this much more probable."""
_MOVED_WITHIN_STEPS = 15
"""Nobody new is counted unless something has plainly moved this recently: draughts alone make no one."""


class Counter:
    def __init__(self) -> None:
        self.count = 0
        self.confidence = 1.0
        self._since_motion = _MOVED_WITHIN_STEPS
        self._told_for = 0

    def reset(self, count: int) -> None:
        self.count, self.confidence, self._told_for = count, 1.0, TOLD_STEPS

    def follow(self, belief: Belief) -> int:
        self._since_motion = 0 if belief.moving[0] < 0.2 else self._since_motion + 1
        if self._told_for:
            self._told_for -= 1
            return self.count
        odds = belief.people.tolist()
        likeliest, now = odds.index(max(odds)), min(self.count, MOST_PEOPLE)
        may_change = likeliest < now or self._since_motion < _MOVED_WITHIN_STEPS
        if may_change and odds[likeliest] > odds[now] + _LEAD:
            self.count = now = likeliest
        self.confidence = odds[now]
        return self.count

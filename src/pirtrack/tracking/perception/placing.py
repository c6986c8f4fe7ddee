"""From a density of people to one steady position for each."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pirtrack.frames import Person
from pirtrack.signal.resampling import STEP_S
from pirtrack.tracking.perception.layout import Layout

LONGEST_STRIDE_M = 0.85
"""The furthest that a track moves between frames: a change of mind is a glide, not a jump."""
_SETTLED_M = 0.015
_OVERSHOOT = 1.5  # these rounds creep, so each goes further than it asks
_SOFTNESS = 0.14
"""Of the tracks' spread, for each other person up to two. In doubt, all may be on one side, so tracks keep nearer."""
_BLUR_M = 0.25
_STILL_M, _SEATED_S = 0.08, 2.4
"""A track whose steps have been shorter than this for so long is seated."""


class Placer:
    """Balanced k-medians, started from where the tracks were heading, so that each keeps to its person.

    Every track is made to take an equal share of the density, as each person is one. The median of its share is
    the position with the least expected distance from that person.
    """

    def __init__(self, layout: Layout, room: str, most_rounds: int) -> None:
        self._room, self._most_rounds = room, most_rounds
        self._points = layout.points.reshape(-1, 2).astype(np.float32)
        self._x, self._y = self._points.T.copy()
        self._moments = np.c_[self._points, np.ones_like(self._x)]  # one product gives a weighted sum and its weight
        self._walkable = layout.walkable.ravel()
        self._middle = 1e-5 / self._distances(self._points.mean(axis=0, keepdims=True))[0]  # for want of a density
        self.restore({"last_number": 0, "tracks": []})

    def state(self) -> dict[str, Any]:
        tracks = [[p.track, p.x, p.y, p.spread, s] for p, s in zip(self.people, self._still_s.tolist(), strict=True)]
        return {"last_number": self._last_number, "tracks": tracks}

    def restore(self, state: dict[str, Any]) -> None:
        tracks = np.array(state["tracks"], float).reshape(len(state["tracks"]), 5)
        self._last_number, self._numbers = int(state["last_number"]), [int(number) for number in tracks[:, 0]]
        self._velocities, self._pulls = np.zeros((len(tracks), 2), np.float32), np.zeros((len(tracks), 1), np.float32)
        self._still_s = tracks[:, 4].astype(np.float32)
        self._show(tracks[:, 1:3].astype(np.float32), tracks[:, 3].tolist())

    def _show(self, xy: np.ndarray, spreads: list[float]) -> None:
        self.xy, self._spreads = xy, spreads
        tracks = zip(self._numbers, xy.tolist(), spreads, strict=True)
        self.people = tuple(Person(number, x, y, self._room, None, None, spread) for number, (x, y), spread in tracks)

    def _distances(self, xy: np.ndarray) -> np.ndarray:
        return np.sqrt(np.square(self._x - xy[:, :1]) + np.square(self._y - xy[:, 1:]) + _BLUR_M**2)

    def points(self) -> np.ndarray:
        """The nearest to each track."""
        return self._distances(self.xy).argmin(axis=1)

    def seats(self) -> np.ndarray:
        """(track, point): one person's worth round each track."""
        nearness = np.exp(-self._distances(self.xy) / 0.1) + 1e-30
        return nearness / nearness.sum(axis=1, keepdims=True)

    def rouse(self, movers: np.ndarray, chance: float) -> None:
        """Motion counts against the stillness of the track that is nearest to it."""
        if self.people and chance > 0.5:
            distances = self._distances(self.xy)
            nearest = (distances == distances.min(axis=0)) * np.exp(-distances / 1.5)
            self._still_s *= 1 - chance * (nearest @ movers)

    def held(self, density: np.ndarray) -> np.ndarray:
        """Each seated track keeps its share at its seat. The others share what lies elsewhere."""
        seated = self._still_s > _SEATED_S
        if not seated.any():
            return density
        elsewhere = density * (1 - 0.9 * np.exp(-2 * self._distances(self.xy[seated]).min(axis=0) ** 4))
        free = (len(seated) - int(seated.sum()) + 0.01) / elsewhere.sum()
        return (self.seats()[seated].sum(axis=0) + free * elsewhere) / len(seated)

    def resize(self, count: int, density: np.ndarray) -> None:
        """End the tracks with the least density round them, or start some where most of it is unexplained."""
        while len(self.people) != count:
            state, distances = self.state(), self._distances(self.xy)
            if len(self.people) > count:
                nearness = np.exp(-2 * distances**2)
                del state["tracks"][
                    (
                        nearness / np.maximum(nearness.sum(axis=0), 1) @ density + 0.3 * (self._still_s > _SEATED_S)
                    ).argmin()
                ]
            else:
                unexplained = self._walkable * (density + self._middle) * distances.min(axis=0, initial=1.5) ** 2
                state["last_number"] += 1
                state["tracks"].append([state["last_number"], *self._points[unexplained.argmax()], 1.0, 0.0])
            self.restore(state)

    def follow(self, density: np.ndarray, motion: np.ndarray, holding: bool) -> None:
        if not self.people:
            return
        seated = (self._still_s > _SEATED_S) & holding
        xy = self.xy + STEP_S * self._velocities * ~seated[:, None]
        softness = 0.02 + _SOFTNESS * min(len(xy) - 1, 2) * sum(self._spreads) / len(xy)
        for _ in range(self._most_rounds):
            distances = self._distances(xy)
            shares = density[None]
            if len(xy) > 1:
                claims = (self._pulls - distances) / softness
                claims = np.exp(claims - claims.max(axis=0))
                shares = claims * (density / claims.sum(axis=0)) + 1e-12
                self._pulls = 0.7 * self._pulls - softness * np.log(len(xy) * shares.sum(axis=1, keepdims=True) + 1e-3)
            weights = shares / distances  # Weiszfeld's step towards the geometric median
            sums = weights @ self._moments
            move = sums[:, :2] / sums[:, 2:] - xy
            xy += _OVERSHOOT * move
            if max(map(abs, move.ravel().tolist())) < _SETTLED_M:
                break
        self._velocities = weights @ motion[:, :2].repeat(4, axis=0) / sums[:, 2:]
        misses = np.sqrt(np.abs(distances**2 - _BLUR_M**2))
        spreads = (np.vecdot(shares, misses) / (shares @ self._moments[:, 2])).tolist()
        xy[seated] = self.xy[seated]
        stride = xy - self.xy
        for track, step in enumerate(stride.tolist()):
            length = math.hypot(*step)
            self._still_s[track] = min(self._still_s[track] + STEP_S, 3 * _SEATED_S) / (1 if length < _STILL_M else 2)
            if length > LONGEST_STRIDE_M:
                xy[track] -= stride[track] * (1 - LONGEST_STRIDE_M / length)
        self._show(xy, spreads)

"""How well each person is enrolled: the gallery, cross-validated."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from pirtrack.identity.recogniser import Recogniser, combined, verdict
from pirtrack.identity.sensor_model import FEWEST_WALKS

ENOUGH_WALKS = 20
ENOUGH_EACH_WAY = 5
RELIABLE = 0.7
"""Someone is ready once this share of their walks is recognised."""


class Review(NamedTuple):
    """How one person's enrolment stands."""

    walks: int
    needed: int
    recognised: float | None
    """The share of their walks that get their name when left out of the gallery."""
    confused_with: dict[str, float]
    ready: bool
    """They have enough walks, and those are recognised."""


def review_of(recogniser: Recogniser) -> dict[str, Review]:
    left_out = [model.left_out for model in recogniser.models.values()]
    reviews = {}
    for name, count in recogniser.counts.items():
        walks = zip(*(by_name[name] for by_name in left_out), strict=True) if count > FEWEST_WALKS else ()
        given = Counter(verdict(combined(walk), recogniser.names, recogniser.caution).name for walk in walks)
        shares = {other: times / given.total() for other, times in given.most_common()}
        recognised = shares.get(name, 0.0) if shares else None
        confused = {other: share for other, share in shares.items() if other != name and other in recogniser.names}
        needed = _needed(recogniser, name)
        reviews[name] = Review(count, needed, recognised, confused, not needed and (recognised or 0) >= RELIABLE)
    return reviews


def _needed(recogniser: Recogniser, name: str) -> int:
    """Clear walks count, and some must go the other way. Past twice the usual number, more will not mend that."""
    by_sensor = [model.enrolled[name] for model in recogniser.models.values()]
    clear = sum(any(walk) for walk in zip(*by_sensor, strict=True))
    if not clear:
        return max(ENOUGH_WALKS - recogniser.counts[name], FEWEST_WALKS)
    routes = Counter((sensor, walk.route) for sensor, walks in enumerate(by_sensor) for walk in walks if walk)
    other_way = clear - max(routes.values())
    return max(ENOUGH_WALKS - clear, min(ENOUGH_EACH_WAY - other_way, 2 * ENOUGH_WALKS - clear), 0)

"""The records that the compiled filter works on."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from pirtrack.tracking.onoff.places import MAX_PASSED, Kind, Places

Record = Any
Table = Any

MODES = 5
WALKING, BUSY, QUIET, STILL, ASLEEP = range(MODES)
SEEN, UNSEEN, CONTACT, GATE, OUTSIDE = map(int, Kind)
ROOMY_M = 1.2
"""A view of a larger radius is a room or much of one."""
TRAIL = 10
RECENT = 16
LAG = 12
"""Cues that pass before the filter learns from one: by then it has made up its mind."""


def compiled(function: Callable[..., Any]) -> Any:
    """Numba keeps compiled code by file: after editing one module here, delete this package's __pycache__."""
    try:
        return njit(function, cache=True, error_model="numpy")
    except RuntimeError:  # no folder can be written to
        return njit(function, error_model="numpy")


def _record(**fields: object) -> np.dtype:
    return np.dtype([(name, np.dtype(form)) for name, form in fields.items()], align=True)  # type: ignore[call-overload]


PLACE = _record(
    x="f8",  # NaN where unmeasured
    y="f8",
    radius="f8",
    kind="i8",
    room="i8",
    first_route="i8",
    last_route="i8",
    restful="f8",  # how much likelier than elsewhere a long rest is
    on_the_way="?",  # a room with several doors, for which `restful` is learned
    passage="?",  # what the plan suggests for it
    lost="f8",  # the share of those who leave it by no route
    ignored="f8",
    mobility="f8",  # someone who is up and about soon strays from a small place, and stays in a large one
    pace="f8",  # the usual distance to the next place
    # Its sensor now.
    on="?",
    blind="?",
    changed="f8",
    hold="f8",
    silence="f8",  # all the time up to `changed` in which it would have seen motion, and saw none
    doubt="f8",  # the chance that it stays on with nobody there
    lurking="f8",  # the odds that its last firing was of someone whom the beam had no room for
    fired="f8",
    excused="f8",  # until then, an analog room accounts for cues
    excuse="f8",  # at this rate
    # What has been learned of it.
    hits="f8",
    stirs="f8",  # the hits that were of someone already there
    misses="f8",
    missed_in_a_row="f8",
    false_firings="f8",
    watched="f8",
    departures="f8",
)
ROUTE = _record(
    source="i8",
    target="i8",
    passed=("i8", MAX_PASSED),  # 0 where fewer are passed
    first="i8",  # the place after the source
    last="i8",  # the place before the target
    chance="f8",
    metres="f8",
    uses="f8",
    echoes="f8",  # how often the target fired for someone who stayed at the source
)
TRACK = _record(
    # A person, as last seen.
    label="i8",
    born="f8",
    key="i8",  # tracks with one key have much the same future
    firings="i8",  # bit k: this person gave the k-th latest firing in the site
    place="i8",
    came_from="i8",
    seen="f8",
    silence="f8",
    modes=("f8", MODES),
    bound="?",  # the number of people is given, so that they cannot leave
    phantom="f8",  # the chance that they are only a burst of false firings
    alibi="i8",  # where they were before, if nothing but this place's sensor says that they left it; else 0
    exit_route="i8",
    exit_chance="f8",
    exit_share="f8",
    hideout="i8",  # the likeliest place that they can reach without a cue
    hideout_share="f8",
    hideout_silence="f8",
    trail=("i8", TRAIL),
    left=("f8", TRAIL),
    # The chance of no cue from them since, by what they have been doing.
    staying=("f8", MODES),
    hiding=("f8", MODES),
    gone="f8",
    total="f8",
    mixed_up="f8",  # beside `total`: the chance that they went on, and their cues were put down to others
    # Scratch for one step.
    rate="f8",
    echo="f8",
    elbow="f8",
    accounts="f8",  # for a sensor that stays on, without moving
    walked="f8",
    credit="f8",
    support="f8",  # the weight of the hypotheses that have it
    route="i8",
    heir="i8",
)
SHOWN = _record(label="i8", place="i8", came_from="i8")
BEAM = _record(
    hypotheses="i8",
    tracks="i8",
    side="i8",  # which half of the double buffers is current
    cues="i8",
    labels="i8",
    start="f8",
    time="f8",
    room_for="i8",  # the number of people, where it is given; else -1
    aside="i8",  # people in analog rooms
    household="f8",  # the most people who have lately been active at once
    cue_places=("i8", LAG),
    spill="f8",  # the weight of the hypotheses that a cue has lately pushed out of the beam
    latest_label="i8",
    kinship=("f8", RECENT),  # the chance that the latest firing and the k-th before it were one person's
    suspect="i8",  # a place whose sensor seems dead; else 0
)
HYPOTHESIS = _record(weight="f8", size="i8", story=("i4", LAG))
CHILD = _record(key="i8", weight="f8", best="f8", parent="i8", cause="i8", told="i8")


class State(NamedTuple):
    beam: Table  # one BEAM
    places: Table
    routes: Table
    tracks: Table
    hypotheses: Table  # (side, hypothesis)
    members: Table  # (side, hypothesis, person): indices of tracks, the one seen last at the end
    shown: Table


def tables(places: Places) -> tuple[np.ndarray, np.ndarray]:
    """The PLACE and ROUTE records of a site. A place's routes lie together, in the order of their targets."""
    records = np.zeros(len(places.all), PLACE)
    rows: list[tuple[object, ...]] = []
    rooms: dict[str, int] = {}
    for index, (place, record) in enumerate(zip(places.all, records, strict=True)):
        routes = sorted(places.routes(index))
        record["x"], record["y"] = place.xy or (np.nan, np.nan)
        record["radius"], record["kind"], record["ignored"] = place.radius, place.kind, place.ignored
        record["first_route"], record["last_route"] = len(rows), len(rows) + len(routes)
        record["restful"] = (place.kind <= Kind.UNSEEN) * (3.0 if place.for_rest else 0.1 if place.is_passage else 1.0)
        record["mobility"] = min(2.5, (3 if place.is_passage and place.radius > 1 else 1) / max(place.radius, 0.1) ** 2)
        record["on_the_way"], record["passage"] = place.on_the_way and place.radius > ROOMY_M, place.is_passage
        record["room"] = rooms.setdefault(place.room, len(rooms))
        record["lost"] = not routes
        record["pace"] = sum(route.chance * route.metres for route in routes if not route.passed)
        record["blind"] = place.kind is Kind.UNSEEN
        record["excused"] = -np.inf
        for target, passed, chance, metres in routes:
            way = (index, *passed, target)
            padded = passed + (0,) * (MAX_PASSED - len(passed))
            rows.append((index, target, padded, way[1], way[-2], chance, metres, 0, 0))
    return records, np.array(rows, ROUTE)

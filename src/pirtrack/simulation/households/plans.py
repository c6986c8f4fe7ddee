"""Homes and workplaces drawn at random, with their sensors and whoever lives in them."""

from __future__ import annotations

from typing import Any

from pirtrack.simulation.households.cast import Life
from pirtrack.simulation.households.chance import Chance
from pirtrack.site import OUTSIDE, RoomUse, Site

_FIRST_USES: tuple[RoomUse, ...] = ("sit", "sleep", "wash", "cook", "pass")
_FURTHER_USES: dict[RoomUse, float] = {"sleep": 4, "sit": 2, "work": 1.6, "pass": 2, "wash": 1.6, "store": 1.3}
_OFFICE_USES: dict[RoomUse, float] = {"work": 6, "sit": 1.6, "pass": 1, "wash": 0.8, "cook": 0.6, "store": 0.4}
_LEADS_ON = {"pass": 6.0, "sit": 2.0, "cook": 1.0, "sleep": 0.4, "work": 0.3, "store": 0.1, "wash": 0.05}
_RESIDENTS = {1: 33, 2: 35, 3: 13, 4: 11, 5: 5, 6: 2, 7: 1, 8: 1}


def random_life(chance: Chance, rooms: int) -> Life:
    pace = chance.scale(0.015, 0.4) if chance.happens(0.14) else chance.about(1, 0.3)
    if chance.happens(0.04 if rooms < 6 else 0.1 if rooms < 9 else 0.25 if rooms < 15 else 0.55):
        people = max(round(min(rooms * chance.scale(0.25, 1.8), 22)), 1)
        return Life(people, 0, chance.scale(0.5, 80), False, True, pace)
    weights = [weight * (1 if count <= 1 + rooms / 2.5 else 0.15) for count, weight in _RESIDENTS.items()]
    (residents,) = chance.choices(list(_RESIDENTS), weights)
    pets = chance.choice((1, 1, 1, 2, 2, 3)) if chance.happens(0.25) else 0
    return Life(residents, pets, chance.scale(0.02, 0.6), chance.happens(0.3), False, pace)


def busy_life(chance: Chance) -> Life:
    """A few people who do one short thing after another, as when they try out a new installation."""
    return Life(chance.choice((1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 4)), 0, 0.02, pace=chance.scale(0.04, 0.55))


def random_site(chance: Chance, rooms: int, life: Life) -> Site:
    """Any room may be a way to any other."""
    uses = _uses(chance, rooms, life)
    names = [f"room {number}" for number in range(rooms)]
    doors = [(names[one], names[other]) for one, other in _doors(chance, uses)]
    ways_in = chance.choices(names, [_LEADS_ON[use] ** 2 for use in uses], k=chance.choice((1, 1, 1, 2, 3)))
    doors += [(name, OUTSIDE) for name in dict.fromkeys(ways_in)]
    views = (
        chance.choice((0.5, 1.0)) if chance.happens(0.03 if rooms > 10 else 0.5 if life.pace < 0.4 else 0.1) else 0.0
    )
    bare, doubled, extras = (
        chance.choice(odds) for odds in ((0, 0, 0.1, 0.3), (0, 0, 0.15, 0.6), (0, 0, 0, 0.15, 0.5))
    )
    parts: list[dict[str, Any]] = []
    sensors: list[dict[str, Any]] = []
    for number, (name, use) in enumerate(zip(names, uses, strict=True)):
        parts.append({"name": name, "use": use})
        if chance.happens(views) or (life.workplace and use == "work" and chance.happens(0.2)):
            side = 2.2 if use in ("pass", "wash", "store") else 8 if life.workplace else 4
            width, depth = chance.about(side, 0.25), chance.about(side, 0.25)
            parts[-1]["outline"] = [(0, 0), (width, 0), (width, depth), (0, depth)]
            sensors += _grid(chance, name, width, depth) if views else [{"kind": "binary", "room": name}]
        elif number == 0 or not chance.happens(bare):
            count = 1 + chance.happens(doubled) * chance.choice((1, 1, 2, 3))
            sensors += [{"kind": "presence" if chance.happens(extras / 3) else "binary", "room": name}] * count
        for kind in ("presence", "activity"):
            if use not in ("pass", "store") and chance.happens(extras):
                sensors.append({"kind": kind, "room": name})
    outer, inner = chance.choice((0, 0, 0.7, 1, 1)), chance.choice((0, 0, 0, 0.3))
    for room, beyond in doors:
        if chance.happens(outer if beyond == OUTSIDE else inner):
            sensors.append({"kind": "contact", "room": room, "leads_to": beyond})
    if not life.workplace and chance.happens(0.22):
        owners = [person for person in range(life.residents) if person == 0 or chance.happens(0.8)]
        sensors += [{"kind": "person", "name": f"resident {person}"} for person in owners]
    named = [{"id": f"sensor {number}", **sensor} for number, sensor in enumerate(sensors)]
    return Site.model_validate({"room": parts, "door": [{"joins": door} for door in doors], "sensor": named})


def _uses(chance: Chance, rooms: int, life: Life) -> list[RoomUse]:
    if life.workplace:
        first: list[RoomUse] = ["work", "pass", "wash", "cook"]
        further = _OFFICE_USES
    else:
        first = chance.sample(_FIRST_USES, 5) if chance.happens(0.2) else [*_FIRST_USES]
        first += ["sleep"] * (life.residents // 2 if life.residents > 2 or chance.happens(0.4) else 0)
        further = _FURTHER_USES
    return [*first, *chance.choices(list(further), list(further.values()), k=rooms)][:rooms]


def _doors(chance: Chance, uses: list[RoomUse]) -> list[tuple[int, int]]:
    orderliness = chance.choice((0.4, 1.0, 1.0, 2.0))
    weights = [chance.about(_LEADS_ON[use] ** orderliness, 0.5) for use in uses]
    order = sorted(range(len(uses)), key=lambda room: -weights[room])
    doors = set()
    for rank, room in enumerate(order[1:], 1):
        loops = uses[room] in ("sit", "cook") and chance.happens(0.4)
        for other in chance.choices(
            order[:rank], [weights[k] for k in order[:rank]], k=1 + loops + chance.happens(0.07)
        ):
            doors.add((room, other))
    return sorted(doors)


def _grid(chance: Chance, room: str, width: float, depth: float) -> list[dict[str, Any]]:
    """Ceiling sensors that each see a disc."""
    pitch = max(chance.scale(1.0, 2.6), (width * depth / 20) ** 0.5)
    columns, rows = max(round(width / pitch), 1), max(round(depth / pitch), 1)
    radius = pitch * chance.uniform(0.5, 0.8)
    spots = [((k + 0.5) * width / columns, (n + 0.5) * depth / rows) for k in range(columns) for n in range(rows)]
    return [{"kind": "binary", "room": room, "position": (*spot, 2.4), "radius": radius} for spot in spots]

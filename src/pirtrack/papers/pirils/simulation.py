"""People who keep moving inside one zone each, as PIRILS has them do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from pirtrack.frames import Frame
from pirtrack.readings import Readings
from pirtrack.simulation.world import World
from pirtrack.site import Zone

SETTLING_S = 2.0


def _move_in(world: World, room: str, cells: Sequence[Zone], until: float) -> None:
    for walker, cell in zip(world.people, cells, strict=True):
        while walker.time < until:
            walker.go_to(world.floor.random_spot(room, walker.rng, cell.shape))


def _planned_until(world: World) -> float:
    return max((walker.time for walker in world.people), default=world.elapsed)


def act_out(world: World, room: str, cells: Sequence[Zone], seconds: float) -> Iterator[tuple[Readings, list[Frame]]]:
    """So many seconds for every way of giving each of the world's people a cell. The walks between are not recorded."""
    for chosen in product(cells, repeat=len(world.people)):
        _move_in(world, room, chosen, _planned_until(world) + 1e-3)
        transit = _planned_until(world) - world.elapsed + SETTLING_S
        _move_in(world, room, chosen, world.elapsed + transit + seconds + 1)
        world.sense(transit)
        yield world.advance(seconds)


def tour(world: World, room: str, routes: Sequence[Sequence[Zone]], stay_s: float) -> tuple[Readings, list[Frame]]:
    """Each of the world's people follows a route of their own, and spends so many seconds on each of its cells."""
    for step, cells in enumerate(zip(*routes, strict=True), 1):
        _move_in(world, room, cells, world.elapsed + step * stay_s)
    return world.advance(len(routes[0]) * stay_s)

"""People who keep moving inside one zone each, as PIRILS has them do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from pirtrack.frames import Frame
from pirtrack.papers.pirils.features import RATE_HZ, WINDOW
from pirtrack.papers.pirils.records import cells_of, coverage
from pirtrack.readings import Readings
from pirtrack.simulation.world import World
from pirtrack.site import Site, Zone

SETTLING_S = 2.0
LABEL_S = 5 * WINDOW / RATE_HZ
"""The paper has five records for each label."""


def usable_cells(site: Site, room: str) -> list[Zone]:
    """As in the paper, a cell that every sensor sees is left out: someone there hides everyone else."""
    every = cells_of(site, room)
    cells = [cell for cell, seen in zip(every, coverage(site, room), strict=True) if not seen.all()]
    return cells if len(cells) > 1 else every


def two_people(site: Site, room: str, seed: int, hardware: int | None = None) -> World:
    world = World(site, seed, hardware=hardware)
    for _ in range(2):
        world.add_person(start=world.floor.random_spot(room, world.dice.rng))
    return world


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

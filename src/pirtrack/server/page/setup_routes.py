"""The first step with Home Assistant: a site from what it knows, and what that site would have done."""

from __future__ import annotations

import threading
import time
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter
from pydantic import BaseModel, Field

from pirtrack.drafting.inventory import Inventory
from pirtrack.errors import InputError
from pirtrack.formats.site_file import site_from_table
from pirtrack.readings import Event
from pirtrack.server.page.background import Background
from pirtrack.server.service import Service
from pirtrack.site import MAX_ROOMS, MAX_SENSORS, Name

Doors = Annotated[list[tuple[Name, Name]], Field(max_length=4 * MAX_ROOMS)]


class Answers(BaseModel):
    """Where the user knows better than the draft."""

    read_again: bool = False
    residents: int | None = None
    pets: int | None = None
    rooms: dict[Name, Name | None] = Field({}, max_length=MAX_SENSORS)
    """By sensor. None leaves it out."""
    more_doors: Doors = []
    no_doors: Doors = []


class _Home(NamedTuple):
    name: str
    inventory: Inventory
    events: list[Event]
    read_at: float


def router(service: Service) -> APIRouter:
    routes, starting = APIRouter(prefix="/setup"), threading.Lock()
    comparison: Background | None = None
    service.on_close(lambda: comparison.cancel() if comparison else None)
    home: _Home | None = None

    @routes.post("")
    def draft(answers: Answers) -> dict[str, Any]:
        """Also starts the replay."""
        from pirtrack.drafting.lights import compare_lights

        nonlocal home, comparison
        if home is None or answers.read_again:
            home = _read(service)
        drafted = _drafted(home, answers)
        site = site_from_table(drafted["site"], "the site")
        if has_history := any(event.on for event in home.events):
            with starting:
                if comparison:
                    comparison.cancel()
                comparison = Background(compare_lights, site, home.events, max(home.read_at, home.events[-1].time))
        return drafted | {"has_history": has_history}

    @routes.get("/lights")
    def replay() -> dict[str, Any] | None:
        return comparison.state if comparison else None

    return routes


def _read(service: Service) -> _Home:
    from pirtrack.server.home_assistant.registry import read_history, read_inventory

    if service.hass is None:
        raise InputError("this step needs Home Assistant: start the server with --hass")
    with service.hass.connect() as connection:
        inventory = read_inventory(connection)
        return _Home(connection.name, inventory, read_history(connection, inventory), time.time())


def _drafted(home: _Home, answers: Answers) -> dict[str, Any]:
    from pirtrack.drafting.draft import draft_from

    everything = home.inventory.candidates
    kept = [
        each if each.kind == "person" else each._replace(room=answers.rooms.get(each.id, each.room))
        for each in everything
        if answers.rooms.get(each.id, True)
    ]
    draft = draft_from(replace(home.inventory, candidates=kept), home.events, home.name)
    table = draft.site.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    places = {*draft.site.room_named, "outside"}
    reasons = {frozenset(door.joins): reason for door, reason in zip(draft.site.doors, draft.reasons, strict=True)}
    reasons |= {frozenset(joins): "added by you" for joins in answers.more_doors if len({*joins} & places) == 2}
    for joins in answers.no_doors:
        reasons.pop(frozenset(joins), None)
    table["door"] = [{"joins": sorted(joins, key=lambda place: (place == "outside", place))} for joins in reasons]
    table["sensor"] = [
        each
        for each in table["sensor"]
        if "leads_to" not in each or frozenset((each["room"], each["leads_to"])) in reasons
    ]
    household = {"residents": answers.residents, "pets": answers.pets}
    return {
        "site": {"name": draft.site.name}
        | {key: count for key, count in household.items() if count is not None}
        | table,
        "reasons": [*reasons.values()],
        "candidates": [each._asdict() for each in everything],
        "areas": sorted({*home.inventory.rooms, *draft.site.room_named}),
    }

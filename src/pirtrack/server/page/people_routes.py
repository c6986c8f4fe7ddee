"""The people page's routes, beyond the public ones for walks."""

from __future__ import annotations

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from pirtrack.errors import InputError
from pirtrack.formats.gallery import MAX_WALKS_EACH
from pirtrack.server.enrolment import SOMEONE_ELSE, Enrolling, enrolling_rooms
from pirtrack.server.service import Service
from pirtrack.site import Name
from pirtrack.walk import Walk

WALKS_A_PAGE = 24


def router(service: Service) -> APIRouter:
    routes, people, enrolling = APIRouter(prefix="/people"), service.people, Enrolling(service)

    @routes.get("")
    def overview() -> dict[str, Any]:
        enrolment, labels = enrolling.current(), people.labels
        return {
            "people": [{"name": name, **review._asdict()} for name, review in people.review().items()],
            "rooms": enrolling_rooms(service.site, people.gallery) if service.site else [],
            "enrolment": enrolment
            and enrolment.model_dump(include={"owner", "name", "state", "error"})
            | {
                "room": enrolling.room_of(enrolment),
                "added": sum(labels.get(key) == enrolment.name for key in enrolment.added),
                "needed": enrolling.needed(enrolment),
                "left_out": {key: why for key, why in enrolment.left_out.items() if key not in labels},
            },
        }

    @routes.get("/walks")
    def enrolled_walks(name: str, page: Annotated[int, Query(ge=0)] = 0) -> dict[str, Any]:
        """Newest first."""
        walks = people.gallery.people.get(name, [])[::-1]
        shown = walks[page * WALKS_A_PAGE :][:WALKS_A_PAGE]
        return {"pages": -(-len(walks) // WALKS_A_PAGE), "walks": [described(walk, name) for walk in shown]}

    def described(walk: Walk, label: str) -> dict[str, Any]:
        (sensor, trace), verdict = next(iter(walk.trace().items())), people.recogniser.identify(walk)
        is_odd = verdict.name != label and verdict.name in people.names and verdict.confidence > SOMEONE_ELSE
        times = {"start": walk.start, "end": walk.end}
        return {
            "id": walk.key,
            "sensor": sensor,
            "label": label,
            "trace": trace,
            "like": is_odd and verdict.name,
        } | times

    @routes.post("/label", status_code=204)
    def label(
        walks: Annotated[list[str], Body(max_length=MAX_WALKS_EACH)], name: Annotated[Name | None, Body()] = None
    ) -> None:
        people.label(walks, name)

    @routes.post("/verdict", status_code=204)
    def verdict(walk: Annotated[str, Body()], name: Annotated[Name | None, Body()] = None) -> None:
        if name is not None and name not in people.names:
            raise InputError(f"nobody named {name!r} is enrolled")
        people.correct_walk(walk, name)

    @routes.post("/correct", status_code=204)
    def correct(
        room: Annotated[Name, Body()],
        wrong: Annotated[Name | None, Body()] = None,
        right: Annotated[Name | None, Body()] = None,
    ) -> None:
        people.correct_name(room, wrong, right)

    @routes.post("/rename", status_code=204)
    def rename(old: Annotated[str, Body()], new: Annotated[str, Body()]) -> None:
        enrolling.rename(old, new)

    @routes.post("/merge")
    def merge(name: Annotated[str, Body()], into: Annotated[str, Body()]) -> list[str]:
        """Returns the walks that have moved."""
        if missing := [one for one in (name, into) if one not in people.names]:
            raise InputError(f"nobody named {missing[0]!r} is enrolled")
        people.label(keys := [key for key, label in people.labels.items() if label == name], into)
        return keys

    @routes.post("/enrolment", status_code=204)
    def begin(device: Annotated[Name, Body()], name: Annotated[str, Body()], room: Annotated[str, Body()]) -> None:
        enrolling.begin(device, name, room)

    @routes.post("/enrolment/end", status_code=204)
    def end() -> None:
        enrolling.end()

    return routes

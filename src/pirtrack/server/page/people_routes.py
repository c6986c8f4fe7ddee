"""The people page's routes, beyond the public ones for walks."""

from __future__ import annotations

from typing import Annotated, Any

from fastapi import APIRouter, Body

from pirtrack.server.service import Service


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/people")

    @routes.get("")
    def people() -> list[dict[str, Any]]:
        return [{"name": name, **review._asdict()} for name, review in service.people.review().items()]

    @routes.post("/rename", status_code=204)
    def rename(old: Annotated[str, Body()], new: Annotated[str, Body()]) -> None:
        with service.people.editing() as gallery:
            gallery.rename(old, new)

    @routes.post("/discard", status_code=204)
    def discard(walk: Annotated[str, Body(embed=True)]) -> None:
        """Take back the name that a walk was given."""
        with service.people.editing() as gallery:
            gallery.discard(walk)

    return routes

"""What Home Assistant must be told, as it happens."""

from __future__ import annotations

import asyncio
import math
import secrets
import time
from collections import deque
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pirtrack.frames import Frame
from pirtrack.server.data_folder import kept_text
from pirtrack.server.home_assistant.entities import Entities, States
from pirtrack.walk import STRANGER

if TYPE_CHECKING:
    from pirtrack.server.service import Service
    from pirtrack.walk import Sighting

SLOW_EVERY_S = 2.0
"""For health and probabilities, which no light waits for."""


class Update(NamedTuple):
    entities: Entities
    is_first: bool
    """Of these entities. It then has every state."""
    states: States
    """Those that have changed."""
    strangers: list[dict[str, Any]]


def server_id(data: Path) -> str:
    return kept_text(data / "id", lambda: secrets.token_hex(4))


async def updates(service: Service) -> AsyncGenerator[Update]:
    """Begins once there is a site. A slow reader misses states in between, never the latest."""
    event_loop, news = asyncio.get_running_loop(), asyncio.Event()
    strangers: deque[Sighting] = deque(maxlen=20)
    last_seen: list[object] = []

    def listen(frames: Sequence[Frame], sightings: Sequence[Sighting]) -> None:
        strangers.extend(sighting for sighting in sightings if sighting.name == STRANGER)
        frame = frames[-1] if frames else service.frame
        seen = [*((each.room, each.zone, each.name) for each in frame.people), *(r.occupied for r in frame.rooms)]
        if seen != last_seen or strangers:
            last_seen[:] = seen
            with suppress(RuntimeError):  # the server is closing
                event_loop.call_soon_threadsafe(news.set)

    entities: Entities | None = None
    sent: States = {}
    revision, slow_at, is_first = None, -math.inf, True
    with service.listening(listen):
        while True:
            news.clear()
            if revision != (revision := service.revision) and service.site:
                earlier, entities = entities, Entities(service.site, service.people.names)
                is_first |= not earlier or (earlier.site_name, earlier.by_key) != (entities.site_name, entities.by_key)
            # While what was missed is being tracked, a light would act out the past.
            if entities and not service.inbox.is_behind:
                states = entities.whereabouts(service.frame)
                if is_first or time.monotonic() > slow_at:
                    states |= entities.probabilities(service.frame)
                    states |= entities.conditions(await asyncio.to_thread(service.health))
                    slow_at = time.monotonic() + SLOW_EVERY_S
                changed = {key: state for key, state in states.items() if is_first or sent.get(key, ...) != state}
                sent |= changed
                events = [_stranger_event(strangers.popleft()) for _ in range(len(strangers))]
                if changed or events:
                    yield Update(entities, is_first, changed, events)
                is_first = False
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await news.wait()


def _stranger_event(sighting: Sighting) -> dict[str, Any]:
    return {"event_type": STRANGER, "room": sighting.room, "confidence": round(sighting.confidence or 0, 3)}

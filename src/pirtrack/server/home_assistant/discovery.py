"""The entities in the words of MQTT discovery."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from pirtrack.server.home_assistant.entities import Entities, Entity


class Discovery:
    def __init__(self, server_id: str, entities: Entities) -> None:
        self._id, self._base, self._entities = server_id, f"pirtrack/{server_id}", entities
        self.platforms = {key: entity.platform for key, entity in entities.by_key.items()}
        self.commands = {
            f"{self.topic(entity.value)}/set": entity.room
            for entity in entities.by_key.values()
            if entity.platform == "number"
        }
        """For each command topic, the room whose count it sets. None is the whole site."""

    def topic(self, value: str) -> str:
        return f"{self._base}/{value}"

    def config(self, removed: Mapping[str, str]) -> dict[str, Any]:
        """The discovery message. A component that has only its platform is taken away."""
        components = {key: self._component(key, entity) for key, entity in self._entities.by_key.items()}
        return {
            "device": {"identifiers": [f"pirtrack_{self._id}"], "name": self._entities.site_name, "model": "pirtrack"},
            "origin": {"name": "pirtrack", "sw_version": version("pirtrack")},
            "availability_topic": self.topic("status"),
            "components": {key: {"platform": platform} for key, platform in removed.items()} | components,
        }

    def _component(self, key: str, entity: Entity) -> dict[str, Any]:
        component = {"platform": entity.platform, "unique_id": f"pirtrack_{self._id}_{key}", "name": entity.name}
        if entity.platform in ("number", "button"):
            component["command_topic"] = f"{self.topic(entity.value)}/set"
        shows = {"payload_press": "0"} if entity.platform == "button" else {"state_topic": self.topic(entity.value)}
        return component | shows | entity.details


def payload(state: bool | int | str | None) -> str:
    """`None` makes an entity's state unknown."""
    return ("ON" if state else "OFF") if isinstance(state, bool) else str(state)

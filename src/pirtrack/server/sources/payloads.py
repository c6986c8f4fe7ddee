"""What on/off sensors and analog nodes say over MQTT."""

from __future__ import annotations

import re
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError

MAX_PAYLOAD_BYTES = 256_000
USUAL_TOPICS = ("zigbee2mqtt/#", "+/binary_sensor/+/state", "stat/+/+", "tele/+/SENSOR", "pirtrack/nodes/#")
"""Where to look for sensors that the site does not list yet."""

_STATES = {
    **dict.fromkeys(("on", "true", "1", "1.0", "open"), True),
    **dict.fromkeys(("off", "false", "0", "0.0", "closed"), False),
    **dict.fromkeys(("unavailable", "unknown")),
}
_TASMOTA_SWITCH = re.compile(r"switch\d{1,2}")
_object = TypeAdapter(dict[str, Any])


class Batch(BaseModel):
    """Evenly spaced samples of a node's channels. `t` is when the first was taken, in ms on the node's own clock."""

    model_config = ConfigDict(allow_inf_nan=False)
    t: float = Field(ge=-1e15, le=1e15)
    rate: float = Field(ge=5, le=1000)
    samples: dict[
        Annotated[str, StringConstraints(min_length=1, max_length=200)],
        Annotated[list[Annotated[float, Field(ge=-1e9, le=1e9)]], Field(min_length=1, max_length=1000)],
    ] = Field(min_length=1, max_length=64)


class State(NamedTuple):
    label: str
    kind: str
    on: bool | None


def parse(payload: bytes) -> Batch | list[State]:
    """A message about something else, such as a battery, has no states. ValueError says why one is malformed."""
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"one is larger than {MAX_PAYLOAD_BYTES // 1000} kB")
    text = payload.decode("utf-8-sig", "replace").strip()
    if not text.startswith("{"):
        return [State("", "binary", _state(text))] if text else []
    try:
        fields = {key.lower(): value for key, value in _object.validate_json(text).items()}
        if isinstance(fields.get("samples"), dict):
            return Batch.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(": ".join([*(str(step)[:40] for step in first["loc"]), first["msg"]])) from None
    for key in ("occupancy", "motion", "presence"):
        if fields.get(key) is not None:
            return [State("", "binary", _state(fields[key]))]
    if fields.get("contact") is not None:
        touching = _state(fields["contact"])  # Zigbee2MQTT: no contact is an open door
        in_words = str(fields["contact"]).lower() in ("open", "closed")
        return [State("", "contact", touching if touching is None or in_words else not touching)]
    return [
        State(key.title(), "binary", _state(value.get("Action") if isinstance(value, dict) else value))
        for key, value in fields.items()
        if _TASMOTA_SWITCH.fullmatch(key)
    ]


def _state(value: object) -> bool | None:
    if (word := str(value).strip().strip('"').lower()) not in _STATES:
        raise ValueError(f"{str(value)[:40]!r} is not a state such as on or off")
    return _STATES[word]


def availability_topics(topic: str) -> list[str]:
    """Where the device behind a state topic, and its bridge, say that they are online or offline."""
    levels = topic.split("/")
    if len(levels) == 3 and levels[0] in ("stat", "tele"):
        return [f"tele/{levels[1]}/LWT"]
    if len(levels) > 3 and levels[-3] == "binary_sensor":
        return ["/".join([*levels[:-3], "status"])]
    return [f"{topic}/availability", *[f"{levels[0]}/bridge/state"] * levels[0].startswith("zigbee2mqtt")]


def is_online(payload: bytes) -> bool:
    return b"offline" not in payload[:200].lower()

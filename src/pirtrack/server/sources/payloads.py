"""What on/off sensors and analog nodes say over MQTT."""

from __future__ import annotations

import re
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError

from pirtrack.formats.cells import words
from pirtrack.formats.sensor_names import site_kind
from pirtrack.formats.states import state_of, state_word

MAX_PAYLOAD_BYTES = 256_000
USUAL_TOPICS = ("zigbee2mqtt/#", "+/binary_sensor/+/state", "stat/+/+", "tele/+/SENSOR", "pirtrack/nodes/#")
"""Where to look for sensors that the site does not list yet."""

_KEYS = {"occupancy": "binary", "motion": "binary", "movement": "binary", "presence": "presence", "contact": "contact"}
"""The keys that hold a state, with the kind of sensor that each suggests."""
_ZWAVE_EVENTS = {"7": True, "8": True, "22": True, "23": False, "255": True}
"""Z-Wave's notifications: motion, with and without a place; a door open and shut; and a basic sensor's on."""
_ZWAVE_TOPIC = re.compile(r"/(notification|113|basic|32)/", re.IGNORECASE)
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


class NoState(ValueError):
    """A sound message about something else, such as a battery."""


def parse(topic: str, payload: bytes, kind: str | None = None) -> Batch | list[State]:
    """`kind` is that of the sensor on this topic, if there is one. ValueError says why a message is of no use."""
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"one is larger than {MAX_PAYLOAD_BYTES // 1000} kB")
    text = payload.decode("utf-8-sig", "replace").strip()
    if not text.startswith("{"):
        return [_bare_state(topic, text, kind)] if text else []
    try:
        fields = _in_lower_case(_object.validate_json(text))
        if isinstance(fields.get("samples"), dict):
            return Batch.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(": ".join([*(str(step)[:40] for step in first["loc"]), first["msg"]])) from None
    if states := _keyed_state(fields, kind) or _tasmota_states(fields):
        return states
    raise NoState(f"none has a key such as occupancy, contact or value; one has {', '.join(fields)[:100]!r}")


def _bare_state(topic: str, text: str, kind: str | None) -> State:
    name = topic.removesuffix("/state").rpartition("/")[2]
    if name == "contact":
        return State("", "contact", _zigbee_contact(text))
    if _ZWAVE_TOPIC.search(topic):
        return State("", "binary", _zwave_state(text))
    on, named = _state(text, kind), site_kind(name)
    if kind is None and named == "other" and "window" not in words(name):
        raise NoState(f"{name} does not sense people")
    return State("", "contact" if named == "other" else named or "binary", on)


def _keyed_state(fields: dict[str, Any], kind: str | None) -> list[State]:
    for key in sorted(_KEYS, key=lambda key: _KEYS[key] != kind):
        if (value := fields.get(key)) is not None:
            return [State("", _KEYS[key], _zigbee_contact(value) if key == "contact" else _state(value))]
    # Lamps and meters have these keys too, so they count only on the topic of a sensor.
    if kind and fields.get("value") is not None:
        return [State("", kind, _zwave_state(fields["value"]))]
    if kind and fields.get("state") is not None:
        return [State("", kind, _state(fields["state"], kind))]
    return []


def _tasmota_states(fields: dict[str, Any]) -> list[State]:
    if isinstance(devices := fields.get("zbreceived"), dict):
        return [
            State(name, _KEYS[key], _state(value))  # here a contact's 1 is an open door
            for name, report in devices.items()
            if isinstance(report, dict)
            for key, value in _in_lower_case(report).items()
            if key in _KEYS
        ]
    return [
        State(key.title(), "binary", _state(value.get("Action") if isinstance(value, dict) else value))
        for key, value in fields.items()
        if _TASMOTA_SWITCH.fullmatch(key)
    ]


def _state(value: object, kind: str | None = None) -> bool | None:
    if state_word(value) == "toggle":
        raise ValueError("TOGGLE does not say whether there is motion; give Tasmota the command SwitchMode1 1")
    return state_of(value, kind)


def _zigbee_contact(value: object) -> bool | None:
    """Zigbee2MQTT's true is a door that is shut."""
    state = _state(value)
    return not state if state_word(value) in ("true", "false", "1", "0") else state


def _zwave_state(value: object) -> bool | None:
    return _ZWAVE_EVENTS[str(value)] if str(value) in _ZWAVE_EVENTS else _state(value)


def _in_lower_case(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in fields.items()}

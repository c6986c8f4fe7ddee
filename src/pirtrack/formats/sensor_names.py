"""What a sensor's name says about its kind and its room."""

from __future__ import annotations

import re
from typing import Literal

from pirtrack.formats.cells import words


def _any_of(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{names.replace(' ', '|')})\d*")


_MOTION = _any_of(r"motion\w* occupancy occupied presence pir movement bewegung\w* beweging\w* mouvement movimiento")
_CONTACT = _any_of("door contact opening gate tuer tür deur porte puerta")
_OTHER = _any_of("battery tamper update connectivity status smoke leak moisture window vibration problem light enabled")
_FILLER = _any_of("sensor binary detector detected detection state ias zone hue aqara lumi ikea tradfri sonoff zigbee")
_PLACEMENT = _any_of("ceiling wall corner left right north south east west desk sink sofa couch door window light")
_ENTRANCE = _any_of(r"entr\w+ foyer porch vestibule mudroom lobby eingang")
_HALL = _any_of(r"hall hallway corridor flur gang")
_OUTER = _any_of(r"(?:front|back|main|side|patio|entry|entrance|house)(?:door)?")
_CASAS_KINDS: dict[str, Literal["motion", "contact"]] = {"M": "motion", "MA": "motion", "D": "contact"}


def kind_of(sensor: str) -> Literal["motion", "contact", "other"] | None:
    """None where the name does not tell."""
    if code := re.fullmatch(r"(MA?|D|I|L|LS|T)\d{2,3}", sensor):
        return _CASAS_KINDS.get(code[1], "other")
    if re.match(r"(?!binary_sensor\.|sensor\.)[a-z_]+\.", sensor):
        return "other"  # a light, a switch or an automation of Home Assistant
    own = _words(sensor)
    last_motion = max((place for place, word in enumerate(own) if _MOTION.fullmatch(word)), default=-1)
    if any(map(_OTHER.fullmatch, own[last_motion + 1 :])):
        return "other"
    if last_motion >= 0:
        return "motion"
    return "contact" if any(_CONTACT.fullmatch(word) or word.endswith("door") for word in own) else None


def room_of(sensor: str) -> str:
    """`binary_sensor.bedroom_2_ceiling_motion_3` is in `bedroom 2`. A name that says nothing is a room of its own."""
    kept, dropped = [], False
    for word in _words(sensor):
        dropped = bool(_MOTION.fullmatch(word) or _FILLER.fullmatch(word) or (dropped and word.isdecimal()))
        kept += [] if dropped else [word]
    if not re.search(r"[^\W\d]{2}", " ".join(kept)):
        return sensor.removeprefix("binary_sensor.")
    plain = [word for word in kept if not _PLACEMENT.fullmatch(word)]
    return " ".join(plain if any(len(word) > 1 and not _OUTER.fullmatch(word) for word in plain) else kept)


def is_outer_door(sensor: str) -> bool:
    return kind_of(sensor) == "contact" and any(map(_OUTER.fullmatch, _words(sensor)))


def sounds_like_entrance(room: str) -> int:
    """2 for an entrance, 1 for a hall that is not upstairs, else 0."""
    own = words(room)
    return 2 if any(map(_ENTRANCE.fullmatch, own)) else int(any(map(_HALL.fullmatch, own)) and "upstairs" not in own)


def _words(sensor: str) -> list[str]:
    return words(re.sub(r"^\w*sensor\.", "", sensor))

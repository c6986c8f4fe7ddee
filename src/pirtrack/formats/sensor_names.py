"""What a sensor's name says about its kind, its device and its room."""

from __future__ import annotations

import re
from typing import Literal

from pirtrack.formats.cells import words
from pirtrack.site import RoomUse, SensorKind


def _any_of(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{names.replace(' ', '|')})\d*")


_PIR = _any_of(r"motion\w* pir movement bewegung\w* beweging\w* mouvement movimiento")
_RADAR = _any_of(r"presence mmwave radar pr[aä]e?senz\w* aanwezigheid ld24\d\d[a-z]? fp[123]\d*e?")
_OCCUPANCY = _any_of("occupancy occupied")
_MAT = _any_of("mat pressure")
_SEAT = _any_of(r"bed(?!\d) sofa couch chair armchair seat")
_APPLIANCE = _any_of(
    "tv television fridge refrigerator freezer microwave oven stove cooker hob kettle toaster coffee "
    "tap faucet shower flush cupboard cabinet drawer wardrobe"
)
_CONTACT = _any_of(r"\w*door contact opening gate \w*tuer \w*tür \w*deur porte puerta")
_OTHER = _any_of("battery tamper update connectivity status smoke leak moisture window vibration problem light enabled")
_FILLER = _any_of("sensor binary detector detected detection state ias zone target has moving still")
_PRODUCT = _any_of(
    r"hue aqara lumi xiaomi ikea tradfri vallhorn sonoff snzb tuya shelly zigbee zwave node esp esphome everything "
    r"apollo msr lite epl? aq ts sml fp[123]\d*e? ld24\d\d[a-z]? 0x[0-9a-f]+ (?=\w*\d[a-f]|\w{5,}\d)[0-9a-f]{4,}"
)
_PLACEMENT = _any_of("ceiling wall corner left right north south east west desk sink sofa couch door window light")
_ENTRANCE = _any_of(r"entr\w+ foyer porch vestibule mudroom lobby eingang")
_HALL = _any_of(r"hall hallway corridor flur gang diele couloir pasillo")
_OUTER = _any_of(r"(?:front|back|main|side|patio|entry|entrance|house|outside)(?:door)? haust(?:ue?|ü)r voordeur")
_OUTDOORS = _any_of(r"outside outdoors? \w*garden \w*yard driveway doorbell garten tuin jardin")
_USES: dict[RoomUse, re.Pattern[str]] = {
    "wash": _any_of(r"bath\w* toilet wc ensuite restroom washroom shower bad badezimmer badkamer ba[nñ]o"),
    "store": _any_of("closet pantry storage storeroom cellar attic garage utility laundry keller"),
    "pass": _any_of(rf"{_ENTRANCE.pattern} {_HALL.pattern} landing stairs? stairway staircase treppe"),
    "sleep": _any_of("bed bedroom nursery schlafzimmer slaapkamer chambre dormitorio"),
    "cook": _any_of("kitchen k(?:ue?|ü)che keuken cuisine cocina"),
    "work": _any_of(r"office study work\w* meeting b(?:ue?|ü)ro arbeitszimmer kantoor bureau"),
    "sit": _any_of(r"living\w* lounge\w* dining\w* sitting den wohnzimmer esszimmer woonkamer salon"),
}
_CASAS_KINDS: dict[str, SensorKind] = {"M": "binary", "MA": "binary", "D": "contact"}


def site_kind(sensor: str) -> SensorKind | Literal["other"] | None:
    """Its `kind` in a site file. None where the name does not tell."""
    if code := re.fullmatch(r"(MA?|D|I|L|LS|T)\d{2,3}", sensor):
        return _CASAS_KINDS.get(code[1], "other")
    if domain := re.match(r"(?!binary_sensor\.|sensor\.)([a-z_]+)\.", sensor):
        return "person" if domain[1] == "person" else "activity" if domain[1] == "media_player" else "other"
    own = _words(sensor)
    last = max((place for place, word in enumerate(own) if _senses_people(word)), default=-1)
    if _has(own[last + 1 :], _OTHER):
        return "other"
    if last >= 0 and _PIR.fullmatch(own[last]):
        return "binary"
    if _has(own, _RADAR, _MAT) or (_has(own, _SEAT) and not _has(own, _PIR, _CONTACT, _APPLIANCE)):
        return "presence"
    if last >= 0:
        return "binary"
    return "activity" if _has(own, _APPLIANCE) else "contact" if _has(own, _CONTACT) else None


def kind_of(sensor: str) -> Literal["motion", "contact", "other"] | None:
    """Whether it watches a room or a door. None where the name does not tell."""
    kind = site_kind(sensor)
    if kind is None or kind == "contact":
        return kind
    return "motion" if kind in ("binary", "presence") else "other"


def sums_up_its_device(sensor: str) -> bool:
    """Beside `_pir` and `_mmwave`, a device's `_occupancy` only repeats them."""
    return _has(_words(sensor)[-1:], _OCCUPANCY)


def device_of(sensor: str) -> str:
    """`binary_sensor.fp2_a1b2_pir` and `binary_sensor.fp2_a1b2_mmwave` are both `fp2 a1b2`."""
    own = [word for word in _words(sensor) if _PRODUCT.fullmatch(word) or not _is_generic(word)]
    return " ".join(own) if re.search(r"[^\W\d]{2}", " ".join(own)) else sensor.removeprefix("binary_sensor.")


def room_of(sensor: str) -> str | None:
    """`binary_sensor.bedroom_2_ceiling_motion_3` is in `bedroom 2`. A product's name or a code tells no room."""
    kept, dropped = [], False
    for word in _words(sensor):
        dropped = _is_generic(word) or bool(_PRODUCT.fullmatch(word)) or (dropped and word.isdecimal())
        kept += [] if dropped else [word]
    if site_kind(sensor) == "presence":
        kept = [word for word in kept if not _SEAT.fullmatch(word)]
    if not re.search(r"[^\W\d]{2}", " ".join(kept)) or re.fullmatch(r"MA\d+", sensor):
        return None
    plain = [word for word in kept if not _PLACEMENT.fullmatch(word)]
    return " ".join(plain if any(len(word) > 1 and not _OUTER.fullmatch(word) for word in plain) else kept)


def names_a_seat(sensor: str) -> bool:
    return _has(_words(sensor), _SEAT, _MAT)


def names_an_outer_door(sensor: str) -> bool:
    return _has(_words(sensor), _OUTER)


def is_outdoors(room: str) -> bool:
    return _has(words(room), _OUTDOORS) and not _has(words(room), _CONTACT) and "room" not in words(room)


def use_of(room: str) -> RoomUse | None:
    return next((use for use, names in _USES.items() if _has(words(room), names)), None)


def sounds_like_entrance(room: str) -> int:
    """2 for an entrance, 1 for a hall that is not upstairs, else 0."""
    own = words(room)
    if _has(own, _ENTRANCE) or (_has(own, _OUTER) and _has(own, _CONTACT)):
        return 2
    return int(_has(own, _HALL) and "upstairs" not in own)


def _senses_people(word: str) -> bool:
    return _has([word], _PIR, _RADAR, _OCCUPANCY, _MAT)


def _is_generic(word: str) -> bool:
    return _senses_people(word) or bool(_FILLER.fullmatch(word))


def _has(own: list[str], *kinds: re.Pattern[str]) -> bool:
    return any(kind.fullmatch(word) for kind in kinds for word in own)


def _words(sensor: str) -> list[str]:
    return words(re.sub(r"^(\w*sensor|media_player|person)\.", "", sensor))

"""Snapshots as the network's inputs. Each is between about -1 and 2, and none depends on the time zone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from pirtrack.tracking.occupancy.evidence import DAY_S, ECHOES, FOLLOWS, KEPT_A_DAY, Snapshots
from pirtrack.tracking.occupancy.graph import CHANNELS, INNER_DOOR, MOTION, OUTER_DOOR, PHONE, Section
from pirtrack.tracking.occupancy.records import NEVER, RATE_SCALES_S

QUANTUM = 1 / 60
"""Inputs are whole multiples of this, in a byte each."""
LINKS = 3
"""Two rooms are linked by a door, by following each other, and by firing together."""
_FINE_S, _COARSE_S = (0.3, 3.0, 20.0, 150.0, 1200.0, 10_000.0), (6.0, 150.0, 4000.0)
_HARMONICS = (1, np.cos), (1, np.sin), (2, np.cos), (2, np.sin)


class Features(NamedTuple):
    rooms: np.ndarray  # (step, room, feature)
    section: np.ndarray  # (step, feature)
    links: np.ndarray  # (step, room x link, other room)


def _recency(age_s: np.ndarray, scales_s: tuple[float, ...]) -> list[np.ndarray]:
    age_s = age_s.astype(np.float32)
    return [scale / (scale + age_s) for scale in scales_s]


def _lead(seconds: np.ndarray) -> list[np.ndarray]:
    """How far one time is after another, in seconds and in minutes."""
    seconds = seconds.astype(np.float32)
    return [seconds / (np.abs(seconds) + scale) for scale in (4.0, 120.0)]


def _log(values: np.ndarray, top: float) -> np.ndarray:
    """From 0, and 1 at `top`."""
    return np.minimum(np.log1p(np.maximum(values, 0).astype(np.float32)) / np.float32(np.log1p(top)), 2)


def _rates(rates: np.ndarray, age_s: np.ndarray) -> list[np.ndarray]:
    faded = (rates[..., k] * np.exp(-np.minimum(age_s / scale, 30)) for k, scale in enumerate(RATE_SCALES_S))
    return [_log(count, top) for count, top in zip(faded, (10, 50, 300), strict=True)]


def _number(count: np.ndarray, known: np.ndarray | bool) -> list[np.ndarray]:
    return [known * (count >= least) for least in range(5)] + [known * _log(count, 8)]


def _habits(habits: np.ndarray, times: np.ndarray) -> list[np.ndarray]:
    firings, led, leading, echoes, lone, wakings, led_wakings, silences, here, at_exit, log_s, cos, sin = np.moveaxis(
        structured_to_unstructured(habits).astype(np.float32, order="F"), -1, 0
    )
    angle = (2 * np.pi * (times % DAY_S) / DAY_S).astype(np.float32)
    return [
        _log(firings, 1000),
        *(np.sqrt(part / (firings + 2)) for part in (led, leading, echoes, lone, wakings, silences)),
        led_wakings / (wakings + 1),
        *(part / (silences + 1) for part in (here, at_exit, log_s / 2)),
        (cos * np.cos(angle) + sin * np.sin(angle)) / (firings + 50),
        (cos * np.sin(angle) - sin * np.cos(angle)) / (firings + 50),
    ]


def _usual(spans: np.ndarray, times: np.ndarray, age_s: np.ndarray) -> list[np.ndarray]:
    """The share of time that such spans have covered: in all, at this time of day, and two hours later."""
    days = (1 - KEPT_A_DAY ** (age_s / DAY_S)) / (1 - KEPT_A_DAY) + 0.3
    mean, *waves = (spans[..., k].astype(np.float32) / (np.pi * days).astype(np.float32) for k in range(5))
    shares = [mean]
    for ahead_s in (0, 7200):
        angle = (2 * np.pi * ((times + ahead_s) % DAY_S) / DAY_S).astype(np.float32)
        shares.append(mean / 2 + sum(w * f(k * angle) for w, (k, f) in zip(waves, _HARMONICS, strict=True)))
    return shares


def _latest(times: np.ndarray, among: np.ndarray) -> np.ndarray:
    """(step, room): the latest of these times among the other rooms that a (room, room) mask picks."""
    return np.where(among.T[:, None], times.T[..., None], NEVER).max(axis=0)


def _in_quanta(values: np.ndarray) -> np.ndarray:
    values /= QUANTUM
    return np.rint(values, values).clip(-127, 127, values).astype(np.int8)


def _stacked(columns: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    stack = np.empty((len(columns), *shape), np.float32)
    for row, column in zip(stack, columns, strict=True):
        row[...] = column
    return np.ascontiguousarray(np.moveaxis(_in_quanta(stack), 0, -1))


def _room_columns(section: Section, steps: Snapshots) -> list[np.ndarray]:
    now, rooms, times = steps.times[:, None], steps.rooms, steps.rooms["times"]
    fired, moved, hold, on = times["fired"], times["moved"], rooms["hold_s"], rooms["on"]
    others = ~np.eye(len(section.rooms), dtype=bool)
    rose, fell, is_on = times["rose"][..., MOTION], times["fell"][..., MOTION], on[..., MOTION] > 0
    on_s = np.where(is_on, now, fell) - rose
    on_s[rose == NEVER] = 0
    columns = [
        *_recency(now - fired, _FINE_S),
        *_recency(now - moved, _FINE_S[1:]),
        *_recency(fired - times["fired_before"] + (fired == NEVER) * -NEVER, _COARSE_S),
        *(part for name in ("woke", "entered", "left") for part in _recency(now - times[name], _COARSE_S)),
        *_lead(moved - _latest(fired, section.adjoins)),
        *_lead(moved - _latest(moved, section.adjoins)),
        *_lead(moved - _latest(moved, others)),
        *_lead(moved - times["left"]),
        *_lead(moved - steps.sections["times"]["opened"][:, None]),
        fired == steps.sections["times"]["fired"][:, None],
        *_rates(rooms["rates"], now - fired),
        _log(hold, 300),
        rooms["hold_known"],
        _log(on_s, 3600),
        _log(on_s - hold, 3600) * rooms["hold_known"],
        np.clip(on_s / (hold + 0.5), 0, 2),
        _log(rooms["longest_on_s"], 3600),
        _log(on[..., MOTION] - 1, 4),
        *_recency(now - times["two_at_once"], _COARSE_S[:2]),
        _log(rooms["pairs_seen"] * np.exp(np.maximum(times["two_at_once"] - now, -1e4) / RATE_SCALES_S[1]), 20),
        _log(rooms["stride_m"], 3),
        _log(rooms["speed"], 3),
        rooms["steadiness"],
        *_usual(rooms["stays"], now, steps.sections["age_s"][:, None]),
        *_habits(rooms["habits"], now),
        *_habits(rooms["sensor_habits"], now)[:-2],
        *_number(rooms["correction"], _recency(now - times["corrected"], (30.0,))[0]),
        *_recency(now - times["corrected"], _COARSE_S[2:]),
        *_number(rooms["count"], True)[1:],
        *(part for name in ("count_rose", "count_fell") for part in _recency(now - times[name], _COARSE_S[:2])),
    ]
    for channel in CHANNELS:
        rose, fell = times["rose"][..., channel], times["fell"][..., channel]
        columns += [on[..., channel] > 0, *_recency(now - fell, (0.3, *_COARSE_S[1:]))]
        if channel != MOTION:
            columns += _recency(now - rose, _COARSE_S)
        if channel != INNER_DOOR:
            columns.append(rooms["faulty"][..., channel] / np.maximum(section.sensors[:, channel], 1))
            columns.append(rooms["usual_log_length"][..., channel] / 8)
    return columns + list(section.traits.T)


def _section_columns(section: Section, steps: Snapshots) -> list[np.ndarray]:
    now, whole, times = steps.times, steps.sections, steps.sections["times"]
    phones = sum(wire.channel == PHONE for wire in section.wires.values())
    just_resumed = _recency(now - times["resumed"], (0.3, 600.0))
    return [
        np.minimum(now - times["stepped"], 900) / 450,  # first: the network scales its rates by it
        *_recency(now - times["stepped"], _FINE_S[:-1]),
        *_recency(now - times["fired"], (*_FINE_S, 60_000.0)),
        *_recency(now - times["opened"], _FINE_S[1:]),
        *_rates(whole["opening_rates"], now - times["opened"]),
        *_recency(now - times["woke"], _FINE_S[1:]),
        _log(whole["lull_s"] / 600, 50),
        *(whole[name] for name in ("lulled_at_exit", "lulled_at_opening", "woke_at_exit")),
        *(share for name in ("rests", "absences") for share in _usual(whole[name], now, whole["age_s"])),
        _log(whole["fired_since_exit"], 100),
        *_rates(whole["rates"], now - times["fired"]),
        *_rates(whole["jump_rates"], now - times["jumped"]),
        np.sqrt(whole["jumps"] / (whole["moves"] + 3)),
        *_habits(whole["habits"], now),
        *_number(np.array(section.residents or 0), section.residents is not None),
        *_number(np.array(section.pets or 0), section.pets is not None)[:3],
        *_number(whole["phones_home"], phones > 0),
        *_number(phones - whole["phones_home"] - whole["phones_faulty"], True)[1:4],
        whole["phones_faulty"] > 0,
        *(part for name in ("phone_came", "phone_went") for part in _recency(now - times[name], (30.0, 600.0))),
        *_number(whole["correction"], _recency(now - times["corrected"], (30.0,))[0]),
        *_recency(now - times["corrected"], _COARSE_S[2:]),
        *just_resumed,
        just_resumed[0] * _log(whole["down_s"], DAY_S),
        _log(np.minimum(whole["age_s"], 2 * DAY_S) / 600, 200),
        _log(np.array(len(section.rooms)), 24),
        _log(section.exits.sum(), 3),
        np.array((section.exits <= section.sensors[:, OUTER_DOOR]).all()),
    ]


def _links(section: Section, steps: Snapshots) -> np.ndarray:
    follows, echoes = steps.pairs[:, :, FOLLOWS], steps.pairs[:, :, ECHOES]
    doors = (section.doors + section.adjoins) / 2
    links = np.empty((*follows.shape[:2], LINKS, len(section.rooms)), np.float32)
    links[:, :, 0] = doors / np.sqrt(np.maximum(doors.sum(axis=1, keepdims=True) / 3, 1))
    totals = follows.sum(axis=2)
    links[:, :, 1] = follows / (np.minimum(totals[:, :, None], totals[:, None]) + 3)
    links[:, :, 2] = np.sqrt(echoes / (steps.rooms["habits"]["firings"][..., None].astype(np.float32) + 5))
    return _in_quanta(links).reshape(len(links), -1, len(section.rooms))


def features(section: Section, steps: Snapshots) -> Features:
    return Features(
        _stacked(_room_columns(section, steps), steps.rooms.shape),
        _stacked(_section_columns(section, steps), steps.times.shape),
        _links(section, steps),
    )

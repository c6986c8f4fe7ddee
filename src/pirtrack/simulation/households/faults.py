"""What goes wrong with on/off sensors and the networks that carry their messages."""

from __future__ import annotations

import numpy as np

from pirtrack.simulation.households import spans
from pirtrack.simulation.households.chance import DAY_S, HOUR_S, Chance


def false_triggers(chance: Chance, flaws: float, end: float) -> np.ndarray:
    """Lone ones; spells of sun, a curtain or a radiator; and a beat, as from radio interference."""
    rng, parts = chance.arrays, [chance.times(chance.about(1.0, 1.2) * flaws, end)]
    if chance.happens(0.12 * flaws + 0.02):
        gap_s, spell_s = chance.scale(8, 900), chance.scale(0.1, 9) * HOUR_S
        daily = np.arange(chance.uniform(-DAY_S, 0), end, DAY_S)
        for start in daily[rng.random(len(daily)) < 0.7] if chance.happens(0.5) else chance.times(0.5, end):
            length = chance.about(spell_s, 0.4)
            parts.append(start + rng.uniform(0, length, rng.poisson(length / gap_s)))
    if chance.happens(0.04 * flaws + 0.01):
        for start in chance.times(0.6, end):
            beat = chance.scale(4, 900)
            beats = np.arange(start, start + chance.scale(0.3, 12) * HOUR_S, beat)
            parts.append(beats + rng.normal(0, beat * chance.scale(0.001, 0.08), len(beats)))
    return np.concatenate(parts)


def garbled(on: np.ndarray, chance: Chance, flaws: float, end: float) -> np.ndarray:
    """Lost messages, and hours or days for which the sensor sticks, is dead or chatters."""
    rng = chance.arrays
    on = on[rng.random(len(on)) > chance.scale(0.001, 0.02) * flaws]
    lost_off = rng.random(len(on)) < chance.scale(0.0005, 0.015) * (flaws + 0.1)
    on = spans.merged(on[:, 0], np.where(lost_off, np.r_[on[1:, 1], end][: len(on)], on[:, 1]))
    for start in chance.times(0.01 * flaws, end):
        spell = np.array([[start, start + chance.scale(1, 100) * HOUR_S]])
        on = spans.joined(on, spell) if chance.happens(0.5) else spans.without(on, spell)
    for start in chance.times(0.03 * flaws + 0.01, end):
        beat = chance.scale(3, 40)
        beats = np.arange(start, start + chance.scale(0.2, 6) * HOUR_S, beat)
        on = spans.joined(on, np.c_[beats, beats + beat * chance.uniform(0.1, 0.45)])
    return on


def outages(chance: Chance, per_day: float, median_s: float, end: float) -> np.ndarray:
    starts = chance.times(per_day, end)
    return spans.merged(starts, starts + 1 + median_s * chance.arrays.lognormal(0, 1.2, len(starts)))

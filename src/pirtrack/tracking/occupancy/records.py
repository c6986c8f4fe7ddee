"""What is remembered of each room, and of a whole section, between events.

These are C structures because Python changes one field quickly, and numpy reads many copies at once.
"""

from __future__ import annotations

from ctypes import Structure, c_double
from typing import Any

from pirtrack.tracking.occupancy.graph import CHANNELS

NEVER = -1e12
RATE_SCALES_S = (40.0, 400.0, 4000.0)
DailyRound = c_double * 5
"""Spans of time, summed by time of day: their length, and their integrals of the day's first two harmonics."""


def _numbers(*names: str) -> list[tuple[str, Any]]:
    return [(name, c_double) for name in names]


class RoomTimes(Structure):
    """When each thing last happened."""

    _fields_ = (
        *_numbers(
            "fired",  # any sensor but a contact went on
            "moved",  # the latest known motion: a firing, or going off less the hold
            "fired_before",
            "woke",  # it fired after minutes of its own silence
            "entered",  # it fired just after a neighbour
            "left",  # a neighbour fired while there may have been motion here
            "two_at_once",  # views too far apart for one person fired together
            "corrected",
            "count_rose",  # of an analog room
            "count_fell",
        ),
        ("rose", c_double * len(CHANNELS)),
        ("fell", c_double * len(CHANNELS)),
    )


class Habits(Structure):
    """Slow statistics of a sensor or a room. They are counts and sums, which are halved now and then."""

    _fields_ = _numbers(
        "firings",
        "led",  # just after a neighbour's
        "leading",  # just before a neighbour's
        "echoes",  # at the same moment as another room's
        "lone",  # with nothing before or after
        "wakings",  # after minutes of its room's silence
        "led_wakings",
        "silences",  # it was the last to fire before minutes of the whole section's silence
        "silences_ended_here",
        "silences_ended_at_exit",
        "log_silence_s",
        "day_cos",  # the time of day of its firings
        "day_sin",
    )


class RoomRecord(Structure):
    _fields_ = (
        ("times", RoomTimes),
        ("habits", Habits),
        ("sensor_habits", Habits),  # of the sensor that fired last
        ("on", c_double * len(CHANNELS)),
        ("faulty", c_double * len(CHANNELS)),
        ("usual_log_length", c_double * len(CHANNELS)),
        ("rates", c_double * len(RATE_SCALES_S)),  # fading counts of firings, as they were at the last
        ("stays", DailyRound),  # its silences that ended with nobody coming in
        *_numbers("hold_s", "hold_known", "longest_on_s", "pairs_seen", "correction", "count"),
        *_numbers("stride_m", "speed", "steadiness"),  # from the views that fired before; of the beat of its firings
    )


class SectionTimes(Structure):
    _fields_ = _numbers(
        "fired", "woke", "opened", "jumped", "phone_came", "phone_went", "corrected", "resumed", "stepped"
    )


class SectionRecord(Structure):
    _fields_ = (
        ("times", SectionTimes),
        ("habits", Habits),
        ("rates", c_double * len(RATE_SCALES_S)),
        ("jump_rates", c_double * len(RATE_SCALES_S)),  # of firings too far from the one before for one person
        ("opening_rates", c_double * len(RATE_SCALES_S)),
        ("rests", DailyRound),  # the silences that ended inside
        ("absences", DailyRound),  # and those that ended at an exit
        *_numbers("jumps", "moves", "fired_since_exit", "phones_home", "phones_faulty", "correction", "down_s"),
        *_numbers("age_s", "lull_s", "lulled_at_exit", "lulled_at_opening", "woke_at_exit"),  # the latest long silence
    )

"""How a sensor is doing, for every kind of sensor."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple


class Condition(StrEnum):
    OK = "ok"
    UNAVAILABLE = "unavailable"
    WARMING_UP = "warming up"
    DEAD = "dead"
    STUCK = "stuck"
    CHATTERING = "chattering"


ADVICE = {
    Condition.OK: "Working.",
    Condition.UNAVAILABLE: "Nothing is arriving from it. Check its power, its link, and its id or topic.",
    Condition.WARMING_UP: "It has just been switched on. Give it a minute.",
    Condition.DEAD: "It reports, but never responds. Check its wiring, and that nothing covers the lens.",
    Condition.STUCK: "It stays on, or at one extreme. Check its battery and its link, and look for a shorted wire.",
    Condition.CHATTERING: "It fires in a way that people do not. Check its supply, and move it from radios and heat.",
}


class Health(NamedTuple):
    """One sensor's condition and vital signs. Those that do not apply to its kind are None."""

    condition: Condition = Condition.UNAVAILABLE
    last_heard: float | None = None
    rate_hz: float | None = None
    noise: float | None = None
    """The standard deviation at rest, as a share of full scale."""
    clipping: float | None = None
    """The share of recent samples at a rail."""
    last_on: float | None = None
    """For an on/off sensor: the latest time at which it is known to have been on."""

    @property
    def advice(self) -> str:
        if self.condition is Condition.UNAVAILABLE and self.last_heard is None:
            return "It has not reported yet. Walk past it; if nothing comes, check its id or topic."
        return ADVICE[self.condition]

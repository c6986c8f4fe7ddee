"""The Python face of the compiled filter."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pirtrack.tracking.onoff import hypotheses, motion, sensing, tables
from pirtrack.tracking.onoff.places import Places

RESTING = (0.0, 0.1, 0.2, 0.3, 0.4)
"""The modes of someone who is said to be there, and whom no sensor has just seen."""
LEARNED = ("hits", "stirs", "misses", "false_firings", "watched", "departures")
PLACES_A_PERSON = 15
BRIEF_RESTART_S = 60.0
MEMORY_CUES = 300.0
MEMORY_S = 7 * 86_400.0


class Presence(NamedTuple):
    """All that is kept of a person over a restart or a correction."""

    label: int
    place: int
    modes: Sequence[float] = RESTING


class Filter:
    """Who is where among the places of a site. `people` fixes their number."""

    def __init__(self, places: Places, people: int | None) -> None:
        self._names = [place.name for place in places.all]
        self.places, self._routes = tables.tables(places)
        most = max(people or 0, min(200, 16 + len(self.places) // 4))
        width = int(hypotheses.WIDTH + hypotheses.WIDTH_PER_PERSON * most)
        self._state = tables.State(
            np.zeros(1, tables.BEAM),
            self.places,
            self._routes,
            np.zeros(16 * width, tables.TRACK),
            np.zeros((2, width), tables.HYPOTHESIS),
            np.zeros((2, width, most), np.int32),
            np.zeros(most, tables.SHOWN),
        )
        self._near: dict[int, set[int]] = {}
        self.shown: list[tuple[int, int, int]] = []
        """(label, place, place before) of each person, the one seen last first."""
        self.confidence = 1.0
        self.suspect = 0
        """A place whose sensor people keep passing unnoticed, or 0."""
        self.beam = self._state.beam[0]
        self._kinship = self._state.beam["kinship"][0]
        self._people = people
        self.leave_aside(0)
        self.beam["household"] = max(1.0, len(self.places) / PLACES_A_PERSON)
        # Using every compiled function once moves the wait for the compiler from the first motion to the start.
        self.reset([Presence(0, 1)])
        self.admit(0, 1, 1, 0.0)
        self.reset([])
        self.step(0.0)
        self.switch(0.0, 0, False, False, 0.0)

    def step(self, time: float, place: int = 0, window: float = 0.0) -> None:
        """Go on to `time`, with a cue from a place if given."""
        count, self.confidence, self.suspect = hypotheses.step(*self._state, time, place, window)
        self.shown = self._state.shown[:count].tolist()

    @property
    def kinship(self) -> list[float]:
        """For each earlier firing, the latest first: the chance that the last firing was the same person's."""
        return self._kinship.tolist()

    def switch(self, time: float, place: int, on: bool, blind: bool, hold: float) -> None:
        sensing.switch(self.places[place], time, on, blind, hold)

    def near(self, place: int) -> set[int]:
        """A place, and those that its routes lead to."""
        if place not in self._near:
            first, last = self.places[place][["first_route", "last_route"]].item()
            self._near[place] = {place, *self._routes["target"][first:last].tolist()}
        return self._near[place]

    @property
    def is_empty(self) -> bool:
        return not self._current()[0]["size"].any()

    def new_label(self) -> int:
        self.beam["labels"] += 1
        return int(self.beam["labels"])

    def leave_aside(self, count: int) -> None:
        """This many people are followed by others now."""
        self.beam["aside"], self.beam["room_for"] = count, -1 if self._people is None else max(self._people - count, 0)

    @property
    def latest_label(self) -> int:
        """Of whoever most likely gave the last cue; 0 for nobody."""
        return int(self.beam["latest_label"])

    def is_watched(self, place: int) -> bool:
        return self.places["kind"][place] in (tables.SEEN, tables.CONTACT) and not self.places["blind"][place]

    def is_on(self, places: Sequence[int], since: float = math.inf) -> bool:
        """Whether the sensor of any of these places is on, or has fired since that time."""
        since = max(since, self.beam["start"])
        return any(self.places["on"][place] or self.places["fired"][place] > since for place in places)

    def excuse(self, places: Sequence[int], rate: float, until: float) -> None:
        """For a while these places give cues at this rate with nobody there."""
        for place in places:
            self.places["excuse"][place], self.places["excused"][place] = rate, until

    def admit(self, label: int, place: int, came_from: int, doubt: float) -> None:
        """Someone walks into a place now, or with the chance `doubt` nobody does."""
        hypotheses.sweep(self._state)
        if self.beam["tracks"] + 1 >= len(self._state.tracks):
            return
        beam, members = self._state.hypotheses[self.beam["side"]], self._state.members[self.beam["side"]]
        count = min(self.beam["hypotheses"], len(beam) // 2)
        if doubt:
            beam[count : 2 * count], members[count : 2 * count] = beam[:count], members[:count]
            beam["weight"][: 2 * count] *= np.repeat([1 - doubt, doubt], count)
        self.beam["hypotheses"] = 2 * count if doubt else count
        roomy = np.flatnonzero(beam["size"][:count] < members.shape[1])
        members[roomy, beam["size"][roomy]] = hypotheses.add_track(self._state, place, came_from, label)
        beam["size"][roomy] += 1

    def favour(self, label: int, odds: float) -> None:
        """It is so much likelier that this person exists."""
        for hypothesis, row in zip(*self._current(), strict=True):
            if label in self._state.tracks["label"][row[: hypothesis["size"]]]:
                hypothesis["weight"] *= odds

    def withdraw(self, label: int) -> None:
        """This person does not exist."""
        self.favour(label, 0.01)
        self._drop(lambda tracks: np.flatnonzero(tracks["label"] == label))

    def _drop(self, choose: Callable[[np.ndarray], np.ndarray]) -> None:
        for hypothesis, row in zip(*self._current(), strict=True):
            people = row[: hypothesis["size"]]
            kept = np.delete(people, choose(self._state.tracks[people]))
            row[: len(kept)], hypothesis["size"] = kept, len(kept)

    def disown(self, place: int, since: float) -> None:
        """The cues from a place since that time were false: undo what they did.

        Whoever is there goes, if anyone has had to be added since. Else they stay, or go back to their alibi.
        """
        self._drop(lambda own: np.flatnonzero(own["place"] == place)[::-1][: np.count_nonzero(own["born"] >= since)])
        for track in self._tracks():
            if track["place"] == place:
                self._seat(track, track["alibi"] or place, RESTING)

    def lose_sight(self, place: int) -> None:
        """A sensor has stopped reporting. Those whom it saw lately may well stay for long."""
        for track in self._tracks():
            if (
                track["place"] == place
                and track["gone"] < 0.1 * track["total"]
                and track["staying"][tables.ASLEEP] < 0.4 * track["total"]
            ):
                self._seat(track, place, RESTING)

    def _seat(self, track: np.void, place: int, modes: Sequence[float]) -> None:
        track["place"], track["came_from"], track["seen"], track["modes"] = place, place, self.beam["time"], modes
        motion.arrive(track, 0.0, self.places, self._routes)

    def _tracks(self) -> np.ndarray:
        return self._state.tracks[: self.beam["tracks"]]

    def presences(self) -> list[Presence]:
        tracks, found = self._tracks(), []
        for label, place, _ in self.shown:
            own = tracks[tracks["label"] == label]
            modes = own["staying"][own["place"] == place].sum(axis=0) + own["hiding"][own["hideout"] == place].sum(
                axis=0
            )
            found.append(Presence(label, place, (modes / modes.sum()).tolist() if modes.sum() else RESTING))
        return found

    def reset(self, people: Sequence[Presence], unwatched: bool = False) -> None:
        """Be sure of just these people. If they are to go `unwatched`, any who move may well have left."""
        self.beam["tracks"], self.beam["hypotheses"], self.beam["cue_places"] = 0, 1, 0
        beam, members = self._current()
        people = people[: members.shape[1]]
        beam["weight"], beam["size"] = 1.0, len(people)
        for number, (label, place, modes) in enumerate(reversed(people)):
            members[0, number] = hypotheses.add_track(self._state, place, place, label)
            track = self._state.tracks[number]
            self._seat(track, place, modes)
            track["born"] = -np.inf
            if unwatched:
                track["exit_route"], track["exit_share"] = -1, 0.5

    def age(self) -> None:
        """Let old lessons fade, so that the filter follows a home that changes."""
        places, routes = self.places, self._routes
        fade = MEMORY_CUES / np.maximum(places["hits"] + places["misses"], MEMORY_CUES)
        for field in ("hits", "stirs", "misses", "departures"):
            places[field] *= fade
        for field in ("uses", "echoes"):
            routes[field] *= fade[routes["source"]]
        fade = MEMORY_S / np.maximum(places["watched"], MEMORY_S)
        for field in ("false_firings", "watched"):
            places[field] *= fade

    def begin(self, time: float, down_s: float, people: Sequence[Presence]) -> None:
        """Start watching, `down_s` after these people were known to be there."""
        brief = down_s < BRIEF_RESTART_S
        self.places["changed"] = self.places["fired"] = self.beam["start"] = time
        self.beam["time"] = time - min(down_s, MEMORY_S)
        self.reset(people, unwatched=not brief)
        if brief:
            self.expect_no_others()

    def expect_no_others(self) -> None:
        """Everyone who was there from the start has been found."""
        self.beam["start"] -= MEMORY_S

    def lessons(self) -> dict[str, Any]:
        """What has been learned, by the names of places."""
        found = {}
        for name, place in zip(self._names, self.places, strict=True):
            routes = self._routes[place["first_route"] : place["last_route"]][["target", "uses", "echoes"]].tolist()
            found[name] = {field: float(place[field]) for field in LEARNED} | {
                "routes": {self._names[target]: counts for target, *counts in routes if any(counts)}
            }
        return {"household": float(self.beam["household"]), "places": found}

    def recall(self, lessons: dict[str, Any]) -> None:
        self.beam["household"] = _count(lessons["household"])
        for name, place in zip(self._names, self.places, strict=True):
            if lesson := lessons["places"].get(name):
                for field in LEARNED:
                    place[field] = _count(lesson[field])
                for route in self._routes[place["first_route"] : place["last_route"]]:
                    route["uses"], route["echoes"] = map(
                        _count, lesson["routes"].get(self._names[route["target"]], (0, 0))
                    )

    def _current(self) -> tuple[np.ndarray, np.ndarray]:
        side, count = self.beam["side"], self.beam["hypotheses"]
        return self._state.hypotheses[side, :count], self._state.members[side, :count]


def checked_modes(modes: Sequence[float]) -> Sequence[float]:
    if len(modes) != tables.MODES or abs(sum(map(_count, modes)) - 1) > 1e-6:
        raise ValueError(f"{modes} are not the chances of the modes")
    return modes


def _count(value: float) -> float:
    if not 0 <= value < 1e15:
        raise ValueError(f"{value} is no count")
    return value

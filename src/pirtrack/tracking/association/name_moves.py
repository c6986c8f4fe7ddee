"""How people move through a site, each as a Markov chain in continuous time, and how often sensors notice them."""

from __future__ import annotations

import numpy as np

from pirtrack.site import OUTSIDE, Site

RISING, BUSY, QUIET, ASLEEP = range(4)
# Rates a second: at which each manner is noticed, at which a room is crossed, and from each manner to each other.
NOTICED, NOTICED_WALKING, CROSSING = [0.4, 0.08, 0.015, 1e-4], 2.0, 0.33
INDOORS = {(BUSY, RISING): 4e-3, (BUSY, QUIET): 3e-3, (QUIET, RISING): 2e-3, (QUIET, BUSY): 3e-3}
INDOORS |= {(QUIET, ASLEEP): 2e-4, (ASLEEP, RISING): 2e-5, (ASLEEP, QUIET): 1e-4}
OUTDOORS = {(BUSY, RISING): 2e-3, (BUSY, QUIET): 2e-3, (QUIET, RISING): 1e-4, (ASLEEP, RISING): 1e-4}
STOP, STOP_IN_DEAD_END, STOP_RISING = 0.3, 0.97, 0.01  # the chance that a walk ends in a room
TURN_BACK, WAY_OUT = 0.02, 0.3  # against going on through another door
SLOTS, HOPS = 16, 3  # tracks of analog rooms; changes of state within one step


class Moves:
    """A place is a room, outside, or a slot for a track of an analog room.

    The states are rising in each place, each other manner in each room and outside, and coming in through each door.
    """

    def __init__(self, site: Site) -> None:
        from scipy.sparse import csr_array  # slow to import, and most trackers have no names

        self.index = {room: at for at, room in enumerate([*site.room_named, OUTSIDE])}
        self.away = away = self.index[OUTSIDE]
        self.slots, rooms = range(away + 1, away + 1 + SLOTS * bool(site.analog_rooms)), np.arange(away + 1)
        exits = [] if site.doors_of(OUTSIDE) else [(room, OUTSIDE) for room in site.room_named]
        doors = [[self.index[room] for room in pair] for pair in (*exits, *(door.joins for door in site.doors))]
        origins, goals = np.unique([*doors, *np.fliplr(doors)], axis=0).T
        self.place = np.r_[: self.slots.stop, rooms, rooms, rooms, goals]  # (state,)
        resting, through = np.split(np.arange(self.slots.stop, len(self.place)), [3 * len(rooms)])
        self.manners = np.r_[rooms, resting].reshape(4, -1)  # (manner, room)
        self.noticed, flows = np.zeros(len(self.place)), []
        self.noticed[self.manners[:, :away].T], self.noticed[[away, *through]] = NOTICED, NOTICED_WALKING
        self.walking = self.noticed >= NOTICED[RISING]
        for room, states in enumerate(self.manners.T):
            flows += [(states[a], states[b], rate) for (a, b), rate in (OUTDOORS if room == away else INDOORS).items()]
        for state, before in zip([*rooms, *through], [*[-1] * len(rooms), *origins], strict=True):
            ways = origins == (room := self.place[state])
            odds = np.where(goals[ways] == before, TURN_BACK, 1) * np.where(goals[ways] == away, WAY_OUT, 1)
            stop = STOP_RISING if before < 0 else STOP if len(odds) > 1 and room != away else STOP_IN_DEAD_END
            rates = CROSSING * np.append((1 - stop) * odds / odds.sum(), stop)
            flows += zip([state] * len(rates), [*through[ways], self.manners[BUSY, room]], rates, strict=True)
        sources, targets, rates = np.transpose(flows)
        self._onward = csr_array((rates, (sources.astype(int), targets.astype(int))), (len(self.place),) * 2)
        self._inward, self._leaving = self._onward.T.tocsr(), self._onward.sum(axis=1)[:, None]

    def after(self, seconds: float, chances: np.ndarray, doubts: np.ndarray, liking: np.ndarray) -> np.ndarray:
        """`chances` (state, person, hypothesis) after this time, less what is ruled out at the rates of `doubts`.

        People choose among doors by their `liking` for the room beyond. Where they are out, it is for coming home.
        """
        appeal = np.where((self.walking & (self.place != self.away))[:, None], liking, 1)[..., None]
        leaving = self._leaving * np.where(((self.place == self.away) & ~self.walking)[:, None], liking, 1)
        exposure = seconds * (leaving + doubts)[..., None] + 1e-12
        pace = (seconds * leaving / (self._onward @ appeal[..., 0] + 1e-30))[..., None]
        lasting = -np.expm1(-exposure) / exposure  # the mean, over the step, of the chance of still being there
        moving, chances = chances * (lasting * pace), chances * np.exp(-exposure)
        for _ in range(HOPS):
            arriving = appeal * (self._inward @ moving.reshape(len(moving), -1)).reshape(moving.shape)
            chances, moving = chances + arriving * lasting, arriving * ((1 - lasting) / exposure * pace)
        return chances

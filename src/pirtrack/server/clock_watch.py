"""Notices that the server's time is ahead of the machine's clock, and brings it back if that clock is right."""

from __future__ import annotations

from pirtrack.server.history.reader import History
from pirtrack.server.history.redating import TOLERANCE_S, Move, moves_to
from pirtrack.server.loop import TrackingLoop
from pirtrack.server.sources.inbox import Inbox
from pirtrack.server.troubles import log


class ClockWatch:
    def __init__(self, inbox: Inbox, loop: TrackingLoop, history: History) -> None:
        self._inbox, self._loop, self._history = inbox, loop, history
        self._disagrees_since: float | None = None

    def check(self) -> None:
        clock, troubles = self._inbox.clock, self._inbox.troubles
        if (ahead := -clock.lag()) > TOLERANCE_S:
            if self._disagrees_since is None:
                self._disagrees_since = clock.machine.steady()
                sentence = f"This machine's clock is {ahead / 3600:.2f} h before the end of the history, so new times "
                troubles.report("clock", sentence + "run ahead of it. If the clock is wrong, set it.")
            disagreed_s = clock.machine.steady() - self._disagrees_since
            if not self._moves(ahead, disagreed_s):
                return
            self._loop.save()  # what is not yet stored would look like a break
            if not (moves := self._moves(ahead, disagreed_s)):
                return
            self._loop.set_clock_back(moves)
            log.warning("The clock was %.2f h ahead. What was recorded by it has been moved back.", ahead / 3600)
        self._disagrees_since = None
        troubles.clear("clock")

    def _moves(self, ahead: float, disagreed_s: float) -> list[Move]:
        now = self._inbox.until
        return moves_to(now - ahead, now, self._history.runs(), disagreed_s)

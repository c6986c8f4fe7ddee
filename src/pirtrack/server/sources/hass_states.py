"""States straight from Home Assistant. It is tried again for ever, and gaps are filled from its recorder."""

from __future__ import annotations

import math
import re
import threading
import time
from collections import deque
from typing import TYPE_CHECKING, Any

from pirtrack.drafting.lights import replayed
from pirtrack.formats.sensor_ids import listing
from pirtrack.formats.states import state_of
from pirtrack.progress import unwatched
from pirtrack.server.history.writer import SETTLING_S
from pirtrack.server.home_assistant.client import Change, Connection, Hass, HassError, TokenRefused
from pirtrack.server.home_assistant.registry import HISTORY_S, events_of, read_inventory
from pirtrack.server.sources.channel import Address
from pirtrack.server.troubles import log
from pirtrack.site import Site
from pirtrack.tracking.tracker import Tracker

if TYPE_CHECKING:
    from pirtrack.server.service import Service

SOURCE = "Home Assistant"
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 3.0
REFUSED_RETRY_S = 600.0
"""Home Assistant notifies its owner of each failed login, and may ban the address."""
WAIT_S = 300.0
"""How long tracking waits for Home Assistant to come back, so that what was missed keeps its times."""
CATCH_UP_S = 3600.0
"""A longer stop of the server is downtime: Home Assistant may well have been off too."""
LATE_S = 60.0
"""What was missed while tracking went on is still passed on, as of now, if it is no older than this."""
OLD_MOTION_S = 300.0
"""A motion sensor that is found on after this long may have lost its off, and says only that it is there."""
STARTING_S = 120.0
"""How long a Home Assistant that is starting may take to make its entities."""
_ENTITY = re.compile(r"[a-z0-9]+(_[a-z0-9]+)*\.[a-z0-9]+(_[a-z0-9]+)*")


class HassLink:
    """As the only source, it must deliver every sensor of the site."""

    def __init__(self, service: Service, hass: Hass, only_source: bool) -> None:
        self._service, self._hass, self._only_source = service, hass, only_source
        self._inbox, self._troubles = service.inbox, service.troubles
        self._kinds: dict[str, str] = {}
        self._delivered: dict[str, float] = {}
        """For each entity, the time of its last change that was passed on, by Home Assistant's clock."""
        self._unreadable: dict[str, str] = {}
        self._retry_s = FIRST_RETRY_S
        self._is_new_home = service.history.span() is None

    def __call__(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            try:
                with self._hass.connect() as connection:
                    self._follow(connection, stopping)
            except Exception as error:
                if not isinstance(error, HassError):
                    log.exception("The link to Home Assistant failed.")
                self._lost(error)
                stopping.wait(self._retry_s)
                self._retry_s = min(2 * self._retry_s, LONGEST_RETRY_S)

    def _lost(self, error: Exception) -> None:
        refused = isinstance(error, TokenRefused)
        self._troubles.report(SOURCE, f"{error}." if refused else f"{error}. Still trying.")
        if refused:
            self._retry_s = REFUSED_RETRY_S
            self._inbox.release()
        elif self._retry_s == FIRST_RETRY_S and self._delivered and self._has_all(self._service.site):
            self._inbox.hold(WAIT_S)
        if not self._inbox.is_held:
            self._inbox.put_unplugged(SOURCE)

    def _follow(self, hass: Connection, stopping: threading.Event) -> None:
        """Returns when other entities are wanted."""
        service = self._service
        site, browsing = service.site, self._is_browsed()
        wanted = _entities_in(site)
        # Beside the site's own, those that the editor may offer.
        self._kinds = {each.id: each.kind for each in read_inventory(hass).candidates} | wanted
        if site and wanted and self._is_new_home and self._has_all(site):
            self._learn_the_home(hass, site, wanted)
        starts_until = time.monotonic() + STARTING_S * (hass.call("get_config").get("state") != "RUNNING")
        present: set[str] = set()
        if self._kinds:  # an empty list would stand for every entity
            hass.call("subscribe_entities", entity_ids=sorted(self._kinds))
            present = {*(states := (hass.next_event(STARTING_S) or {}).get("a", {}))}
            self._catch_up(hass, wanted, _changes({"a": states}))
        self._inbox.release()
        self._retry_s = FIRST_RETRY_S
        self._troubles.clear(SOURCE)
        checked = None
        while not stopping.is_set() and (service.site is site or _entities_in(service.site) == wanted):
            if not browsing and self._is_browsed():
                return  # a sensor may have been paired since
            site, browsing = service.site, self._is_browsed()
            if time.monotonic() > starts_until and checked != (checked := (len(present), id(site))):
                self._report_missing(site, present)
            if event := hass.next_event(0.25):
                present.update(event.get("a", ()))
                present.difference_update(event.get("r", ()))
                for change in _changes(event):
                    self._put(change)

    def _learn_the_home(self, hass: Connection, site: Site, wanted: dict[str, str]) -> None:
        """From the recorder, so that on its first day the tracker knows the home's habits, and who is in."""
        self._inbox.hold(WAIT_S)
        until, tracker = self._inbox.until, Tracker(site)
        events = events_of(hass.history(wanted, until - HISTORY_S, until), wanted)
        if any(event.on for event in events):
            deque(replayed(tracker, events, until, unwatched), maxlen=0)
            self._service.take_over(tracker)
        self._is_new_home = False

    def _catch_up(self, hass: Connection, wanted: dict[str, str], latest: list[Change]) -> None:
        """The recorder lags by seconds, so the latest states follow what it has."""
        # After a restart, the history goes on a moment after its end. What happened in between counts too.
        now, reached = time.time(), self._inbox.until - SETTLING_S * (not self._delivered)
        since = reached - LATE_S * bool(self._delivered)
        known = wanted.keys() & self._delivered.keys() if self._delivered else wanted.keys()
        for change in hass.history(known, since, now):
            if change.time > self._delivered.get(change.entity, reached) + 1e-3:
                self._put(change, change.time)
        for change in sorted(latest):
            self._put(change, change.time, stale=change.time < min(now - OLD_MOTION_S, reached))

    def _put(self, change: Change, moment: float = math.inf, stale: bool = False) -> None:
        """A live change has no `moment`, which keeps Home Assistant's clock out of its time."""
        kind, on = self._kinds[change.entity], None
        try:
            on = state_of(change.state, kind)
            self._unreadable.pop(change.entity, None)
        except ValueError as error:
            if self._inbox.is_bound(Address(SOURCE, change.entity)):
                self._unreadable[change.entity] = str(error)
        entity, cause = next(iter(self._unreadable.items()), ("", ""))
        self._troubles.set("entity states", bool(entity), f"The state of {entity} is not understood: {cause}.")
        self._delivered[change.entity] = change.time
        self._inbox.put_state(Address(SOURCE, change.entity), kind, on, stale, moment)

    def _report_missing(self, site: Site | None, present: set[str]) -> None:
        sensors = site.sensors if site else ()
        missing = [s.id for s in sensors if s.id not in present and (self._only_source or _is_only_here(s.id, s.topic))]
        advice = "If it was renamed there, choose it again in the editor."
        self._troubles.set("entities", bool(missing), f"{self._hass.name} has no entity {listing(missing)}. {advice}")

    def _has_all(self, site: Site | None) -> bool:
        """Waiting must not hold up what comes from elsewhere."""
        return self._only_source or all(_is_only_here(s.id, s.topic) for s in (site.sensors if site else ()))

    def _is_browsed(self) -> bool:
        return time.monotonic() < self._service.listen_widely_until


def _is_only_here(sensor: str, topic: str | None) -> bool:
    return topic is None and _ENTITY.fullmatch(sensor) is not None


def _entities_in(site: Site | None) -> dict[str, str]:
    sensors = site.sensors if site else ()
    return {each.id: each.kind for each in sensors if each.kind != "analog" and _ENTITY.fullmatch(each.id)}


def _changes(event: dict[str, Any]) -> list[Change]:
    """An event lists the entities added, changed and removed. A change of attributes alone has no state."""
    changed = ((name, each.get("+", {})) for name, each in event.get("c", {}).items())
    found: list[tuple[str, Any]] = [
        *event.get("a", {}).items(),
        *changed,
        *((name, {"s": "unavailable"}) for name in event.get("r", ())),
    ]
    return [Change(state.get("lc", time.time()), entity, state["s"]) for entity, state in found if "s" in state]

"""The bytes that a board prints, turned into samples on the server's clock."""

from __future__ import annotations

from collections import deque

from pirtrack.formats.samples import COUNTERS
from pirtrack.formats.serial_text import parse_line
from pirtrack.server.clocks import NodeClock
from pirtrack.server.sources.channel import Address
from pirtrack.server.sources.inbox import Inbox

MAX_LINE_BYTES = 4096
RECENT_LINES = 64
TRUSTED_AFTER = 3
LONGEST_SPREAD_S = 0.5
PACE_EVERY_S = 3.0
PACE_TOLERANCE = 0.1


class SerialLines:
    """One opening of a port. A line counter times the lines, for as long as it runs at about `rate`."""

    def __init__(self, inbox: Inbox, board: str, rate: float) -> None:
        self._inbox, self._rate = inbox, rate
        self._source, self._prefix = (f"serial {board}", f"{board}:") if board else ("serial", "")
        self.addresses: list[Address] = []
        """Of the latest lines."""
        self._rest: bytes | None = None
        """The start of the next line. None until the first line ends, as a port may open in the middle of one."""
        self._layouts: deque[tuple[str, ...]] = deque(maxlen=RECENT_LINES)
        self._is_checked = False
        """Its lines carry a checksum, so one that has none was cut."""
        self._clock = NodeClock()
        self._counter: float | None = None
        self._ticks = self._arrival = 0.0
        self._paced_from: tuple[float, float] | None = None
        self._keeps_pace = True

    def take(self, received: bytes, arrival: float) -> int:
        """Pass on the whole lines, and say how many there were."""
        *texts, rest = ((self._rest or b"") + received).replace(b"\r", b"\n").split(b"\n")
        if self._rest is None and not texts:
            return 0
        texts, self._rest = texts[self._rest is None :], rest if len(rest) <= MAX_LINE_BYTES else None
        lines = [*filter(None, (self._values(text) for text in texts if text.strip()[:1] not in (b"", b"#")))]
        if not lines:
            return 0
        columns: dict[str, tuple[list[float], list[float]]] = {}
        for time, line in zip(self._times(lines, arrival), lines, strict=True):
            for label, value in line.items():
                times, values = columns.setdefault(label, ([], []))
                times.append(time)
                values.append(value)
        self.addresses = [Address(self._source, self._prefix + label) for label in columns]
        for address, (times, values) in zip(self.addresses, columns.values(), strict=True):
            self._inbox.put_samples(address, times, values)
        return len(lines)

    def unplugged(self) -> None:
        self._inbox.put_unplugged(self._source)

    def _values(self, text: bytes) -> dict[str, float] | None:
        """Boot text and cut lines may look like values, but only the sketch's own lines keep coming."""
        line = parse_line(text.decode("utf-8", "replace")) if len(text) <= MAX_LINE_BYTES else None
        if line and line.checked:
            self._is_checked = True
            return line.values
        if line and not self._is_checked:
            self._layouts.append(layout := tuple(line.values))
            seen = self._layouts.count(layout)
            by_place = layout[0] == "value1"
            if seen >= TRUSTED_AFTER and not (by_place and 2 * seen <= len(self._layouts)):
                return line.values
        self._inbox.troubles.drop("serial lines")
        return None

    def _times(self, lines: list[dict[str, float]], arrival: float) -> list[float]:
        """When each line was sampled. Its counter is taken out of it."""
        waited, self._arrival = arrival - self._arrival, arrival
        label = next((label for label in lines[0] if label.lower() in COUNTERS and len(lines[0]) > 1), None)
        if label is not None and all(label in line for line in lines):
            ticks = [self._tick(line.pop(label), waited, len(lines)) for line in lines]
            last = self._clock.to_server(ticks[-1] / self._rate, arrival)
            if self._on_pace(arrival):
                return [last - (ticks[-1] - tick) / self._rate for tick in ticks]
        step = min(waited, LONGEST_SPREAD_S) / len(lines)
        return [arrival - step * later for later in reversed(range(len(lines)))]

    def _tick(self, counter: float, waited: float, arrived: int) -> float:
        """The number of lines that the board has made, lost ones too."""
        step = 1.0 if self._counter is None else counter - self._counter
        if not 0 < step < 60 * self._rate:
            # It wrapped, or the board restarted. Only the silence tells how many lines were lost.
            step = max(round(waited * self._rate) - arrived, 1) if waited > LONGEST_SPREAD_S else 1
        self._counter, self._ticks = counter, self._ticks + step
        return self._ticks

    def _on_pace(self, arrival: float) -> bool:
        """Another sketch may count at another rate, or count something else."""
        then, ticks = self._paced_from = self._paced_from or (arrival, self._ticks)
        if arrival > then + PACE_EVERY_S:
            self._keeps_pace = abs((self._ticks - ticks) / (arrival - then) / self._rate - 1) < PACE_TOLERANCE
            self._paced_from = (arrival, self._ticks)
        return self._keeps_pace

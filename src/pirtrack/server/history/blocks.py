"""Readings and frames as compressed blocks of bytes."""

from __future__ import annotations

import json
import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pirtrack.frames import Frame, Person, RoomState
from pirtrack.readings import Event, Readings, Signal

Labels = Mapping[str, Mapping[int, str]]
"""For rooms, zones and people, the name that each number stands for."""
UNKNOWN = -(2**31)
FRAME = np.dtype([("time", "<f8"), ("confidence", "<i4"), ("count", "<i4")])
PERSON = np.dtype([(field, "<i4") for field in Person._fields])
"""Lengths and the confidence are in thousandths, or UNKNOWN. Room, zone and name are numbers of labels, or 0."""
ROOM = np.dtype([(field, "<i4") for field in ("frame", "room", "count", "probability", "occupied")])
SAMPLE = np.dtype([("step_ms", "<i8"), ("value", "<f8")])


def _pack(header: Any, *tables: np.ndarray) -> bytes:
    # Each byte of a row is stored as a column of its own: most such columns are constant, and compress to nothing.
    columns = [table.view(np.uint8).reshape(-1, table.itemsize).T.tobytes() for table in tables]
    lengths = [len(table) for table in tables]
    return zlib.compress(b"".join([json.dumps([header, lengths], separators=(",", ":")).encode(), b"\n", *columns]), 3)


def _unpack(block: bytes, *types: np.dtype) -> tuple[Any, list[np.ndarray]]:
    line, _, body = zlib.decompress(block).partition(b"\n")
    (header, lengths), tables, offset = json.loads(line), [], 0
    for length, row in zip(lengths, types, strict=True):
        columns = np.frombuffer(body, np.uint8, length * row.itemsize, offset)
        tables.append(np.ascontiguousarray(columns.reshape(row.itemsize, length).T).reshape(-1).view(row))
        offset += columns.size
    return header, tables


def pack_readings(stretches: Sequence[Readings]) -> bytes:
    """Consecutive readings, whose times are whole milliseconds, as one block."""
    parts = defaultdict(list)
    for readings in stretches:
        for sensor, signal in readings.signals.items():
            parts[sensor].append(signal)
    counts = {sensor: sum(len(signal.times) for signal in signals) for sensor, signals in parts.items()}
    samples = np.empty(sum(counts.values()), SAMPLE)
    if in_order := [signal for signals in parts.values() for signal in signals]:
        times = np.concatenate([signal.times for signal in in_order])
        samples["step_ms"] = np.diff(np.round(times * 1000), prepend=0)
        samples["value"] = np.concatenate([signal.values for signal in in_order])
    return _pack([counts, [event for readings in stretches for event in readings.events]], samples)


def unpack_readings(block: bytes, start: float = -math.inf, end: float = math.inf) -> Readings:
    (counts, events), (samples,) = _unpack(block, SAMPLE)
    times, values = np.cumsum(samples["step_ms"]) / 1000, np.ascontiguousarray(samples["value"])
    signals, offset = {}, 0
    for sensor, count in counts.items():
        first, last = offset + times[offset : offset + count].searchsorted([start, end])
        if first < last:
            signals[sensor] = Signal(times[first:last], values[first:last])
        offset += count
    return Readings(signals, [Event(*event) for event in events if start <= event[0] < end])


def holds_readings(block: bytes) -> bool:
    """Only their header begins with a mapping."""
    return zlib.decompressobj().decompress(block, 3) == b"[[{"


def renamed_readings(readings: Readings, sensors: Mapping[str, str]) -> Readings:
    if not sensors:
        return readings
    signals = {sensors.get(sensor, sensor): signal for sensor, signal in readings.signals.items()}
    return Readings(signals, [Event(time, sensors.get(sensor, sensor), on) for time, sensor, on in readings.events])


def shifted_readings(block: bytes, seconds: int) -> bytes:
    (counts, events), (samples,) = _unpack(block, SAMPLE)
    samples = samples.copy()
    samples["step_ms"][:1] += 1000 * seconds
    return _pack([counts, [(round(time + seconds, 3), *others) for time, *others in events]], samples)


def pack_rooms(frames: Sequence[Frame], label: Callable[[str, str | None], int]) -> bytes:
    """Only the rooms that changed since the frame before. The header lists the frames that have all of theirs."""
    before, whole, rows = tuple[RoomState, ...](), list[int](), list[tuple[int, ...]]()
    for number, frame in enumerate(frames):
        if frame.rooms is before:
            continue
        changes = [(old, new) for old, new in zip(before, frame.rooms, strict=False) if old is not new and old != new]
        if len(frame.rooms) != len(before) or any(old.room != new.room for old, new in changes):
            whole.append(number)
            changes = [(state, state) for state in frame.rooms]
        rows += [(number, label("room", s.room), s.count, _thousandths(s.probability), s.occupied) for _, s in changes]
        before = frame.rooms
    return _pack(whole, np.array(rows, ROOM))


def unpack_rooms(block: bytes, frames: int, labels: Mapping[int, str]) -> list[tuple[RoomState, ...]]:
    """The rooms of each of the block's frames."""
    whole, (table,) = _unpack(block, ROOM)
    changes = defaultdict(list)
    for number, room, *state in table.tolist():
        if room in labels:
            changes[number].append(_room_state(labels[room], *state))
    states, found, latest = dict[str, RoomState](), [], tuple[RoomState, ...]()
    for number in range(frames):
        if number in whole:
            states, latest = {}, ()
        if number in changes:
            states.update((state.room, state) for state in changes[number])
            latest = tuple(states.values())
        found.append(latest)
    return found


@lru_cache(maxsize=1 << 14)
def _room_state(room: str, count: int, thousandths: int, occupied: int) -> RoomState:
    return RoomState(room, count, thousandths / 1000, bool(occupied))


def _thousandths(value: float | None) -> int:
    return UNKNOWN if value is None else round(round(value, 3) * 1000)


def _confidence(frame: Frame) -> int:
    """Rounding must not turn a very unsure answer into the mark of downtime."""
    return max(_thousandths(frame.confidence), 1) if frame.confidence else _thousandths(frame.confidence)


def _units(thousandths: int) -> float | None:
    return None if thousandths == UNKNOWN else thousandths / 1000


class FrameTable(NamedTuple):
    """Frames as two arrays. Each frame's `count` says how many rows of `people` are its own."""

    frames: np.ndarray
    people: np.ndarray

    @classmethod
    def of(cls, frames: Sequence[Frame], label: Callable[[str, str | None], int]) -> FrameTable:
        heads = [(frame.time, _confidence(frame), len(frame.people)) for frame in frames]
        people = [
            (
                *(track, _thousandths(x), _thousandths(y)),
                *(label("room", room), label("zone", zone), label("name", name), _thousandths(spread)),
            )
            for frame in frames
            for track, x, y, room, zone, name, spread in frame.people
        ]
        return cls(np.array(heads, FRAME), np.array(people, PERSON))

    @classmethod
    def unpack(cls, blocks: Sequence[bytes]) -> FrameTable:
        tables = [_unpack(block, FRAME, PERSON)[1] for block in blocks]
        return cls(
            np.frombuffer(b"".join(frames.tobytes() for frames, _ in tables), FRAME),
            np.frombuffer(b"".join(people.tobytes() for _, people in tables), PERSON),
        )

    def pack(self) -> bytes:
        return _pack(None, *self)

    def downtime(self) -> np.ndarray:
        """Which frames say that nothing is known from their time on."""
        return (self.frames["confidence"] == 0) & (self.frames["count"] == 0)

    def during(self, start: float, end: float) -> FrameTable:
        """The frame that holds at `start`, and those after it that come before `end`."""
        return self.rows(*self.bounds(start, end))

    def bounds(self, start: float, end: float) -> tuple[int, int]:
        times = self.frames["time"]
        return max(int(times.searchsorted(start, "right")) - 1, 0), int(times.searchsorted(end))

    def rows(self, first: int, last: int) -> FrameTable:
        counts = self.frames["count"]
        return FrameTable(self.frames[first:last], self.people[counts[:first].sum() : counts[:last].sum()])

    def read(self, labels: Labels) -> Iterator[Frame]:
        rooms, zones, names = labels["room"], labels["zone"], labels["name"]
        people = [
            Person(track, _units(x), _units(y), rooms.get(room), zones.get(zone), names.get(name), _units(spread))
            for track, x, y, room, zone, name, spread in self.people.tolist()
        ]
        offset = 0
        for time, confidence, count in self.frames.tolist():
            yield Frame(time, tuple(people[offset : offset + count]), _units(confidence))
            offset += count

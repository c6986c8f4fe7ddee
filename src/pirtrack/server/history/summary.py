"""How long people spent where, over one period. Summaries of adjacent periods add up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pirtrack.server.history.blocks import UNKNOWN, FrameTable

SPANS = (60, 900, 3600, 86400)
"""The lengths in seconds of the periods whose summaries are stored. Each divides the next."""
CELL_MM = 250
SITE, WATCHED = 0, -1
"""Two places beside the labels: the whole site, and one that is occupied whenever the server was running."""

PLACE = np.dtype(
    [("place", "<i4"), ("person_seconds", "<f8"), ("occupied_seconds", "<f8"), ("visits", "<i4"), ("peak", "<i4")]
)
CELL = np.dtype([("column", "<i4"), ("row", "<i4"), ("seconds", "<f4")])


class Summary(NamedTuple):
    places: np.ndarray
    cells: np.ndarray

    @classmethod
    def of(cls, table: FrameTable, start: float, end: float) -> Summary:
        """The table begins before `start` if it can, so that a visit under way is not counted again."""
        frames, people = table
        lasted = np.diff(np.clip(frames["time"], start, end), append=end)
        frame_of = np.repeat(np.arange(len(frames)), frames["count"])
        off = table.downtime()
        rows = [np.array([(WATCHED, 0, lasted[~off].sum(), 0, 0)], PLACE)]
        inside = (frames["time"] >= start) & (frames["time"] < end)
        inside[1:] &= ~off[:-1]  # whoever is there after downtime was not seen to come
        everywhere = np.ones(len(people), bool)
        for place, known in (
            (np.full(len(people), SITE), everywhere),
            (people["room"], people["room"] > 0),
            (people["zone"], people["zone"] > 0),
        ):
            rows.append(_stays(place[known], people["track"][known], frame_of[known], lasted, inside))
        placed = (people["x"] != UNKNOWN) & (lasted[frame_of] > 0)
        cells = np.empty(placed.sum(), CELL)
        cells["column"], cells["row"] = people["x"][placed] // CELL_MM, people["y"][placed] // CELL_MM
        cells["seconds"] = lasted[frame_of[placed]]
        return cls(_by_place(np.concatenate(rows)), _by_cell(cells))

    @classmethod
    def total(cls, stored: Sequence[tuple[bytes, bytes]]) -> Summary:
        places = np.frombuffer(b"".join(places for places, _ in stored), PLACE)
        return cls(_by_place(places), _by_cell(np.frombuffer(b"".join(cells for _, cells in stored), CELL)))

    def pack(self) -> tuple[bytes, bytes]:
        return self.places.tobytes(), self.cells.tobytes()


def _stays(
    place: np.ndarray, track: np.ndarray, frame: np.ndarray, lasted: np.ndarray, inside: np.ndarray
) -> np.ndarray:
    """One row for each place in each frame. The first three arguments have an entry for each person in each frame."""
    order = np.lexsort((frame, track, place))
    place, track, frame = place[order].astype(np.int64), track[order], frame[order]
    arrives = inside[frame]
    arrives[1:] &= (np.diff(place) != 0) | (np.diff(track) != 0) | (np.diff(frame) != 1)
    _, first, group, count = np.unique(place << 32 | frame, return_index=True, return_inverse=True, return_counts=True)
    seconds = lasted[frame[first]]
    rows = np.empty(len(first), PLACE)
    rows["place"], rows["person_seconds"], rows["occupied_seconds"] = place[first], seconds * count, seconds
    rows["visits"], rows["peak"] = np.bincount(group, arrives), count
    return rows[seconds > 0]


def _by_place(rows: np.ndarray) -> np.ndarray:
    places, group = np.unique(rows["place"], return_inverse=True)
    total = np.zeros(len(places), PLACE)
    total["place"] = places
    for column in ("person_seconds", "occupied_seconds", "visits"):
        total[column] = np.bincount(group, rows[column])
    np.maximum.at(total["peak"], group, rows["peak"])
    return total


def _by_cell(rows: np.ndarray) -> np.ndarray:
    keys = (rows["column"].astype(np.int64) << 32) + rows["row"]
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    total = rows[first]
    total["seconds"] = np.bincount(group, rows["seconds"])
    return total

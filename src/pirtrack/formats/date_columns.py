"""Many dates at once: numpy reads their times of day, and each day is read only once."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

import numpy as np

from pirtrack.formats.cells import PACKED, unpacked
from pirtrack.formats.dates import SPELLED, AmbiguousDateError

MAX_SHAPES = 32
_HOUR_US = 3600 * 10**6


def seconds_by_day(cells: np.ndarray, since_epoch: Callable[[str], timedelta]) -> np.ndarray:
    """NaN for each text that is left to be read by itself."""
    times, left = np.full(len(cells), np.nan), np.arange(len(cells))
    try:
        letters = cells.astype(PACKED)[:, None].view(np.uint8)
    except UnicodeEncodeError:
        return times
    # Texts that differ only in their digits have one shape, and so their time of day in one place.
    is_digit = letters - ord("0") < 10  # what lies below wraps round
    shapes = _texts(letters | np.uint8(255) * is_digit)
    for _ in range(MAX_SHAPES):
        if not len(left):
            break
        alike = shapes[left] == shapes[left[0]]
        rows, left = left[alike], left[~alike]
        first = unpacked(cells[rows[0]])
        if len(first) < PACKED.itemsize and (match := SPELLED.fullmatch(first.rstrip())):
            with suppress(ValueError, TypeError, AmbiguousDateError):  # TypeError: only some dates have an offset
                times[rows] = _microseconds(letters.take(rows, 0)[:, : len(first)], match, since_epoch) / 1e6
    return times


def _microseconds(letters: np.ndarray, match: re.Match[str], since_epoch: Callable[[str], timedelta]) -> np.ndarray:
    start, end = match.start("hour"), max(match.end("minute"), match.end("second"))
    clock = letters[:, start : min(end, match.end("minute") + len(":59.999999"))]
    clock[:, match.end("minute") - start + len(":59") :][:, :1] = ord(".")  # for a decimal comma
    on_day_zero = b"1970-01-01T" + b"0" * (2 - len(match["hour"])) + _texts(clock)
    of_day = on_day_zero.astype("M8[us]").view(np.int64)
    if match["half"]:
        if of_day.max() >= 13 * _HOUR_US:
            raise ValueError
        of_day %= 12 * _HOUR_US
    letters[:, start:end] = ord(" ")
    days = _texts(letters)
    firsts = np.flatnonzero(np.append(True, days[1:] != days[:-1]))
    zero = "12:00" if match["half"] else "00:00"
    texts = [unpacked(day) for day in days[firsts].tolist()]
    starts = {
        text: since_epoch(text[:start] + zero + text[end:]) // timedelta.resolution for text in dict.fromkeys(texts)
    }
    return np.repeat([*map(starts.get, texts)], np.diff(firsts, append=len(days))) + of_day


def _texts(letters: np.ndarray) -> np.ndarray:
    return letters.view(f"S{letters.shape[1]}")[:, 0]

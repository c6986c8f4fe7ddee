"""Puts more in order than memory should hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np

from pirtrack.formats.text_file import Block

PERIOD_S = 4 * 3600
"""SQLite puts the periods in order, and numpy the records within them."""
RECORDS_AT_ONCE = 10_000
FIRST_RECORDS = 100
"""Few, since a file that is merged with earlier ones holds these until its turn comes."""
RECORDS_PER_RUN = 400_000
"""Sorted in memory before they are stored, so that each period comes in few pieces."""


def sorted_on_disk(blocks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, float]]:
    """The records by their field `time`, a few at a time, with the share given so far. Equal times keep their order."""
    import sqlite3

    # With no name, SQLite spills to a private file that nothing else can open and that never outlives us.
    with closing(sqlite3.connect("", check_same_thread=False)) as store:
        store.execute("CREATE TABLE pieces (period REAL, records BLOB)")
        total = given = 0
        for block in _runs(blocks):
            store.executemany("INSERT INTO pieces VALUES (?, ?)", _by_period(block))
            total, fields = total + len(block), block.dtype
        waiting = bytearray()
        for _, pieces in groupby(store.execute("SELECT * FROM pieces ORDER BY period, rowid"), itemgetter(0)):
            waiting += b"".join(map(itemgetter(1), pieces))
            if (count := len(waiting) // fields.itemsize) >= min(RECORDS_AT_ONCE, total - given):
                records, waiting = _in_order(np.frombuffer(waiting, fields)), bytearray()
                for some in np.split(
                    records, range(RECORDS_AT_ONCE if given else FIRST_RECORDS, count, RECORDS_AT_ONCE)
                ):
                    given += len(some)
                    yield some, given / total


def backwards(blocks: Iterable[Block]) -> Iterator[Block]:
    """The lines from the last to the first."""
    from tempfile import TemporaryFile

    with TemporaryFile() as store:
        kept = [(block.numbers, store.tell(), store.write("\n".join(block.lines).encode())) for block in blocks]
        for numbers, start, size in reversed(kept):
            store.seek(start)
            yield Block(numbers[::-1], store.read(size).decode().split("\n")[::-1])


def _runs(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    run = bytearray()
    for block in blocks:
        run += block.tobytes()
        if len(run) >= RECORDS_PER_RUN * block.itemsize:
            yield np.frombuffer(run, block.dtype)
            run = bytearray()
    if run:
        yield np.frombuffer(run, block.dtype)


def _in_order(records: np.ndarray) -> np.ndarray:
    return records.take(np.argsort(records["time"], kind="stable"))


def _by_period(block: np.ndarray) -> Iterator[tuple[float, bytes]]:
    block = _in_order(block)
    periods = np.floor(block["time"] / PERIOD_S)
    firsts = np.flatnonzero(np.diff(periods, prepend=-np.inf))
    data, edges = block.tobytes(), (np.append(firsts, len(block)) * block.itemsize).tolist()
    return zip(periods[firsts].tolist(), (data[start:end] for start, end in pairwise(edges)), strict=True)

"""Writes the history on a thread of its own, so that a slow or full disk never holds up tracking."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Full, Queue

from pirtrack.errors import InputError
from pirtrack.server.history.writer import Batch, HistoryWriter
from pirtrack.server.troubles import Troubles, log

MAX_WAITING_BATCHES = 30


class Recorder:
    def __init__(self, writer: HistoryWriter, troubles: Troubles) -> None:
        self._writer, self._troubles = writer, troubles
        self._waiting: Queue[Batch | None] = Queue(MAX_WAITING_BATCHES)
        self._writing = threading.Lock()
        self._owed: dict[str, object] = {}
        """The notes of lost batches, which go with the next."""
        self._thread = threading.Thread(target=self._run, name="history", daemon=True)
        self._thread.start()

    def record(self, batch: Batch, wait: bool) -> None:
        while self._owed:
            batch.notes.setdefault(*self._owed.popitem())
        try:
            self._waiting.put(batch, block=wait)
        except Full:
            self._lose(batch, "the disk is too slow")

    @contextmanager
    def caught_up(self) -> Iterator[HistoryWriter]:
        """The writer, once all that was recorded so far has been written."""
        self._waiting.join()
        try:
            with self._writing:
                yield self._writer
        except sqlite3.Error as error:
            raise InputError(f"the history cannot be changed: {error}") from None

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()
        self._writer.database.close()

    def _run(self) -> None:
        while batch := self._waiting.get():
            try:
                with self._writing:
                    self._writer.append(batch)
                self._troubles.clear("history")
            except Exception as error:
                if not isinstance(error, sqlite3.Error):
                    log.exception("the history could not be written")
                self._lose(batch, str(error))
            self._waiting.task_done()

    def _lose(self, batch: Batch, cause: str) -> None:
        self._owed.update({key: value for key, value in batch.notes.items() if key != "state"})
        self._troubles.drop("seconds of history", round(batch.end - batch.start))
        self._troubles.report(
            "history", f"Recording has stopped: {cause}. Check the disk's free space. Tracking goes on."
        )

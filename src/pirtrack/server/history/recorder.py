"""The thread that owns the history's writer, so that a slow or full disk never holds up tracking."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pirtrack.errors import InputError
from pirtrack.server.history.writer import Batch, HistoryWriter
from pirtrack.server.troubles import Troubles, log

T = TypeVar("T")
MAX_WAITING_BATCHES = 30


class Recorder:
    def __init__(self, writer: HistoryWriter, troubles: Troubles) -> None:
        self._writer, self._troubles = writer, troubles
        self._thread = ThreadPoolExecutor(1, "history")
        self._free_places = threading.Semaphore(MAX_WAITING_BATCHES)

    def record(self, batch: Batch, wait: bool) -> None:
        if self._free_places.acquire(blocking=wait):
            self._thread.submit(self._append, batch)
        else:
            self._lose(batch, "the disk is too slow")

    def with_writer(self, command: Callable[[HistoryWriter], T]) -> T:
        """Run a command once all that was recorded so far has been written."""
        try:
            return self._thread.submit(command, self._writer).result()
        except sqlite3.Error as error:
            raise InputError(f"the history cannot be changed: {error}") from None

    def close(self) -> None:
        self._thread.shutdown()
        self._writer.database.close()

    def _append(self, batch: Batch) -> None:
        try:
            self._writer.append(batch)
            self._troubles.clear("history")
        except Exception as error:
            if not isinstance(error, sqlite3.Error):
                log.exception("the history could not be written")
            self._lose(batch, str(error))
        finally:
            self._free_places.release()

    def _lose(self, batch: Batch, cause: str) -> None:
        self._troubles.drop("seconds of history", round(batch.end - batch.start))
        self._troubles.report(
            "history", f"Recording has stopped: {cause}. Check the disk's free space. Tracking goes on."
        )

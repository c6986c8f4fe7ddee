"""The thread that owns the history's writer, so that a slow or full disk never holds up tracking."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from pirtrack.errors import DamagedError, InputError
from pirtrack.server.history.writer import Batch, HistoryWriter
from pirtrack.server.troubles import Troubles, log

T = TypeVar("T")
MAX_WAITING_BATCHES = 300


class Recorder:
    def __init__(self, writer: HistoryWriter, troubles: Troubles) -> None:
        self._writer, self._troubles = writer, troubles
        self._thread = ThreadPoolExecutor(1, "history")
        self._free_places = threading.Semaphore(MAX_WAITING_BATCHES)
        self._repairing = threading.Lock()

    def record(self, batch: Batch) -> None:
        if self._free_places.acquire(blocking=False):
            self._thread.submit(self._append, batch).add_done_callback(lambda _: self._free_places.release())
        else:
            self._lose(batch, "the disk is too slow")

    def with_writer(self, command: Callable[[HistoryWriter], T]) -> T:
        """Run a command once all that was recorded so far has been written."""
        try:
            return self._thread.submit(self._despite_damage, command).result()
        except sqlite3.Error as error:
            raise InputError(f"the history cannot be changed: {error}") from None

    def repair_soon(self) -> None:
        """A reader has met damage."""
        if self._repairing.acquire(blocking=False):
            with suppress(RuntimeError):  # the server has stopped
                repair = self._thread.submit(self._writer.repair_if_damaged)
                repair.add_done_callback(lambda _: self._repairing.release())

    def close(self) -> None:
        self._thread.shutdown()
        self._writer.close()

    def _despite_damage(self, command: Callable[[HistoryWriter], T]) -> T:
        try:
            return command(self._writer)
        except DamagedError:
            self._writer.repair_if_damaged()
            return command(self._writer)

    def _append(self, batch: Batch) -> None:
        try:
            self._despite_damage(lambda writer: writer.append(batch))
            self._troubles.clear("history")
        except Exception as error:
            if not isinstance(error, sqlite3.Error | OSError | InputError):
                log.exception("the history could not be written")
            self._lose(batch, str(error))

    def _lose(self, batch: Batch, cause: str) -> None:
        self._troubles.drop("seconds of history", round(batch.end - batch.start))
        advice = "Check the disk's free space. Tracking goes on."
        self._troubles.report("history", f"Recording has stopped: {cause}. {advice}")

"""Long work in another process, where it cannot hold up tracking and can be cancelled."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from pirtrack.errors import InputError

NICENESS = 10


class Job:
    """A place for one piece of work at a time."""

    def __init__(self) -> None:
        self.state: dict[str, Any] | None = None
        """None, or one of {"progress": share}, {"result": what the work returned} and {"error": message}."""
        self._process: BaseProcess | None = None
        self._lock = threading.Lock()

    def start(self, work: Callable[..., Any], *arguments: Any) -> None:
        """Run `work(*arguments, progress)` in place of whatever is running."""
        context = multiprocessing.get_context("spawn")  # a fork would copy the server's locks, perhaps held
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=_run, args=(sender, work, arguments), daemon=True)
        with self._lock, sender:
            process.start()
            self._replace(process, {"progress": 0.0})
        threading.Thread(target=self._follow, args=(process, receiver), daemon=True).start()

    def cancel(self) -> None:
        with self._lock:
            self._replace(None, None)

    def _replace(self, process: BaseProcess | None, state: dict[str, Any] | None) -> None:
        if self._process is not None:
            self._process.kill()
        self._process, self.state = process, state

    def _follow(self, process: BaseProcess, receiver: Connection) -> None:
        state: dict[str, Any] = {"progress": 0.0}
        with receiver:
            while "progress" in state:
                try:
                    state = receiver.recv()
                except (EOFError, OSError):
                    state = {"error": "the work ended early, perhaps for lack of memory; see the server's log"}
                with self._lock:
                    if process is self._process:
                        self.state = state
        process.join()


def _run(sender: Connection, work: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches this process too, and needs no traceback
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    try:
        sender.send({"result": work(*arguments, lambda done: sender.send({"progress": float(done)}))})
    except InputError as error:
        sender.send({"error": str(error)})
    except BrokenPipeError:
        pass  # the server has gone
    except Exception as error:
        sender.send({"error": f"the work failed with {type(error).__name__}; see the server's log"})
        raise

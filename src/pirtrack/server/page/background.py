"""Long work in another process, where it cannot hold up tracking and can be cancelled."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from pirtrack.errors import InputError

NICENESS = 10


class Background:
    """Runs `work(*arguments, progress)`, all of which is pickled. `on_end` is called from another thread."""

    def __init__(self, work: Callable[..., Any], *arguments: Any, on_end: Callable[[], None] = lambda: None) -> None:
        self.state: dict[str, Any] = {"progress": 0.0}
        """One of {"progress": share}, {"result": what the work returned} and {"error": message}."""
        context = multiprocessing.get_context("spawn")  # a fork would copy the server's locks, perhaps held
        receiver, sender = context.Pipe(duplex=False)
        self._process = context.Process(target=_run, args=(sender, work, arguments), daemon=True)
        with sender:
            self._process.start()
        threading.Thread(target=self._follow, args=(receiver, on_end), daemon=True).start()

    @property
    def was_stopped(self) -> bool:
        """Ctrl-C and systemd stop this process before they stop the server."""
        return self._process.exitcode in (-signal.SIGINT, -signal.SIGTERM)

    def cancel(self) -> None:
        self._process.kill()

    def _follow(self, receiver: Connection, on_end: Callable[[], None]) -> None:
        with receiver:
            while "progress" in self.state:
                try:
                    self.state = receiver.recv()
                except (EOFError, OSError):
                    self.state = {"error": "the work ended early, perhaps for lack of memory; see the server's log"}
        self._process.join()
        on_end()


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

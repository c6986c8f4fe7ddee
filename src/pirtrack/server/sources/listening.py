"""One board, listened to without a server."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pirtrack.errors import InputError
from pirtrack.readings import Signal
from pirtrack.server.clocks import ServerClock
from pirtrack.server.sources.channel import KEPT_S
from pirtrack.server.sources.inbox import Inbox
from pirtrack.server.sources.serial_port import serial_ports
from pirtrack.server.troubles import Troubles


class Listener:
    def __init__(self) -> None:
        self.inbox = Inbox(ServerClock(0.0, follows_wall=False), Troubles())

    @property
    def now(self) -> float:
        return self.inbox.clock.now()

    def wait(self, until: float) -> None:
        while (left := until - self.now) > 0:
            time.sleep(min(left, 0.5))
            self.inbox.take(self.now)

    def signals(self) -> dict[str, Signal]:
        """The last KEPT_S of every channel."""
        return self.inbox.traces([channel.id for channel in self.inbox.heard()], KEPT_S)


@contextmanager
def listening(port: str, baud: int, rate: float) -> Iterator[Listener]:
    """Begins once the board sends readings. If it does not, the error gives the cause."""
    listener, stopping = Listener(), threading.Event()
    (source,) = serial_ports(listener.inbox, [port], baud, rate)
    thread = threading.Thread(target=source, args=(stopping,))
    thread.start()
    try:
        while not listener.signals():
            if problems := listener.inbox.troubles.problems():
                raise InputError(problems[0].removesuffix(" Still trying."))
            listener.wait(listener.now + 0.1)
        yield listener
    finally:
        stopping.set()
        thread.join()

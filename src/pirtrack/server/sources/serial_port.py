"""A board on a serial port, found again whenever it comes back."""

from __future__ import annotations

import glob
import math
import os
import re
import threading
import time
from collections.abc import Collection, Sequence
from contextlib import suppress

import serialx

from pirtrack.errors import InputError
from pirtrack.formats.sensor_ids import listing
from pirtrack.server.sources.channel import Address
from pirtrack.server.sources.inbox import Inbox
from pirtrack.server.sources.serial_lines import SerialLines

RETRY_S = 0.5
SILENCE_S = 5.0


def serial_ports(inbox: Inbox, given: Sequence[str], baud: int, rate: float) -> list[SerialPort]:
    """Each is PORT or NAME=PORT. A name is put before the labels of that board, as in NAME:s1."""
    matches = [re.fullmatch(r"(?:([\w.-]+)=)?(.*)", text, re.DOTALL) for text in given]
    named = [(match[1] or "", match[2]) for match in matches if match]
    if len({name for name, _ in named}) < len(named):
        raise InputError("several boards need different names, as in --serial hall=/dev/ttyACM0, for ids like hall:s1")
    return [SerialPort(inbox, path, name, baud, rate) for name, path in named]


class SerialPort:
    """`pattern` is a path, or a wildcard such as /dev/ttyUSB*."""

    def __init__(self, inbox: Inbox, pattern: str, board: str, baud: int, rate: float) -> None:
        self._inbox, self._pattern, self._board, self._baud, self._rate = inbox, pattern, board, baud, rate
        self._subject = f"Serial port {pattern}"
        self._identity: tuple[object, ...] | None = None
        self._other_ports: set[str] = set()
        """Other ports that were there together with ours, and so cannot be it."""

    def __call__(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            cause = "it is not there"
            for path in self._candidates():
                try:
                    with serialx.serial_for_url(path, baudrate=self._baud, read_timeout=RETRY_S) as port:
                        self._remember(path)
                        self._read(port, stopping)
                    return
                except PermissionError:
                    cause = "permission is denied; join the group dialout"
                except Exception as error:  # The library passes on whatever the system raises, termios.error too.
                    cause = getattr(error, "strerror", None) or str(error)
            self._inbox.troubles.report(self._subject, f"{self._subject} cannot be read: {cause}. Still trying.")
            stopping.wait(RETRY_S)

    def _read(self, port: serialx.BaseSerial, stopping: threading.Event) -> None:
        lines, heard = SerialLines(self._inbox, self._board, self._rate), time.monotonic()
        troubles, check_at = self._inbox.troubles, -math.inf
        try:
            while not stopping.is_set():
                if (received := port.read(4096)) and lines.take(received, self._inbox.clock.now()):
                    heard = time.monotonic()
                    if heard > check_at:
                        check_at = heard + RETRY_S
                        self._report_unknown_labels(lines.addresses)
                elif time.monotonic() > heard + SILENCE_S:
                    advice = f"Check that the sketch is running, and that it uses {self._baud} baud."
                    troubles.report(self._subject, f"{self._subject} is open, but sends no readings. {advice}")
        except Exception:
            lines.unplugged()
            raise

    def _report_unknown_labels(self, addresses: Collection[Address]) -> None:
        unknown = self._inbox.has_sensors and not any(map(self._inbox.is_bound, addresses))
        labels = listing(address.label for address in addresses)
        self._inbox.troubles.set(self._subject, unknown, f"{self._subject} sends {labels}; no sensor has such an id.")

    def _candidates(self) -> list[str]:
        """The board itself under whatever name it has now or, until it is known, what the pattern names."""
        ports = _usb_ports()
        self._other_ports &= ports.keys()
        named = sorted(glob.glob(self._pattern)) if os.name == "posix" else [self._pattern]  # noqa: PTH207
        same_board = [path for path, identity in ports.items() if identity == self._identity]
        return [path for path in same_board or named if os.path.realpath(path) not in self._other_ports]

    def _remember(self, path: str) -> None:
        ports = _usb_ports()
        self._identity = ports.pop(os.path.realpath(path), None)
        self._other_ports = set(ports)


def _usb_ports() -> dict[str, tuple[object, ...]]:
    with suppress(OSError):
        return {
            port.resolved_device: (port.vid, port.pid, port.serial_number, port.interface_num)
            for port in serialx.list_serial_ports()
            if port.vid is not None
        }
    return {}

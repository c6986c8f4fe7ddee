"""Real servers, brokers and serial ports on this machine, for the benchmarks and tests of `pirtrack serve`."""

from __future__ import annotations

import json
import os
import pty
import re
import shutil
import socket
import subprocess
import sys
import time
import tty
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import httpx
import paho.mqtt.client as paho

from pirtrack.readings import Readings
from pirtrack.server.clocks import ServerClock
from pirtrack.server.sources.inbox import Inbox
from pirtrack.server.troubles import Troubles
from pirtrack.site import Site

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ.get('PATH')}:/usr/sbin")


def eventually(answer: Callable[[], Any], seconds: float = 120) -> Any:
    """The first answer that is true."""
    deadline = time.monotonic() + seconds
    while not (found := answer()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {found!r} after {seconds} s")
        time.sleep(0.05)
    return found


class StillClock(ServerClock):
    """Moves only when it is made to skip."""

    def now(self) -> float:
        return self._time


def still_inbox(site: Site) -> Inbox:
    inbox = Inbox(StillClock(0.0, follows_wall=False), Troubles())
    inbox.bind(site)
    return inbox


class _Process:
    process: subprocess.Popen

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        """Resident memory."""
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Server(_Process):
    """`pirtrack serve` with its data in `folder`/data."""

    def __init__(self, folder: Path, *words: object, env: dict[str, str] | None = None) -> None:
        self._log = folder / "serve.log"
        command = [sys.executable, "-m", "pirtrack", "serve", "--data", "data", "--port", "0", *map(str, words)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, cwd=folder, stderr=log, env=os.environ | (env or {}))
        eventually(lambda: "pirtrack is at" in self.log or self.process.poll() is not None, 200)
        if not (found := re.search(r"pirtrack is at (\S+)", self.log)):
            raise RuntimeError(self.log)
        self.url = found[1]
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self.socket_url = self.url.replace("http", "ws") + "/api/live"

    @property
    def log(self) -> str:
        return self._log.read_text()

    def get(self, path: str, **query: Any) -> Any:
        return self.http.get(f"/api/{path}", params=query).raise_for_status().json()

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(60)


class Mosquitto(_Process):
    """A broker on a free loopback port, which keeps that port when it is started again."""

    def __init__(self, folder: Path, settings: str = "allow_anonymous true") -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self._config = f"mqtt://127.0.0.1:{self.port}", folder / "mosquitto.conf"
        # Started by root, it would become another user, who cannot read the folder.
        user = "user root\n" if os.geteuid() == 0 else ""
        self._config.write_text(f"{user}set_tcp_nodelay true\nlistener {self.port} 127.0.0.1\n{settings}\n")
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen([str(MOSQUITTO), "-c", self._config], stderr=subprocess.DEVNULL)
        eventually(self._listens)

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Client:
    """Publishes, and keeps what it hears as (topic, text, retained)."""

    def __init__(
        self, broker: Mosquitto, *topics: str, login: tuple[str, ...] = (), authority: Path | None = None
    ) -> None:
        self.heard: list[tuple[str, str, bool]] = []
        self._paho, ready = paho.Client(paho.CallbackAPIVersion.VERSION2), []
        self._paho.on_message = lambda _, __, got: self.heard.append((got.topic, got.payload.decode(), got.retain))
        self._paho.on_subscribe = lambda *_: ready.append(True)
        if login:
            self._paho.username_pw_set(*login)
        if authority:
            self._paho.tls_set(str(authority))
        self._paho.connect("127.0.0.1", broker.port)
        self._paho.subscribe([(topic, 0) for topic in topics or ["nothing"]])
        self._paho.loop_start()
        eventually(lambda: ready)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._paho.disconnect()
        self._paho.loop_stop()

    def publish(self, topic: str, payload: object, retain: bool = False) -> None:
        text = payload if isinstance(payload, str | bytes) else json.dumps(payload)
        self._paho.publish(topic, text, retain=retain).wait_for_publish(30)

    def on(self, topic: str) -> list[str]:
        return [text for heard_on, text, _ in self.heard if heard_on == topic]


class Board:
    """A pseudo-terminal that stands where a board's port would."""

    def __init__(self, link: Path) -> None:
        self._link, (self._ours, self._theirs) = link, pty.openpty()
        tty.setraw(self._theirs)
        link.symlink_to(os.ttyname(self._theirs))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._link.unlink()
        os.close(self._ours)
        os.close(self._theirs)

    def write(self, data: bytes) -> None:
        os.write(self._ours, data)

    def play(self, readings: Readings, stop: Callable[[], object] = lambda: False) -> list[float]:
        """Print the samples as the sketch does, in real time. Returns the wall time at which each line went."""
        sent, began = [], time.monotonic()
        for index, row in enumerate(zip(*(signal.values for signal in readings.signals.values()), strict=True)):
            if index % 25 == 0 and stop():
                break
            time.sleep(max(began + index / 50 - time.monotonic(), 0))
            cells = "".join(f",{sensor}:{value:.0f}" for sensor, value in zip(readings.signals, row, strict=True))
            sent.append(time.time())
            self.write(f"seq:{index % 1000}{cells}\r\n".encode())
        return sent

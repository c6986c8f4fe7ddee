import json
import re
import select
import socket
import socketserver
import threading
from contextlib import ExitStack, suppress

import pytest

from benchmarks._hass import HASS_PYTHON, HomeAssistant, free_port
from benchmarks._live import Server


@pytest.fixture
def running():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def hass(tmp_path, running, need):
    need(HASS_PYTHON)
    (tmp_path / "hass").mkdir()
    hass = running(HomeAssistant(tmp_path / "hass"))
    yield hass
    assert not re.search(
        r"ERROR.*\[(custom_components|homeassistant.components.(automation|mqtt))|pirtrack/.*py|Stopping scripts",
        hass.log,
    )


@pytest.fixture
def serve(tmp_path, running, hass):
    """Starts a server, on the same port each time."""
    port = free_port()

    def start(*words, url=hass.url, token=hass.token):
        words = ["home.toml", "--hass", url, "--port", port, *words]
        return running(Server(tmp_path, *words, env={"PIRTRACK_HASS_TOKEN": token}))

    return start


class Relay(socketserver.ThreadingTCPServer):
    """A proxy on loopback that stands in for the Supervisor, for its ingress, or for a network that fails.

    It puts `to` in place of the start of each path, and keeps what is posted to /discovery.
    """

    daemon_threads = True

    def __init__(self, port, prefix="/", to="/", source="127.0.0.1"):
        super().__init__(("127.0.0.1", 0), None)
        self.url, self.is_cut, self.discovered = f"http://127.0.0.1:{self.server_address[1]}", False, []
        self._port, self._prefix, self._to, self._source = port, prefix.encode(), to.encode(), source
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.is_cut = True
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _):
        with suppress(OSError), client.makefile("rb", buffering=0) as request:
            first = request.readline()
            headers = [*iter(lambda: request.readline().strip(), b"")]
            if first.startswith(b"POST /discovery"):
                self.discovered.append(json.loads(request.read(4096)))
                client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            elif not first.partition(b" ")[2].startswith(self._prefix):
                client.sendall(b"HTTP/1.0 404 Not Found\r\n\r\n")
            elif not self.is_cut:
                if not any(header.lower().startswith(b"upgrade:") for header in headers):
                    headers = [b"Connection: close", *(h for h in headers if not h.lower().startswith(b"connection"))]
                self._pass_on(
                    client, b"\r\n".join([first.strip().replace(self._prefix, self._to, 1), *headers, b"\r\n"])
                )

    def _pass_on(self, client, head):
        with socket.create_connection(("127.0.0.1", self._port), source_address=(self._source, 0)) as server:
            server.sendall(head)
            while not self.is_cut:
                for ready in select.select([client, server], [], [], 0.05)[0]:
                    if not (data := ready.recv(65536)):
                        return
                    (server if ready is client else client).sendall(data)


@pytest.fixture
def relay(running):
    return lambda *details, **more: running(Relay(*details, **more))

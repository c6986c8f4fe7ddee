"""Who gets in, and until when."""

import json
import os
import re
import socket
import threading

import httpx
import pytest
import uvicorn
from fastapi.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from pirtrack.errors import InputError
from pirtrack.server import local_peers
from pirtrack.server.access import Access
from pirtrack.server.app import create_app
from pirtrack.server.service import Service
from pirtrack.server.sessions import UNUSED_S, Sessions

NOBODY = 65534


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    with Service(folder / "none.toml", folder / "data") as service:
        yield service


def browser(service, peer="testclient", **access):
    app = create_app(service, Access(service.data, **access))
    return TestClient(app, "http://localhost", follow_redirects=False, client=(peer, 50000))


@pytest.fixture
def listen(service, running):
    """Serves on a real loopback socket, and gives its port."""

    def start(**access):
        listener = running(socket.create_server(("127.0.0.1", 0)))
        app = create_app(service, Access(service.data, **access))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", proxy_headers=False))
        started.append((server, thread := threading.Thread(target=server.run, args=([listener],))))
        thread.start()
        return listener.getsockname()[1]

    started = []
    yield start
    for server, thread in started:
        server.should_exit = True
        thread.join()


def test_other_sites_and_names_are_refused(service):
    client = browser(service)
    assert client.get("/api/state", headers={"Origin": "http://localhost"}).status_code == 200
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "localhost.example"},
        {"Origin": "http://localhost:81"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.get("/api/state", headers=headers).status_code in (400, 403)
        assert client.post("/api/correct", json={"count": 3}, headers=headers).status_code in (400, 403)
        with pytest.raises(WebSocketDisconnect), client.websocket_connect("ws://localhost/api/live", headers=headers):
            pass
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}).status_code == 200
    reference = client.get("/docs")
    assert "/api/history/heat" in reference.text and "https://" not in reference.text
    assert "frame-ancestors 'none'" in reference.headers["Content-Security-Policy"]


def test_a_large_body_is_refused_however_it_is_sent(service):
    client, body, headers = browser(service), b" " * 4_000_001, {"Content-Type": "application/json"}
    assert client.post("/api/correct", content=body, headers=headers).status_code == 413
    assert client.post("/api/correct", content=iter([body]), headers=headers).status_code == 413


def test_beyond_loopback_everything_needs_the_login(service):
    client, secret = browser(service, host="0.0.0.0"), (service.data / "secret").read_text()
    assert (service.data / "secret").stat().st_mode & 0o077 == 0
    assert client.get("/api/health").json() == {"ok": True}
    for path in [*client.app.openapi()["paths"], "/", "/docs", "/openapi.json", "/api/page/site"]:
        assert client.get(path).status_code in (303, 401) or path == "/api/health"
    used = re.findall(r'(?:href|src)="(.*?)"', client.get("/login").text)
    assert "static/css/theme.css" in used and {client.get(f"/{path}").status_code for path in used} == {200}
    with pytest.raises(WebSocketDisconnect), client.websocket_connect("ws://localhost/api/live"):
        pass
    for wrong in ("", "é", secret[:-3]):
        assert client.post("/login", data={"secret": wrong}).status_code == 401
    assert "HttpOnly" in client.post("/login", data={"secret": secret}).headers["Set-Cookie"]
    assert client.get("/api/state").status_code == 200
    assert client.get("/api/state", headers={"Host": "pi.local:8765"}).status_code == 200  # unknown to a container
    assert client.get("/api/state", headers={"Origin": "http://elsewhere.example"}).status_code == 403


@pytest.mark.parametrize("name", ["Home.example:8443", "https://home.example:8443/"])
def test_a_proxy_may_be_named_as_the_browser_shows_it(service, name):
    client = browser(service, names=[name])
    client.headers["Authorization"] = f"Bearer {(service.data / 'secret').read_text().strip()}"
    for host in ("home.example:8443", "127.0.0.1:8765"):
        headers = {"Host": host, "Origin": "https://home.example:8443", "X-Forwarded-For": "192.0.2.1"}
        assert client.get("/api/state", headers=headers).status_code == 200


def test_logging_out_ends_that_session_and_its_sockets_and_no_other(service, listen, running):
    port = listen(names=["home.example"])
    phone, laptop = (running(httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False)) for _ in range(2))
    for device in (phone, laptop):
        device.post("/login", data={"secret": (service.data / "secret").read_text()})
    ((name, token),) = phone.cookies.items()
    cookie = {"Cookie": f"{name}={token}"}
    assert token != laptop.cookies[name] and token not in (service.data / "sessions.json").read_text()
    with connect(f"ws://127.0.0.1:{port}/api/live?pulse=true", additional_headers=cookie, proxy=None) as live:
        assert json.loads(live.recv(60))["type"] == "frame"
        phone.post("/logout")
        with pytest.raises(ConnectionClosed, match="1008"):
            for _ in range(300):
                live.recv(60)
    restarted = browser(service, host="0.0.0.0")
    for server in (phone, restarted):
        assert server.get("/api/state", headers=cookie).status_code == 401
        assert server.get("/api/state", headers={"Cookie": f"{name}={laptop.cookies[name]}"}).status_code == 200


def test_a_session_ends_when_it_is_not_used_or_the_secret_changes(tmp_path):
    now, path = 1.8e9, tmp_path / "sessions.json"
    sessions = Sessions(path, b"secret", lambda: now)
    used, unused = sessions.begin(), sessions.begin()
    for _ in range(3):
        now += UNUSED_S / 2
        assert sessions.is_open(used)
    assert not sessions.is_open(unused) and not sessions.is_open("")
    assert Sessions(path, b"secret", lambda: now).is_open(used)
    assert not Sessions(path, b"another", lambda: now).is_open(used)


def test_on_loopback_only_the_owner_needs_no_login(service, listen):
    port = listen()
    assert httpx.get(f"http://127.0.0.1:{port}/api/history/span", trust_env=False).status_code == 200
    if os.geteuid() != 0:
        pytest.skip("only root can make a socket of another account")

    def as_nobody(path, header=""):
        os.seteuid(NOBODY)
        try:
            client = socket.socket()
        finally:
            os.seteuid(0)
        with client:
            client.connect(("127.0.0.1", port))
            client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n".encode())
            return int(client.recv(1000).split()[1])

    assert [as_nobody(path) for path in ("/api/history/span", "/", "/login")] == [401, 303, 200]
    assert as_nobody("/api/history/span", f"Authorization: Bearer {Access(service.data).secret}\r\n") == 200


@pytest.mark.parametrize("is_own", [local_peers.is_own_account, local_peers._by_own_processes])
def test_a_connection_is_ours_only_while_our_program_holds_it(is_own):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(server := listener.getsockname()) as client:
            assert is_own(end := client.getsockname(), server)
        assert not is_own(end, server)


def test_ingress_needs_no_login_and_may_frame_the_page_but_only_from_its_own_address(service):
    access = {"host": "0.0.0.0", "ingress": "192.0.2.2"}
    headers = {"Host": "addon:8765", "Origin": "https://home.example", "X-Forwarded-For": "192.0.2.2"}
    proxy, other = browser(service, "192.0.2.2", **access), browser(service, "192.0.2.3", **access)
    assert "frame-ancestors 'self'" in proxy.get("/", headers=headers).headers["Content-Security-Policy"]
    assert proxy.get("/api/status", headers=headers).json()["login"] is False
    assert proxy.get("/login", headers=headers).headers["Location"] == "./"
    assert proxy.get("/api/state", headers=headers | {"Sec-Fetch-Site": "cross-site"}).status_code == 403
    with proxy.websocket_connect("/api/live", headers=headers) as live:
        assert live.receive_json()["type"] == "frame"
    assert other.get("/api/state", headers={"X-Forwarded-For": "192.0.2.2", "X-Ingress-Path": "/a"}).status_code == 401
    with other.websocket_connect(
        "/api/live", headers={"Authorization": f"Bearer {Access(service.data).secret}"}
    ) as live:
        assert live.receive_json()["type"] == "frame"
    with pytest.raises(InputError, match="not an IP address"):
        Access(service.data, ingress="supervisor")

"""Who may talk to the server: the checks of Host and Origin, and the ways of logging in."""

from __future__ import annotations

import hmac
import ipaddress
import secrets
from collections import deque
from collections.abc import Collection
from pathlib import Path
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response

from pirtrack.errors import InputError
from pirtrack.server.data_folder import kept_text
from pirtrack.server.local_peers import is_own_account
from pirtrack.server.sessions import Sessions

OPEN_PATHS = ("/login", "/logout", "/api/health")
STATIC = "/static/"
"""The package's own files, which hold nothing of the site. The login form needs some."""
FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class Access:
    """A server that can be reached from elsewhere, directly or through a proxy's name, needs a login of everyone.

    On loopback, only other accounts of the machine need it. `ingress` is the address of a proxy that has logged its
    users in already, as Home Assistant's Supervisor has.
    """

    def __init__(
        self, data: Path, host: str = "127.0.0.1", names: Collection[str] = (), ingress: str | None = None
    ) -> None:
        self.needs_login = bool(names) or not _is_loopback(host)
        self.secret_path = data / "secret"
        self.secret = kept_text(self.secret_path, _new_secret)
        self.sessions = Sessions(data / "sessions.json", self.secret.encode())
        # Cookies ignore ports, so that two servers on one machine need two names.
        self.cookie = "pirtrack_" + hmac.new(self.secret.encode(), b"cookie", "sha256").hexdigest()[:8]
        self._proxies = {name.lower().rpartition("//")[2].rstrip("/") for name in names}
        self._ingress = _address(ingress or "")
        if ingress and not self._ingress:
            raise InputError(f"--ingress: {ingress!r} is not an IP address")
        self._own_connections: deque[object] = deque(maxlen=50)

    def is_secret(self, offered: str) -> bool:
        return hmac.compare_digest(offered.strip().encode(), self.secret.encode())

    def has_session(self, request: HTTPConnection) -> bool:
        return self.cookie in request.cookies and self.sessions.is_open(request.cookies[self.cookie])

    def is_ingress(self, request: HTTPConnection) -> bool:
        """By the socket's peer alone, which no header can change."""
        return bool(self._ingress and request.client and _address(request.client.host) == self._ingress)

    def is_admitted(self, request: HTTPConnection) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if self.is_ingress(request) or (scheme.lower() == "bearer" and self.is_secret(token)):
            return True
        return self.has_session(request) or (not self.needs_login and self._is_owner(request))

    def refusal(self, request: HTTPConnection) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        # Where everyone logs in, any name will do: a site that points its own at this machine has no cookie.
        if not (self.needs_login or self.is_ingress(request)):
            if not _is_loopback(_hostname(headers.get("host", ""))):
                return error_response(400, "this server does not answer to that name; start it with --allow-host NAME")
            # A proxy or a tunnel on this machine may put the loopback address in place of its own name.
            if any(header in headers for header in FORWARDING):
                return error_response(
                    403, "behind a proxy this server needs its login; start it with --allow-host NAME"
                )
        if self._is_from_another_site(request):
            return error_response(403, "requests from other web sites are refused")
        if path in OPEN_PATHS or path.startswith(STATIC) or self.is_admitted(request):
            return None
        login = "../" * (path.count("/") - 1) + "login"  # relative, since a proxy may serve the page under a prefix
        return error_response(401, "log in first") if path.startswith("/api/") else RedirectResponse(login, 303)

    def _is_owner(self, request: HTTPConnection) -> bool:
        client = request.scope.get("client")
        if client is None or _address(client[0]) is None:
            return True  # not over a network: the application is called within this process
        # The web server makes one such object for a connection. Its value may come again, with another account.
        if not any(client is known for known in self._own_connections):
            if not is_own_account(client, request.scope["server"]):
                return False
            self._own_connections.append(client)
        return True

    def _is_from_another_site(self, request: HTTPConnection) -> bool:
        """Following a link to the page is not. Behind ingress, only the browser knows the page's own origin."""
        headers = request.headers
        own = {headers.get("host"), *self._proxies}
        if "origin" in headers and headers["origin"].partition("://")[2] not in own and not self.is_ingress(request):
            return True
        followed_link = headers.get("sec-fetch-mode") == "navigate" and not request.scope["path"].startswith("/api/")
        return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link


def error_response(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _new_secret() -> str:
    """100 bits, in letters and digits that are not mistaken for each other."""
    return "-".join("".join(secrets.choice("abcdefghijkmnpqrstuvwxyz23456789") for _ in range(5)) for _ in range(4))

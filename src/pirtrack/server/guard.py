"""Who may talk to the server: the checks of Host and Origin, the login, and the limits on size."""

from __future__ import annotations

import hmac
import ipaddress
import secrets
import socket
from collections.abc import Collection
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pirtrack.formats.site_file import MAX_SITE_BYTES
from pirtrack.server.data_folder import kept_text

MAX_PICTURE_BYTES = 20_000_000
MAX_LOGIN_BYTES = 1000
OPEN_PATHS = ("/login", "/api/health")
STATIC = "/static/"
"""The package's own files, which hold nothing of the site. The login form needs some."""
FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _new_secret() -> str:
    """100 bits, in letters and digits that are not mistaken for each other."""
    return "-".join("".join(secrets.choice("abcdefghijkmnpqrstuvwxyz23456789") for _ in range(5)) for _ in range(4))


class Access:
    """A server that can be reached from elsewhere, directly or through a proxy's name, needs a login."""

    def __init__(self, data: Path, host: str = "127.0.0.1", names: Collection[str] = ()) -> None:
        self.needs_login = bool(names) or not _is_loopback(host)
        self.secret_path = data / "secret"
        self._secret = kept_text(self.secret_path, _new_secret).encode()
        self.session = hmac.new(self._secret, b"session", "sha256").hexdigest()
        # Cookies ignore ports, so that two servers on one machine need two names.
        self.cookie = "pirtrack_" + hmac.new(self._secret, b"cookie", "sha256").hexdigest()[:8]
        machine = socket.gethostname()
        self._proxies = {name.lower().rpartition("//")[2].rstrip("/") for name in names}
        self._names = {_hostname(name) for name in (*self._proxies, host, machine, f"{machine}.local")}

    def is_secret(self, offered: str) -> bool:
        return hmac.compare_digest(offered.strip().encode(), self._secret)

    def refusal(self, request: HTTPConnection) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        name = _hostname(headers.get("host", ""))
        if not (name and self._knows(name)):
            return _error(400, "this server does not answer to that name; start it with --allow-host NAME")
        # A proxy or a tunnel on this machine may put the loopback address in place of its own name.
        if not self.needs_login and any(header in headers for header in FORWARDING):
            return _error(403, "behind a proxy this server needs its login; start it with --allow-host NAME")
        if self._is_from_another_site(request):
            return _error(403, "requests from other web sites are refused")
        if self.needs_login and not (path in OPEN_PATHS or path.startswith(STATIC) or self._logged_in(request)):
            return _error(401, "log in first") if path.startswith("/api/") else RedirectResponse("/login", 303)
        return None

    def _knows(self, name: str) -> bool:
        """An unknown name may be another site's, pointed at this machine. An address cannot be."""
        return _is_loopback(name) or (self.needs_login and (name in self._names or _address(name) is not None))

    def _is_from_another_site(self, request: HTTPConnection) -> bool:
        """Following a link to the page is not."""
        headers = request.headers
        if "origin" in headers and headers["origin"].partition("://")[2] not in {headers.get("host"), *self._proxies}:
            return True
        followed_link = headers.get("sec-fetch-mode") == "navigate" and not request.scope["path"].startswith("/api/")
        return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link

    def _logged_in(self, request: HTTPConnection) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        cookie = request.cookies.get(self.cookie, "")
        return (scheme.lower() == "bearer" and self.is_secret(token)) or hmac.compare_digest(
            cookie.encode(), self.session.encode()
        )


def _hostname(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _body_limit(path: str) -> int:
    if path in OPEN_PATHS:
        return MAX_LOGIN_BYTES
    return MAX_PICTURE_BYTES if path.endswith("/picture") else MAX_SITE_BYTES


def _error(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)


class Guard:
    """Middleware in front of every route, the WebSocket too."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                headers.setdefault("Cache-Control", "no-cache" if scope["path"].startswith(STATIC) else "no-store")
            await send(message)

        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, limit = HTTPConnection(scope), _body_limit(scope["path"])
        refusal = self._access.refusal(request)
        if refusal is None and int(request.headers.get("content-length", 0)) > limit:
            refusal = _error(413, f"that is larger than the limit of {limit / 1e6:g} MB")
        if refusal and scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})
        return await (refusal or RequestBodyLimitMiddleware(self._app, limit))(scope, receive, send_with_headers)

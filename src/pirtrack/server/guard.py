"""The middleware in front of every route: who gets in, for how long, and with how large a request."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pirtrack.formats.site_file import MAX_SITE_BYTES
from pirtrack.server.access import OPEN_PATHS, STATIC, Access, error_response

MAX_PICTURE_BYTES = 20_000_000
MAX_LOGIN_BYTES = 1000
CHECK_SESSION_EVERY_S = 0.5
REFUSED = 1008
"""The WebSocket's code for a breach of policy."""
POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors '{}'; require-trusted-types-for 'script'"
)
HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                framing = "self" if access.is_ingress(request) else "none"
                headers.setdefault("Content-Security-Policy", POLICY.format(framing))
                headers.setdefault("Cache-Control", "no-cache" if scope["path"].startswith(STATIC) else "no-store")
            await send(message)

        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        access, request, limit = self._access, HTTPConnection(scope), _body_limit(scope["path"])
        refusal = access.refusal(request)
        if scope["type"] == "websocket":
            if refusal:
                return await send({"type": "websocket.close", "code": REFUSED})
            if access.has_session(request):
                receive, send = _for_as_long_as(lambda: access.has_session(request), receive, send)
            return await self._app(scope, receive, send)
        if refusal is None and int(request.headers.get("content-length", 0)) > limit:
            refusal = error_response(413, f"that is larger than the limit of {limit / 1e6:g} MB")
        return await (refusal or RequestBodyLimitMiddleware(self._app, limit))(scope, receive, send_with_headers)


def _body_limit(path: str) -> int:
    if path in OPEN_PATHS:
        return MAX_LOGIN_BYTES
    return MAX_PICTURE_BYTES if path.endswith("/picture") else MAX_SITE_BYTES


def _for_as_long_as(is_allowed: Callable[[], bool], receive: Receive, send: Send) -> tuple[Receive, Send]:
    """After that a WebSocket is sent nothing more and is closed, and its route hears that the client has left."""

    async def guarded_receive() -> Message:
        waiting = asyncio.ensure_future(receive())
        try:
            while is_allowed():
                if (await asyncio.wait([waiting], timeout=CHECK_SESSION_EVERY_S))[0]:
                    return waiting.result()
        finally:
            waiting.cancel()
        await send({"type": "websocket.close", "code": REFUSED})
        return {"type": "websocket.disconnect", "code": REFUSED}

    async def guarded_send(message: Message) -> None:
        if message["type"] != "websocket.send" or is_allowed():
            await send(message)

    return guarded_receive, guarded_send

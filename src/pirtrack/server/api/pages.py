"""The login form and the API's reference. Neither fetches anything from elsewhere."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import parse_qs

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response
from fastapi.templating import Jinja2Templates

from pirtrack.server.access import Access

COOKIE_S = 365 * 86400
"""The server ends the session, mostly long before."""


def router(access: Access) -> APIRouter:
    routes, templates = APIRouter(include_in_schema=False), Jinja2Templates(Path(__file__).parent / "templates")

    @routes.get("/login")
    async def form(request: Request) -> Response:
        if access.is_admitted(request):
            return RedirectResponse("./", 303)
        return templates.TemplateResponse(request, "login.html")

    @routes.post("/login")
    async def log_in(request: Request) -> Response:
        fields = parse_qs((await request.body()).decode("ascii", "replace"))
        if not access.is_secret(fields.get("secret", [""])[0]):
            return templates.TemplateResponse(request, "login.html", {"wrong": True}, 401)
        response = RedirectResponse("./", 303)
        secure = request.headers.get("origin", "").startswith("https:")
        access.sessions.end(request.cookies.get(access.cookie, ""))
        token = access.sessions.begin()
        response.set_cookie(access.cookie, token, COOKIE_S, secure=secure, httponly=True, samesite="lax")
        return response

    @routes.post("/logout")
    async def log_out(request: Request) -> Response:
        access.sessions.end(request.cookies.get(access.cookie, ""))
        response = RedirectResponse("login", 303)
        response.delete_cookie(access.cookie)
        return response

    @routes.get("/docs")
    def reference(request: Request) -> Response:
        return templates.TemplateResponse(request, "reference.html", {"api": request.app.openapi()})

    return routes

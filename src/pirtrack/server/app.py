"""The web application: the API and the page, behind the guard."""

from __future__ import annotations

from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from pirtrack.errors import InputError
from pirtrack.server.access import Access
from pirtrack.server.api import pages, past, present, stream
from pirtrack.server.guard import Guard
from pirtrack.server.home_assistant import routes as home_assistant
from pirtrack.server.page.routes import add_page
from pirtrack.server.service import Service

DESCRIPTION = (
    "Times are seconds since the Unix epoch, and lengths are metres. Where the server needs a login, send its secret "
    "as 'Authorization: Bearer SECRET'. The WebSocket /api/live sends every frame."
)


def create_app(service: Service, access: Access | None = None) -> FastAPI:
    access = access or Access(service.data)
    # The usual documentation pages load their scripts from the internet.
    app = FastAPI(title="pirtrack", description=DESCRIPTION, version=version("pirtrack"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, access=access)

    @app.exception_handler(InputError)
    async def bad_input(_: Request, error: InputError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 400)

    @app.exception_handler(OSError)
    async def failed(_: Request, error: OSError) -> JSONResponse:
        return JSONResponse({"detail": f"the server could not do that: {error.strerror or error}"}, 500)

    @app.exception_handler(RequestValidationError)
    async def bad_shape(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"detail": f"{ascii(first['loc'][-1])[:60]}: {first['msg']}"}, 422)

    for routes in (present.router(service, access), past.router(service), stream.router(service), pages.router(access)):
        app.include_router(routes)
    app.include_router(home_assistant.router(service))
    add_page(app, service)
    return app

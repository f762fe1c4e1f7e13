"""Puts the three front ends into one application."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from pillbox.mcp import server as mcp
from pillbox.store.workspace import Workspace
from pillbox.web import api, failures, pages
from pillbox.web.guard import Guard
from pillbox.web.site import Site


def build(workspace: Workspace, token: str, names: Iterable[str] | None = None) -> ASGIApp:
    """`names` are the machine's own, for a server that listens beyond loopback."""
    site = Site(workspace)
    # The SDK's own Host and Origin check stays off: the guard's covers /mcp too.
    sessions = StreamableHTTPSessionManager(mcp.build(workspace), json_response=True)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with sessions.run():
            yield

    app = Starlette(
        routes=[
            Route("/healthz", _health),
            Route("/mcp", StreamableHTTPASGIApp(sessions)),
            Mount(api.PREFIX, api.build(site)),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
            *pages.ROUTES,
        ],
        exception_handlers={404: _no_route, 405: _no_route},
        lifespan=lifespan,
    )
    app.state.site = site
    return Guard(app, token, names)


def _no_route(request: Request, error: Exception) -> Response:
    # A path with a line break in it does not reach the mounted API.
    if request.scope["path"].startswith("/api/"):
        return failures.as_json(404, "not_found", f"Not Found. See {api.PREFIX}/openapi.json.")
    return pages.no_such_page(request, error)


async def _health(request: Request) -> Response:
    return JSONResponse({"status": "ok"})

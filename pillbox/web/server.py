"""The application that joins the pages, the JSON API and MCP, and the socket and uvicorn process that serve it."""

import errno
import html
import ipaddress
import socket
import tempfile
import threading
import time
import webbrowser
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from pillbox.errors import PillboxError, invalid
from pillbox.mcp import server as mcp
from pillbox.model import MAX_QUERY
from pillbox.store.workspace import Workspace
from pillbox.web import api, failures, pages
from pillbox.web.guard import Guard
from pillbox.web.site import Site

_SECONDS_TO_OPEN = 120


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


def listen(host: str, port: int) -> socket.socket:
    """Bound here, not by uvicorn, so that a failure has our words and port 0 has a link."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        listener = socket.create_server(address, family=family)
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            advice = "If that is another `pillbox serve`, it serves every known bottle. Otherwise pass another --port."
            raise PillboxError("conflict", "Port {port} is in use. {advice}", port=port, advice=advice) from error
        reason = getattr(error, "strerror", None) or error
        raise invalid(
            "Cannot listen on {host!r}, port {port}: {reason}. Check --host and --port.",
            host=host,
            port=port,
            reason=reason,
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_private(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def link(listener: socket.socket, token: str) -> str:
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://{f'[{address}]' if ':' in address else address}:{port}/?token={quote(token, safe='')}"


def open_in_browser(link: str) -> None:
    # Some browsers return only when they are closed, and need the server meanwhile.
    threading.Thread(target=_open_through_private_page, args=(link,), daemon=True).start()


class Server(uvicorn.Server):
    def __init__(
        self, workspace: Workspace, token: str, listener: socket.socket, host: str, ready: Callable[[], None]
    ) -> None:
        names = None if is_private(listener) else (host, socket.gethostname(), f"{socket.gethostname()}.local")
        config = uvicorn.Config(
            build(workspace, token, names),
            # An access log would hold the sign-in link.
            access_log=False,
            log_level="warning",
            lifespan="on",
            ws="none",
            # A query of the longest kind, with every character escaped, must fit in the request line.
            http="h11",
            h11_max_incomplete_event_size=12 * MAX_QUERY + (64 << 10),
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)
        self._ready = ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._ready()


def run(workspace: Workspace, token: str, listener: socket.socket, host: str, ready: Callable[[], None]) -> None:
    with suppress(KeyboardInterrupt):
        Server(workspace, token, listener, host, ready).run([listener])


def _open_through_private_page(link: str) -> None:
    """Other users can read a browser's arguments in `ps`, and could use even a one-time link first."""
    # Only this user can enter the folder. Python also removes it if the server ends sooner.
    with tempfile.TemporaryDirectory(prefix="pillbox-") as folder:
        page = Path(folder, "open.html")
        page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(link)}">', "utf-8")
        webbrowser.open(page.as_uri())
        time.sleep(_SECONDS_TO_OPEN)


def _no_route(request: Request, error: Exception) -> Response:
    # A path with a line break in it does not reach the mounted API.
    if request.scope["path"].startswith("/api/"):
        return failures.as_json(404, "not_found", f"Not Found. See {api.PREFIX}/openapi.json.")
    return pages.no_such_page(request, error)


async def _health(request: Request) -> Response:
    return JSONResponse({"status": "ok"})

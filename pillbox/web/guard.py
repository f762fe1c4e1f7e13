"""Every request passes here first: its host, its origin, its token, and the type and size of its body.

A browser sends a host's cookies to all of its ports, but only to the paths that each cookie names. So a browser's pages
lie below a secret path, the root, and the cookie names that path. Another server would have to know the root to be
sent the cookie. Only a request with the token is told the root, and no Referer carries it to another origin.
"""

import hmac
import ipaddress
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import parse_qsl, quote, unquote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pillbox.model import MAX_BYTES
from pillbox.web import failures, language, templating

_POLICY = "default-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_HEADERS = {
    "content-security-policy": f"{_POLICY}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'",
    "cache-control": "private, no-cache",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    # No other origin may learn the secret root.
    # Under no-referrer, a browser would send our own forms with `Origin: null`.
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?")
_READS = ("GET", "HEAD")
_FORM = "application/x-www-form-urlencoded"
_IN_A_LINK = re.compile(r"[?&]token=([^&#\s]+)")
_ROOT = re.compile(r"/s/[0-9a-f]{32}(?=/)")
_DAYS = 30
_COOKIE = "pillbox-session"

_Fields = list[tuple[str, str]]


class Session:
    """Made from the token, so that it outlasts a restart and ends when the token is replaced."""

    def __init__(self, token: str) -> None:
        self.root = f"/s/{hmac.new(token.encode(), b'root', 'sha256').hexdigest()[:32]}"
        self.cookie = hmac.new(token.encode(), b"session", "sha256").hexdigest()

    def cookie_header(self) -> str:
        return f"{_COOKIE}={self.cookie}; HttpOnly; Max-Age={_DAYS * 86_400}; Path={self.root}/; SameSite=lax"


def split_root(path: str) -> tuple[str, str]:
    """The root at the start of a path, if it has one, and the rest. The root may be that of an earlier token."""
    root = found[0] if (found := _ROOT.match(path)) else ""
    return root, path.removeprefix(root)


@dataclass
class _Refusal(Exception):
    status: int
    code: str
    message: str


class Guard:
    """Without `names`, only loopback hosts are served. With them, those names and any IP address are."""

    def __init__(self, app: ASGIApp, token: str, names: Iterable[str] | None) -> None:
        self._app = app
        self._token = token
        self._exposed = names is not None
        self._names = {"localhost", *(name.lower() for name in names or ())}
        self._session = Session(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        root, path = split_root(scope["path"])
        request = Request({**scope, "path": path}, receive)
        app, body, signs_in = self._app, b"", False

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message.setdefault("headers", [])
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if signs_in:
                    headers.append("set-cookie", self._session.cookie_header())
            await send(message)

        try:
            self._check_place(request)
            if _is_form_from_a_page(request):
                # Read before the token is checked, so that the sign-in page can keep what was typed.
                body = await _body(request)
                if signs_in := self._has_token(body):
                    body = urlencode(_without_token(_fields_of(body))).encode()
                else:
                    self._check_token(request, root)
            elif request.method in _READS and not _is_for_programs(request) and self._has_token(scope["query_string"]):
                app, signs_in = _to_address_without_token(request, self._session.root), True
            else:
                self._check_token(request, root)
                body = await _body(request)
            receive = _replay(body, receive)
        except _Refusal as refusal:
            app = _refuse(request, root, refusal, body)
        except ClientDisconnect:
            return None
        if signs_in:
            root = self._session.root
        return await app({**scope, "root_path": root, "path": root + path}, receive, send_with_headers)

    def _check_place(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        if not self._is_ours(host):
            raise _Refusal(403, "forbidden", "This server does not answer to that Host. Use the link that it printed.")
        # Compared with the Host and not with our own port, so that a mapped port works.
        foreign = request.headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}")
        sent_from = request.headers.get("sec-fetch-site", "none")
        if foreign or (request.method not in _READS and sent_from not in ("same-origin", "none")):
            raise _Refusal(403, "forbidden", "Requests from another origin are refused. Use Pillbox's own pages.")

    def _is_ours(self, host: str) -> bool:
        if not (parts := _HOST.fullmatch(host)):
            return False
        try:
            # DNS rebinding needs a name, so an address is safe.
            return ipaddress.ip_address(parts[1] or parts[2]).is_loopback or self._exposed
        except ValueError:
            return parts[2] in self._names

    def _has_token(self, encoded: bytes) -> bool:
        return any(_same(given, self._token) for given in _tokens_in(_fields_of(encoded)))

    def _check_token(self, request: Request, root: str) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if request.scope["path"] == "/healthz" or (scheme.lower() == "bearer" and _same(given.strip(), self._token)):
            return
        cookie = request.cookies.get(_COOKIE, "")
        if not (_same(root, self._session.root) and _same(cookie, self._session.cookie)):
            advice = "It is PILLBOX_TOKEN, or else the file `token` in the home store (~/.pillbox)."
            raise _Refusal(401, "unauthorized", f"Send the token as `Authorization: Bearer <token>`. {advice}")
        if request.method not in _READS and "origin" not in request.headers:
            raise _Refusal(403, "forbidden", "A change by cookie needs an Origin header. Send the token as Bearer.")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _is_for_programs(request: Request) -> bool:
    return request.scope["path"].split("/")[1:2] in (["api"], ["mcp"])


def _is_from_a_browser(request: Request) -> bool:
    return not _is_for_programs(request) and "text/html" in request.headers.get("accept", "")


def _is_form_from_a_page(request: Request) -> bool:
    """Its origin has been checked by now, so the page is one of ours."""
    return request.method == "POST" and "origin" in request.headers and _is_from_a_browser(request)


def _path(request: Request) -> str:
    """With one slash in front: after two, a browser would read a host."""
    return f"/{quote(request.scope['path'].lstrip('/'))}"


def _to_address_without_token(request: Request, root: str) -> Response:
    rest = urlencode(_without_token(request.query_params.multi_items()))
    path = root + _path(request)
    return RedirectResponse(f"{path}?{rest}" if rest else path, 303)


async def _body(request: Request) -> bytes:
    too_large = _Refusal(413, "validation_error", f"The request is over the limit of {MAX_BYTES >> 20} MiB. Split it.")
    length = request.headers.get("content-length", "")
    if length.isdecimal() and float(length) > MAX_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BYTES:
            raise too_large
    wanted = "application/json" if _is_for_programs(request) else _FORM
    given = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    # curl and urllib call an empty body a form.
    allowed = (wanted,) if body else (wanted, _FORM, "")
    if request.method not in _READS and given not in allowed:
        raise _Refusal(415, "validation_error", f"Send the body with `Content-Type: {wanted}`.")
    return bytes(body)


def _replay(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replayed() -> Message:
        return waiting.pop() if waiting else await receive()

    return replayed


def _refuse(request: Request, root: str, refusal: _Refusal, body: bytes) -> Response:
    headers = {"www-authenticate": "Bearer"} if refusal.status == 401 else {}
    if not _is_from_a_browser(request):
        return failures.as_json(refusal.status, refusal.code, refusal.message, headers)
    # Style sheets and scripts need the token too, so this page carries its own.
    nonce = secrets.token_urlsafe(16)
    headers["content-security-policy"] = f"{_POLICY}; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'"
    spoken = language.preferred(request.headers.get("accept-language", ""))
    fields = _fields_of(body or request.scope["query_string"])
    page = templating.render(
        spoken,
        "refused.html",
        refusal=refusal,
        nonce=nonce,
        root=root,
        path=_path(request),
        method="post" if body else "get",
        fields=_without_token(fields),
        tried="token" in dict(fields),
    )
    return HTMLResponse(page, refusal.status, headers)


def _fields_of(encoded: bytes) -> _Fields:
    """Of a query or a form's body."""
    return parse_qsl(encoded.decode(errors="replace"), keep_blank_values=True)


def _tokens_in(fields: _Fields) -> list[str]:
    """What was pasted may be the token, or the whole link that the server printed."""
    pasted = dict(fields).get("token", "").strip()
    return [pasted, *map(unquote, _IN_A_LINK.findall(pasted)[:1])] if pasted else []


def _without_token(fields: _Fields) -> _Fields:
    return [field for field in fields if field[0] != "token"]

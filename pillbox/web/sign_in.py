"""How a browser stays signed in, and what the sign-in page takes from a request in order to go on with it.

A browser sends a host's cookies to all of its ports, but only to the paths that each cookie names. So a browser's pages
lie below a secret path, the root, and the cookie names that path. Another server would have to know the root to be
sent the cookie. Only a request with the token is told the root, and no Referer carries it to another origin.
"""

import hmac
import re
from urllib.parse import parse_qsl, unquote

Fields = list[tuple[str, str]]

_IN_A_LINK = re.compile(r"[?&]token=([^&#\s]+)")
_ROOT = re.compile(r"/s/[0-9a-f]{32}(?=/)")
_DAYS = 30

COOKIE = "pillbox-session"


class Session:
    """Made from the token, so that it outlasts a restart and ends when the token is replaced."""

    def __init__(self, token: str) -> None:
        self.root = f"/s/{hmac.new(token.encode(), b'root', 'sha256').hexdigest()[:32]}"
        self.cookie = hmac.new(token.encode(), b"session", "sha256").hexdigest()

    def cookie_header(self) -> str:
        return f"{COOKIE}={self.cookie}; HttpOnly; Max-Age={_DAYS * 86_400}; Path={self.root}/; SameSite=lax"


def split_root(path: str) -> tuple[str, str]:
    """The root at the start of a path, if it has one, and the rest. The root may be that of an earlier token."""
    root = found[0] if (found := _ROOT.match(path)) else ""
    return root, path.removeprefix(root)


def fields_of(encoded: bytes) -> Fields:
    """Of a query or a form's body."""
    return parse_qsl(encoded.decode(errors="replace"), keep_blank_values=True)


def tokens_in(fields: Fields) -> list[str]:
    """What was pasted may be the token, or the whole link that the server printed."""
    pasted = dict(fields).get("token", "").strip()
    return [pasted, *map(unquote, _IN_A_LINK.findall(pasted)[:1])] if pasted else []


def without_token(fields: Fields) -> Fields:
    return [field for field in fields if field[0] != "token"]

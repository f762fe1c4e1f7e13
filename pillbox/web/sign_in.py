"""What the sign-in page takes from a request, so that signing in can go on with that request."""

import re
from urllib.parse import parse_qsl, unquote

Fields = list[tuple[str, str]]

_IN_A_LINK = re.compile(r"[?&]token=([^&#\s]+)")


def fields_of(encoded: bytes) -> Fields:
    """Of a query or a form's body."""
    return parse_qsl(encoded.decode(errors="replace"), keep_blank_values=True)


def tokens_in(fields: Fields) -> list[str]:
    """What was pasted may be the token, or the whole link that the server printed."""
    pasted = dict(fields).get("token", "").strip()
    return [pasted, *map(unquote, _IN_A_LINK.findall(pasted)[:1])] if pasted else []


def without_token(fields: Fields) -> Fields:
    return [field for field in fields if field[0] != "token"]

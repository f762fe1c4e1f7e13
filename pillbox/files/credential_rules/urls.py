"""The password in a URL or a connection string, between the user and the host."""

import re
from collections.abc import Iterator

from pillbox.files.credential_rules import values
from pillbox.files.credential_rules.names import is_only_a_name
from pillbox.files.credential_rules.values import Credential, compiled

# A user may be an email address.
_USER = r"""(?P<user>[^\s:/?#"'<>\[\]]{0,200}+)"""
# What follows the `@` of `alpine:3.19@sha256:…` is a digest.
_HOST = r"@(?!sha\d{3}:)(?=(?P<host>[\w\[$<{][\w.-]{0,99}))"
_PORT = r"(?:\d{3,5}|80|2[12])"
_URL = rf"""://{_USER}:(?!\d{{1,5}}[?#,])(?P<password>[^\s/"`]{{1,300}}){_HOST}"""
# Each of these could be something else, so its password must look random.
_DOUBTFUL = (
    ("://", rf"""://{_USER}:(?!{_PORT}/)(?P<password>[^\s"`@/]{{0,200}}+/[^\s"`@]{{0,200}}+){_HOST}"""),
    ("://", rf"(?:https?|rediss?|nats)://(?P<password>[\w-]{{20,300}}+):?(?:x-oauth-basic)?{_HOST}"),
    ("@", rf"""(?<![\w:/.-])[\w.-]{{1,60}}+:(?P<password>[^\s:/@"'`]{{8,100}}+)@[\w.-]{{1,99}}+(?::{_PORT}\b|/\w)"""),
    ("@tcp(", r"""\w:(?P<password>[^\s:"'`]{8,100})@tcp\("""),
    ("jdbc:oracle", r"""jdbc:oracle:\w{1,9}:\w{1,60}/(?P<password>[^\s"'`@]{8,100}+)@"""),
)
WORDS = ("@",)
_LOCAL_HOST = r"localhost|127\.0\.0\.1|0\.0\.0\.0|host\.docker\.internal"


def find(text: str, lowered: str) -> Iterator[Credential]:
    if "@" not in text:
        return
    if "://" in text:
        for match in compiled(_URL).finditer(text):
            if _is_secret(match["password"], match["user"], match["host"]):
                yield Credential(*match.span("password"), "password")
    for word, pattern in _DOUBTFUL:
        if word in lowered:
            for match in compiled(pattern).finditer(text):
                if values.looks_random(match["password"]) and not _is_sentry_address(match):
                    yield Credential(*match.span("password"), "password")


def _is_secret(password: str, user: str, host: str) -> bool:
    """Its place shows that it is a password, so it need not look random."""
    if values.looks_random(password):
        return True
    if values.is_reference(password) or values.is_placeholder(password) or password.startswith(("$", "<", "[", "{")):
        return False
    is_stand_in = re.fullmatch(r"(?i)x+|[a-z]", password) or is_only_a_name(password)
    return not (is_stand_in or re.fullmatch(_LOCAL_HOST, host) or _is_default(password, user))


def _is_default(password: str, user: str) -> bool:
    return values.is_default(password) or values.is_default(password.lower().replace(user.lower(), ""))


def _is_sentry_address(match: re.Match[str]) -> bool:
    """It has a random user, and is meant to be published."""
    return match.groupdict().get("host", "").endswith("sentry.io")

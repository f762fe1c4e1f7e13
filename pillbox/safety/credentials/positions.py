"""Passwords that have no name, but stand where a URL, a command or a call takes one."""

import re
from collections.abc import Iterator

from pillbox.safety.credentials.values import Certainty, Credential, compiled, is_secret, value_at

# A user may be an email address.
_USER = r"""(?P<user>[^\s:/?#"'<>\[\]]{0,200}+)"""
# What follows the `@` of `alpine:3.19@sha256:…` is a digest, and a Sentry address is meant to be published.
_HOST = r"@(?!sha\d{3}:|[\w.]{0,60}sentry\.io)(?=(?P<host>[\w\[$<{][\w.-]{0,99}))"
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "host.docker.internal")
# An address, and how surely it holds a password.
_ADDRESSES = (
    (rf"""://{_USER}:(?!\d{{1,5}}[?#,])(?P<password>[^\s/"`]{{1,300}}){_HOST}""", Certainty.SURE),
    (rf"""://{_USER}:(?!\d{{3,5}}/)(?P<password>[^\s"`@:]{{1,200}}+){_HOST}""", Certainty.POSSIBLE),
    (rf"://(?P<password>[\w-]{{20,300}}+):?(?:x-oauth-basic)?{_HOST}", Certainty.POSSIBLE),
    (r""":(?<=\w:)(?P<password>[^\s:"'`]{6,100})@(?:tcp\(|[\w.-]{1,99}+:\d{3,5}\b)""", Certainty.LIKELY),
)

_ARGUMENTS = r"(?:[ ]++(?:\\\n|[^\s|;&`]{1,200}+)){0,12}?[ ]++"
# A word that must be in the text (a quick test), and what leads up to the password.
_LEADS = (
    ("mysql", rf"mysql[a-z]{{0,9}}{_ARGUMENTS}-p"),
    ("mariadb", rf"mariadb{_ARGUMENTS}-p"),
    ("mongo", rf"mongo[a-z]{{0,9}}{_ARGUMENTS}-p[ ]?"),
    ("sshpass", r"sshpass -p[ ]?"),
    ("login", rf"login{_ARGUMENTS}-p[ ]?"),
    ("redis-cli", rf"redis-cli{_ARGUMENTS}-a[ ]"),
    ("sqlcmd", rf"sqlcmd{_ARGUMENTS}-P[ ]?"),
    ("curl", rf"""curl{_ARGUMENTS}(?:-u|--user)[ =]?["']?[^\s:"']{{0,100}}+:"""),
    ("echo ", r"""echo (?:"?\w+:)?(?=\S{4,200}+ \| [^\n|]{0,200}(?:--password-stdin|secret set|chpasswd))"""),
    ("identified", r"(?i)identified (?:with \w{1,40} )?by (?=')"),
    ("password '", r"PASSWORD (?=')"),
    ("login(", r"""login\(["'][^"'\n]{1,100}+["'],[ ]?(?=["'])"""),
    ("getconnection(", r"""getConnection\([^,\n]{1,200}+,[^,\n]{1,100}+,[ ]?(?=["'])"""),
    ("vault login", r"vault login (?!-)"),
    ("auth", r"""[Aa]uth=?\(["'][^"'\n]{1,100}+["'],[ ]?(?=["'])"""),
)


def find(text: str, lowered: str) -> Iterator[Credential]:
    if "@" in text:
        for pattern, certainty in _ADDRESSES:
            for address in compiled(pattern).finditer(text):
                if is_secret(address["password"], certainty) and not _is_default(address):
                    yield Credential(*address.span("password"), "password")
    for word, pattern in _LEADS:
        if word in lowered:
            yield from _after(pattern, text)


def _after(pattern: str, text: str) -> Iterator[Credential]:
    position = 0
    while lead := compiled(f"""{pattern}["']?""").search(text, position):
        value = value_at(text, lead.end())
        position = lead.end() + len(value.text)
        if is_secret(value.text, Certainty.SURE if value.quoted else Certainty.LIKELY):
            yield Credential(lead.end(), position, "password")


def _is_default(address: re.Match[str]) -> bool:
    """The user's own name, or a plain word on one's own machine, as a development database has."""
    parts = address.groupdict()
    password = parts["password"]
    is_local = parts.get("host") in _LOCAL_HOSTS
    return password == parts.get("user") or (is_local and not is_secret(password, Certainty.LIKELY))

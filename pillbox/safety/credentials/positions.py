"""Passwords that have no name, but stand where a URL, a command or a call takes one."""

import re
from collections.abc import Iterator

from pillbox.safety.credentials.values import Certainty, Credential, compiled, credential_at, is_secret, value_at

# A user may be an email address.
_USER = r"""(?P<user>[^\s:/?#"'<>\[\]]{0,200}+)"""
# What follows the `@` of `alpine:3.19@sha256:…` is a digest, and a Sentry address is meant to be published.
_HOST = r"@(?!sha\d{3}:|[\w.]{0,60}sentry\.io)(?=(?P<host>[\w\[$<{][\w.-]{0,99}))"
_PORT = r"(?:\d{3,5}|80|2[12])"
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "host.docker.internal")
# A word that must be in the text (a quick test), the address, and how surely it holds a password.
_ADDRESSES = (
    ("://", rf"""://{_USER}:(?!\d{{1,5}}[?#,])(?P<password>[^\s/"`]{{1,300}}){_HOST}""", Certainty.SURE),
    (
        "://",
        rf"""://{_USER}:(?!{_PORT}/)(?P<password>[^\s"`@/]{{0,200}}+/[^\s"`@]{{0,200}}+){_HOST}""",
        Certainty.POSSIBLE,
    ),
    (
        "://",
        rf"(?:https?|rediss?|nats)://(?P<password>[\w-]{{20,300}}+):?(?:x-oauth-basic)?{_HOST}",
        Certainty.POSSIBLE,
    ),
    (
        "@",
        rf"""(?<![\w:/.-])[\w.-]{{1,60}}+:(?P<password>[^\s:/@"'`]{{6,100}}+)@[\w.-]{{1,99}}+(?::{_PORT}\b|/\w)""",
        Certainty.LIKELY,
    ),
    ("@tcp(", r"""\w:(?P<password>[^\s:"'`]{4,100})@tcp\(""", Certainty.SURE),
    ("jdbc:oracle", r"""jdbc:oracle:\w{1,9}:\w{1,60}/(?P<password>[^\s"'`@]{4,100}+)@""", Certainty.SURE),
)

_ARGUMENTS = r"\b(?:[^\n|;&`]|(?<=\\)\n){0,200}?\s"
_PIPED = r"\S{4,200}+[ ]\|[ ]"
_READS_A_SECRET = r"(?:--password-stdin|--with-token| secrets? (?:set|create|put))"
_USER_ARGUMENT = r"""["'][^"'\n]{1,100}+["'],[ ]?(?=["'])"""
_AS_THE_PASSWORD = r"(?:as|for) (?:the|your|its) (?:\w{1,30} ){0,2}(?:password|token|secret|api key)\b"
# Words of which one must be in the text (a quick test), and what leads up to the password.
_LEADS = (
    (("mysql", "mariadb"), rf"\b(?:mysql|mariadb)[a-z]{{0,9}}{_ARGUMENTS}-p"),
    (("sshpass", "login", "mongo", "twine"), rf"\b(?:sshpass|login|mongo[a-z]{{0,9}}|twine){_ARGUMENTS}-p[ ]?"),
    (("vault login",), r"\bvault login (?!-)"),
    (("htpasswd",), r"\bhtpasswd -[A-Za-z]{0,4}b[A-Za-z]{0,4} (?:\S{1,200}+ ){1,2}(?=\S{4,200}+[ ]?(?:[\r\n>|]|$))"),
    (
        ("password-stdin", "with-token", "secret"),
        rf"""\b(?:echo|printf) (?:-n )?(?={_PIPED}[^\n]{{0,200}}?{_READS_A_SECRET})""",
    ),
    (("chpasswd",), rf"""\becho ["']?\w{{1,60}}+:(?={_PIPED}(?:sudo )?chpasswd)"""),
    (("redis-cli",), rf"\bredis-cli{_ARGUMENTS}-a[ ]"),
    (("sqlcmd",), rf"\bsqlcmd{_ARGUMENTS}-P[ ]?"),
    (("ldap",), rf"\bldap[a-z]{{3,9}}{_ARGUMENTS}-w[ ]"),
    (("curl",), rf"""\bcurl{_ARGUMENTS}(?:-[uU]|--(?:proxy-)?user)[ =]?["']?[^\s:"']{{0,100}}+:"""),
    (("identified",), r"""(?i)\bidentified (?:with \w{1,40} )?by (?=')"""),
    (("securestring",), r"(?i)\bConvertTo-SecureString (?:-String )?"),
    (("auth", "cred", "login"), rf"(?i)(?:auth|credentials?|login)(?:[ ]?=[ ]?)?\({_USER_ARGUMENT}"),
    (("getconnection",), rf"getConnection\([^,\n]{{1,300}}+,[ ]?{_USER_ARGUMENT}"),
    (("login", "cred", "pass"), r"(?i)\b(?:login|cred(?:ential)?s|pass(?:word)?)\**:\**[ ]`?[\w.@-]{1,60}+`?[ ]/[ ]`?"),
    (("pass", "token", "secret", "key"), rf"(?i)\b(?:use|with|enter) `?(?=\S{{6,200}}+ {_AS_THE_PASSWORD})"),
    # A line of `.pgpass`.
    ((":5432:",), r":5432:[\w*.-]{1,64}+:[\w*.@-]{1,64}+:"),
    (("set password",), r"(?i)\bset password for \S{1,200}+ = "),
)
_LEADS_BY_WORD = [(word, lead) for words, lead in _LEADS for word in words]
WORDS = ("@", *(word for word, _ in _LEADS_BY_WORD))


def find(text: str, lowered: str) -> Iterator[Credential]:
    if "@" in text:
        yield from _in_addresses(text, lowered)
    for pattern in {lead: None for word, lead in _LEADS_BY_WORD if word in lowered}:
        position = 0
        while lead := compiled(f"""{pattern}["']?""").search(text, position):
            position = lead.end()
            value = value_at(text, position)
            if is_secret(value.text, Certainty.SURE if value.quoted else Certainty.LIKELY):
                credential = credential_at(text, position, value, "password")
                yield credential
                position = credential.end


def _in_addresses(text: str, lowered: str) -> Iterator[Credential]:
    for word, pattern, certainty in _ADDRESSES:
        if word in lowered:
            for address in compiled(pattern).finditer(text):
                if is_secret(address["password"], certainty) and not _is_default(address):
                    yield Credential(*address.span("password"), "password")


def _is_default(address: re.Match[str]) -> bool:
    """The user's own name, or a plain word on one's own machine, as a development database has."""
    parts = address.groupdict()
    password = parts["password"]
    is_local = parts.get("host") in _LOCAL_HOSTS
    return password == parts.get("user") or (is_local and not is_secret(password, Certainty.LIKELY))

"""Reads a value, and tells a secret from a placeholder, a reference, code or prose."""

import re
from enum import IntEnum
from functools import cache
from typing import NamedTuple


class Credential(NamedTuple):
    start: int
    end: int
    kind: str


class Certainty(IntEnum):
    """How surely a name, or a place in the text, holds a secret. It decides which values count as one."""

    POSSIBLE = 1  # `auth: …` or `the token is …`: only a generated value.
    LIKELY = 2  # `password: …`: any value but code and plain words.
    SURE = 3  # `password = "…"` or `PASSWORD=…`: any value.


class Value(NamedTuple):
    text: str
    quoted: bool


# A longer value is judged by this much of its start.
_SAMPLE = 200
SHORTEST_SECRET = 4
_SHORTEST = {Certainty.POSSIBLE: 12, Certainty.LIKELY: 6, Certainty.SURE: SHORTEST_SECRET}

# Most characters end a value only where the syntax around it would: `&` before another `name=`, for one.
_END_OF_VALUE = r"""\[redacted|</|<br|\]\(|\)\.[a-z_]|\\[nrt"']|[&;,][A-Za-z_][\w .-]{0,29}=|[&;,|]{1,2}(?:[\s"']|$)"""
_UNQUOTED = rf"(?:\w(?<=[0-ӿ])|(?!{_END_OF_VALUE})[!#-&(-_{{-~])*+"

# A value stands in for a secret only if the whole of it is one of these, or is made of slots and stock words.
_STAND_INS = (
    r"\$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*\d?)",  # A shell's variable.
    r"[A-Z][A-Z0-9_]*_(?:PASSWORD|TOKEN|KEY|SECRET)",  # A variable's name.
    r"(?:settings|config|env|os|process|self|var|secrets)\.[\w.]+",  # A setting.
    r"[A-Za-z_][\w.]*[(\[]|[a-z_]{3}[\w.]*\([a-z_.]*\)?|\+[\w. ]+\+",  # A call, or a variable between two strings.
    r"(?:[a-z][a-z0-9+]*://|arn:|vault:|env:|file:|[A-Z]:\\)\S+",  # Where the secret is kept.
    r"(?:~|\.\.?|\$\w+|/[a-z_.-]+)/[\w./-]+|[\w./-]+\.(?:pem|json|ya?ml|txt|env)",
    r"(?:sha\d+:|\$(?:2[aby]|[56y]|argon2\w*)\$|pbkdf2\w*[$:]|ENC[\[(]|pk_live_|pk_test_)\S+",  # Safe to publish.
    r"\S*\[\S*(?:a-z|A-Z|0-9)\S*\]\S*",  # A regular expression.
    r"(?i:your[a-z _-]+|[a-z _-]+[ _-]here)",
    r"[\w.-]*(?:\.\.\.|…|(?:\*{3}|xxxx|XXXX)[\w*-]*)",  # A value that is cut short or masked.
    r"[A-Z][a-z]*(?: [a-z0-9,'-]+)+\.|(?=[A-Z].* )(?i:.*\b(?:password|token)s?\b.*)",  # A label or a message.
)
# A slot of a shell or a template. One with a space in it is cut short where the value has no quotes.
_SLOT = r"\$\(.*|[$#%]?\{+[^{}]*(?:\}+|$)|<[^<>]*(?:>|$)|^\[[\w :|\[-]*(?:\]+|$)|%\w+%|%\(\w+\)s|\[redacted.*"
_STOCK_WORDS = (
    r"pass(?:word|wd|phrase)?|pwd?|pat|secret|token|key|credentials?|contraseña|change|me|it|this|replace|redacted"
    r"|example|sample|dummy|fake|placeholder|default|admin|root|guest|user(?:name)?|test(?:ing)?|demo|dev|local"
    r"|postgres|mysql|mongo|redis|minio|tiger|database|db|app|api|access|client|my|the|some|super|long|strong|secure"
    r"|new|old|foo|bar|required|optional|true|false|yes|no|none|null|nil|undefined|empty|unset|not|set|hidden|string"
    r"|str|text|value|enabled|disabled|todo|wrong|invalid|random|a|x|oauth|basic|bearer"
)

# One word, or several in camel case, each perhaps with a number: `db`, `HTTPAuth`, `s3SecretKeyV2`.
_CAPITALISED = r"(?:[A-Z]{1,6}+[a-z]{2,20}+|Id|In|Is|To|By|Of|On|Or|As|At|Up|Db|Pw|Ed)\d{0,5}+"
_WORDS = rf"[A-Z]{{1,20}}+\d{{0,5}}+|[a-z]{{0,20}}+\d{{0,5}}+(?:{_CAPITALISED})*+(?:V\d|[A-Z]{{0,5}}+)"
_UNPRONOUNCEABLE = r"(?i)[b-df-hj-np-tv-xz]{8}"
# What a value without quotes may be, other than a secret.
_CODE_OR_PROSE = (
    r"[$@&*!:(\[{]*[A-Za-z_][\w.:]*[(\[<{].*",  # A call, an index or a generic type.
    r"[$@&*!:(\[{]*[^\W\d]+(?:(?:[./+|,]|::|->|\?\.)[^\W\d]+)*[!?]?",  # A word, a variable or an attribute.
    r"[^\W\d]+-[^\W\d]+|[a-z-]+-[a-z]{1,2}-[a-z-]+",  # `short-lived` or `out-of-date`. More words are a passphrase.
    r"(?=.*(?i:pass|secret|token|key))[a-z][\w.]*\D\d|[A-Za-z][\w.]*(?:[A-Z][a-z]{2,}|[._][A-Za-z]+)",  # `s3Key`.
    r"[~<>=(#v^]*\d{1,4}(?:[-.,/:]\d+)*[+%]?[a-z]{0,4}(?:-[a-z]+){0,2}",  # A quantity, a version or a date.
    r"[\w.+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+|[\w./-]+\.[a-z]{1,4}(?::\d+)?|--[a-z-]+",  # An address, a file or an option.
    r"(?i:(?:id_)?(?:sha|md|[hrep]s|aes|rsa|ed|base|utf|u?int|uuid|oauth|argon|pbkdf|rfc|x|hmac-sha|ecdsa-p)-?v?\d+"
    r"(?:id|url)?(?:[-+/_.][a-z]*\d{0,4})*)",  # A standard.
)


@cache
def compiled(*alternatives: str) -> re.Pattern[str]:
    """Patterns are compiled on first use, since most texts never need them."""
    return re.compile("|".join(alternatives))


def value_at(text: str, start: int) -> Value:
    """The value that starts here, without the quote, punctuation or emphasis that follows it."""
    before = text[start - 1 : start]
    if before in ('"', "'"):
        # A quote before a space or a closing bracket ends a string, as in `input("Password: ")`.
        in_quotes = compiled(rf"(?![\s),;])(?:\\{before}(?=\w)|[^\n{before}])*+(?={before}(?!\w))")
        if quoted := in_quotes.match(text, start):
            return Value(quoted[0].rstrip("\\"), quoted=True)
    unquoted = compiled(_UNQUOTED).match(text, start)
    assert unquoted
    value = unquoted[0].rstrip(".,;:)]}>\\") if not unquoted[0].endswith("...") else unquoted[0]
    return Value(value.rstrip(before) if before in ("*", "_") else value.removesuffix("**"), quoted=False)


def is_secret(value: str, certainty: Certainty) -> bool:
    value = value[:_SAMPLE]
    if len(value) < _SHORTEST[certainty]:
        return False
    if certainty is not Certainty.SURE and " " in value:
        return False
    if certainty is Certainty.POSSIBLE and not _is_generated(value):
        return False
    if certainty is Certainty.LIKELY and compiled(*_CODE_OR_PROSE).fullmatch(value) and not _is_generated(value):
        return False
    return not _is_stand_in(value)


def is_hexadecimal(value: str) -> bool:
    """As commit ids and UUIDs are, and many keys too. Only the name beside it can tell which it is."""
    return bool(compiled(r"(?:0x)?(?:[0-9a-f-]+|[0-9A-F-]+)").fullmatch(value))


def _is_stand_in(value: str) -> bool:
    if compiled(*_STAND_INS).fullmatch(value):
        return True
    rest = compiled(r"[\W_]+").sub("", compiled(_SLOT).sub("", value))
    return len(rest) < 3 or bool(compiled(f"(?i)(?:{_STOCK_WORDS}){{1,6}}").fullmatch(rest))


def _is_generated(value: str) -> bool:
    """Some long part of it is unpronounceable, is hexadecimal, or keeps changing between cases and digits."""
    for part in compiled(r"[A-Za-z0-9!#$%^&*@]{8,}").findall(value):
        if compiled(_UNPRONOUNCEABLE).search(part) and len(part) >= 16 and (part.islower() or part.isupper()):
            return True
        if len(part) >= 12 and is_hexadecimal(part) and not part.isdigit():
            return True
        if not all(map(compiled(_WORDS).fullmatch, compiled(r"\w+").findall(part))):
            changes = len(compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(part)) - 1
            if changes >= 3 or len(part) >= 24:
                return True
    return False

"""Tells a random value from a placeholder, a reference, a name in code or a plain default."""

import re
from functools import cache
from typing import NamedTuple

SHORTEST = 8
# A longer value is judged by this much of its start.
SAMPLE = 200
_ENOUGH_TO_READ = 64
_SHORTEST_HEXADECIMAL = 12

# Most of a value's characters end it only where the syntax around it would: `&` before another `name=`, for one.
_UNQUOTED = (
    r"(?:(?!\[redacted|</|<br|\]\]>|\\[nrt\"']|[&;,][ ]?[A-Za-z_][\w .-]{0,29}=|&amp;|[&;,|]++(?:[\s\"']|$))"
    r"""[!#-&(-_a-~])"""
)
_PLACEHOLDER = (
    r"(?i)x{8}\W*$|^(?:your|my)[_-]|[_-](?:your|example|placeholder|here)(?:[_-]|$)|^(?-i:[A-Z]+(?:_[A-Z]+)+)$"
)
_REFERENCE = (
    r"\$\{\W?\w|^\$\([A-Za-z<]|^\{\{|(?:\{\{|[#%]\{)[\w.-]*(?:[}\[(|]|$)"
    r"|^\$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_][a-z0-9_]*)$|^%\w+%$|^%(?:\(\w+\))?s$"
    r"|^<[\w .:-]+>?$|^\{[\w.\[\]'\"]*\}?$|^\[{1,2}[\w .:-]+\]?$|^\[[A-Z]?[a-z]{3,}\]"
    r"|^\[\[[\w-]+[\]|#]|\*{3}|\.{3}|…|(?i:x{6})"
)
_NOT_A_SECRET = (
    r"(?i)[a-z][a-z0-9+.-]*://|arn:|urn:|(?:sha-?\d+|md5)[:=-]|\$(?:2[abxy]|[156y]|argon2\w*|apr1|pbkdf2[\w-]*|scrypt)\$"
    r"|pbkdf2|\{(?:s?sha\d*|bcrypt|cipher)\}|enc[\[(]|vault:|projects/|(?:~|\.\.?)/|[a-z]:\\|--[a-z]+(?:[=-]|$)"
    r"|pk_(?:live|test)_|v?\d+\.\d+\.\d|\d{4}-\d\d-\d\d|[\w.+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+$|(?:[a-z]+\.){2}[\w.$]+@"
    r"|/(?:etc|run|var|home|usr|opt|tmp|mnt|users|srv|root|dev)/"
)
_DEFAULT_WORDS = (
    r"(?i)p[a@4][s$5]{2}(?:w[o0]r?d|wd)?|pwd?|s[e3]cr[e3]t|t[o0]ken|ch[a@4]ng[e3](?:m[e3]|it|this)|redacted|example"
    r"|placeholder|sample|dummy|fake|default|admin|root|guest|user(?:name)?|test(?:ing)?|demo|dev|local|postgres(?:ql)?"
    r"|mysql|mongo|redis|rabbit(?:mq)?|minio|your|my|the|some|super|strong|secure|here|db|app|api|key|foo|bar|baz"
    r"|qwerty|letmein|tiger|abc(?:d(?:ef?)?)?|x-oauth-basic"
)
_REGULAR_EXPRESSION = r"\(\?[:P]|\[\^[\\\w]|a-z[A-Z0\]]|A-Z[a-z0\]]|0-9[a-zA-Z\]]{1,2}[-+*{]|\\[wd][+*{]"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
_CAMEL_CASE = r"[A-Za-z][a-z]+\d{0,3}(?:[A-Z][a-z]{2,}\d{0,3}){1,6}"
_ABBREVIATION = r"(?:[A-Za-z][a-z]{0,5}|[A-Z]{1,6})(?:\d{1,3}[a-z]?)?|\d{1,4}|\d[a-z]|ed25519|"
# After each letter, those that often follow it in English words and in names in code.
_FOLLOWERS = (
    "a:bcdgiklmnprstuvwy b:aeilorsuy c:acehiklortu d:abdeiorsu e:acdefglmnprstvwxy f:aefilortu g:aeghilnoru h:aeiortu "
    "i:abcdefglmnoprstvz j:aeosu k:aeis l:adeilostuy m:abeimopu n:acdefgiknostuvy o:abcdfgiklmnoprstuvw p:aehiloprstu "
    "q:lu r:acdegikmnorstuvy s:acehiklopqstuwy t:acehiloprstuy u:abcdegilmnprst v:aeio w:aehinors "
    "x:aeipt y:elmnops z:aeo"
)


class Credential(NamedTuple):
    start: int
    end: int
    kind: str


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def value_at(text: str, start: int, most: int = SAMPLE) -> str:
    """The value that starts here, without the punctuation or emphasis that follows it."""
    quote = text[start - 1 : start]
    if quote in ('"', "'") and (quoted := compiled(rf"[^\s{quote}]*+(?={quote})").match(text, start, start + most)):
        return quoted[0].rstrip("\\").partition("[redacted")[0]
    unquoted = compiled(f"{_UNQUOTED}*+").match(text, start, start + most)
    assert unquoted
    value = unquoted[0].rstrip(".,;:)]}>\\")
    return value.rstrip(quote) if quote in ("*", "_") else value.removesuffix("**")


def whole(text: str, start: int, sample: str, kind: str) -> Credential:
    """The credential whose start was judged by `sample`."""
    value = value_at(text, start, len(text)) if len(sample) > SAMPLE // 2 else sample
    return Credential(start, start + len(value), kind)


def is_placeholder(value: str) -> bool:
    return bool(compiled(_PLACEHOLDER).search(value))


def is_reference(value: str) -> bool:
    """Such as `$NAME`, `{{ name }}` or `<name>`, or a value that is masked already."""
    return bool(compiled(_REFERENCE).search(value))


def is_default(value: str) -> bool:
    """Such as `changeme`, `P@ssw0rd` or `admin123`."""
    if len(value) > _ENOUGH_TO_READ:
        return False
    return bool(re.fullmatch(r"[\W_]*(?:\d{1,4}|0?12345\d*)?[\W_]*", compiled(_DEFAULT_WORDS).sub("", value)))


def is_hexadecimal(value: str) -> bool:
    """As hashes and UUIDs are, and many keys too. Only the name beside it can tell which it is."""
    return bool(re.fullmatch(r"(?:0x)?(?:[0-9a-f-]+|[0-9A-F-]+)", value))


def looks_random(value: str) -> bool:
    if len(value) < SHORTEST or len(set(value)) < 6 or compiled(_NOT_A_SECRET).match(value):
        return False
    if is_placeholder(value) or is_reference(value) or is_default(value):
        return False
    if len(value) >= _SHORTEST_HEXADECIMAL and is_hexadecimal(value):
        return bool(re.search("[a-fA-F]", value))
    return not _is_code(value) and not _is_made_of_words(value[:_ENOUGH_TO_READ])


def _is_code(value: str) -> bool:
    """A name such as `cfg.db_pwd` or `dbPwd`, a path, a regular expression, or the start of a call."""
    if compiled(_REGULAR_EXPRESSION).search(value):
        return True
    bare = value.lstrip("$@&*!:{(")
    name = re.split(r"[(\[<]", bare)[0].rstrip("!?")
    parts = re.split(r"::|->|\?\.|[._/:-]", name)
    if len(parts) >= 4 and len(set(map(len, parts))) == 1 and "-" in name:
        return False  # A key in groups of equal length.
    if name != bare and "-" in name.replace("->", ""):
        return False  # No function has a hyphen in its name.
    if len(parts) > 1:
        return all(re.fullmatch(f"{_CAMEL_CASE}|{_ABBREVIATION}", part) or _is_plain_word(part) for part in parts)
    if name != bare:
        return len(name) > 3 and (bool(re.fullmatch(_CAMEL_CASE, name)) or _is_plain_word(name))
    return bool(re.fullmatch(f"{_CAMEL_CASE}|[a-z]{{1,11}}|[A-Z]{{1,11}}", name))


def _is_plain_word(part: str) -> bool:
    return part.isalpha() and (bool(re.fullmatch("[a-z]{1,12}|[A-Z]{1,12}", part)) or _is_made_of_words(part))


def _is_made_of_words(value: str) -> bool:
    pieces = compiled(_PIECE).findall(re.sub(r"%[0-9A-F]{2}", "%", value))
    letters = sum(map(len, pieces))
    in_words = sum(len(piece) for piece in pieces if _is_word(piece.lower()))
    # Digits scattered among short syllables are a generator's work.
    scattered = len(re.findall(r"[A-Za-z]\d+(?=[A-Za-z])", value))
    if scattered >= 3 and letters < 4 * len(pieces):
        return False
    # In a name, capitals or underscores would set the words apart.
    if scattered >= 2 and re.fullmatch("[a-z0-9]{12,}|[A-Z0-9]{12,}", value):
        return False
    return letters < 3 or in_words >= 0.6 * letters


def _is_word(piece: str) -> bool:
    rare = sum(piece[at : at + 2] not in _common_pairs() for at in range(len(piece) - 1))
    return len(piece) >= 3 and rare <= (len(piece) - 1) // 4


@cache
def _common_pairs() -> frozenset[str]:
    return frozenset(entry[0] + follower for entry in _FOLLOWERS.split() for follower in entry[2:])

"""Reads a value, and tells a literal from a placeholder, a reference, code or a plain word."""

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

    POSSIBLE = 1  # `auth: …` or `the token …`: only a long value that is not words and numbers.
    LIKELY = 2  # `password: …`: any literal, but a plain word may be prose, a type or a variable.
    SURE = 3  # `password = "…"` or `PASSWORD=…`: a plain word too.


class Value(NamedTuple):
    text: str
    quoted: bool


# A longer value is judged by this much of its start.
_SAMPLE = 200
_SHORTEST = {Certainty.POSSIBLE: 12, Certainty.LIKELY: 6, Certainty.SURE: 4}

# Most characters end a value only where the syntax around it would: `&` before another `name=`, for one.
_UNQUOTED = (
    r"(?:(?!\[redacted|</|<br|\)\.[a-z_]|\)?\]\(|\]\]>|\\[nrt\"']"
    r"|[&;,][ ]?[A-Za-z_][\w .-]{0,29}=|&amp;|[&;,|]{1,9}+(?:[\s\"']|$))"
    r"[!#-&(-_a-~À-ӿ])*+"
)
_MASKED = r"(?i:x{6})|\*{3}|\.{3}|\w\.\.\w|…|\[redacted"
_PLACEHOLDER = (
    r"(?i)x{8}\W*$|^your[_-]|^(?:your|my[_-])\D*$|api[_-]?key$|[_ -](?:your|example|placeholder|here)(?:[_ -]|$)"
)
_REFERENCE = (
    # A variable of a shell or a template, a slot to fill in, or a piece between two joined strings.
    r"\$\{\W?\w|^\$\(|\{\{|[#%]\{\w|\{[\w.]*\}|^\$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d?)$|^%\w+%$|%\(\w+\)|%s$"
    r"|^[<\[{][\w .:|/\[<'-]*(?:[>\]}]|$)|^\{[\w.]+\(|^\+.*\+$|^[A-Z]+\d?(?:_[A-Z]+\d?)+$"
    # Where the secret is kept: an address, a path, a file or an option.
    r"|^(?i:[a-z][a-z0-9+.-]*://|arn:|urn:|vault:|env:|file:|projects/|(?:~|\.\.?|\$\w+)/|[a-z]:\\|--[a-z])"
    r"|^/[a-z_.-]+(?:/|$)|\.(?:pem|key|json|ya?ml|txt|env|md|py|[jt]s|go|rs|java|html)(?::\d+)?$"
)
_OTHER_DATA = (
    # A hash, an encrypted value or a publishable key.
    r"(?i:(?:sha-?\d+|md5)[:=$]|\$(?:2[abxy]|[156y]|argon2\w*|apr1|pbkdf2[\w-]*|scrypt)\$|pbkdf2|\{\w+\}|enc[\[(])"
    r"|pk_(?:live|test)_"
    # A version, a date, two ports, an email address, an escape sequence or a regular expression.
    r"|[v^~]?\d+\.\d+\.\d|\d{4}-\d\d-\d\d|\d+:\d+$|[\w.+-]{2,}@[a-z0-9-]+(?:\.[a-z]{2,})+$|\\[xu0]"
    r"|.*(?:\(\?[:P]|\[\^|a-z[A-Z0\]]|A-Z[a-z0\]]|\\[wds][+*{])"
)
# A value of these words alone stands in for a secret, or says something about one.
_STAND_IN = (
    r"pass(?:word|wd|phrase)?|pwd?|pat|secret|token|key|credentials?|contraseña|change|me|it|this|replace|redacted"
    r"|example|sample|dummy|fake|default|admin|root|guest|user(?:name)?|test(?:ing)?|demo|dev|local|postgres|mysql"
    r"|mongo|redis|minio|tiger|database|db|app|api|access|client|my|the|some|super|long|strong|secure|new|old|foo|bar"
    r"|required|optional|true|false|yes|no|none|null|nil|undefined|empty|unset|not|set|hidden|string|str|text|value"
    r"|enabled|disabled|todo|wrong|invalid|random|a|x|oauth|basic|bearer"
)
_STANDARD = (
    r"(?i)(?:id_)?(?:(?:sha|md|[hrep]s|aes|rsa|ed|base|utf|u?int|bytes|uuid|oauth|argon|rfc|http|x)[-./]?v?\d{1,5}(?:id|url|array)?"
    r"|hmac|jwt|[bs]crypt)(?:[-+/_.](?:[a-z]++\d{0,3}|\d{1,3}))*+"
)
_QUANTITY = r"[~<>=(#]*\d{1,4}(?:[-.,/:]\d+)*[+%]?[a-z]{0,4}(?:-[a-z]{1,10}){0,2}"
_SECRETS_WORD = r"(?i)pass|pwd|secret|token|key|cred|salt"
# One word, or several in camel case, each perhaps with a number: `db`, `HTTPAuth`, `s3SecretKeyV2`.
_CAPITALISED = r"(?:[A-Z]{1,6}+[a-z]{2,20}+|Id|In|Is|To|By|Of|On|Op|Or|As|At|Up|Db|Pw|Ed)\d{0,5}+"
_WORDS = rf"(?:[A-Z]{{1,20}}+\d{{0,5}}+(?![A-Za-z])|[a-z]{{0,20}}+\d{{0,5}}+(?:{_CAPITALISED})*+(?:V\d|[A-Z]{{0,5}}+))"
_NAME_IN_CODE = rf"[$@&*!:(\[{{]*+(?!\d){_WORDS}(?:(?:[._/]++|::|->|[?!]\.)(?!\d){_WORDS})*+"
_CALL = rf"(?:{_NAME_IN_CODE}|[a-z_][a-z0-9_.]*+)!?[(\[<{{]"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Patterns are compiled on first use, since most texts never need them."""
    return re.compile(pattern)


def value_at(text: str, start: int, most: int = _SAMPLE) -> Value:
    """The value that starts here, without the quote, punctuation or emphasis that follows it."""
    before = text[start - 1 : start]
    if before in ('"', "'"):
        # A quote before a space or a closing bracket ends a string, as in `input("Password: ")`.
        in_quotes = compiled(rf"(?![\s),;])(?:\\{before}(?=\w)|[^\n{before}])*+(?={before}(?!\w))")
        if quoted := in_quotes.match(text, start, start + most):
            return Value(quoted[0].rstrip("\\"), quoted=True)
    unquoted = compiled(_UNQUOTED).match(text, start, start + most)
    assert unquoted
    value = unquoted[0].rstrip(".,;:)]}>\\")
    return Value(value.rstrip(before) if before in ("*", "_") else value.removesuffix("**"), quoted=False)


def credential_at(text: str, start: int, sample: Value, kind: str) -> Credential:
    """The whole of the value whose start was judged by `sample`."""
    value = value_at(text, start, len(text)) if len(sample.text) > _SAMPLE // 2 else sample
    return Credential(start, start + len(value.text), kind)


def is_secret(value: str, certainty: Certainty) -> bool:
    value = value[:_SAMPLE]
    if len(value) < _SHORTEST[certainty] or not any(map(str.isalnum, value)) or _stands_for_something_else(value):
        return False
    if " " in value:
        return certainty is Certainty.SURE and _is_passphrase(value)
    if certainty is Certainty.SURE:
        return True
    if is_code(value) or _is_prose(value):
        return False
    return certainty is Certainty.LIKELY or _has_shape_of_key(value)


def is_placeholder(value: str) -> bool:
    return bool(compiled(_PLACEHOLDER).search(value[:_SAMPLE]))


def is_hexadecimal(value: str) -> bool:
    """As commit ids and UUIDs are, and many keys too. Only the name beside it can tell which it is."""
    return bool(re.fullmatch(r"(?:0x)?(?:[0-9a-f-]+|[0-9A-F-]+)", value))


def is_code(value: str) -> bool:
    """A call, an index, a generic type or an attribute."""
    return bool(compiled(_CALL).match(value)) or ("." in value and _is_name_in_code(value))


def _stands_for_something_else(value: str) -> bool:
    return bool(
        is_placeholder(value)
        or compiled(f"{_MASKED}|{_REFERENCE}").search(value)
        or compiled(_OTHER_DATA).match(value)
        or compiled(_STANDARD).fullmatch(value)
        or compiled(f"(?i)(?:(?:{_STAND_IN})[ ._:/-]?){{1,6}}").fullmatch(value)
        # The name of a setting, such as `db.password` or `webhook_secret`.
        or (re.fullmatch(r"[a-z]*(?:[._][a-z]+)+", value) and compiled(_SECRETS_WORD).search(value))
    )


def _is_passphrase(value: str) -> bool:
    """A label or a message starts with a capital or speaks of the secret, and code has brackets and operators."""
    is_sentence = re.fullmatch(r"[A-Z]\D*", value) or compiled(_SECRETS_WORD).search(value)
    return not is_sentence and bool(re.fullmatch(r"\w[\w !?#@&*-]*", value))


def _is_name_in_code(value: str) -> bool:
    # A number at the end is the habit of passwords, unless the name says what it holds: `hunter2`, but `password2`.
    if re.search(r"\d[!?]?$", value) and not (re.search(r"^[a-z].*\D\d$", value) and re.search(_SECRETS_WORD, value)):
        return False
    return bool(compiled(f"{_NAME_IN_CODE}[!?]?").fullmatch(value))


def _is_prose(value: str) -> bool:
    """A variable or a type, a quantity, or words such as `short-lived`. Three long words in a row are a passphrase."""
    if _is_name_in_code(value) or re.fullmatch(_QUANTITY, value):
        return True
    words = re.split(r"[-+/|,]", value.strip("(*_!?"))
    if not all(word.isalpha() and _is_name_in_code(re.sub("[À-ӿ]", "a", word)) for word in words):
        return False
    return value.count("-") < 2 or min(map(len, words)) < 3


def _has_shape_of_key(value: str) -> bool:
    if is_hexadecimal(value):
        return len(value) >= 20
    runs = [run for run in re.findall("[A-Za-z0-9]+", value) if not compiled(rf"{_WORDS}\d*").fullmatch(run)]
    has_digits_and_both_cases = all(re.search(kind, value) for kind in (r"\d", "[A-Z]", "[a-z]"))
    return any(len(run) >= 20 or (has_digits_and_both_cases and not run.islower()) for run in runs)

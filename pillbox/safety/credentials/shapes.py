"""Keys and tokens whose issuers publish their shapes, and private keys in PEM form."""

import re
import string
from collections.abc import Iterator

from pillbox.safety.credentials.values import Credential, compiled

_TOKEN = r"[A-Za-z0-9_-]"
_ALNUM = r"[A-Za-z0-9]"
# Markdown editors escape it.
_UNDERSCORE = r"\\?_"
_ASSIGNED = r"""["']?[ \t]{0,9}[:=][ \t]{0,9}["']?"""
# A diff's minus or an emphasis may come first. Starting anywhere in a run would take quadratic time.
_NOT_AMID_A_TOKEN = r"(?<![A-Za-z0-9][_-])(?<![A-Za-z0-9_-][_-]{2})"

# Kind, words of which one must be in the text (a quick test), pattern. A group is the secret part.
_SHAPES = (
    (
        "AWS access key",
        ("akia", "asia", "abia", "acca"),
        r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    ),
    (
        "AWS secret key",
        ("secret",),
        rf"(?i:(?:aws[_ -]?secret(?:[_ -]?access)?|secret[_ -]?access)[_ -]?key){_ASSIGNED}([A-Za-z0-9/+]{{40,}}+)",
    ),
    ("Azure key", ("accountkey", "accesskey"), r"(?:AccountKey|SharedAccessKey)=([A-Za-z0-9/+]{40,}+={0,2})"),
    ("Google API key", ("aiza",), rf"AIza{_TOKEN}{{30,}}+"),
    ("Google OAuth secret", ("gocspx-", "ya29."), rf"(?:GOCSPX-|ya29\.){_TOKEN}{{24,}}+"),
    (
        "GitHub token",
        ("ghp", "gho", "ghu", "ghs", "ghr", "_pat"),
        rf"gh[pousr]{_UNDERSCORE}{_ALNUM}{{30,}}+|github{_UNDERSCORE}pat(?:\\_|\w){{22,}}+",
    ),
    (
        "GitLab token",
        ("glpat", "gldt", "glrt", "glptt", "glcbt", "gloas"),
        rf"gl(?:pat|dt|rt|ptt|cbt|oas)-{_TOKEN}{{20,}}+(?:\.{_ALNUM}{{2,}}+)*+",
    ),
    ("Anthropic API key", ("sk-ant-",), rf"sk-ant-{_TOKEN}{{20,}}+"),
    ("OpenAI API key", ("sk-",), rf"sk-(?:(?:proj|svcacct|admin|or-v1)-{_TOKEN}{{20,}}+|{_ALNUM}{{32,}}+)"),
    ("Hugging Face token", ("hf_", "hf\\_"), rf"hf{_UNDERSCORE}{_ALNUM}{{30,}}+"),
    ("model API key", ("gsk_", "xai-", "pplx-", "r8_"), rf"(?:gsk_|xai-|pplx-|r8_){_ALNUM}{{36,}}+"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{10,}+"),
    (
        "webhook URL",
        ("hooks",),
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([A-Za-z0-9/_-]{30,}+)",
    ),
    (
        "Stripe key",
        ("_live", "_test", "whsec"),
        rf"(?:[sr]k{_UNDERSCORE}(?:live|test)|whsec){_UNDERSCORE}{_ALNUM}{{20,}}+",
    ),
    ("SendGrid key", ("sg.",), rf"SG\.{_TOKEN}{{16,40}}+\.{_TOKEN}{{30,}}+"),
    ("npm token", ("npm_", "npm\\_"), rf"npm{_UNDERSCORE}{_ALNUM}{{36,}}+"),
    ("PyPI token", ("pypi-ag",), rf"pypi-Ag{_TOKEN}{{40,}}+"),
    ("DigitalOcean token", ("_v1_",), r"do[opr]_v1_[a-f0-9]{64}"),
    ("Docker token", ("dckr_",), rf"dckr_[po]at_{_TOKEN}{{24,}}+"),
    ("Vault token", ("hvs.", "hvb."), rf"hv[sb]\.{_TOKEN}{{24,}}+"),
    ("age key", ("age-secret",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+"),
    ("JSON web token", ("eyj",), rf"{_NOT_AMID_A_TOKEN}eyJ{_TOKEN}{{8,}}+\.eyJ{_TOKEN}{{8,}}+\.{_TOKEN}{{10,}}+"),
)
_SHAPES_BY_WORD = [(word, (kind, pattern)) for kind, words, pattern in _SHAPES for word in words]
_PLACEHOLDER = r"(?i)x{8}$|[_-](?:your|example|placeholder|here)(?:[_-]|$)"
# Every shape has a run of 16 token characters, and most texts have none. Translating bytes is the quickest test.
_TOKEN_BYTES = (string.ascii_letters + string.digits + "_-").encode()
_TOKEN_BYTES_TO_A = bytes.maketrans(_TOKEN_BYTES, b"a" * len(_TOKEN_BYTES))
_LONG_RUN = b"a" * 16
# A key starts a word, or follows an escape such as \n or %20 in quoted text.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"

_BEGIN = r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_END = _BEGIN.replace("BEGIN", "END")
_PEM = rf"(?s){_BEGIN}(?P<body>.*?)(?:(?P<closing>{_END})|(?={_BEGIN})|$)"
_BASE64 = r"[A-Za-z0-9+/=]{12,}+"
# How far the next line of a private key may be. Before the first, there may be headers such as `Proc-Type`.
_MOST_CHARACTERS = 400
_MOST_BREAKS = 2
_MOST_BREAKS_AT_EDGES = 7


def find(text: str, lowered: str) -> Iterator[Credential]:
    if "private key" in lowered:
        yield from _private_keys(text)
    if _LONG_RUN not in text.encode("ascii", "replace").translate(_TOKEN_BYTES_TO_A):
        return
    for kind, pattern in {shape: None for word, shape in _SHAPES_BY_WORD if word in lowered}:
        for match in compiled(f"{_START}(?:{pattern})").finditer(text):
            part = match.lastindex or 0
            if not compiled(_PLACEHOLDER).search(match[part]):
                yield Credential(*match.span(part), kind)


def _private_keys(text: str) -> Iterator[Credential]:
    """Anything may stand between a key's lines: numbers, diff marks, quotes, a log's timestamps."""
    for block in compiled(_PEM).finditer(text):
        end = None
        for run in compiled(_BASE64).finditer(text, *block.span("body")):
            if not _is_near(text, end or block.start(), run.start(), _MOST_BREAKS if end else _MOST_BREAKS_AT_EDGES):
                break
            if _is_key_material(run[0]):
                end = run.end()
        if end:
            is_closed = block["closing"] and _is_near(text, end, block.end("body"), _MOST_BREAKS_AT_EDGES)
            yield Credential(block.start(), block.end() if is_closed else end, "private key")


def _is_near(text: str, start: int, end: int, most_breaks: int) -> bool:
    return end - start <= _MOST_CHARACTERS and text.count("\n", start, end) <= most_breaks


def _is_key_material(run: str) -> bool:
    """Unlike a word or a path. A line of a key can be mostly `A`, where its bytes are zero."""
    if "AAAA" in run or (run.startswith("MI") and not run.isupper()):
        return True
    return len(re.findall("[a-z][A-Z0-9]|[0-9][A-Z]", run)) >= 3 and not run.islower()

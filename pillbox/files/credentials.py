"""Finds credentials by their published shapes. There is no entropy test: it flags hashes and ids.

Every pattern starts at a literal, and none backtracks over an unbounded run, so the time is linear.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_TOKEN = r"[A-Za-z0-9_-]"
_ALNUM = r"[A-Za-z0-9]"
_ASSIGNED = r"""["']?[ \t]{0,9}[:=][ \t]{0,9}["']?"""
_PEM_GAP = r"(?:[\s>\"',+]|\\[nr]){1,40}+"

# Kind, words of which one must be in the text (a quick test), pattern. A group is the secret part.
_SHAPES = (
    (
        "private key",
        ("private key",),
        rf"-----BEGIN [A-Z0-9 ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:{_PEM_GAP}[A-Z][A-Za-z-]{{2,20}}: [^\n\\]{{1,100}}){{0,5}}"
        rf"(?:{_PEM_GAP})?[A-Za-z0-9+/=]{{12,}}+"
        rf"(?:(?:{_PEM_GAP})?[A-Za-z0-9+/=]{{16,}}+)*+"
        rf"(?:[A-Za-z0-9+/=.\s\\\"',>]{{0,200}}+-----END [A-Z0-9 ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----)?",
    ),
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
    ("GitHub token", ("gh", "github_pat_"), rf"gh[pousr]_{_ALNUM}{{30,}}+|github_pat_\w{{22,}}+"),
    ("GitLab token", ("gl",), rf"gl(?:pat|dt|rt|ptt|cbt|oas)-{_TOKEN}{{20,}}+(?:\.{_ALNUM}{{2,}}+)*+"),
    ("Anthropic API key", ("sk-ant-",), rf"sk-ant-{_TOKEN}{{20,}}+"),
    ("OpenAI API key", ("sk-",), rf"sk-(?:(?:proj|svcacct|admin|or-v1)-{_TOKEN}{{20,}}+|{_ALNUM}{{32,}}+)"),
    ("Hugging Face token", ("hf_",), rf"hf_{_ALNUM}{{30,}}+"),
    ("model API key", ("gsk_", "xai-", "pplx-", "r8_"), rf"(?:gsk_|xai-|pplx-|r8_){_ALNUM}{{36,}}+"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{10,}+"),
    (
        "webhook URL",
        ("hooks",),
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([A-Za-z0-9/_-]{30,}+)",
    ),
    ("Stripe key", ("k_live_", "k_test_", "whsec_"), rf"(?:[sr]k_(?:live|test)|whsec)_{_ALNUM}{{20,}}+"),
    ("SendGrid key", ("sg.",), rf"SG\.{_TOKEN}{{16,40}}+\.{_TOKEN}{{30,}}+"),
    ("npm token", ("npm_",), rf"npm_{_ALNUM}{{36,}}+"),
    ("PyPI token", ("pypi-ag",), rf"pypi-Ag{_TOKEN}{{40,}}+"),
    ("DigitalOcean token", ("_v1_",), r"do[opr]_v1_[a-f0-9]{64}"),
    ("Docker token", ("dckr_",), rf"dckr_[po]at_{_TOKEN}{{24,}}+"),
    ("Vault token", ("hvs.", "hvb."), rf"hv[sb]\.{_TOKEN}{{24,}}+"),
    ("age key", ("age-secret",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+"),
    ("JSON web token", ("eyj",), rf"(?<![_-])eyJ{_TOKEN}{{8,}}+\.eyJ{_TOKEN}{{8,}}+\.{_TOKEN}{{10,}}+"),
    (
        "authorization header",
        ("authorization",),
        rf"(?i:authorization{_ASSIGNED}(?:bearer|basic|token)) ([A-Za-z0-9._~+/-]{{16,}}+={{0,2}})",
    ),
)
_SHAPES_BY_WORD = [(word, (kind, pattern)) for kind, words, pattern in _SHAPES for word in words]
_URL_PASSWORD = r"""://[^\s:/@"'<>\[\]]{0,200}+:(?!\d+[/?#,])([^\s/"`]{1,300})@(?=[\w\[$<{])"""
_PLACEHOLDER = r"(?i)x{8}\W*$|^(?:your|my)[_-]|[_-](?:your|example|placeholder|here)(?:[_-]|$)|^[A-Z]+(?:_[A-Z]+)+$"
_PLACEHOLDER_PASSWORD = (
    r"(?i)\$\{.*\}|\$\(.*\)|(?-i:\$[A-Z_][A-Z0-9_]*|[A-Z]+(?:_[A-Z]+)+)|\$[a-z_]+|<.*>|\{.*\}|\[.*\]|%\w+%|%(\(\w+\))?s"
    r"|[*x.…]+|(?:your|my)?[_-]?(?:pass(?:word|wd)?|pwd?|token)|redacted|changeme"
)


class Credential(NamedTuple):
    start: int
    end: int
    kind: str


def find(text: str) -> list[Credential]:
    """The credentials in a text, in order and not overlapping."""
    found: list[Credential] = []
    for credential in sorted(_candidates(text), key=lambda each: (each.start, -each.end)):
        if not found or credential.start >= found[-1].end:
            found.append(credential)
        elif credential.end > found[-1].end:
            found[-1] = found[-1]._replace(end=credential.end)
    return found


def redact(text: str) -> tuple[str, tuple[str, ...]]:
    """The text with `[redacted: kind]` for each credential, and those kinds."""
    if not (found := find(text)):
        return text, ()
    pieces = []
    position = 0
    for start, end, kind in found:
        pieces += [text[position:start], f"[redacted: {kind}]"]
        position = end
    return "".join(pieces) + text[position:], tuple(dict.fromkeys(each.kind for each in found))


def _candidates(text: str) -> Iterator[Credential]:
    lowered = text.lower()
    for kind, pattern in {shape: None for word, shape in _SHAPES_BY_WORD if word in lowered}:
        for match in _compiled(pattern).finditer(text):
            part = match.lastindex or 0
            if kind == "private key" or not re.search(_PLACEHOLDER, match[part][:200]):
                yield Credential(*match.span(part), kind)
    if "://" in text and "@" in text:
        for match in re.finditer(_URL_PASSWORD, text):
            if not re.fullmatch(_PLACEHOLDER_PASSWORD, match[1]):
                yield Credential(*match.span(1), "password")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # A key starts a word, or follows an escape such as \n or %20 in quoted text.
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?=-----))"
    return re.compile(f"{start}(?:{pattern})")

"""Keys and tokens whose issuers publish their shapes."""

import re
from collections.abc import Iterator
from functools import cache

from pillbox.files.credential_rules.values import Credential, is_placeholder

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
WORDS = tuple(word for word, _ in _SHAPES_BY_WORD)


def find(text: str, lowered: str) -> Iterator[Credential]:
    for kind, pattern in {shape: None for word, shape in _SHAPES_BY_WORD if word in lowered}:
        for match in _compiled(pattern).finditer(text):
            part = match.lastindex or 0
            if not is_placeholder(match[part][:200]):
                yield Credential(*match.span(part), kind)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # A key starts a word, or follows an escape such as \n or %20 in quoted text.
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
    return re.compile(f"{start}(?:{pattern})")

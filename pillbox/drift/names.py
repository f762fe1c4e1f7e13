"""The names of code that a pill mentions."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_NAME = r"[^\W\d]\w*"
_DOTTED = rf"{_NAME}(?:(?:\.|::|->|#){_NAME})*"


class Mentions(NamedTuple):
    """The names of code in a text, with dots: `a::b` gives `a.b`. An acronym in backticks counts as a name."""

    all: set[str]
    without_acronyms: set[str]


def mentions(text: str) -> Mentions:
    """Whatever stands in backticks, and the words of its prose that look like code."""
    pieces = text.split("`")
    in_backticks = re.findall(_DOTTED, " ".join(pieces[1::2]))
    # Most words are plain, and splitting sets those aside more quickly than the pattern does.
    words = " ".join(pieces[::2]).split()
    prose = " ".join({word for word in words if not (word.isalpha() and word.islower())})
    in_prose = set(filter(_is_code, re.findall(rf"{_DOTTED}(?:\(\))?", prose)))
    acronyms = {word for word in in_prose if word.isalnum() and word.removesuffix("s").isupper()}
    written = {*in_backticks, *(in_prose - acronyms)}
    dotted = {name if name.isidentifier() else ".".join(re.findall(_NAME, name)) for name in written}
    return Mentions(dotted | acronyms, dotted)


def parts(dotted: Iterable[str]) -> set[str]:
    """`a.b` gives both `a` and `b`."""
    return {name for name in ".".join(dotted).split(".") if len(name) > 1}


def in_pill(text: str) -> set[str]:
    return parts(mentions(text).all)


def without_files(text: str, paths: Iterable[str]) -> str:
    """A mention of the file `app/config.py` is none of the code that is called `app` or `config`."""
    for name in sorted({path.rpartition("/")[2] for path in paths}):
        if "." in name and name in text:
            text = re.sub(rf"(?<![\w./-])(?:[\w.-]*/)*{re.escape(name)}(?!\w)", " ", text)
    return text


def in_code(code: str) -> set[str]:
    return set(re.findall(_NAME, code))


def is_in(name: str, code: str) -> bool:
    """As a whole word."""
    return name in code and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code) is not None


def _is_code(word: str) -> bool:
    """`snake_case`, `camelCase`, `CAPITALS`, `a.b` or `call()`."""
    return not word.isalnum() or any(map(str.isupper, word[1:]))

"""The names of code that a pill mentions."""

import re
from collections.abc import Iterable

_NAME = r"[^\W\d]\w*"
_DOTTED = rf"{_NAME}(?:(?:\.|::|->|#){_NAME})*"


def dotted_in_pill(text: str, *, acronyms: bool = True) -> set[str]:
    """Whatever stands in backticks, and the words of its prose that look like code. `a::b` gives `a.b`."""
    pieces = text.split("`")
    in_backticks = re.findall(_DOTTED, " ".join(pieces[1::2]))
    # Most words are plain, and splitting sets those aside more quickly than the pattern does.
    prose = " ".join(word for word in " ".join(pieces[::2]).split() if not (word.isalpha() and word.islower()))
    in_prose = list(filter(_is_code, re.findall(rf"{_DOTTED}(?:\(\))?", prose)))
    if not acronyms:
        in_prose = [word for word in in_prose if not (word.isalnum() and word.removesuffix("s").isupper())]
    return {".".join(re.findall(_NAME, name)) for name in in_backticks + in_prose}


def in_pill(text: str, *, acronyms: bool = True) -> set[str]:
    """`a.b` gives both `a` and `b`."""
    return {name for dotted in dotted_in_pill(text, acronyms=acronyms) for name in dotted.split(".") if len(name) > 1}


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

"""What must not be committed in a file. `check`, `commit` and the warnings of a write all ask here, so they agree."""

import re
from collections.abc import Iterator
from itertools import islice

from pillbox.files import credentials, hidden, text
from pillbox.files.header import Header
from pillbox.model import Problem

_MOST_WARNINGS = 5


def problems(path: str, source: str) -> Iterator[Problem]:
    """The credentials and the hidden text in a file's text."""
    line, position = 1, 0
    for credential in credentials.find(source):
        line += source.count("\n", position, credential.start)
        position = credential.start
        message = f"This looks like a credential ({credential.kind}). Revoke it, and take it out of the file."
        yield Problem(path=path, line=line, message=message)
    for line, what in _hidden(source):
        message = f"Hidden text: {what}. Agents read it and reviewers do not. Remove it, or show it as code."
        yield Problem(path=path, line=line, message=message)


def warnings(path: str, data: bytes) -> tuple[str, ...]:
    """The first few problems of a file that was just written, as `check` prints them."""
    found = islice(problems(path, text.plain(data)), _MOST_WARNINGS)
    return tuple(f"{path}:{problem.line}: {problem.message}" for problem in found)


def _hidden(source: str) -> Iterator[tuple[int, str]]:
    """A header is not Markdown, so nothing in it can open a code block over the lines below."""
    if not hidden.may_hide(source):
        return
    try:
        body = Header(source).body
    except text.Unreadable:
        body = source
    header_lines = source[: len(source) - len(body)].split("\n")[:-1]
    for number, line in enumerate(header_lines, 1):
        value = re.sub(r'\\([\\"])', r"\1", line) if line.endswith('"') else line
        yield from ((number, what) for _, what in hidden.find(value.lstrip(" ")))
    yield from ((number + len(header_lines), what) for number, what in hidden.find(body))

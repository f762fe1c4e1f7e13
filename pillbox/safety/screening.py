"""The one way out for text. Whatever Pillbox shows of a pill, a commit or a diff has passed through here.

A file that was written by hand, or that an old commit holds, may have a credential or hidden text. The index keeps
only what `document` gives, so no search, hook or page can show more.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import TypeVar

from pillbox.errors import Message
from pillbox.format import documents, text
from pillbox.format.header import Header
from pillbox.format.text import Unreadable
from pillbox.model import Pill, Prescription, Problem, amended
from pillbox.safety import credentials, hidden

Record = TypeVar("Record", Pill, Prescription)

# These name the record, its file and its code, which could not be found again under any other name.
_AS_WRITTEN = ("id", "path", "baseline", "seen")
_ANY_KEY = "title: "

_MOST_WARNINGS = 5


def plain(text: str) -> str:
    """For text that is shown as it was typed, such as a commit's message."""
    return credentials.redact(text)[0]


def markdown(text: str) -> str:
    """Also without the words that a reviewer would not see on a rendered page."""
    text = plain(text)
    if not hidden.may_drop_words(text):
        return text
    from pillbox.safety import page

    return page.without_hidden_text(text)


def lines(text: str) -> list[str]:
    """A whole file's lines, each in its place. Cut only afterwards: a part of a credential does not look like one."""
    pieces, position = [], 0
    for credential in credentials.find(text):
        line_ends = "\n" * text.count("\n", credential.start, credential.end)
        pieces += [text[position : credential.start], f"[redacted: {credential.kind}]{line_ends}"]
        position = credential.end
    return plain("".join(pieces) + text[position:]).split("\n")


def parse(path: str, data: bytes) -> documents.Parsed:
    """As `documents.parse`, for showing. Never write the result back to the file."""
    try:
        return document(documents.parse(path, data))
    except Unreadable as error:
        raise Unreadable(message(error.message), error.line) from None


def document(parsed: documents.Parsed) -> documents.Parsed:
    return amended(
        parsed,
        pill=parsed.pill and record(parsed.pill),
        prescription=parsed.prescription and record(parsed.prescription),
        notes={id: plain(note) for id, note in parsed.notes.items()},
        warnings=tuple(replace(warning, message=message(warning.message)) for warning in parsed.warnings),
    )


def message(written: str) -> Message:
    """Its arguments may quote the file."""
    whole = Message(written)
    arguments = dict(whole.arguments)
    for name, value in arguments.items():
        if isinstance(value, str):
            arguments[name] = message(value) if isinstance(value, Message) else _header_value(value)
    return Message(whole.template, **arguments)


def record(written: Record) -> Record:
    """With each of its texts screened. Two texts may then look alike, so a pill also gets what tells them apart."""
    altered: dict[str, object] = {}
    for name, value in vars(written).items():
        if value and isinstance(value, (str, tuple)) and name not in _AS_WRITTEN:
            screen = markdown if name == "content" else _header_value
            shown = screen(value) if isinstance(value, str) else tuple(map(screen, value))
            if shown != value:
                altered[name] = shown
    if isinstance(written, Pill):
        altered |= {"screened": tuple(altered), "content_digest": text.digest([written.content])}
    return amended(written, **altered)


def has_markers(shown: str, written: str) -> bool:
    """Whether a text has more of the markers that screening leaves than the one that it would replace."""
    return any(shown.count(marker) > written.count(marker) for marker in (hidden.REMOVED, "[redacted: "))


# Most are the same in many pills: an author, a compound, a cited file.
@lru_cache(maxsize=4096)
def _header_value(value: str) -> str:
    """It follows its key on the line, so it opens no block: `[Bug]: crash` is no link's definition."""
    return markdown(f"{_ANY_KEY}{value}").removeprefix(_ANY_KEY)


def problems(path: str, source: str) -> Iterator[Problem]:
    """The credentials and the hidden text in a file's text."""
    line, position = 1, 0
    for credential in credentials.find(source):
        line += source.count("\n", position, credential.start)
        position = credential.start
        said = Message(
            "This looks like a credential ({kind}). Revoke it, and take it out of the file.", kind=credential.kind
        )
        yield Problem(path=path, line=line, message=said)
    for line, what in _hidden(source):
        said = Message(
            "Hidden text: {what}. Agents read it and reviewers do not. Remove it, or show it as code.", what=what
        )
        yield Problem(path=path, line=line, message=said)


def warnings(path: str, data: bytes) -> tuple[str, ...]:
    """The first few problems of a file that was just written, as `check` prints them."""
    found = islice(problems(path, text.plain(data)), _MOST_WARNINGS)
    return tuple(f"{path}:{problem.line}: {problem.message}" for problem in found)


def _hidden(source: str) -> Iterator[tuple[int, str]]:
    """A header is not Markdown, so nothing in it can open a code block over the lines below."""
    if not hidden.may_hide(source):
        return
    from pillbox.safety import page

    try:
        body = Header(source).body
    except text.Unreadable:
        body = source
    header_lines = source[: len(source) - len(body)].split("\n")[:-1]
    for number, line in enumerate(header_lines, 1):
        value = re.sub(r'\\([\\"])', r"\1", line) if line.endswith('"') else line
        yield from ((number, what) for _, what in page.hidden_lines(value.lstrip(" ")))
    yield from ((number + len(header_lines), what) for number, what in page.hidden_lines(body))

"""The one way out for text. Whatever Pillbox shows of a pill, a commit or a diff has passed through here.

A file that was written by hand, or that an old commit holds, may have a credential or hidden text. The index keeps
only what `parse` gives, so no search, hook or page can show more.
"""

from dataclasses import replace
from typing import TypeVar

from pillbox.files import credentials, formats, hidden
from pillbox.files.text import Unreadable
from pillbox.model import Pill, Prescription, amended

Record = TypeVar("Record", Pill, Prescription)

# These name the record and its file, which could not be found again under any other name.
_AS_WRITTEN = ("id", "path")
_ANY_KEY = "title: "


def plain(text: str) -> str:
    """For text that is shown as it was typed, such as a commit's message."""
    return credentials.redact(text)[0]


def markdown(text: str) -> str:
    """Also without the words that a reviewer would not see on a rendered page."""
    return hidden.visible(plain(text))


def lines(text: str) -> list[str]:
    """A whole file's lines, each in its place. Cut only afterwards: a part of a credential does not look like one."""
    pieces, position = [], 0
    for credential in credentials.find(text):
        line_ends = "\n" * text.count("\n", credential.start, credential.end)
        pieces += [text[position : credential.start], f"[redacted: {credential.kind}]{line_ends}"]
        position = credential.end
    return plain("".join(pieces) + text[position:]).split("\n")


def parse(path: str, data: bytes) -> formats.Parsed:
    """As `formats.parse`, for showing. Never write the result back to the file."""
    try:
        parsed = formats.parse(path, data)
    except Unreadable as error:
        raise Unreadable(plain(error.message), error.line) from None
    return amended(
        parsed,
        pill=parsed.pill and record(parsed.pill),
        prescription=parsed.prescription and record(parsed.prescription),
        warnings=tuple(replace(warning, message=markdown(warning.message)) for warning in parsed.warnings),
    )


def record(written: Record) -> Record:
    """With each of its texts screened."""
    screened: dict[str, object] = {}
    for name, value in vars(written).items():
        if value and name not in _AS_WRITTEN:
            if isinstance(value, str):
                screened[name] = markdown(value) if name == "content" else _header_value(value)
            elif isinstance(value, tuple):
                screened[name] = tuple(map(_header_value, value))
    return amended(written, **screened)


def _header_value(value: str) -> str:
    """It follows its key on the line, so it opens no block: `[Bug]: crash` is no link's definition."""
    return markdown(f"{_ANY_KEY}{value}").removeprefix(_ANY_KEY)

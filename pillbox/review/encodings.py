"""Finds the files that git would show only as "Binary files differ", and converts files to UTF-8."""

import codecs
from collections.abc import Iterable

from pillbox.errors import Message
from pillbox.format import names, text
from pillbox.model import Problem
from pillbox.store.bottle import Bottle


def binary(path: str, data: bytes) -> list[Problem]:
    """An error if the file, which must be readable, is binary to git by its bytes."""
    # Nothing is read from this marker, whatever a shell has put in it.
    if names.kind_of(path) == "closed":
        return []
    source, encoding = text.decode(data)
    command = "pillbox check --capsules --fix" if path.startswith(names.CAPSULES) else "pillbox check --fix"
    if encoding != "utf-8":
        message = Message(
            "The file is UTF-16, so git shows it as binary. `{command}` converts it to UTF-8.", command=command
        )
        return [Problem(path=path, message=message)]
    if "\0" in source:
        message = Message(
            "The file has a NUL character, so git shows it as binary. `{command}` writes ␀ in its place.",
            command=command,
        )
        return [Problem(path=path, line=text.line_at(source, source.index("\0")), message=message)]
    return []


def marked_binary(bottle: Bottle, paths: Iterable[str]) -> list[Problem]:
    """An error for each file that is binary to git by its attributes."""
    if (repository := bottle.repository()) is None:
        return []
    start = f"./{repository.prefix}"
    feed = "".join(f"{start}{path}\0" for path in paths if names.kind_of(path) != "closed").encode()
    fields = repository.git.fields("check-attr", "--stdin", "-z", "diff", feed=feed)
    message = Message(
        "The file has the git attribute `-diff` or `binary`, so git shows it as binary. "
        "Remove that rule, or end .pillbox/.gitattributes with the line `* diff`."
    )
    return [
        Problem(path=path.removeprefix(start), message=message)
        for path, value in zip(fields[::3], fields[2::3], strict=True)
        if value == "unset"
    ]


def converted(path: str, data: bytes, encoding: str | None) -> bytes:
    """The file as text that git shows, or `data` itself if it is that already. Raises `Unreadable`."""
    if names.kind_of(path) == "closed":
        return data
    fresh = text.as_utf8(data, encoding).replace(b"\0", "␀".encode())
    # A UTF-8 file may keep its mark.
    if data.removeprefix(codecs.BOM_UTF8) == fresh:
        return data
    if len(fresh) > text.MAX_FILE_BYTES:
        raise text.too_large()
    return fresh

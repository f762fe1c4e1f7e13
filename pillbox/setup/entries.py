"""An entry is one thing that `pillbox setup` puts into one file: a server, a hook, a skill."""

import re
import zlib
from pathlib import Path
from typing import Protocol

from pillbox.format.text import unix_lines


class Unsafe(Exception):
    """Why a file must be left as it is."""


class ConfigEntry(Protocol):
    """Works on a file's text, which is empty for a missing file. Any method may raise `Unsafe`."""

    @property
    def path(self) -> Path: ...

    @property
    def noun(self) -> str: ...

    def is_in(self, text: str) -> bool: ...

    def added(self, text: str) -> str: ...

    def removed(self, text: str) -> str:
        """Empty when nothing else is left."""


def line_end(text: str) -> str:
    found = re.search(r"\r\n|\n", text)
    return found[0] if found else "\n"


def with_paragraph(text: str, paragraph: str) -> str:
    """Add lines at the end, after a blank one. A last line end stays missing, so that this can be undone."""
    end = line_end(text)
    paragraph = paragraph.replace("\n", end)
    if not text:
        return paragraph + end
    return text + end + paragraph + end if text.endswith("\n") else text + end * 2 + paragraph


def without_paragraph(text: str, start: int, stop: int) -> str:
    """Take out whole lines, with the blank one that set them apart."""
    before, after = text[:start], text[stop:]
    if not text[:stop].endswith("\n"):
        return re.sub(r"(\r?\n){1,2}\Z", "", before)
    if not before:
        return re.sub(r"\A\r?\n", "", after)
    return re.sub(r"(?<=\n)\r?\n\Z", "", before) + after


def signed(text: str, comment: str) -> str:
    """`comment` is a comment in the file's language, with `{}` for its words."""
    line = comment.format(f"`pillbox setup` updates this file until you edit it. {zlib.crc32(text.encode()):08x}")
    return f"{text}\n{line}\n"


def is_unedited(text: str, comment: str) -> bool:
    text = unix_lines(text)
    without_last_line = text.removesuffix("\n").rpartition("\n")[0]
    return text == signed(without_last_line, comment)

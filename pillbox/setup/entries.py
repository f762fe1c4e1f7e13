"""An entry is one thing that `pillbox setup` puts into one file: a server, a hook, a skill."""

import re
import zlib
from dataclasses import dataclass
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


@dataclass(frozen=True)
class WholeFile:
    """A file that is all ours, such as a skill. A checksum in its last line shows whether someone has edited it.

    `comment` is a comment in the file's language, with `{}` for its words.
    """

    path: Path
    noun: str
    content: str
    comment: str

    def is_in(self, text: str) -> bool:
        return bool(text.strip())

    def is_complete(self, text: str) -> bool:
        return self.is_in(text)

    def added(self, text: str) -> str:
        return text if self._is_edited(text) else self._signed(self.content).replace("\n", line_end(text))

    def removed(self, text: str) -> str:
        if self._is_edited(text):
            raise Unsafe("someone has edited it")
        return ""

    def _signed(self, content: str) -> str:
        checksum = zlib.crc32(content.encode())
        line = self.comment.format(f"`pillbox setup` updates this file until you edit it. {checksum:08x}")
        return f"{content}\n{line}\n"

    def _is_edited(self, text: str) -> bool:
        text = unix_lines(text)
        without_last_line = text.removesuffix("\n").rpartition("\n")[0]
        return self.is_in(text) and text != self._signed(without_last_line)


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

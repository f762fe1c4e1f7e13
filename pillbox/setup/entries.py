"""An entry is one thing that `pillbox setup` puts into one file: a server, a hook, a skill."""

import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pillbox.format.text import unix_lines

_SIGNATURE = "`pillbox setup` updates this file until you edit it."
# What a formatter such as Prettier adds, drops or swaps.
_LAYOUT = re.compile(r"""[\s"';,()]""")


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

    `comment` is a comment in the file's language, with `{}` for its words. `released` has the checksums of
    versions whose last line cannot vouch for them once they are reformatted.
    """

    path: Path
    noun: str
    content: str
    comment: str
    released: tuple[str, ...] = ()

    def is_in(self, text: str) -> bool:
        return bool(text.strip())

    def added(self, text: str) -> str:
        if self.is_edited(text) or _checksum(text) == _checksum(self._signed()):
            return text
        return self._signed().replace("\n", line_end(text))

    def removed(self, text: str) -> str:
        if self.is_edited(text):
            raise Unsafe("someone has edited it")
        return ""

    def is_edited(self, text: str) -> bool:
        """Running a formatter is no edit."""
        content, _, last_line = unix_lines(text).rstrip().rpartition("\n")
        # Release 2 signed the exact bytes.
        checksums = [_checksum(content), f"{zlib.crc32(content.encode()):08x}"]
        if _checksum(content) in self.released:
            return _SIGNATURE not in last_line
        return self.is_in(text) and last_line not in map(self._last_line, checksums)

    def _signed(self) -> str:
        return f"{self.content}\n{self._last_line(_checksum(self.content))}\n"

    def _last_line(self, checksum: str) -> str:
        return self.comment.format(f"{_SIGNATURE} {checksum}")


def _checksum(text: str) -> str:
    return f"{zlib.crc32(_LAYOUT.sub('', text).encode()):08x}"


def line_end(text: str) -> str:
    found = re.search(r"\r\n|\n", text)
    return found[0] if found else "\n"


def with_paragraph(text: str, paragraph: str) -> str:
    """Add lines at the end, after a blank one. A last line end stays missing, so that this can be undone."""
    if text.endswith("\r"):
        raise Unsafe("it ends in a lone carriage return, where a line end should be LF or CRLF")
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

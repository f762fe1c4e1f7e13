"""What each format declares, and the file that it is shown."""

import gzip
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import ClassVar

from pillbox.format import text
from pillbox.format.text import Unreadable
from pillbox.importers import outlines
from pillbox.importers.batch import Batch, Source
from pillbox.importers.markdown import Document
from pillbox.importers.rows import Row, from_json

# In bytes.
MAX_TEXT = 16 << 20
MAX_JSON = 64 << 20
MAX_EXPANDED = 64 << 20

_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc", *outlines.LANGUAGES)
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_GZIP = b"\x1f\x8b"
_JSON_OR_GZIP = re.compile(_GZIP + rb"|[\xef\xbb\xbf\xff\xfe\s]*(?:[\[{]|$)")


class Candidate:
    """A source on its way down the list of importers. It is parsed once, and only if an importer asks."""

    def __init__(self, source: Source, batch: Batch) -> None:
        self.source = source
        self.file_name = source.path.name.lower()
        self.batch = batch
        self._first_row: Row | None = None
        self._later_rows: Iterator[Row] | None = None

    @cached_property
    def is_markdown(self) -> bool:
        """AsciiDoc and reStructuredText count, since `document` reads them too."""
        return self.source.path.suffix.lower() in _MARKDOWN_SUFFIXES or self.source.is_instructions

    @cached_property
    def document(self) -> Document:
        return Document(self.source, self.text())

    @cached_property
    def start(self) -> bytes:
        """Enough to tell its format by."""
        try:
            with self.source.path.open("rb") as file:
                return file.read(4096)
        except OSError as error:
            raise cannot_read(error) from error

    @cached_property
    def text_start(self) -> bytes:
        """`start` without the zero bytes of UTF-16, so that a word is found in either encoding."""
        return self.start.replace(b"\0", b"")

    @property
    def is_expected(self) -> bool:
        """Whether the user named it, or it has a name that only a memory tool gives."""
        return bool(self.source.named) or self.file_name == "pillbox.db" or self.file_name.endswith(".jsonl.gz")

    @property
    def may_be_private(self) -> bool:
        """Whether git's ignoring it is a reason to leave it out. A database is ignored because it is binary."""
        return self.is_markdown or self.file_name.endswith((*_JSON_SUFFIXES, ".jsonl.gz"))

    @property
    def may_be_data(self) -> bool:
        return not self.is_markdown and (self.is_expected or self.file_name.endswith(_JSON_SUFFIXES))

    @property
    def is_json(self) -> bool:
        return self.may_be_data and (self.file_name.endswith(".gz") or bool(_JSON_OR_GZIP.match(self.text_start)))

    def mentions(self, *words: str) -> bool:
        """Whether it is JSON that may hold one of these keys or values.

        A project is full of other JSON, some of it huge or broken. So a file that was merely found in a
        folder is worth parsing only if one of the words is near its start.
        """
        if not self.is_json:
            return False
        return self.is_expected or any(f'"{word}"'.lower().encode() in self.text_start.lower() for word in words)

    def first_row(self, limit: int = MAX_JSON) -> Row | None:
        """The first JSON record, if there is one. The first call reads the file, within its `limit` of bytes."""
        if self._later_rows is None:
            self._later_rows = from_json(self.text(limit))
            self._first_row = next(self._later_rows, None)
        return self._first_row

    def rows(self) -> Iterator[Row]:
        """Every JSON record. They are parsed as they are asked for, so only one pass is possible."""
        first = self.first_row()
        return chain([first] if first else [], self._later_rows or [])

    def text(self, limit: int = MAX_TEXT) -> str:
        """The whole file, unzipped and decoded, with Unix line ends. `limit` is in bytes."""
        path = self.source.path
        try:
            require_size(path.stat().st_size, limit)
            data = _expanded(path, min(limit, MAX_EXPANDED)) if self.start.startswith(_GZIP) else path.read_bytes()
        except OSError as error:
            raise cannot_read(error) from error
        self.batch.count_bytes(len(data))
        return text.plain(data, self.batch.encoding, advice=text.IMPORT_ADVICE)


class Importer(ABC):
    """One format. Each import makes a new instance, which can keep what it reads until `finish`."""

    # Completes the sentence "Pillbox imports ...".
    description: ClassVar[str]

    def __init__(self, batch: Batch) -> None:
        self.batch = batch

    @abstractmethod
    def recognises(self, candidate: Candidate) -> bool: ...

    @abstractmethod
    def read(self, candidate: Candidate) -> None:
        """Add what the file holds to the batch, or keep it for `finish`. Raises `Unreadable` for a bad file."""

    def finish(self) -> None:  # noqa: B027
        """Runs after the last file, for a format whose files refer to each other."""


def require_size(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable("The file is over the limit of {limit:,} MiB. Split it.", limit=limit >> 20)


def cannot_read(error: OSError) -> Unreadable:
    return Unreadable("The file cannot be read: {strerror}. Check its permissions.", strerror=error.strerror)


def _expanded(path: Path, limit: int) -> bytes:
    try:
        with gzip.open(path) as file:
            data = file.read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Unreadable("The gzip data is damaged or cut short ({error}). Get a whole copy.", error=error) from error
    if len(data) > limit:
        raise Unreadable("The file expands past the limit of {limit} MiB. Split it.", limit=limit >> 20)
    return data

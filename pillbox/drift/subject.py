"""What a pill is about, and whether that differs between two versions of a file."""

import re
from functools import cached_property
from typing import Literal

from pillbox.drift import names
from pillbox.drift.outline import Definition, Line, Outline
from pillbox.format.text import digest
from pillbox.model import Pill

# A name that more definitions than this share, such as `get`, stands for none of them.
_MOST_MATCHES = 2
# In lines. So short a file is about one thing, as `.nvmrc` is. A binary file counts as one line.
_SHORT = 10
# In place of a symbol: the lines that hold one of the pill's names, or all lines.
LINES = ""

Difference = Literal["changed", "gone"]


class Subject:
    def __init__(self, pill: Pill) -> None:
        self._text = f"{pill.title}\n{pill.content}"
        self._symbols = [
            (file, entry[len(file) + 1 :])
            for entry in pill.symbols
            for file in pill.files
            if entry.startswith(f"{file}#")
        ]
        # Release 1 stored `a.py#f` in `files` as it came.
        self._symbols += [split(file) for file in pill.files]
        # A file that was taken out of `files` while the pill was flagged for it is still in `symbols`.
        self.files = tuple(dict.fromkeys([*pill.files, *(entry for entry in pill.symbols if "#" not in entry)]))
        # Stands for all of the above in a cache.
        self.key = digest([self._text, *pill.files, *pill.symbols])

    @cached_property
    def _mentions(self) -> set[str]:
        return names.dotted_in_pill(self._text)

    @cached_property
    def _names(self) -> set[str]:
        return names.in_pill(self._text) | {symbol.rpartition(".")[2] for _, symbol in self._symbols if symbol}

    @property
    def has_names(self) -> bool:
        return bool(self._names)

    def may_be_in(self, source: bytes) -> bool:
        """A quick test, which spares the parser."""
        return not self._names or any(name.encode() in source for name in self._names)

    def symbols_in(self, path: str, outline: Outline) -> set[str]:
        """The definitions that the pill names, or that it was cited with."""
        defined = {definition.name for definition in outline.definitions}
        tests = {definition.name for definition in outline.definitions if definition.is_test}
        by_last_part: dict[str, list[str]] = {}
        for name in defined:
            by_last_part.setdefault(name.rpartition(".")[2], []).append(name)

        def matching(mention: str) -> list[str]:
            candidates = by_last_part.get(mention.rpartition(".")[2], [])
            found = [name for name in candidates if f".{name}".endswith(f".{mention}")]
            # A test is often named after the function that it tests.
            found = [name for name in found if name not in tests] or found
            return found if len(found) <= _MOST_MATCHES else [name for name in found if name == mention]

        found = {name for file, symbol in self._symbols if symbol and file == path for name in matching(symbol)}
        for mention in self._mentions:
            found.update(matching(mention) or [name for part in mention.split(".") for name in matching(part)])
        return found

    def lines_in(self, outline: Outline) -> list[Line]:
        """Those that hold one of the pill's names."""
        return [line for line in outline.lines if not self._names.isdisjoint(names.in_code(line.text))]

    def differences(self, path: str, then: Outline, now: Outline, *, cited: bool = True) -> dict[str, Difference]:
        """By symbol, or under `LINES`. A file that is not `cited` itself lies in a cited folder."""
        if then.is_parsed and now.is_parsed and (symbols := self.symbols_in(path, then) | self.symbols_in(path, now)):
            return {
                symbol: "changed" if definitions(now, symbol) else "gone"
                for symbol in sorted(symbols)
                if digest_of(then, symbol) != digest_of(now, symbol)
            }
        before, after = self._watched_lines(path, then, now, cited=cited)
        return {} if [line.text for line in before] == [line.text for line in after] else {LINES: "changed"}

    def _watched_lines(
        self, path: str, then: Outline, now: Outline, *, cited: bool = True
    ) -> tuple[list[Line], list[Line]]:
        """Those that hold one of the pill's names. Where none does, it is all lines in three cases."""
        before, after = self.lines_in(then), self.lines_in(now)
        is_short = cited and any(0 < len(outline.lines) <= _SHORT for outline in (then, now))
        has_lost_its_symbol = any(symbol and file == path for file, symbol in self._symbols)
        if not (before or after) and (not self.has_names or is_short or has_lost_its_symbol):
            return then.lines, now.lines
        return before, after

    def state(self, path: str, outline: Outline) -> str:
        """A digest of all that the pill is about in one version of a file."""
        if symbols := self.symbols_in(path, outline):
            return digest(digest_of(outline, symbol) for symbol in sorted(symbols))
        return digest(line.text for line in self._watched_lines(path, outline, outline)[0])


def split(citation: str) -> tuple[str, str]:
    """`a.py#Class.method` or `a.py::Class::method`, as its path and its dotted symbol."""
    path, *parts = re.split(r"(?<!\.)#|::", citation)
    return path, ".".join(parts)


def definitions(outline: Outline, symbol: str) -> list[Definition]:
    """Several if it is overloaded."""
    return [definition for definition in outline.definitions if definition.name == symbol]


def digest_of(outline: Outline, symbol: str) -> str:
    return " ".join(definition.digest for definition in definitions(outline, symbol))

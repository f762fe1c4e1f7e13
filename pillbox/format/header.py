"""Reads the header of a file line by line.

A YAML loader would refuse `title: Cache: why`, cut `title: Fix #12` short, follow aliases and accept
a key twice. So lines are grouped by key here, and YAML reads only what is quoted or spans lines.
"""

import re
from datetime import datetime
from typing import NamedTuple

from pillbox.errors import Message
from pillbox.format import dates, scalars
from pillbox.format.text import Unreadable, refuse_conflicts

MAX_LINES = 5_000

_OPENING = re.compile(r"([\s\ufeff]*+)---[^\S\n]*+(?:\n|\Z)")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[^\S\n]*+$\n?", re.MULTILINE)
_INDENTED_CLOSING = re.compile(r"^[^\S\n]*+---[^\S\n]*+$\n?", re.MULTILINE)
_DOCUMENT_MARK = re.compile(r"(?:---|\.\.\.|%YAML [\d.]++)\s*+$")
_KEY_LIKE = re.compile(r"\w++:(?:\s|$)")
_FINISHED = re.compile(r"""[^"'\[{|>&!#]|(?:"[^"]*+"|'[^']*+'|\[[^\[\]]*+\])\s*+(?:#|$)""")
_KEY = re.compile(r"""(["']?)([\w$@<][^:"']{0,99})\1[ \t]*:(.*)""")
# Any backslash but those that YAML writers put in a path: before a quote or a character's code, and where a line wraps.
_SEPARATOR = re.compile(r'\\\\|\\(?!["\s]|$|x[A-F][0-9A-F]|u[0-9a-fA-F]{4}|U00[0-9a-fA-F]{6})')
_NULL = frozenset({"null", "~"})
_TRUE = frozenset({"true", "yes", "y", "on", "1"})
_FALSE = frozenset({"false", "no", "n", "off", "0", "", *_NULL})


class Entry(NamedTuple):
    """A key's lines: `start` counts from 0 in the file, and `rest` is what follows the first line."""

    start: int
    value: str
    rest: list[str]

    @property
    def source(self) -> str:
        return "\n".join([self.value, *self.rest])


class Header:
    """The keys and the body of a text with Unix line ends. Reading a value may add to `warnings`."""

    def __init__(self, text: str, *, fenced: bool = True) -> None:
        refuse_conflicts(text)
        self.entries: dict[str, Entry] = {}
        self.warnings: list[tuple[int, str]] = []
        self.fences: tuple[int, int] | None = None
        self.body = text
        self.indent = ""
        if not fenced:
            self._group(["" if _DOCUMENT_MARK.match(line) else line for line in text.split("\n", MAX_LINES)], 0)
        elif opening := _OPENING.match(text):
            first = text.count("\n", 0, opening.end() - 1)
            indented = opening[1].endswith((" ", "\t"))
            closing = (_INDENTED_CLOSING if indented else _CLOSING).search(text, opening.end())
            if closing is None:
                raise Unreadable("The header is never closed. End it with a line of `---`.", first + 1)
            lines = text[opening.end() : closing.start()].split("\n")
            self.fences = first, first + len(lines)
            self.body = text[closing.end() :]
            self._group(lines, first + 1)

    def _group(self, lines: list[str], offset: int) -> None:
        if len(lines) > MAX_LINES:
            raise Unreadable(
                "The header is over the limit of {max_lines:,} lines. Shorten it.", offset + 1, max_lines=MAX_LINES
            )
        entry, in_comment = None, False
        for number, line in enumerate(lines, offset):
            bare = line.lstrip()
            depth = len(line) - len(bare)
            if not bare:
                continue
            in_comment = bare[0] == "#" and (in_comment or not entry or depth <= len(self.indent) or _has_ended(entry))
            if in_comment:
                continue
            if entry is None or (depth < len(self.indent) and bare[0] not in "-]}"):
                self.indent = line[:depth]
            elif depth > len(self.indent) or bare[0] in "-]}":
                if not (":" in bare and _is_stray_key(entry, bare, depth)):
                    entry.rest.extend(lines[entry.start + len(entry.rest) + 1 - offset : number + 1 - offset])
                    continue
                message = Message(
                    "This indented line is read as a key of its own. "
                    "Line it up with the others; or, if it goes on from the line above, put both in quotes."
                )
                self.warnings.append((number + 1, message))
            key, colon, value = bare.partition(":")
            if not (colon and key.isidentifier() and len(key) <= 100):
                if (match := _KEY.match(bare)) is None:
                    raise Unreadable("This line of the header is not `key: value`. Fix or remove it.", number + 1)
                key, value = match[2].rstrip(), match[3]
            key = key.lower()
            if key in self.entries:
                raise Unreadable(
                    "The key `{key}` is also on line {other_key}. Keep one.",
                    number + 1,
                    key=key,
                    other_key=self.line(key),
                )
            entry = self.entries[key] = Entry(number, value.strip(), [])
        self._refuse_aliases()

    def _refuse_aliases(self) -> None:
        anchors: set[str] = set()
        for entry in self.entries.values():
            if entry.rest or entry.value[:1] in ("&", "*", "[", "{"):
                source = entry.source
                if "&" in source or "*" in source or source.count("[") + source.count("{") > 10:
                    defined, used = scalars.references(source, entry.start + 1)
                    anchors |= defined
                    if anchors & used:
                        raise Unreadable("YAML aliases are not read. Write the value out.", entry.start + 1)

    def line(self, key: str) -> int:
        return self.entries[key].start + 1 if key in self.entries else 1

    def warn(self, key: str, message: str, /, **arguments: object) -> None:
        self.warnings.append((self.line(key), Message(message, **arguments)))

    def text(self, key: str) -> str:
        entry = self.entries.get(key)
        if entry is None:
            return ""
        if not entry.rest:
            return self._scalar(key, entry.value, entry.start + 1).strip()
        if entry.value[:1] not in "\"'[{|>&!#" and not any(line.lstrip()[:2] == "- " for line in entry.rest):
            wrapped = (scalars.split_comment(line.strip())[0] for line in (entry.value, *entry.rest))
            return self._scalar(key, " ".join(filter(None, wrapped)), entry.start + 1)
        value = scalars.load(entry.source, entry.start + 1)
        if isinstance(value, list):
            return ", ".join(value)
        if value is None:
            raise Unreadable("`{key}` must be one piece of text. Put it in quotes.", entry.start + 1, key=key)
        return value.strip()

    def _scalar(self, key: str, raw: str, line: int) -> str:
        if scalars.is_plain(raw):
            return raw
        value, needs_quotes = scalars.read(raw, line)
        if needs_quotes:
            advice = Message(
                "Other YAML readers will misread `{key}`. Put it in quotes: {value}",
                key=key,
                value=scalars.write(value[:300]),
            )
            self.warnings.append((line, advice))
        elif "\n" in value or "\r" in value:
            advice = Message(
                "In double quotes, the \\n or \\r in `{key}` ends a line. For a backslash, use single quotes.", key=key
            )
            self.warnings.append((line, advice))
        return value

    def optional(self, key: str) -> str:
        """Text for which an unquoted `null` means that there is none, as YAML writers have it."""
        entry = self.entries.get(key)
        return "" if entry is None or (entry.value.lower() in _NULL and not entry.rest) else self.text(key)

    def word(self, key: str) -> str:
        """A value in which `#` can only start a comment."""
        return self.optional(key).partition(" #")[0].strip() if key in self.entries else ""

    def paths(self, key: str) -> list[str]:
        """Items in which a backslash parts folders, even in quotes, where YAML would read `\\t` as a tab."""
        entry = self.entries.get(key)
        if entry and "\\" in entry.source:
            value, *rest = (_SEPARATOR.sub("/", line) for line in (entry.value, *entry.rest))
            self.entries[key] = Entry(entry.start, value, rest)
        return self.items(key)

    def items(self, key: str) -> list[str]:
        entry = self.entries.get(key)
        if entry is None:
            return []
        line = entry.start + 1
        # As Pillbox writes a list, which is nearly every list.
        if not entry.value and all(raw.startswith("  - ") for raw in entry.rest):
            return [item for number, raw in enumerate(entry.rest, line + 1) if (item := self.item(key, raw, number))]
        first = scalars.split_comment(entry.value)[0]
        if (first or "".join(entry.rest).lstrip()).startswith("["):
            listed = scalars.load(entry.source, line)
            if isinstance(listed, list):
                return [item for item in listed if item]
            typed = self._scalar(key, " ".join(" ".join([first, *entry.rest]).split()), line)
            return scalars.split_commas(typed[1:-1] if typed.endswith("]") else typed)
        if not entry.rest:
            return scalars.split_commas(self.optional(key).removeprefix("- "))
        if (wrapped := _wrapped_item(entry.rest)) is not None:
            if isinstance(listed := scalars.load(entry.source, line), list):
                return [item for item in listed if item]
            raise Unreadable(
                "Each item of `{key}` needs its own line that starts with `- `.", line + 1 + wrapped, key=key
            )
        found: list[str] = []
        for number, raw in enumerate(["" if first[:1] in "|>" else first, *entry.rest], line):
            bare = raw.strip()
            if bare[:1] == "-" or bare[:2] == "* ":
                found.append(self.item(key, bare, number))
            elif bare[:1] not in "#":
                found += scalars.split_commas(self._scalar(key, bare, number))
        return [item for item in found if item]

    def item(self, key: str, raw: str, line: int) -> str:
        """The value on a line of a list, after its dash."""
        return self._scalar(key, raw.strip()[1:].lstrip(), line)

    def flag(self, key: str) -> bool:
        value = self.word(key).lower()
        if value not in _TRUE and value not in _FALSE:
            raise Unreadable("`{key}` must be true or false, not `{value}`.", self.line(key), key=key, value=value[:40])
        return value in _TRUE

    def time(self, key: str) -> datetime | None:
        value = self.word(key)
        if not value:
            return None
        try:
            moment = dates.read_time(value)
        except dates.BadDate as error:
            self.warn(
                key,
                "`{key}: {value}` {error}. Write it like 2026-12-25T10:04:11Z.",
                key=key,
                value=value[:40],
                error=error.reason,
            )
            return None
        if not dates.is_iso(value):
            self.warn(
                key,
                "`{key}: {value}` is read as {moment}. Write it that way.",
                key=key,
                value=value[:40],
                moment=dates.write_time(moment),
            )
        return moment


def _has_ended(entry: Entry) -> bool:
    """False in a block or an open quotation, where `#` starts no comment."""
    opener = entry.value[:1]
    if opener in ('"', "'"):
        return bool(scalars.QUOTED.match(opener + entry.rest[-1] if entry.rest else entry.value))
    return opener not in ("|", ">")


def _wrapped_item(lines: list[str]) -> int | None:
    """The first line of a list that is no item by itself: it goes on from the one above, or is a key."""
    dash = None
    for number, line in enumerate(lines):
        bare = line.lstrip()
        if bare[:1] == "-":
            dash = len(line) - len(bare)
        elif bare[:1] not in "#" and (_KEY_LIKE.match(bare) or (dash is not None and len(line) - len(bare) > dash)):
            return number
    return None


def _is_stray_key(above: Entry, bare: str, depth: int) -> bool:
    """`key: value` indented by accident. YAML allows no such line under a finished value, or among a list's items."""
    if not _KEY_LIKE.match(bare):
        return False
    if not above.rest:
        return bool(_FINISHED.match(above.value))
    first = above.rest[0]
    return not above.value and first.lstrip().startswith("- ") and depth <= first.index("-")

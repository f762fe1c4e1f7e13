"""Writes headers. An edit changes the lines of its own fields and no others."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from pillbox.errors import invalid
from pillbox.format import scalars, text
from pillbox.format.dates import write_time
from pillbox.format.fields import BY_NAME
from pillbox.format.header import Entry, Header

Value = str | bool | datetime | tuple[str, ...] | None

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")


def compose(fields: Mapping[str, Value], content: str = "") -> bytes:
    lines = [line for key, value in fields.items() for line in _lines(key, value)]
    return "\n".join(["---", *lines, "---", *_body(content), ""]).encode()


def edit(data: bytes, fields: Mapping[str, Value], order: Sequence[str], content: str | None = None) -> bytes:
    """The file with `fields` set, or removed where they are empty, and with `content` if it is given."""
    source, encoding = text.decode(data)
    mark = "\ufeff" if source.startswith("\ufeff") else ""
    lines: list[str] = _LINE.findall(source.lstrip("\ufeff"))
    end = (lines[0][len(lines[0].rstrip("\r\n")) :] if lines else "") or "\n"
    if _header(lines).fences is None:
        lines[:0] = [f"---{end}", f"---{end}", end]
    others = _other_keys(lines, fields)
    for key, value in fields.items():
        header = _header(lines)
        if entry := header.entries.get(key):
            start, stop = entry.start, entry.start + 1 + len(entry.rest)
            fresh = _replacement(header, key, entry, value)
        else:
            start = stop = _place(header, order[: order.index(key)])
            fresh = [header.indent + line for line in _lines(key, value)]
        lines[start:stop] = [line + end for line in fresh]
    if _other_keys(lines, fields) != others:
        raise invalid("This edit would change another key, as the header is unevenly indented. Line its keys up first.")
    if content is not None and (fences := _header(lines).fences):
        lines[fences[1] :] = [line + end for line in ["---", *_body(content)]]
    elif _has_needless_header(lines):
        del lines[:3]
    return text.encode(mark + "".join(lines), encoding)


def _has_needless_header(lines: list[str]) -> bool:
    """One that an edit gave to a hand-written note, and another has emptied."""
    if [line.strip("\r\n") for line in lines[:3]] != ["---", "---", ""]:
        return False
    # Without it, an opening that looks like a header would be read as one.
    opening = "".join(lines[3:18]).lstrip()
    return bool(opening) and not opening.startswith(("--", "+++")) and "id: " not in opening


def _header(lines: list[str]) -> Header:
    return Header(text.unix_lines("".join(lines)))


def _other_keys(lines: list[str], fields: Mapping[str, Value]) -> dict[str, str]:
    return {key: entry.source for key, entry in _header(lines).entries.items() if key not in fields}


def _place(header: Header, earlier: Sequence[str]) -> int:
    """The line for a new key: below the keys that come before it."""
    above = [header.entries[key] for key in earlier if key in header.entries]
    top = header.fences[0] + 1 if header.fences else 0
    return max((entry.start + 1 + len(entry.rest) for entry in above), default=top)


def _replacement(header: Header, key: str, entry: Entry, value: Value) -> list[str]:
    """A field's new lines, with the comments that its old ones had."""
    fresh = [header.indent + line for line in _lines(key, value)]
    if comment := scalars.split_comment(entry.value)[1]:
        # With a space after the `#`, or it would be read as part of an unquoted value.
        comment = re.sub(r"^#(?=\S)", "# ", comment.lstrip())
        fresh[:1] = [f"{fresh[0]} {comment}" if fresh else header.indent + comment]
    old_items = [line for line in entry.rest if line.lstrip().startswith("- ")]
    if isinstance(value, tuple) and value and old_items:
        whole = len(old_items) == sum(line.lstrip()[:1] not in "#" for line in entry.rest)
        typed = {header.item(key, line, entry.start): line for line in old_items if whole}
        indent = old_items[0][: old_items[0].index("-")]
        fresh[1:] = [typed.get(item, f"{indent}- {scalars.write(item)}") for item in value]
    if entry.value[:1] not in ("|", ">", '"', "'"):
        fresh[1:1] = [line for line in entry.rest if line.lstrip().startswith("#")]
    return fresh


def _lines(key: str, value: Value) -> list[str]:
    if isinstance(value, bool):
        return [] if value == BY_NAME[key].default else [f"{key}: {'true' if value else 'false'}"]
    if not value:
        return []
    if isinstance(value, tuple):
        return [f"{key}:", *(f"  - {scalars.write(item)}" for item in value)]
    if isinstance(value, datetime):
        return [f"{key}: {write_time(value)}"]
    return [f"{key}: {scalars.write(value)}"]


def _body(content: str) -> list[str]:
    return ["", *text.escape_markers(content).split("\n")] if content else []

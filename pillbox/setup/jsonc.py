"""Edits JSON that may have comments and trailing commas. Every character outside the edit stays."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from pillbox.format.text import line_at
from pillbox.setup.entries import Unsafe, line_end

Keys = tuple[str | int, ...]

_COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)\*/"
_GAP = re.compile(rf"(?:[ \t\r\n]++|{_COMMENT})*+")
_REST_OF_LINE = re.compile(rf"(?:[ \t]++|{_COMMENT})*+")
_SCALAR = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|-?[0-9][0-9.eE+-]*+|true|false|null')
_DEEPEST = 100


@dataclass
class _Node:
    """A value at `start:stop`. `lead` is where its key starts, and `comma` where the one after it is."""

    value: Any
    start: int
    stop: int = 0
    lead: int = 0
    key: str | int = 0
    comma: int | None = None
    children: list["_Node"] = field(default_factory=list)


def load(text: str) -> dict[str, Any]:
    settings: dict[str, Any] = {} if _is_blank(text) else _parse(text).value
    return settings


def put(text: str, keys: Keys, value: object) -> str:
    """Set a value, making what leads to it. An index past the end of a list appends."""
    if _is_blank(text):
        end = line_end(text)
        text += f"{end * bool(text and not text.endswith(end))}{{}}{end}"
    trail = _trail(text, keys)
    node, missing = trail[-1], keys[len(trail) - 1 :]
    if not missing:
        return text[: node.start] + _render(text, value, _indent_at(text, node.lead)) + text[node.stop :]
    for key in reversed(missing[1:]):
        value = {key: value} if isinstance(key, str) else [value]
    return _insert(text, node, f"{json.dumps(missing[0])}: " if isinstance(missing[0], str) else "", value)


def drop(text: str, keys: Keys) -> str:
    """Remove a value that is there, and whatever this leaves empty: at last, the whole text."""
    *_, parent, node = _trail(text, keys)
    start, stop = node.lead, node.stop
    spans = []
    if node.comma is not None:
        spans.append((node.comma, node.comma + 1))
    elif len(parent.children) > 1 and (comma := parent.children[-2].comma):
        spans.append((comma, comma + 1))
    space = len(text[:start].rstrip())
    # Joining lines would move what follows into a `//` comment above.
    if "\n" not in text[space:start]:
        start = space
    elif re.match(r"[ \t]*,?[ \t]*\r?\n", text[stop:]):
        start = text.rindex("\n", 0, start)
        start -= text[start - 1] == "\r"
    for begin, end in sorted([*spans, (start, stop)], reverse=True):
        text = text[:begin] + text[end:]
    parent = _trail(text, keys[:-1])[-1]
    if text[parent.start + 1 : parent.stop - 1].strip():
        return text
    if len(keys) > 1:
        return drop(text, keys[:-1])
    before, after = text[: parent.start], text[parent.stop :]
    return f"{before}{{}}{after}" if (before + after).strip() else ""


def _insert(text: str, parent: _Node, label: str, value: object) -> str:
    last = parent.children[-1] if parent.children else None
    trailing = "," if last and last.comma else ""
    anchor = parent.start + 1 if last is None else last.comma + 1 if last.comma else last.stop
    if last and "\n" not in text[parent.start : last.lead]:
        addition = f" {label}{json.dumps(value, ensure_ascii=False)}{trailing}"
        place = anchor
    else:
        outer = _indent_at(text, parent.start)
        indent = _indent_at(text, last.lead) if last else outer + _unit(text)
        addition = f"{line_end(text)}{indent}{label}{_render(text, value, indent)}{trailing}"
        # A comment at the end of a line stays with the value before it.
        place = _skip(_REST_OF_LINE, text, anchor) if last else len(text[: parent.stop - 1].rstrip())
        if last is None and "\n" not in text[place : parent.stop]:
            addition += line_end(text) + outer
    comma = "," if last and not last.comma else ""
    return text[:anchor] + comma + text[anchor:place] + addition + text[place:]


def _render(text: str, value: object, indent: str) -> str:
    lines = json.dumps(value, indent=_unit(text), ensure_ascii=False)
    # A list of words goes on one line, as Prettier would put it.
    lines = re.sub(r'\[\n\s*((?:".*",?\n\s*)+)\]', lambda words: f"[{_one_line(words[1])}]", lines)
    return lines.replace("\n", line_end(text) + indent)


def _one_line(lines: str) -> str:
    return " ".join(line.strip() for line in lines.strip().split("\n"))


def _unit(text: str) -> str:
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _trail(text: str, keys: Keys) -> list[_Node]:
    """The nodes from the top along `keys`, as far as they exist."""
    trail = [_parse(text)]
    for key in keys:
        node = trail[-1]
        if not isinstance(node.value, dict if isinstance(key, str) else list):
            kind = "an object" if isinstance(key, str) else "a list"
            raise Unsafe(f"`{node.key}` on line {line_at(text, node.lead)} is not {kind}")
        found = [child for child in node.children if child.key == key]
        if len(found) > 1:
            raise Unsafe(f"`{key}` is there a second time on line {line_at(text, found[1].lead)}")
        if not found:
            break
        trail += found
    return trail


def _is_blank(text: str) -> bool:
    return _skip(_GAP, text, 0) == len(text)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _parse(text: str) -> _Node:
    top = _value(text, _skip(_GAP, text, 0), 0)
    if (position := _skip(_GAP, text, top.stop)) < len(text):
        raise _invalid(text, position)
    if not isinstance(top.value, dict):
        raise Unsafe("it is not a JSON object")
    return top


def _value(text: str, start: int, depth: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None or depth > _DEEPEST:
        stop = _skip(_SCALAR, text, start)
        try:
            return _Node(json.loads(text[start:stop]), start, stop)
        except ValueError:
            raise _invalid(text, start) from None
    children: list[_Node] = []
    position = _skip(_GAP, text, start + 1)
    while not text.startswith(closer, position):
        if children and children[-1].comma is None:
            raise _invalid(text, position)
        lead = position
        key: str | int = len(children)
        if closer == "}":
            name = _value(text, position, depth + 1)
            position = _skip(_GAP, text, name.stop)
            if not isinstance(name.value, str) or not text.startswith(":", position):
                raise _invalid(text, position)
            key, position = name.value, _skip(_GAP, text, position + 1)
        child = _value(text, position, depth + 1)
        child.lead, child.key = lead, key
        children.append(child)
        position = _skip(_GAP, text, child.stop)
        if text.startswith(",", position):
            child.comma, position = position, _skip(_GAP, text, position + 1)
    value = {child.key: child.value for child in children} if closer == "}" else [child.value for child in children]
    return _Node(value, start, position + 1, children=children)


def _invalid(text: str, position: int) -> Unsafe:
    return Unsafe(f"line {line_at(text, position)} is not valid JSON")

"""Edits one table of a TOML file, such as `[mcp_servers.pillbox]`, and keeps every other line as it is."""

import json
import re
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit import TOMLDocument
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, Comment, InlineTable, Table, Whitespace

from pillbox.setup.entries import Unsafe, line_end, with_paragraph, without_paragraph

# Marks where a table was. No valid TOML has this character.
_GAP = "\0"


def load(text: str) -> dict[str, Any]:
    return _parse(text).unwrap()


def put(text: str, keys: tuple[str, str], values: dict[str, Any]) -> str:
    """Set these values in the table, and keep its others."""
    group, name = keys
    document, wanted = _parse(text), load(text)
    if not isinstance(wanted.setdefault(group, {}), dict):
        raise Unsafe(f"`{group}` is not a table")
    tables: Any = document.get(group, {})
    if name in tables:
        _update(tables[name], values)
        edited = _with_line_ends_of(text, document.as_string())
    elif isinstance(tables, InlineTable):
        tables[name] = values
        edited = document.as_string()
    else:
        edited = with_paragraph(text, tomlkit.dumps({group: {name: values}}).strip())
    wanted[group].setdefault(name, {}).update(values)
    return _checked(edited, wanted, group)


def drop(text: str, keys: tuple[str, str]) -> str:
    group, name = keys
    document, wanted = _parse(text), load(text)
    del wanted[group][name]
    # A group comes in several parts when other tables stand between its own.
    for key, part in document.body:
        if key == group and isinstance(part, Table | InlineTable):
            _drop_from(part, name)
    edited = document.as_string()
    while gap := re.search(rf"{_GAP}\n?", edited):
        edited = without_paragraph(edited, *gap.span())
    return _checked(edited, wanted, group)


def append(text: str, keys: tuple[str, str], item: dict[str, Any]) -> str:
    """Add a table to a list of tables, such as `[[hooks.SessionStart]]`, at the end of the file."""
    group, name = keys
    wanted = load(text)
    if not isinstance(wanted.setdefault(group, {}), dict) or not isinstance(wanted[group].setdefault(name, []), list):
        raise Unsafe(f"`{group}.{name}` is not a list of tables")
    wanted[group][name].append(item)
    return _checked(with_paragraph(text, tomlkit.dumps({group: {name: [item]}}).strip()), wanted, group)


def drop_item(text: str, keys: tuple[str, str], place: int) -> str:
    """Take a table out of a list of tables, with the tables inside it."""
    group, name = keys
    wanted = load(text)
    del wanted[group][name][place]
    if not wanted[group][name]:
        del wanted[group][name]
    # The header, and then each key or inner header. Comments after the last of them belong to the next table.
    header = rf"[ \t]*\[\[{group}\.{name}"
    line = rf"(?:[ \t]*(?:#.*)?\r?\n)*(?:{header}\.|[ \t]*[^\s\[#]).*\n?"
    tables = list(re.finditer(rf"^{header}\]\].*\n?(?:{line})*", text, re.MULTILINE))
    edited = without_paragraph(text, *tables[place].span()) if place < len(tables) else text
    return _checked(edited, wanted, group)


def _parse(text: str) -> TOMLDocument:
    try:
        document = tomlkit.parse(text)
        document.unwrap()  # Some keys that are there twice are noticed only now.
    except (TOMLKitError, ValueError, RecursionError) as error:
        raise Unsafe(f"it is not valid TOML: {error}") from error
    return document


def _update(table: Any, values: dict[str, Any]) -> None:
    following = _take_following(table)
    for key, value in values.items():
        if isinstance(value, list) and isinstance(table.get(key), Array):
            _update_list(table[key], value)
        else:
            table[key] = value
    if following:
        table.add(Whitespace(following, fixed=True))


def _update_list(items: Array, wanted: list[Any]) -> None:
    """Item by item, so that those which stay keep their comments."""
    changes = SequenceMatcher(None, list(map(str, items)), list(map(str, wanted))).get_opcodes()
    for action, start, stop, new_start, new_stop in reversed(changes):
        if action != "equal":
            for index in reversed(range(start, stop)):
                del items[index]
            for index, item in enumerate(wanted[new_start:new_stop], start):
                items.insert(index, item)


def _drop_from(part: Table | InlineTable, name: str) -> None:
    lines = part.value.body
    for place, (key, table) in enumerate(lines):
        if key == name and key is not None and isinstance(table, Table) and not key.is_dotted():
            following = _take_following(table)
            end = "\n" if table.as_string().endswith("\n") else ""
            lines[place] = (None, Whitespace(_GAP + end + following))
    # What is left has no header of its own: an inline table, or dotted keys.
    if any(key == name for key, _ in lines):
        del part[name]


def _take_following(table: object) -> str:
    """Take out the comments and blank lines after the last key. They belong to the next table, but not for tomlkit."""
    if not isinstance(table, Table):
        return ""
    lines = table.value.body
    following = ""
    while lines and isinstance(lines[-1][1], Comment | Whitespace):
        following = lines.pop()[1].as_string() + following
    return (_take_following(lines[-1][1]) if lines else "") + following


def _with_line_ends_of(original: str, edited: str) -> str:
    return re.sub(r"\r?\n", "\r\n", edited) if line_end(original) == "\r\n" else edited


def _checked(edited: str, wanted: dict[str, Any], group: str) -> str:
    """An edit counts only if it reads back as that change and no other."""

    def spelled(values: dict[str, Any]) -> str:
        # Compared as text, since `nan` differs from itself.
        return json.dumps(values, sort_keys=True, default=str)

    if spelled({group: {}} | load(edited)) != spelled(wanted):
        raise Unsafe(f"`{group}` is written in a way that an edit could damage")
    return edited

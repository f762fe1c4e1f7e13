"""Edits one table of a TOML file. An edit counts only if it reads back as that change and no other."""

import re
import tomllib
from collections.abc import Callable, Iterable
from contextlib import suppress
from difflib import SequenceMatcher
from functools import partial
from typing import Any

from pillbox.setup.entries import Unsafe, line_end, with_paragraph, without_paragraph


def load(text: str) -> dict[str, Any]:
    try:
        # Floats stay as they are written, since `nan` would differ from itself.
        return tomllib.loads(text, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise Unsafe(f"it is not valid TOML: {error}") from error


def put(text: str, keys: tuple[str, str], values: dict[str, Any]) -> str:
    """Set these values in the table, and keep its others."""
    import tomlkit

    group, name = keys
    wanted = load(text)
    if not isinstance(wanted.setdefault(group, {}), dict):
        raise Unsafe(f"`{group}` is not a table")
    if name in wanted[group] and len(values) > 1:
        # A new key and a changed one need different edits.
        for key, value in values.items():
            text = put(text, keys, {key: value})
        return text
    wanted[group].setdefault(name, {}).update(values)

    def change(tables: Any) -> None:
        if name not in tables:
            tables[name] = tomlkit.inline_table()
        for key, value in values.items():
            if isinstance(value, list) and isinstance(tables[name].get(key), list):
                _change_list(tables[name][key], value)
            else:
                tables[name][key] = value

    lines = tomlkit.dumps(values).strip()
    edits = [
        partial(with_paragraph, text, f"[{group}.{name}]\n{lines}"),
        partial(_extended, text, group, name, lines),
        partial(_edited, text, group, change),
    ]
    return _first_right(wanted, group, edits)


def drop(text: str, keys: tuple[str, str]) -> str:
    group, name = keys
    wanted = load(text)
    del wanted[group][name]
    rest = _cut(text, group, name)
    edits: list[Callable[[], str]] = [
        lambda: rest,
        partial(_edited, rest, group, lambda tables: tables.pop(name, None)),
    ]
    return _first_right(wanted, group, edits)


def _change_list(items: Any, wanted: list[Any]) -> None:
    """Item by item, so that those which stay keep their comments."""
    changes = SequenceMatcher(None, list(map(str, items)), list(map(str, wanted))).get_opcodes()
    for action, start, stop, new_start, new_stop in reversed(changes):
        if action != "equal":
            for index in reversed(range(start, stop)):
                del items[index]
            for index, item in enumerate(wanted[new_start:new_stop], start):
                items.insert(index, item)


def _table_pattern(group: str, name: str) -> re.Pattern[str]:
    """A table or one of its subtables, from the header to the last key."""
    keys = r"\.".join(rf"""[ \t]*(?:{key}|"{key}"|'{key}')[ \t]*""" for key in (group, name))
    header = rf"^[ \t]*\[{keys}[].].*\n?"
    return re.compile(rf"{header}(?:(?:[ \t\r]*(?:#.*)?\n)*+[ \t]*[^\s#[].*\n?)*", re.MULTILINE)


def _extended(text: str, group: str, name: str, lines: str) -> str:
    """By lines, since tomlkit would put them below the comments of the next table."""
    table = _table_pattern(group, name).search(text)
    if table is None:
        return text
    end = len(text[: table.end()].rstrip("\r\n"))
    return text[:end] + f"\n{lines}".replace("\n", line_end(text)) + text[end:]


def _cut(text: str, group: str, name: str) -> str:
    """By lines, since tomlkit would take the comments above the next table too."""
    table = _table_pattern(group, name)
    while found := table.search(text):
        text = without_paragraph(text, *found.span())
    return text


def _edited(text: str, group: str, change: Callable[[Any], object]) -> str:
    """For the forms that have no header of their own: inline tables and dotted keys."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        document = tomlkit.parse(text)
        change(document[group])
        edited = tomlkit.dumps(document)
    except TOMLKitError:
        return text
    return re.sub(r"\r?\n", "\r\n", edited) if line_end(text) == "\r\n" else edited


def _first_right(wanted: dict[str, Any], group: str, edits: Iterable[Callable[[], str]]) -> str:
    for edit in edits:
        with suppress(Unsafe):
            if {group: {}} | load(edited := edit()) == wanted:
                return edited
    raise Unsafe(f"`{group}` is written in a way that an edit could damage")

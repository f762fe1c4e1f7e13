"""What `PATH[:LINE | #SYMBOL]` points at in the work tree."""

import difflib
import re
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from pillbox.drift import citations
from pillbox.drift.outline import Definition
from pillbox.drift.parsing.outlines import outline
from pillbox.errors import Message, PillboxError, invalid
from pillbox.format.paths import is_folder_in_project, project_file, read_in_project
from pillbox.history.spans import split_lines

_MOST_LISTED = 10
_DEFINING_WORDS = "def|defp|fn|fun|func|function|sub|class|struct|type|table|let|val|var|const"


class Target(NamedTuple):
    # From the project's root.
    path: str
    # Counted from 1, as in the work tree.
    lines: tuple[int, int] | None = None
    # A full dotted name: the one that was asked for, or that of the innermost definition around the lines.
    symbol: str | None = None


def locate(given: str, project: Path) -> Target:
    """A path that is not in the work tree is accepted, since history may know it."""
    given = given.strip()
    if not given:
        raise invalid("Name a file, as in `src/cart.py`, `src/cart.py:12` or `src/cart.py#Cart.total`.")
    paths, lines, name = citations.read_one(given, project, project)
    if not paths:
        raise invalid("{given!r} is outside the project. Give a path inside {project}.", given=given, project=project)
    if len(paths) > 1:
        raise invalid("{given!r} matches several paths: {paths}. Give one of them.", given=given, paths=_listing(paths))
    path = paths[0]
    if lines and lines[0] < 1:
        raise invalid("Lines are counted from 1. Try `{path}:1`.", path=path)
    if not lines and not name:
        return Target(path)
    if project_file(project, path) is None:
        raise invalid(
            "{path} leads out of the project, so Pillbox does not read it. Give a path inside {project}.",
            path=path,
            project=project,
        )
    if is_folder_in_project(project, path):
        raise invalid(
            "{path} is a folder, so it has no lines or symbols. Give the folder alone, or a file in it.", path=path
        )
    source = read_in_project(project, path)
    if not isinstance(source, bytes):
        return Target(path, lines, name or None)
    return _at_lines(path, source, *lines) if lines else _at_symbol(path, source, name)


def named(definitions: list[Definition], name: str) -> list[Definition]:
    """Those with this full name, or else those whose name ends with it."""
    exact = [definition for definition in definitions if definition.name == name]
    return exact or [definition for definition in definitions if definition.name.endswith(f".{name}")]


def _at_lines(path: str, source: bytes, first: int, last: int) -> Target:
    count = len(split_lines(source))
    if first > count:
        raise invalid(
            "{path} has no line {first}: it ends at line {count}. Give an earlier line, or the file alone.",
            path=path,
            first=first,
            count=count,
        )
    last = min(last, count)
    around = [one for one in outline(path, source).definitions if one.first_line <= first and last <= one.last_line]
    innermost = min(around, key=lambda one: (one.last_line - one.first_line, -len(one.name)), default=None)
    return Target(path, (first, last), innermost.name if innermost else None)


def _at_symbol(path: str, source: bytes, name: str) -> Target:
    parsed = outline(path, source)
    matches = sorted({definition.name for definition in named(parsed.definitions, name)})
    if not matches and (not parsed.is_parsed or citations.is_found(name, parsed)):
        number = _line_with(path, split_lines(source), name)
        return Target(path, (number, number), name)
    if len(matches) > 1:
        raise invalid(
            "{name!r} matches several symbols in {path}: {matches}. Give one of them.",
            name=name,
            path=path,
            matches=_listing(matches),
        )
    if not matches:
        raise _undefined(path, name, _near_names(parsed.definitions, name))
    return Target(path, None, matches[0])


def _undefined(path: str, name: str, near: list[str]) -> PillboxError:
    if not near:
        advice = Message("Give a line instead, as in `{path}:12`.", path=path)
    else:
        choice = reduce(lambda first, second: Message("{first} or {second}", first=first, second=second), near)
        advice = Message("Did you mean {names}?", names=choice)
    return PillboxError("not_found", "{path} does not define {name!r}. {advice}", path=path, name=name, advice=advice)


def _line_with(path: str, lines: list[str], name: str) -> int:
    """The first line that seems to define the name, or else the first that holds it."""
    word = rf"(?<!\w){re.escape(name.rpartition('.')[2])}(?!\w)"
    for pattern in (rf"\b(?i:{_DEFINING_WORDS})\s+{word}|^\s*[\"']?{word}[\"']?\s*(?:[:=]|\(\)\s*\{{)", word):
        for number, line in enumerate(lines, 1):
            if re.search(pattern, line):
                return number
    raise PillboxError(
        "not_found", "No line of {path} holds {name!r}. Give a line instead, as in `{path}:12`.", path=path, name=name
    )


def _near_names(definitions: list[Definition], name: str) -> list[str]:
    """A method is usually asked for without its class, so the last parts are compared."""
    names = list(dict.fromkeys(definition.name for definition in definitions))
    close = difflib.get_close_matches(_last_part(name), {_last_part(full) for full in names})
    return [full for part in close for full in names if _last_part(full) == part][:3]


def _last_part(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _listing(names: list[str]) -> str:
    first, more = ", ".join(names[:_MOST_LISTED]), len(names) - _MOST_LISTED
    return Message("{names} and {count} more", names=first, count=more) if more > 0 else first

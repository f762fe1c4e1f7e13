"""Turns citations as agents write them into paths from the project's root, and the symbols that they point at."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pillbox.drift import names
from pillbox.drift.outline import Definition, Outline
from pillbox.drift.work_tree import WorkTree
from pillbox.format import globs
from pillbox.format.paths import inside_project
from pillbox.format.text import listed
from pillbox.model import MAX_FILES, MAX_PATH

MAX_GLOB_FILES = 20
MAX_RANGE_SYMBOLS = 5

_FILE_ADDRESS = re.compile(r"file:(?://(?:localhost)?(?=/))?(?:/(?=[a-z]:/))?(?P<path>.+)", re.IGNORECASE)
_SEPARATOR = re.compile(r"::|[:#]")
# A line or a range of them. Each end may have a column, as in `8:7` and `L19C2`.
_RANGE = re.compile(r"(\d+)(?:[:C]\d+)?(?:(?:[-–]|\.\.)L?(\d+)(?:[:C]\d+)?)?")
_LINES = re.compile(rf"(?::L?|#L){_RANGE.pattern}(?:, ?L?{_RANGE.pattern})*:?")
_WORD = r"#?[\w$~][\w$-]*[?!=]?"
_NAME = re.compile(rf"(?:::|[:#])(?P<name>{_WORD}(?:(?:\.|::){_WORD})*)(?:\(.*\)|\[.*\])?")
_WILDCARD = re.compile(r"[*?\[{]")


class Resolved(NamedTuple):
    # Plain paths from the project's root.
    files: tuple[str, ...]
    # Each like `src/a.py#Class.method`.
    symbols: tuple[str, ...]


class Reading(NamedTuple):
    """One citation, taken apart."""

    # From the project's root. Several if the name is ambiguous, and none if it is outside the project.
    paths: list[str]
    # The first and the last of all the lines that it gives.
    lines: tuple[int, int] | None
    name: str


class _Citation(NamedTuple):
    path: str
    # The first and the last line of each.
    ranges: tuple[tuple[int, int], ...] = ()
    name: str = ""


class _Found(NamedTuple):
    """What a citation may mean: one path, several if it is ambiguous, or all that its glob matches."""

    citation: _Citation
    paths: list[str]
    is_glob: bool = False


def resolve(given: Iterable[str], project: Path, in_hand: Path) -> Resolved:
    """What cannot be resolved comes back without its suffix, for `cited_paths` to accept or refuse."""
    tree = WorkTree(project, in_hand)
    found = [_find(text, tree) for text in dict.fromkeys(listed(given))]
    cited_folders = {posixpath.dirname(one.paths[0]) for one in found if len(one.paths) == 1}
    groups = []
    symbols: list[str] = []
    for one in found:
        if one.is_glob:
            groups.append(one)
            continue
        path = _choose(one.paths, tree.in_hand, cited_folders) or tree.from_root(one.citation.path)
        groups.append(_Found(one.citation, [path or one.citation.path]))
        if path:
            symbols += [f"{path}#{name}" for name in _names(one.citation, path, tree)]
    return Resolved(_within_limit(groups), tuple(dict.fromkeys(symbols)))


def read_one(text: str, project: Path, in_hand: Path) -> Reading:
    """A path that matches nothing comes back as it was given."""
    tree = WorkTree(project, in_hand)
    found = _find(text, tree)
    paths = found.paths
    if not paths:
        paths = _placements(found.citation.path, tree)[:1]
    elif not found.is_glob and (chosen := _choose(paths, tree.in_hand, set())):
        paths = [chosen]
    ends = [line for both in found.citation.ranges for line in both]
    return Reading(sorted(paths), (min(ends), max(ends)) if ends else None, found.citation.name)


def undefined(symbols: Iterable[str], files: Iterable[str], project: Path) -> list[str]:
    """Those `symbols` whose file was parsed, and has them nowhere."""
    tree = WorkTree(project, project)
    return [
        symbol
        for symbol in symbols
        for file in files
        if symbol.startswith(f"{file}#") and tree.outline(file).is_parsed
        if not is_found(symbol[len(file) + 1 :], tree.outline(file))
    ]


def is_found(name: str, outline: Outline) -> bool:
    """As a definition, or else on a line, such as that of a function in a callback."""
    is_defined = any(f".{it.name}".endswith(f".{name}") for it in outline.definitions)
    return is_defined or all(any(names.is_in(part, it.text) for it in outline.lines) for part in name.split("."))


def _find(text: str, tree: WorkTree) -> _Found:
    if len(text) > MAX_PATH:
        return _Found(_Citation(text), [])
    if (literal := tree.from_root(text)) and tree.exists(literal):
        return _Found(_Citation(text), [literal])
    readings = _readings(_plain_path(text))
    for citation in readings:
        for path in _placements(citation.path, tree):
            if tree.exists(path):
                return _Found(citation, [path])
    for citation in readings:
        if paths := tree.ending_in(citation.path):
            return _Found(citation, paths)
    citation = _likeliest(readings)
    matches = _glob(citation.path, tree) if _WILDCARD.search(citation.path) else []
    return _Found(citation, matches, is_glob=bool(matches))


def _plain_path(text: str) -> str:
    text = text.replace("\\", "/")
    if text[:6].lower() == "file:/" and (address := _FILE_ADDRESS.fullmatch(text)):
        return unquote(address["path"])
    return text


def _readings(text: str) -> list[_Citation]:
    """Each way to split off a suffix, longest path first, since a file's name may hold `#` or `:` too."""
    readings = []
    for separator in _SEPARATOR.finditer(text, 1):
        path, suffix = text[: separator.start()], text[separator.start() :]
        if _LINES.fullmatch(suffix):
            ends = [(int(start), int(end or start)) for start, end in _RANGE.findall(suffix)]
            readings.append(_Citation(path, ranges=tuple((min(both), max(both)) for both in ends)))
        elif name := _NAME.fullmatch(suffix):
            readings.append(_Citation(path, name=name["name"].replace("::", ".")))
    return [_Citation(text), *reversed(readings)]


def _likeliest(readings: list[_Citation]) -> _Citation:
    """For a file that is not there. A name must follow an extension, so that `C#notes.md` stays whole."""
    for citation in reversed(readings):
        if citation.ranges or posixpath.splitext(citation.path)[1]:
            return citation
    return readings[0]


def _placements(path: str, tree: WorkTree) -> list[str]:
    """`path` taken from the root, then from the folder in hand."""
    placed = [tree.from_root(path), tree.from_root(posixpath.join(tree.in_hand, path))]
    return [path for path in dict.fromkeys(placed) if path]


def _choose(paths: list[str], in_hand: str, cited_folders: set[str]) -> str | None:
    paths = [path for path in paths if path.startswith(f"{in_hand}/")] or paths
    if len(paths) > 1:
        paths = [path for path in paths if posixpath.dirname(path) in cited_folders]
    return paths[0] if len(paths) == 1 else None


def _glob(pattern: str, tree: WorkTree) -> list[str]:
    for placed in _glob_placements(pattern, tree):
        if matches := [path for path in globs.matching(placed, tree.files) if tree.exists(path)]:
            return matches
    return []


def _glob_placements(pattern: str, tree: WorkTree) -> Iterator[str]:
    """As for a path, then at any depth (`*.py`), or below the only folder that fits (`click/*.py`)."""
    yield from _placements(pattern, tree)
    relative = inside_project(pattern)
    if relative is None:
        return
    folder = posixpath.dirname(_WILDCARD.split(relative)[0])
    if "/" not in relative:
        yield f"**/{relative}"
    elif not tree.exists(folder) and (match := _choose(tree.ending_in(folder), tree.in_hand, set())):
        yield match + relative.removeprefix(folder)


def _within_limit(groups: list[_Found]) -> tuple[str, ...]:
    """Replaces a glob's files with their folders, the largest glob first, until the files fit."""
    paths = [group.paths for group in groups]
    of_globs = [position for position, group in enumerate(groups) if group.is_glob]
    for position in of_globs:
        if len(paths[position]) > MAX_GLOB_FILES:
            paths[position] = _folders(paths[position])
    for position in sorted(of_globs, key=lambda position: -len(paths[position])):
        if len(_flat(paths)) <= MAX_FILES:
            break
        folders = _folders(paths[position])
        paths[position] = folders if len(folders) <= MAX_FILES else [groups[position].citation.path]
    return _flat(paths)


def _flat(groups: list[list[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for group in groups for path in group))


def _folders(paths: list[str]) -> list[str]:
    """Their common folder. The root cannot be cited, so its entries stand for it."""
    common = posixpath.commonpath(paths)
    return [common] if common else list(dict.fromkeys(path.partition("/")[0] for path in paths))


def _names(citation: _Citation, path: str, tree: WorkTree) -> list[str]:
    if citation.ranges:
        return _names_in_ranges(tree.outline(path).definitions, citation.ranges)
    if citation.name and not tree.is_folder(path):
        return [_full_name(citation.name, tree.outline(path).definitions)]
    return []


def _names_in_ranges(definitions: list[Definition], ranges: Iterable[tuple[int, int]]) -> list[str]:
    """Empty if there are many. A part of the list would hide changes to the rest, so the whole file is cited."""
    found: dict[str, None] = {}
    for first, last in ranges:
        for name in _innermost(definitions, first, last):
            found[name] = None
            if len(found) > MAX_RANGE_SYMBOLS:
                return []
    return list(found)


def _innermost(definitions: list[Definition], first: int, last: int) -> Iterator[str]:
    overlapping = [one for one in definitions if one.first_line <= last and first <= one.last_line]
    for definition in overlapping:
        if not any(_holds(definition, other) for other in overlapping):
            yield definition.name


def _holds(outer: Definition, inner: Definition) -> bool:
    return inner.name.startswith(f"{outer.name}.") and outer.first_line <= inner.first_line <= outer.last_line


def _full_name(name: str, definitions: list[Definition]) -> str:
    matches = {definition.name for definition in definitions if f".{definition.name}".endswith(f".{name}")}
    return matches.pop() if len(matches) == 1 else name

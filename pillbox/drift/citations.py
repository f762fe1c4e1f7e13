"""Turns citations as agents write them into paths from the project's root, and the symbols that they point at."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pillbox.drift.outline import Definition
from pillbox.errors import PillboxError
from pillbox.files import disk
from pillbox.files.cleaning import inside_project, listed
from pillbox.git.runner import Git
from pillbox.model import MAX_FILES, MAX_PATH

MAX_GLOB_FILES = 20
MAX_RANGE_SYMBOLS = 5
_MAX_WALKED = 50_000
_MAX_ALTERNATIVES = 32

_FILE_ADDRESS = re.compile(r"file:(?://(?:localhost)?(?=/))?(?:/(?=[a-z]:/))?(?P<path>.+)", re.IGNORECASE)
_SEPARATOR = re.compile(r"::|[:#]")
_LINES = re.compile(r"(?::L?|#L)(?P<first>\d+)(?:[:C]\d+)?(?:[-–]L?(?P<last>\d+)(?:[:C]\d+)?)?:?")
_WORD = r"#?[\w$~][\w$-]*[?!=]?"
_NAME = re.compile(rf"(?:::|[:#])(?P<name>{_WORD}(?:(?:\.|::){_WORD})*)(?:\(.*\)|\[.*\])?")
_WILDCARD = re.compile(r"[*?\[{]")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


class Resolved(NamedTuple):
    # Plain paths from the project's root.
    files: tuple[str, ...]
    # Each like `src/a.py#Class.method`.
    symbols: tuple[str, ...]


class Reading(NamedTuple):
    """One citation, taken apart."""

    # From the project's root. Several if the name is ambiguous, and none if it is outside the project.
    paths: list[str]
    lines: tuple[int, int] | None
    name: str


class _Citation(NamedTuple):
    path: str
    lines: tuple[int, int] | None = None
    name: str = ""


class _Found(NamedTuple):
    """What a citation may mean: one path, several if it is ambiguous, or all that its glob matches."""

    citation: _Citation
    paths: list[str]
    is_glob: bool = False


def resolve(given: Iterable[str], project: Path, in_hand: Path) -> Resolved:
    """What cannot be resolved comes back without its suffix, for `cited_paths` to accept or refuse."""
    tree = _Tree(project, in_hand)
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
    tree = _Tree(project, in_hand)
    found = _find(text, tree)
    paths = found.paths
    if not paths:
        paths = _placements(found.citation.path, tree)[:1]
    elif not found.is_glob and (chosen := _choose(paths, tree.in_hand, set())):
        paths = [chosen]
    return Reading(sorted(paths), found.citation.lines, found.citation.name)


def undefined(symbols: Iterable[str], files: Iterable[str], project: Path) -> list[str]:
    """Those `symbols` whose file has definitions, but not that one."""
    tree = _Tree(project, project)
    return [
        symbol
        for symbol in symbols
        for file in files
        if symbol.startswith(f"{file}#") and tree.definitions(file)
        if not any(f".{it.name}".endswith(f".{symbol[len(file) + 1 :]}") for it in tree.definitions(file))
    ]


def matching(pattern: str, paths: Iterable[str]) -> list[str]:
    """The paths that a glob from the project's root matches."""
    alternatives = [alternative.split("/") for alternative in _without_braces(pattern)]
    return [path for path in paths if any(_matches(path, parts) for parts in alternatives)]


class _Tree:
    """The project's files, each listed and parsed at most once, and only when needed."""

    def __init__(self, project: Path, in_hand: Path) -> None:
        self._project = project
        self._definitions: dict[str, list[Definition]] = {}
        self.in_hand = self.from_root(os.path.abspath(in_hand)) or "."

    def from_root(self, path: str) -> str | None:
        """None for a path outside the project."""
        if not os.path.isabs(path):
            return "." if path and posixpath.normpath(path) == "." else inside_project(path)
        for spell in (os.path.abspath, os.path.realpath):
            with suppress(ValueError, OSError):
                return self.from_root(Path(spell(path)).relative_to(spell(self._project)).as_posix())
        return None

    def exists(self, path: str) -> bool:
        return os.path.lexists(self._project / path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(self._project / path)

    def ending_in(self, path: str) -> list[str]:
        """The files and folders whose last components are those of `path`."""
        ending = inside_project(path)
        if ending is None:
            return []
        same_name = self._by_name.get(posixpath.basename(ending), ())
        return [match for match in same_name if match.endswith(f"/{ending}") and self.exists(match)]

    def definitions(self, path: str) -> list[Definition]:
        if path not in self._definitions:
            self._definitions[path] = self._parse(path)
        return self._definitions[path]

    @cached_property
    def files(self) -> list[str]:
        paths = []
        with suppress(PillboxError):
            paths = Git(self._project).fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = paths or walk(self._project)
        # Git lists a nested repository as a folder, with a slash.
        return sorted({path.rstrip("/") for path in paths if "/.pillbox/" not in f"/{path}"})

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        by_name = defaultdict(set)
        for path in self.files:
            while path:
                folder, _, name = path.rpartition("/")
                by_name[name].add(path)
                path = folder
        return by_name

    def _parse(self, path: str) -> list[Definition]:
        file = self._project / path
        # A linked folder may lead out of the project.
        if not os.path.isfile(file) or self.from_root(os.path.realpath(file)) is None:
            return []
        source = disk.attempt(self._project, path)
        if not isinstance(source, bytes):
            return []
        from pillbox.drift.parsing.outlines import outline

        return outline(path, source).definitions


def walk(project: Path) -> list[str]:
    paths: list[str] = []
    visited = 0
    for folder, subfolders, files in os.walk(project):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name != "node_modules")
        relative = Path(folder).relative_to(project)
        paths += [(relative / name).as_posix() for name in files[:_MAX_WALKED]]
        visited += 1 + len(files)
        if visited >= _MAX_WALKED:
            break
    return paths


def _find(text: str, tree: _Tree) -> _Found:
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
        if lines := _LINES.fullmatch(suffix):
            first, last = sorted((int(lines["first"]), int(lines["last"] or lines["first"])))
            readings.append(_Citation(path, lines=(first, last)))
        elif name := _NAME.fullmatch(suffix):
            readings.append(_Citation(path, name=name["name"].replace("::", ".")))
    return [_Citation(text), *reversed(readings)]


def _likeliest(readings: list[_Citation]) -> _Citation:
    """For a file that is not there. A name must follow an extension, so that `C#notes.md` stays whole."""
    for citation in reversed(readings):
        if citation.lines or posixpath.splitext(citation.path)[1]:
            return citation
    return readings[0]


def _placements(path: str, tree: _Tree) -> list[str]:
    """`path` taken from the root, then from the folder in hand."""
    placed = [tree.from_root(path), tree.from_root(posixpath.join(tree.in_hand, path))]
    return [path for path in dict.fromkeys(placed) if path]


def _choose(paths: list[str], in_hand: str, cited_folders: set[str]) -> str | None:
    paths = [path for path in paths if path.startswith(f"{in_hand}/")] or paths
    if len(paths) > 1:
        paths = [path for path in paths if posixpath.dirname(path) in cited_folders]
    return paths[0] if len(paths) == 1 else None


def _glob(pattern: str, tree: _Tree) -> list[str]:
    for placed in _glob_placements(pattern, tree):
        if matches := [path for path in matching(placed, tree.files) if tree.exists(path)]:
            return matches
    return []


def _glob_placements(pattern: str, tree: _Tree) -> Iterator[str]:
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


def _without_braces(pattern: str) -> list[str]:
    """`*.js` and `*.ts` for `*.{js,ts}`. Empty if there would be too many."""
    finished: list[str] = []
    pending = [pattern]
    while pending:
        if len(finished) + len(pending) > _MAX_ALTERNATIVES:
            return []
        pattern = pending.pop()
        if braces := _BRACES.search(pattern):
            pending += [pattern[: braces.start()] + word + pattern[braces.end() :] for word in braces[1].split(",")]
        else:
            finished.append(pattern)
    return finished


def _matches(path: str, pattern: list[str]) -> bool:
    names = path.split("/")
    # How many of the names the parts so far can have matched.
    depths = {0}
    for part in pattern:
        if part == "**":
            depths = set(range(min(depths), len(names) + 1))
        else:
            depths = {depth + 1 for depth in depths if depth < len(names) and _name_matches(names[depth], part)}
        if not depths:
            return False
    return len(names) in depths


def _name_matches(name: str, pattern: str) -> bool:
    # In `app/[id]/*.tsx`, the brackets are part of the folder's name.
    return name == pattern or fnmatchcase(name, pattern)


def _within_limit(groups: list[_Found]) -> tuple[str, ...]:
    """Replaces a glob's files with their folders, the largest glob first, until the files fit."""
    paths = [group.paths for group in groups]
    globs = [position for position, group in enumerate(groups) if group.is_glob]
    for position in globs:
        if len(paths[position]) > MAX_GLOB_FILES:
            paths[position] = _folders(paths[position])
    for position in sorted(globs, key=lambda position: -len(paths[position])):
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


def _names(citation: _Citation, path: str, tree: _Tree) -> list[str]:
    if citation.lines:
        names = list(islice(_innermost(tree.definitions(path), *citation.lines), MAX_RANGE_SYMBOLS + 1))
        # A part of the list would hide changes to the rest of the range, so a wide range cites the whole file.
        return names if len(names) <= MAX_RANGE_SYMBOLS else []
    if citation.name and not tree.is_folder(path):
        return [_full_name(citation.name, tree.definitions(path))]
    return []


def _innermost(definitions: list[Definition], first: int, last: int) -> Iterator[str]:
    overlapping = [one for one in definitions if one.first_line <= last and first <= one.last_line]
    seen = set()
    for definition in overlapping:
        if definition.name not in seen and not any(_holds(definition, other) for other in overlapping):
            seen.add(definition.name)
            yield definition.name


def _holds(outer: Definition, inner: Definition) -> bool:
    return inner.name.startswith(f"{outer.name}.") and outer.first_line <= inner.first_line <= outer.last_line


def _full_name(name: str, definitions: list[Definition]) -> str:
    matches = {definition.name for definition in definitions if f".{definition.name}".endswith(f".{name}")}
    return matches.pop() if len(matches) == 1 else name

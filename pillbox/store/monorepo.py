"""The several bottles of one repository that a call covers, or that apply to some files."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from pillbox.errors import PillboxError
from pillbox.format import names
from pillbox.format.text import listed
from pillbox.git.repository import Repository
from pillbox.model import Pill, Prescription, Problem
from pillbox.store import location
from pillbox.store.bottle import Bottle

Record = TypeVar("Record", Pill, Prescription, Problem)


class Member(NamedTuple):
    """`prefix` leads to its project from the top: empty, or such as `packages/api/`."""

    bottle: Bottle
    prefix: str = ""

    def from_the_top(self, record: Record) -> Record:
        return replace(record, path=self.prefix + record.path) if self.prefix else record


@dataclass(frozen=True)
class Covered:
    """`failures` name the bottles that cannot be opened."""

    top: Path
    members: list[Member]
    failures: list[Problem]

    @classmethod
    def only(cls, bottle: Bottle) -> Self:
        return cls(bottle.directory, [Member(bottle)], [])

    @classmethod
    def of(cls, top: Path, projects: Iterable[Path], open: Callable[[Path], Bottle]) -> Self:
        members, failures = [], []
        for project in projects:
            prefix = "".join(f"{part}/" for part in project.relative_to(top).parts)
            try:
                location.require_usable(project)  # A server may have opened it before a checkout changed it.
                members.append(Member(open(project), prefix))
            except PillboxError as error:
                failures.append(Problem(path=f"{prefix}{names.BOTTLE}/{names.SETTINGS}", message=error.message))
        return cls(top, members, failures)

    def prefix_in_repository(self) -> str:
        """The way to the top from the repository's root."""
        repository = Repository.around(self.top)
        return repository.prefix if repository else ""


class Applying(NamedTuple):
    """`files` are those in hand that lie in its project, as its own searches take them."""

    bottle: Bottle
    files: tuple[str, ...]


def applying(bottle: Bottle, files: Iterable[str] = ()) -> tuple[list[Applying], list[Problem]]:
    """The given bottle comes first. One that cannot be opened is a problem, and the others still apply."""
    own, paths = located(bottle, files)
    nearest = [location.nearest(path, bottle.directory, bottle.home) for path in paths]
    found, problems = [Applying(bottle, own)], []
    for project in dict.fromkeys([*nearest, *location.above(bottle.directory, bottle.home)]):
        if project and project != bottle.directory:
            try:
                location.require_usable(project)  # A server may have opened it before a checkout changed it.
                other = bottle.other(project)
                found.append(Applying(other, within(other, paths)))
            except PillboxError as error:
                problems.append(Problem(path=f"{prefix(bottle, project)}{names.BOTTLE}", message=error.message))
    return found, problems


def located(bottle: Bottle, files: Iterable[str]) -> tuple[tuple[str, ...], list[Path]]:
    """The files as this bottle takes them, and all of them as absolute paths.

    A file may lie elsewhere in the repository, and may be given from the repository's root.
    """
    root = location.root_of(bottle.directory) or bottle.directory
    inside, outside = [], []
    for given in listed(files):
        path = _absolute(given, bottle.directory, root)
        if path.is_relative_to(root) and not path.is_relative_to(bottle.directory):
            outside.append(path)
        else:
            inside.append(given if path == Path(os.path.normpath(bottle.directory / given)) else str(path))
    own = bottle.sought(inside)
    return own, [*(bottle.directory / path for path in own), *outside]


def within(bottle: Bottle, paths: Iterable[Path]) -> tuple[str, ...]:
    """Those of these absolute paths that concern the bottle, as its searches take them."""
    paths = list(paths)
    if any(bottle.directory.is_relative_to(path) for path in paths):
        return (".",)
    return bottle.sought([str(path) for path in paths if path.is_relative_to(bottle.directory)])


def prefix(bottle: Bottle, project: Path) -> str:
    """The way from a bottle's project to another, such as `../../`."""
    way = Path(os.path.relpath(project, bottle.directory)).as_posix()
    return "" if way == "." else f"{way}/"


def _absolute(given: str, project: Path, root: Path) -> Path:
    file = re.split("[:#]", given)[0] if not os.path.isabs(given) else given
    is_from_the_root = not os.path.lexists(project / file) and "/" in file and os.path.lexists(root / file)
    return Path(os.path.normpath((root if is_from_the_root else project) / given))

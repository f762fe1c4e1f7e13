"""The bottles that a command on a folder covers: the folder's own, and those nested in it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from pillbox.core import places
from pillbox.core.bottle import Bottle
from pillbox.errors import PillboxError
from pillbox.files import names
from pillbox.git.repository import Repository
from pillbox.model import Pill, Prescription, Problem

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
                places.require_usable(project)  # A server may have opened it before a checkout changed it.
                members.append(Member(open(project), prefix))
            except PillboxError as error:
                failures.append(Problem(path=f"{prefix}{names.BOTTLE}/{names.SETTINGS}", message=error.message))
        return cls(top, members, failures)

    def prefix_in_repository(self) -> str:
        """The way to the top from the repository's root."""
        repository = Repository.around(self.top)
        return repository.prefix if repository else ""

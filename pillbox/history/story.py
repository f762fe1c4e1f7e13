"""The long form of `why`, for the web: the lines that were asked about, their commits, and those of their symbol."""

from dataclasses import dataclass
from typing import NamedTuple

from pillbox.format.paths import read_in_project
from pillbox.format.text import is_binary
from pillbox.git.repository import Repository
from pillbox.history import why
from pillbox.history.results import HistoryResults
from pillbox.history.spans import split_lines
from pillbox.history.targets import Target
from pillbox.safety import screening

_CONTEXT = 2


class SourceLine(NamedTuple):
    number: int
    text: str
    is_asked: bool


class Run(NamedTuple):
    """Ids, newest first. If it `is_cut`, commits are left out between the `newest` and the `oldest`."""

    newest: list[str]
    oldest: list[str]
    is_cut: bool

    @property
    def ids(self) -> list[str]:
        return [*self.newest, *self.oldest]


NO_RUN = Run([], [], False)


@dataclass(frozen=True)
class Story:
    """`own` shaped the target. For lines, `around` has the other commits of their symbol. `found` describes both."""

    found: HistoryResults
    lines: tuple[SourceLine, ...] = ()
    own: Run = NO_RUN
    around: Run = NO_RUN


def runs(repository: Repository, tip: str, target: Target, limit: int) -> tuple[Run, Run]:
    """The target's own commits, and the others of the symbol around its lines."""
    if not (target.lines and target.symbol):
        return _run(repository, tip, target, limit, set()), NO_RUN
    own = _run(repository, tip, target._replace(symbol=None), limit, set())
    return own, _run(repository, tip, target._replace(lines=None), limit + len(own.ids), set(own.ids))


def source_lines(repository: Repository, tip: str, target: Target) -> tuple[SourceLine, ...]:
    """As the work tree has them. A file that was never committed, such as `.env`, is not shown."""
    if not target.lines or not repository.git.objects([f"{tip}:{repository.prefix}{target.path}"], ("blob",))[0]:
        return ()
    source = read_in_project(repository.project, target.path)
    if not isinstance(source, bytes) or is_binary(source):
        return ()
    first, last = target.lines
    numbered = enumerate(screening.lines("\n".join(split_lines(source))), 1)
    return tuple(
        SourceLine(number, text, first <= number <= last)
        for number, text in numbered
        if first - _CONTEXT <= number <= last + _CONTEXT
    )


def _run(repository: Repository, tip: str, target: Target, limit: int, without: set[str]) -> Run:
    # One more than is shown tells whether any are left out.
    ids = why.shaped(repository, tip, target, limit + 1)
    is_cut = len(ids) > limit
    newest, oldest = (ids[:-2], ids[-1:]) if is_cut else (ids, [])
    return Run([id for id in newest if id not in without], [id for id in oldest if id not in without], is_cut)

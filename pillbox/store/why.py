"""Why is this like this: the pills about a file or a symbol, then the commits that `history/why.py` finds."""

import os
from dataclasses import replace
from pathlib import Path

from pillbox import model
from pillbox.drift import names
from pillbox.drift.subject import split
from pillbox.errors import Message, PillboxError
from pillbox.format import paths
from pillbox.format.names import BOTTLE
from pillbox.history.history import History
from pillbox.history.results import Gap, HistoryResults, Why
from pillbox.history.targets import Target
from pillbox.index import files as indexed_files
from pillbox.index.filters import Filters
from pillbox.model import Pill, Problem, from_bottle
from pillbox.store import monorepo
from pillbox.store.bottle import Bottle
from pillbox.store.location import LeftOut
from pillbox.store.workspace import Workspace


def in_bottle(bottle: Bottle, given: str, limit: int = 10, found: HistoryResults | None = None) -> Why:
    """`limit` holds for the pills and for the commits. `found` has the commits, if the caller has traced them."""
    history = bottle.history()
    return _answer(history, bottle, history.locate(given), limit, found)


def in_workspace(
    workspace: Workspace, history: History, given: str, limit: int, found: HistoryResults | None = None
) -> Why:
    """A folder with no bottle of its own uses the one nearest to the file, or else has only commits."""
    target = history.locate(given)
    try:
        bottle, _ = workspace.bottle_for(None, [str(history.project / target.path)])
    except PillboxError as error:
        if error.code != "bottle_not_found":
            raise
        problems = (Problem(path=BOTTLE, message=error.message),) if isinstance(error, LeftOut) else ()
        return replace(_answer(history, None, target, limit, found), problems=problems)
    return _answer(history, bottle, target, limit, found)


def _answer(history: History, bottle: Bottle | None, target: Target, limit: int, found: HistoryResults | None) -> Why:
    found = found or history.shaping(target, limit)
    pills = _pills_about(history.project, bottle, target)[:limit] if bottle else []
    may_exist = "submodule" in found.gaps or paths.exists_in_project(history.project, target.path)
    if not (pills or found.commits or may_exist):
        raise _not_found(target.path, found.gaps)
    problems = _unread(history.project, bottle, str(history.project / target.path)) if bottle else []
    return Why(
        path=target.path,
        symbol=target.symbol,
        pills=tuple(pills),
        commits=found.commits,
        gaps=found.gaps,
        problems=tuple(problems),
    )


def _unread(project: Path, bottle: Bottle, file: str) -> list[Problem]:
    """The bottles and files that may have a pill about `file`, but cannot be read. Paths are from `project`."""

    def from_project(holder: Bottle, problem: Problem) -> Problem:
        return replace(problem, path=_relative(holder.directory / problem.path, project))

    bottles, failures = monorepo.applying(bottle, [file])
    problems = [from_project(bottle, failure) for failure in failures]
    for other, _ in bottles:
        with other.snapshot() as view:
            problems += [from_project(other, problem) for problem in indexed_files.unreadable(view.index)]
    return problems


def _relative(path: Path, project: Path) -> str:
    return os.path.relpath(path, project).replace(os.sep, "/")


def _not_found(path: str, gaps: tuple[Gap, ...]) -> PillboxError:
    if clone := next((gap for gap in gaps if gap in ("shallow", "partial")), None):
        kind = Message("shallow") if clone == "shallow" else Message("partial")
        return PillboxError(
            "not_found",
            "There is no {path} in the project or in the part of its history that this {kind} clone has. "
            "Check the path's spelling.",
            path=path,
            kind=kind,
        )
    if "no_repository" in gaps:
        return PillboxError(
            "not_found",
            "There is no {path} in the project, which is not in a git repository. Check the path's spelling.",
            path=path,
        )
    return PillboxError(
        "not_found", "There is no {path} in the project or in its history. Check the path's spelling.", path=path
    )


def _pills_about(project: Path, bottle: Bottle, target: Target) -> list[Pill]:
    """Those about the symbol come first, then those that cite the file itself, and then its folders. Newest first."""
    ranked = []
    for other, files in monorepo.applying(bottle, [_relative(project / target.path, bottle.directory)])[0]:
        path = _relative(project / target.path, other.directory)
        for pill in _citing(other, Filters(files=files), target.symbol) if files else []:
            rank = -_closeness(pill, target._replace(path=path)), path not in pill.files
            ranked.append((rank, pill if other.directory == project else from_bottle(pill, other.name())))
    return [pill for _, pill in sorted(ranked, key=lambda pair: pair[0])]


def _citing(bottle: Bottle, filters: Filters, symbol: str | None) -> list[Pill]:
    with bottle.snapshot() as view:
        hits = view.search(None, filters, model.MAX_RESULTS).hits
        if symbol and len(hits) == model.MAX_RESULTS:
            hits += view.search(symbol, filters, model.MAX_RESULTS).hits
    return list({hit.pill.path: hit.pill for hit in hits}.values())


def _closeness(pill: Pill, target: Target) -> int:
    """2 if it cites or names the symbol, and 1 if a class around it."""
    if not target.symbol:
        return 0
    cited = [symbol for path, symbol in map(split, (*pill.symbols, *pill.files)) if path == target.path and symbol]
    mentioned = names.in_pill(f"{pill.title}\n{pill.content}") | {part for it in cited for part in it.split(".")}
    *around, name = target.symbol.split(".")
    return 2 if name in mentioned else int(not mentioned.isdisjoint(around))

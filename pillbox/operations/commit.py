"""Commits the bottle's changes, and nothing else."""

from contextlib import suppress
from dataclasses import dataclass

from pillbox.core.bottle import Bottle
from pillbox.errors import PillboxError, invalid
from pillbox.files import names
from pillbox.files.hidden import inline
from pillbox.git.repository import Repository
from pillbox.index import files, pills, prescriptions
from pillbox.index.filters import covering
from pillbox.model import Problem
from pillbox.operations import check


@dataclass(frozen=True)
class Committed:
    """`commit` is None if there was nothing to commit."""

    commit: str | None
    message: str
    paths: list[str]


def commit(bottle: Bottle, message: str | None = None) -> Committed:
    # No lock is held over `git commit`: its hooks may run `pillbox check`.
    repository = bottle.require_repository("`pillbox commit`")
    if operation := repository.unfinished():
        raise PillboxError("conflict", f"A {operation} is under way. Finish or abort it with git first.")
    if ignored := check.ignored(bottle):
        raise _refusal(ignored[0])
    status = _status(repository, repository.bottle)
    # `AD` was staged and then deleted, so it is in neither HEAD nor the work tree.
    paths = list(dict.fromkeys(line[3:].removeprefix(repository.prefix) for line in status if line[:2] != "AD"))
    if not paths:
        return Committed(None, "", [])
    _refuse_faults(bottle, paths)
    message = message or _message(bottle, paths)
    _commit_only(repository, message, new=[line[3:] for line in status if line.startswith("??")])
    return Committed(repository.tips()[0], message, paths)


def _status(repository: Repository, *paths: str) -> list[str]:
    """For each changed file: two letters of state, a space, and its path from the repository's root."""
    return repository.git.fields("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", *paths)


def _refuse_faults(bottle: Bottle, paths: list[str]) -> None:
    """History would keep a credential for good, and pass a broken file on to everyone."""
    with bottle.snapshot() as view:
        problems = [problem for problem in files.problems(view.index) if problem.path in paths]
    problems += [problem for path in paths if names.kind_of(path) for problem in check.unsafe(bottle.folder, path)]
    for problem in problems:
        if problem.severity == "error":
            raise _refusal(problem)


def _refusal(problem: Problem) -> PillboxError:
    return invalid(f"{inline(problem.path, 400)}:{problem.line}: {inline(problem.message, 600)} Nothing was committed.")


def left_behind(bottle: Bottle, paths: list[str]) -> list[str]:
    """The uncommitted files that these pills cite. Committing them later will flag the pills."""
    with bottle.snapshot() as view:
        cited = dict.fromkeys(file for pill in pills.citing_at(view.index, paths) for file in pill.files)
    if not cited:
        return []
    repository = bottle.require_repository("`pillbox commit`")
    touched = covering(tuple(line[3:].removeprefix(repository.prefix) for line in _status(repository)))
    return [path for path in cited if path in touched]


def _commit_only(repository: Repository, message: str, new: list[str]) -> None:
    """`--only` leaves the rest of the index alone, but takes only files that git has been told of."""
    git = repository.git
    feed = "".join(f"{path}\0" for path in new).encode()
    if new:
        git.run("add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul", feed=feed)
    try:
        git.run(
            "commit",
            "--quiet",
            "--only",
            "--file=-",
            "--",
            repository.bottle,
            feed=message.encode(errors="replace"),
        )
    except PillboxError:
        with suppress(PillboxError):
            git.run("update-index", "--force-remove", "-z", "--stdin", feed=feed)
        raise


def _message(bottle: Bottle, paths: list[str]) -> str:
    with bottle.snapshot() as view:
        found = prescriptions.in_folders(view.index, list(dict.fromkeys(map(names.folder_of, paths))))
    titles = [inline(prescription.title, 60) for prescription in found]
    if len(titles) == 1:
        return f"Pillbox: {titles[0]}"
    return "\n".join(["Pillbox: update the project's memory", "", *(f"- {title}" for title in titles[:50])]).strip()

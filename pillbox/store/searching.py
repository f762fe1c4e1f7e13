"""Searches that look beyond one bottle: to the rest of its repository, or to every known bottle."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pillbox.errors import PillboxError, invalid
from pillbox.format.text import listed
from pillbox.index import files as indexed_files
from pillbox.index.filters import Filters
from pillbox.model import Results
from pillbox.search import ranking
from pillbox.store import location, monorepo, registry
from pillbox.store.bottle import Bottle
from pillbox.store.view import View, check_page, clean_query, search_together
from pillbox.store.workspace import Workspace

EVERY_BOTTLE = "*"


def search(bottle: Bottle, query: str | None = None, *, files: Iterable[str] = (), **options: Any) -> Results:
    """In one bottle. The results say which of the repository's other bottles have matches too."""
    files = listed(files)
    is_about_this_bottle = options.get("ref") or options.get("prescription_id") or options.get("offset")
    if is_about_this_bottle or not (clean_query(query) or files) or not (projects := bottle.other_projects()):
        return bottle.search(query, files=files, **options)
    own, paths = monorepo.located(bottle, files)
    if files and not own:
        check_page(options.get("limit", 10), 0)
        results = Results()  # All the files lie elsewhere in the repository.
    else:
        results = bottle.search(query, files=own, **options)
    _give_names(bottle.home, [bottle.directory, *projects])
    filters = Filters(options.get("state", "live"), options.get("compound"), options.get("author"))
    filters = filters._replace(path_part=options.get("path_part", ""))
    skipped: dict[str, str] = {}
    with ExitStack() as stack:
        views: list[tuple[View, Filters]] = [(stack.enter_context(bottle.snapshot()), filters._replace(files=own))]
        for project in projects:
            with _skipping(skipped, registry.name_of(bottle.home, project)):
                other = bottle.other(project)
                if (sought := monorepo.within(other, paths)) or not files:
                    views.append((stack.enter_context(other.snapshot()), filters._replace(files=sought)))
        matched = ranking.those_with_matches([view.searched(each) for view, each in views], clean_query(query))
    also_in = [view.bottle or "" for (view, _), has_matches in zip(views[1:], matched[1:], strict=True) if has_matches]
    return replace(results, also_in=tuple(also_in), skipped=skipped)


def search_known(workspace: Workspace, query: str | None = None, **options: Any) -> Results:
    """As `search_all`, for a front end. If its own bottle cannot be opened, that is skipped like any other."""
    own = None
    with suppress(PillboxError):
        own = workspace.bottle_if_any()
    return search_all(workspace.home, workspace.open, own, query, **options)


def search_all(
    home: Path,
    open: Callable[[Path], Bottle],
    own: Bottle | None,
    query: str | None = None,
    *,
    files: Iterable[str] = (),
    ref: str | None = None,
    prescription_id: str | None = None,
    limit: int = 10,
    offset: int = 0,
    **filters: Any,
) -> Results:
    """In every known bottle, as if they were one. A pill that several clones share is found once, in `own` if there."""
    if ref or prescription_id:
        raise invalid(
            "`{key}` is for one bottle. Leave it out, or name that bottle.", key="ref" if ref else "prescription_id"
        )
    check_page(limit, offset)
    files = listed(files)
    projects = [own.directory, *own.other_projects()] if own else []
    _give_names(home, projects)
    skipped: dict[str, str] = {}
    with ExitStack() as stack:
        views: list[tuple[View, Filters]] = []
        for project in dict.fromkeys([*projects, *registry.known(home).values()]):
            with _skipping(skipped, registry.name_of(home, project)):
                if not location.has_bottle(project, home):
                    raise _missing(project)
                bottle = open(project)
                paths = _paths_in(project, files, own.directory if own and project in projects else None)
                if paths or not files:
                    sought = Filters(files=bottle.sought(paths), **filters)
                    views.append((stack.enter_context(bottle.snapshot()), sought))
        results = search_together(views, query, limit, offset) if views else Results()
        problems = [
            replace(problem, path=f"{view.bottle}: {problem.path}")
            for view, _ in views
            for problem in indexed_files.problems(view.index)
        ]
    if not views and not skipped and not files:
        raise PillboxError("bottle_not_found", "No bottle is known yet. Run `pillbox init` in a project.")
    return replace(results, problems=tuple(problems), skipped=skipped)


def _paths_in(project: Path, files: Iterable[str], caller: Path | None) -> list[str]:
    """A relative path is tried in every project. From a `caller` in the same repository, it may also lead into one."""
    found = []
    for file in files:
        whole = os.path.normpath(caller / file) if caller else file
        if Path(whole).is_relative_to(project):
            found.append(whole)
        if not os.path.isabs(file) and not file.startswith("../"):
            found.append(file)
    return found


def _give_names(home: Path, projects: list[Path]) -> None:
    """Until they are on the list, two packages whose folders are named alike would answer to the same name."""
    known = set(registry.known(home).values())
    for project in projects:
        if project not in known:
            registry.remember(home, project)


@contextmanager
def _skipping(skipped: dict[str, str], name: str) -> Iterator[None]:
    """A wrong argument is not the bottle's fault, and still fails the search."""
    try:
        yield
    except PillboxError as error:
        if error.code == "validation_error":
            raise
        skipped[name] = error.message


def _missing(project: Path) -> PillboxError:
    if os.path.isdir(project):
        return PillboxError(
            "bottle_not_found",
            "{project} has no bottle on its present branch. `pillbox bottle forget` takes it off the list.",
            project=project,
        )
    return PillboxError(
        "bottle_not_found",
        "{project} was moved or deleted. `pillbox bottle forget` takes it off the list.",
        project=project,
    )

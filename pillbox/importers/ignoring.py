"""Which files git ignores, since those may be private, and which it tracks, since those may be a stranger's."""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path

from pillbox.errors import PillboxError
from pillbox.git import repository as git_repository
from pillbox.git.runner import Git


def repository_of(folder: Path) -> Path | None:
    """Found without git, so that "there is no repository" is never confused with "git failed"."""
    return next((place for place in (folder, *folder.parents) if os.path.lexists(place / ".git")), None)


def is_tracked(file: Path) -> bool:
    if not (repository := repository_of(file.parent)):
        return False
    # Some file systems open a file under any letter case.
    pattern = f":(literal,icase){file.relative_to(repository).as_posix()}"
    try:
        return bool(Git(repository).with_patterns().run("ls-files", "--", pattern))
    except PillboxError as error:
        raise PillboxError(
            error.code,
            "Nothing was imported, since git cannot say whether it tracks {file}. "
            "Put git right, or add --allow-capsules if the file is your own. {reason}",
            file=file,
            reason=error.message,
        ) from error


def ignored(top: Path, files: list[Path]) -> set[Path]:
    """A folder that is ignored as a whole was asked for by name, so none of its files count."""
    if not files:
        return set()
    # If git would ignore even a file with this name, it ignores whatever is put in the folder.
    any_file = top / "any-file-at-all"
    found = ignored_below(top, [any_file, *files])
    if any_file in found and found >= set(files):
        return set()
    return found - {any_file}


def ignored_below(top: Path, files: list[Path]) -> set[Path]:
    """Git refuses to answer for a path in a submodule, so each repository is asked about its own."""
    repository_above = cache(repository_of)
    questions: dict[Path, set[Path]] = defaultdict(set)
    for path in files:
        # A file is ignored too if the repository that holds it is ignored by the one around that.
        while path != top and path.is_relative_to(top) and (repository := repository_above(path.parent)):
            questions[repository].add(path)
            path = repository
    found = {path for repository, paths in questions.items() for path in _ask(repository, paths)}
    return {file for file in files if file in found or not found.isdisjoint(file.parents)}


def _ask(repository: Path, paths: set[Path]) -> set[Path]:
    try:
        return git_repository.ignored(repository, paths)
    except PillboxError as error:
        raise PillboxError(
            error.code,
            "Nothing was imported, since git cannot say which files of {repository} are ignored, and those may "
            "be private. Put git right, or name each file to import. {reason}",
            repository=repository,
            reason=error.message,
        ) from error

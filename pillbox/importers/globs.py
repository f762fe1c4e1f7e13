"""Turns a rule's globs into citations. A pill cites paths: a glob would be reported as a file that is gone."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from pillbox.drift import citations, work_tree
from pillbox.errors import PillboxError
from pillbox.format.globs import matching
from pillbox.git.repository import Repository, files_in
from pillbox.importers import ignoring
from pillbox.model import MAX_FILES, MAX_PATH

_WILDCARD = re.compile(r"[*?{]")
_EVERY_FILE = ("*", "**", "**/*", "*.*", "**/*.*")


class ProjectFiles:
    """The importing project's files, which are listed once, and only if a rule has globs."""

    def __init__(self, project: Path | None) -> None:
        self._project = project

    def cite(self, globs: list[str], folder: str) -> tuple[str, ...]:
        """The fewest files and folders that stand for what the globs match, starting from `folder`."""
        globs = [glob for glob in globs[:MAX_FILES] if len(glob) <= MAX_PATH]
        if any(glob in _EVERY_FILE for glob in globs):
            return (folder,) if folder else ()
        excluded = {path for glob in globs if glob[0] == "!" for path in self._matches(_from_root(glob[1:], folder))}
        cited: set[str] = set()
        for glob in globs:
            if glob[0] != "!":
                pattern = _from_root(glob, folder)
                cited.update(self._cover(self._matches(pattern) - excluded, pattern))
        outermost = sorted(path for path in cited if cited.isdisjoint(_folders_above(path)))
        return tuple(outermost) if len(outermost) <= MAX_FILES else ()

    def _matches(self, pattern: str) -> set[str]:
        fixed_start = re.split(r"[*?{\[]", pattern)[0]
        nearby = [path for path in self._paths if path.startswith(fixed_start)]
        # A pattern that names a folder means the files in it.
        return {*matching(pattern, nearby), *(path for path in nearby if path.startswith(f"{pattern}/"))}

    def _cover(self, matches: set[str], pattern: str) -> set[str]:
        """A folder stands for its files if they all match. If that leaves too many paths, most of them will do."""
        if pattern in matches:
            return {pattern}
        fixed_folder = posixpath.dirname(_WILDCARD.split(pattern)[0]) if _WILDCARD.search(pattern) else pattern
        matches_in = _count_by_folder(matches)
        below = [folder for folder in matches_in if len(folder) >= len(fixed_folder)]
        for share in (1, 0.5):
            folders = {folder for folder in below if matches_in[folder] >= share * self._file_counts[folder]}
            cover = {next((it for it in _folders_above(path) if it in folders), path) for path in matches}
            if len(cover) <= citations.MAX_GLOB_FILES:
                return cover
        return {fixed_folder} if fixed_folder in matches_in else set()

    @cached_property
    def _file_counts(self) -> Counter[str]:
        return _count_by_folder(self._paths)

    @cached_property
    def _paths(self) -> list[str]:
        project = self._project
        if not project:
            return []
        try:
            paths = _listed_by_git(project) if ignoring.repository_of(project) else work_tree.walk(project)
        except PillboxError as error:
            raise PillboxError(
                error.code,
                "Nothing was imported, since the files that the rules name cannot be listed. {reason}",
                reason=error.message,
            ) from error
        return [path for path in paths if "/.pillbox/" not in f"/{path}"]


def _listed_by_git(project: Path) -> list[str]:
    """A file that was deleted does not count, but one that a sparse checkout leaves out does."""
    repository = Repository.around(project)
    left_out = set(repository.left_out() if repository else ())
    return sorted(
        {path.rstrip("/") for path in files_in(project) if path in left_out or os.path.lexists(project / path)}
    )


def _from_root(glob: str, folder: str) -> str:
    glob = glob.replace("\\", "/")
    # As in .gitignore, `*.css` matches at any depth.
    if "/" not in glob and _WILDCARD.search(glob):
        glob = f"**/{glob}"
    return posixpath.normpath(posixpath.join(folder, glob.lstrip("/")))


def _folders_above(path: str) -> list[str]:
    """The outermost first."""
    return [path[: slash.start()] for slash in re.finditer("/", path)]


def _count_by_folder(paths: Iterable[str]) -> Counter[str]:
    return Counter(folder for path in paths for folder in _folders_above(path))

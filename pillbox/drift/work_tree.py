"""The files that a citation can mean, as they are on disk."""

import os
import posixpath
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pillbox.drift.outline import Outline
from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.format.paths import inside_project
from pillbox.git.repository import Repository, files_in

_MAX_WALKED = 50_000


class WorkTree:
    """The project's files, each listed and parsed at most once, and only when needed."""

    def __init__(self, project: Path, in_hand: Path) -> None:
        self._project = project
        self._outlines: dict[str, Outline] = {}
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
        """Also if it is only left out of a sparse checkout."""
        return paths.exists_in_project(self._project, path) or path in self._left_out

    def is_folder(self, path: str) -> bool:
        return paths.is_folder_in_project(self._project, path)

    def ending_in(self, path: str) -> list[str]:
        """The files and folders whose last components are those of `path`."""
        ending = inside_project(path)
        if ending is None:
            return []
        same_name = self._by_name.get(posixpath.basename(ending), ())
        return [match for match in same_name if match.endswith(f"/{ending}") and self.exists(match)]

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            from pillbox.drift.parsing.outlines import outline

            source = paths.read_in_project(self._project, path)
            self._outlines[path] = outline(path, source if isinstance(source, bytes) else b"")
        return self._outlines[path]

    @cached_property
    def files(self) -> list[str]:
        paths = []
        with suppress(PillboxError):
            paths = files_in(self._project)
        paths = paths or walk(self._project)
        # Git lists a nested repository as a folder, with a slash.
        return sorted({path.rstrip("/") for path in paths if "/.pillbox/" not in f"/{path}"})

    @cached_property
    def _left_out(self) -> set[str]:
        """Files, and the folders above them."""
        paths: set[str] = set()
        with suppress(PillboxError):
            repository = Repository.around(self._project)
            for path in repository.left_out() if repository else ():
                while path and path not in paths:
                    paths.add(path)
                    path = posixpath.dirname(path)
        return paths

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        by_name = defaultdict(set)
        for path in self.files:
            while path:
                folder, _, name = path.rpartition("/")
                by_name[name].add(path)
                path = folder
        return by_name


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

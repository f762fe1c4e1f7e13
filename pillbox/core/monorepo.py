"""Finds the other bottles of a repository.

Those in a submodule, or in a folder that git ignores, such as `node_modules`, belong to other projects.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from pillbox.core import registry
from pillbox.errors import PillboxError
from pillbox.files import disk, location, names
from pillbox.git.repository import Repository, ignored

_SETTINGS = f"{names.BOTTLE}/{names.SETTINGS}"
_TRACKED = "tracked-bottles"


def root_of(folder: Path) -> Path | None:
    """The top of the work tree that the folder is in."""
    root = next((place for place in location.upwards(folder) if os.path.lexists(os.path.join(place, ".git"))), None)
    return Path(root) if root else None


def above(project: Path, home: Path) -> list[Path]:
    """The projects around this one, nearest first."""
    projects: list[Path] = []
    for inner, folder in pairwise(location.upwards(project)):
        if os.path.lexists(os.path.join(inner, ".git")):
            return projects
        if location.has_bottle(folder, home):
            projects.append(Path(folder))
    return projects if root_of(project) else []


def nearest(path: Path, caller: Path, home: Path) -> Path | None:
    """The project whose bottle is closest to a file or folder, in the work tree that has the folder `caller`."""
    root = root_of(caller)
    if root is None or not path.is_relative_to(root):
        return None
    folders = [folder for folder in (path, *path.parents) if folder.is_relative_to(root)]
    # A submodule's file belongs to the project around the submodule.
    submodules = [place for place, folder in enumerate(folders[:-1]) if os.path.lexists(folder / ".git")]
    folders = folders[max(submodules, default=-1) + 1 :]
    projects = (folder for folder in folders if location.has_bottle(folder, home))
    # Git is not asked about the caller's own bottles, so a repository with only one pays for no process.
    return next((it for it in projects if caller.is_relative_to(it) or not _ignored(root, [it])), None)


class Finder:
    """Lists the projects of one repository, and remembers what git said until its index changes."""

    def __init__(self, repository: Repository, home: Path) -> None:
        self._repository = repository
        self._home = home
        self._git = repository.git.with_patterns()
        self._listed: set[Path] = set()
        self._stamp: object = None

    def projects(self, *, thorough: bool) -> list[Path]:
        """Outermost first.

        Only a `thorough` look, which walks the work tree, finds a bottle that is neither in git nor known here.
        """
        root = self._git.folder
        stamp = self._repository.index_stamp(), registry.stamp(self._home)
        if thorough or stamp != self._stamp:
            known = [place for place in registry.known(self._home).values() if place.is_relative_to(root)]
            self._listed = self._listed | set(self._ask_git(thorough=thorough))
            only_known = {place for place in known if place not in self._listed and root_of(place) == root}
            # The asking project is there whatever git says of it, and asking would cost it a process.
            self._listed = self._listed | (only_known - _ignored(root, only_known - {self._repository.project}))
            self._stamp = stamp
        return sorted(project for project in self._listed if location.has_bottle(project, self._home))

    def _ask_git(self, *, thorough: bool) -> list[Path]:
        root = self._git.folder
        try:
            files = self._settings_files("--others", "--exclude-standard") if thorough else self._tracked()
        except PillboxError:
            return list(_walk(root)) if thorough else []
        return [(root / file).parent.parent for file in files]

    def _tracked(self) -> list[str]:
        """Kept beside the caches, since in a large repository git's answer takes longer than a search."""
        cache, stamp = self._repository.cache, self._repository.index_stamp()
        if isinstance(kept := disk.attempt(cache, _TRACKED), bytes):
            kept_stamp, *files = os.fsdecode(kept).split("\0")
            if kept_stamp == stamp:
                return files
        files = self._settings_files()
        with suppress(PillboxError):
            disk.write(cache, _TRACKED, os.fsencode("\0".join([stamp, *files])))
        return files

    def _settings_files(self, *options: str) -> list[str]:
        return self._git.fields("ls-files", "-z", "--cached", *options, "--", f":(glob)**/{_SETTINGS}")


def below(folder: Path, home: Path) -> list[Path]:
    """The projects in this folder of a repository, the folder itself included. It walks the work tree."""
    repository = Repository.around(folder)
    projects = Finder(repository, home).projects(thorough=True) if repository else []
    return [project for project in projects if project.is_relative_to(folder)]


def _ignored(root: Path, folders: Iterable[Path]) -> set[Path]:
    """Those that git ignores. If it cannot answer, no folder counts as ignored."""
    try:
        return ignored(root, [folder for folder in folders if folder != root])
    except PillboxError:
        return set()


def _walk(root: Path) -> Iterator[Path]:
    """For when git cannot answer."""
    for folder, subfolders, files in os.walk(root):
        is_another_repository = folder != str(root) and (".git" in subfolders or ".git" in files)
        if names.BOTTLE in subfolders and not is_another_repository:
            yield Path(folder)
        is_worth_a_look = [name for name in subfolders if not name.startswith(".") and name != "node_modules"]
        subfolders[:] = [] if is_another_repository else is_worth_a_look

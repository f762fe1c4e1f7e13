"""Finds the other bottles of a repository. A submodule's are not among them: it is a repository of its own."""

import os
from collections.abc import Iterator
from pathlib import Path

from pillbox.core import registry
from pillbox.errors import PillboxError
from pillbox.files import location, names
from pillbox.git.repository import Repository
from pillbox.git.runner import Git

_SETTINGS = f"{names.BOTTLE}/{names.SETTINGS}"


def root_of(folder: Path) -> Path | None:
    """The top of the work tree that the folder is in."""
    return next((place for place in (folder, *folder.parents) if os.path.lexists(place / ".git")), None)


def above(project: Path, home: Path) -> list[Path]:
    """The projects around this one, nearest first."""
    root = root_of(project)
    folders = [folder for folder in project.parents if root and folder.is_relative_to(root)]
    return [folder for folder in folders if location.has_bottle(folder, home)]


def nearest(path: Path, root: Path, home: Path) -> Path | None:
    """The project whose bottle is closest to a file or folder of the work tree at `root`."""
    if not path.is_relative_to(root):
        return None
    folders = [folder for folder in (path, *path.parents) if folder.is_relative_to(root)]
    # A submodule's file belongs to the project around the submodule.
    submodules = [place for place, folder in enumerate(folders[:-1]) if os.path.lexists(folder / ".git")]
    folders = folders[max(submodules, default=-1) + 1 :]
    return next((folder for folder in folders if location.has_bottle(folder, home)), None)


class Finder:
    """Lists the projects of one repository, and remembers what git said until its index changes."""

    def __init__(self, repository: Repository, home: Path) -> None:
        self._repository = repository
        self._home = home
        self._git = Git(repository.git.folder, {"GIT_LITERAL_PATHSPECS": "0"})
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
            found = {*self._ask_git(thorough=thorough), *(place for place in known if root_of(place) == root)}
            self._listed, self._stamp = self._listed | found, stamp
        return sorted(project for project in self._listed if location.has_bottle(project, self._home))

    def _ask_git(self, *, thorough: bool) -> list[Path]:
        root = self._git.folder
        which = ["--cached", "--others", "--exclude-standard"] if thorough else ["--cached"]
        try:
            files = self._git.fields("ls-files", "-z", *which, "--", f":(glob)**/{_SETTINGS}")
        except PillboxError:
            return list(_walk(root)) if thorough else []
        return [(root / file).parent.parent for file in files]


def below(folder: Path, home: Path) -> list[Path]:
    """The projects in this folder of a repository, the folder itself included. It walks the work tree."""
    repository = Repository.around(folder)
    projects = Finder(repository, home).projects(thorough=True) if repository else []
    return [project for project in projects if project.is_relative_to(folder)]


def _walk(root: Path) -> Iterator[Path]:
    """For when git cannot answer."""
    for folder, subfolders, files in os.walk(root):
        is_another_repository = folder != str(root) and (".git" in subfolders or ".git" in files)
        if names.BOTTLE in subfolders and not is_another_repository:
            yield Path(folder)
        is_worth_a_look = [name for name in subfolders if not name.startswith(".") and name != "node_modules"]
        subfolders[:] = [] if is_another_repository else is_worth_a_look

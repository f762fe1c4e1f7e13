"""Which folders are the project's: its own, those below it, and the same in each work tree of its repository."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pillbox.git.repository import Repository

Owner = Literal["project", "another_repository", "nobody"]


class Folders:
    """`remembered` are the roots of an earlier day. Git keeps no trace of a work tree that it has removed."""

    def __init__(self, project: Path, remembered: Iterable[str]) -> None:
        self._repository = Repository.around(project)
        current = [project]
        if self._repository:
            current += [tree / self._repository.prefix for tree in self._repository.work_trees()]
        removed = [Path(root) for root in remembered if not os.path.lexists(root)]
        self.roots = sorted({*current, *removed})
        self._owners: dict[str, Owner] = {}

    def owner(self, folder: str) -> Owner:
        if folder not in self._owners:
            is_usable = os.path.isabs(folder) and folder.isprintable()
            self._owners[folder] = self._owner(Path(os.path.realpath(folder))) if is_usable else "nobody"
        return self._owners[folder]

    def _owner(self, folder: Path) -> Owner:
        """A repository inside the project, such as a submodule or a clone, is another project."""
        around = Repository.around(folder)
        is_ours = bool(around and self._repository and around.common == self._repository.common)
        roots = [root for root in self.roots if folder.is_relative_to(root)]
        if around is None or is_ours:
            return "project" if roots else "nobody"
        # A removed work tree may have been inside any repository, such as one of dotfiles.
        is_removed = any(not os.path.lexists(root) for root in roots)
        return "project" if is_removed else "another_repository"

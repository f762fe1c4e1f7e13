"""Which folders are the project's: its own, those below it, and the same in each work tree of its repository."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pillbox.git.repository import Repository

Owner = Literal["project", "other", "unknown"]


class Folders:
    """A repository inside the project, such as a submodule or a clone, is another project.

    A removed folder leaves no trace, in git or elsewhere, so the `roots` and `nested` of an earlier day are given back.
    """

    def __init__(self, project: Path, roots: Iterable[str], nested: Iterable[str]) -> None:
        self._repository = Repository.around(project)
        current = [project]
        if self._repository:
            current += [tree / self._repository.prefix for tree in self._repository.work_trees()]
        self.roots = sorted({*current, *(Path(root) for root in roots if not os.path.lexists(root))})
        self.nested = set(map(Path, nested)).difference(current)
        self._owners: dict[str, Owner] = {}

    def owner(self, folder: str) -> Owner:
        if folder not in self._owners:
            try:
                owner = self._owner(Path(os.path.realpath(folder))) if os.path.isabs(folder) else "unknown"
            except (OSError, ValueError):
                owner = "unknown"
            self._owners[folder] = owner
        return self._owners[folder]

    def is_untraceable(self, folder: str) -> bool:
        """Whether it is gone, and was no known work tree, so that it may have held another repository."""
        return not os.path.lexists(folder) and Path(folder) not in self.roots

    def _owner(self, folder: Path) -> Owner:
        roots = [root for root in self.roots if folder.is_relative_to(root)]
        if not roots:
            return "other" if os.path.lexists(folder) else "unknown"
        if any(folder.is_relative_to(nested) for nested in self.nested):
            return "other"
        around = Repository.around(folder)
        is_same_repository = (around and around.common) == (self._repository and self._repository.common)
        if is_same_repository or not all(map(os.path.lexists, roots)):
            return "project"
        if around and around.git.folder.is_relative_to(roots[0]):
            self.nested.add(around.git.folder)
        return "other"

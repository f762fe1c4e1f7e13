"""Which of a repository's work trees a call to the server means.

Its paths decide; else its `bottle`; else where its agent is working. If nothing says, it is the server's own, but a
write is refused once agents have been seen in another.
"""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pillbox.errors import PillboxError, invalid
from pillbox.format import paths
from pillbox.store import ids, location, whereabouts
from pillbox.store.bottle import Bottle
from pillbox.store.settings import usable
from pillbox.store.workspace import Workspace

# A client runs its first hooks while its server is still starting.
_SECONDS_TO_START = 5


class Request(NamedTuple):
    """`id` is of the pill or prescription that the call is about, and `call` is the client's id for the call."""

    bottle: str | None = None
    files: Sequence[str] = ()
    id: str | None = None
    call: str = ""
    writes: bool = False


class Placed(NamedTuple):
    """`place` stands for the call's `bottle`, and `files` has a new spelling for each path that needs one.

    `tree` is set if the reply should name it, since the caller may have meant another. `is_chosen` is false if nothing
    but the server's own folder or the client's roots spoke for this one.
    """

    place: str | None
    files: dict[str, str]
    tree: Path | None = None
    is_chosen: bool = False


class WorkTrees:
    """Those in which the agents of one server work."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._started = time.time() - _SECONDS_TO_START
        self._used: set[Path] = set()

    def needs_roots(self, call: str) -> bool:
        """Whether the client's roots could tell which work tree a call means, and the hook has not."""
        own = None if self.workspace.is_named else self.workspace.folder_of(None)
        return bool(own and location.other_trees(own) and not whereabouts.of_call(call, own))

    def place(self, request: Request) -> Placed:
        written = None if usable(request.bottle) else self.workspace.where_written(request.id)
        folder = self.workspace.folder_of(request.bottle)
        if written and (written_to := written.bottle.directory) != folder:
            folder = folder if folder and location.is_same_repository(written_to, folder) else written_to
        own = location.root_of(folder) if folder else None
        if folder is None or own is None or not location.has_linked_trees(own):
            return Placed(request.bottle, {})

        by_path, files = tree_of_files(request.files, folder)
        tree = by_path or self._stated(request, own)
        if tree is None and written:
            written_in = location.root_of(written.bottle.directory)
            tree = written_in if written.is_chosen or written_in != own else None
        is_chosen, is_in_doubt = tree is not None, False
        if tree is None:
            open_trees = self._of_roots(own)
            tree, *also_open = sorted(open_trees) if open_trees and own not in open_trees else [own]
            others = self._others_in_use(own, folder, request.files).union(also_open) - {tree}
            if others and request.writes:
                raise _which_tree([tree, *sorted(others)])
            is_in_doubt = bool(others)

        place = location.in_tree(folder, tree)
        home = self.workspace.home
        if tree != own and not location.has_any_bottle(place, home) and location.has_any_bottle(folder, home):
            if request.writes:
                raise _no_bottle_yet(tree, own)
            return Placed(str(folder), {given: _moved(path, tree, own) for given, path in files.items()}, own)
        if request.writes or by_path:
            self._used.add(tree)
        return Placed(str(place), files, tree if request.writes or is_in_doubt else None, is_chosen)

    def _stated(self, request: Request, own: Path) -> Path | None:
        """`own` has the call's `bottle`. One such as `packages/api` is a folder of every work tree, and names none."""
        given, default = usable(request.bottle), self.workspace.folder_of(None)
        is_in_default_tree = default is not None and location.root_of(default) == own
        if given and (not is_in_default_tree or paths.is_absolute(given) or given in self.workspace.known()):
            return own
        working = None if self.workspace.is_named else whereabouts.of_call(request.call, own)
        return location.tree_of(working, own) if working else None

    def _of_roots(self, own: Path) -> set[Path]:
        roots = [] if self.workspace.is_named else self.workspace.roots
        return {tree for root in roots if (tree := location.tree_of(paths.directory(root), own))}

    def _others_in_use(self, own: Path, folder: Path, files: Sequence[str]) -> set[Path]:
        """Those that agents have been seen in, and those that have a cited file which `folder` lacks."""
        seen = self._used | whereabouts.moves_from(own, self._started)
        missing = [file for file in files if not os.path.lexists(folder / file)]
        return {
            tree
            for tree in location.other_trees(own)
            if tree in seen or any(os.path.lexists(location.in_tree(folder, tree) / file) for file in missing)
        }


def tree_of_files(files: Sequence[str], folder: Path) -> tuple[Path | None, dict[str, str]]:
    """The work tree that the paths name, and the absolute form of those that lead out of `folder`'s own.

    A relative path that stays inside names none, since every work tree has it.
    """
    own = location.root_of(folder)
    trees, whole = set(), {}
    for file in filter(str.isprintable, files):
        path = paths.directory(folder / os.path.expanduser(file))
        tree = location.tree_of(path, folder)
        if tree and (tree != own or paths.is_absolute(file)):
            trees.add(tree)
            if tree != own:
                whole[file] = str(path)
    if len(trees) > 1:
        raise invalid("These paths are in the work trees {trees}. Give those of one.", trees=_listed(sorted(trees)))
    return next(iter(trees), None), whole


def to_read(workspace: Workspace, place: str | None, id: str | None) -> tuple[Bottle, Path | None]:
    """The bottle that has the id, and its work tree if only another has it, as for a pill that a subagent stored."""
    own = workspace.bottle(place, id)
    trees = [] if workspace.known_only else location.other_trees(own.directory)
    if id and trees and not _holds(own, id):
        for tree in trees:
            other = workspace.bottle_if_any(str(location.in_tree(own.directory, tree)))
            if other and _holds(holder := workspace.holding(other, id), id):
                return holder, tree
    return own, None


def _holds(bottle: Bottle, id: str) -> bool:
    try:
        with bottle.snapshot() as view:
            return ids.is_known(view.index, id)
    except PillboxError:
        return False  # A broken bottle in another work tree must not hide that the id is unknown.


def _moved(path: str, tree: Path, other: Path) -> str:
    return str(other / Path(path).relative_to(tree))


def _listed(trees: Sequence[Path]) -> str:
    return ", ".join(map(str, trees[:10]))


def _which_tree(trees: Sequence[Path]) -> PillboxError:
    return invalid(
        "Nothing was written, since agents work in several work trees: {trees}. "
        "Call again with `bottle` set to the absolute path of the one that you work in.",
        trees=_listed(trees),
    )


def _no_bottle_yet(tree: Path, own: Path) -> PillboxError:
    return PillboxError(
        "bottle_not_found",
        "Nothing was written, since the work tree {tree} has no bottle. Merge the branch that has one, or create "
        "one there. To write in {own} instead, give that as `bottle`, with relative paths.",
        tree=tree,
        own=own,
    )

"""Finds the bottle: which project a path or a name means, which others its repository has, and why one is missing.

It deals in paths and opens no bottle, since a hook needs it before it loads anything else.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pillbox.errors import Message, PillboxError, invalid
from pillbox.format import disk, names, paths
from pillbox.git.repository import Repository, find_git_directory, git_directory_of, ignored
from pillbox.store import registry

_SETTINGS = f"{names.BOTTLE}/{names.SETTINGS}"
_TRACKED = "tracked-bottles"


class LeftOut(PillboxError):
    """The project has a bottle, but a sparse checkout has not brought it."""

    def __init__(self, repository: Repository) -> None:
        super().__init__(
            "bottle_not_found",
            Message(
                "This sparse checkout leaves out the project's bottle. "
                "Run `git sparse-checkout add {bottle}` in {folder}.",
                bottle=repository.bottle,
                folder=repository.git.folder,
            ),
        )


class Absence(NamedTuple):
    """Why a known bottle is missing. A folder that was moved leaves no trace, so it is `folder_gone` too."""

    folder: Path
    reason: Literal["folder_gone", "forbidden", "not_on_branch", "deleted_but_committed", "deleted"]
    branch: str = ""


def locate(given: str, home: Path, here: str = "") -> Path:
    """The project for a known bottle's name, or for a folder from `here`.

    The name wins, unless such a folder has its own bottle.
    """
    folder = paths.directory(os.path.join(here, os.path.expanduser(given)))
    if is_name(given) and not has_bottle(folder, home) and (place := registry.known(home).get(given)):
        if not has_bottle(place, home):
            raise no_bottle(place)
        return place
    return find_project(folder, home)


def is_name(given: str) -> bool:
    return given not in (".", "..", "~") and "/" not in given and os.sep not in given


def find_project(start: Path, home: Path) -> Path:
    """The nearest one at or above `start`. It looks no further than the top of a git repository."""
    if not os.path.exists(start):
        raise left_out(start) or PillboxError(
            "bottle_not_found", "{start} does not exist. Give the folder of a project.", start=start
        )
    project = next(_projects_upwards(start, home), None)
    if project is None:
        raise no_bottle(start)
    _refuse_link(project)
    return project


def has_bottle(project: Path | str, home: Path) -> bool:
    folder = os.path.join(project, names.BOTTLE)
    if not os.path.lexists(f"{folder}/{names.SETTINGS}"):
        return False
    return not any(_is_same_folder(folder, store) for store in (home, os.path.expanduser(f"~/{names.BOTTLE}")))


def is_home_store(folder: Path, home: Path) -> bool:
    return paths.directory(folder) in (home, paths.home_store(None))


def require_usable(project: Path) -> None:
    """A checkout can take the bottle away, or bring a newer format, between any two calls."""
    _refuse_link(project)
    settings = disk.attempt(project, _SETTINGS)
    if settings is None:
        raise no_bottle(project)
    # Nearly every bottle has the file as `init` wrote it, which needs no parser.
    if isinstance(settings, bytes) and settings.strip() != b"format: 1":
        from pillbox.format import documents

        documents.require_format(settings)


def root_of(folder: Path) -> Path | None:
    """The top of the work tree that the folder is in."""
    found = find_git_directory(folder)
    return Path(found[0]) if found else None


def has_linked_trees(folder: Path) -> bool:
    repository = Repository.around(folder)
    return repository is not None and repository.has_linked_trees()


def is_same_repository(folder: Path, other: Path) -> bool:
    """In any of its work trees. A submodule is another repository."""
    first, second = Repository.around(folder), Repository.around(other)
    return first is not None and second is not None and first.common == second.common


def in_main_tree(folder: Path) -> Path | None:
    """The same folder in the repository's main work tree. A bare repository has none."""
    repository = Repository.around(folder)
    top = Path(repository.common).parent if repository else None
    return in_tree(folder, top) if top and tree_of(top, folder) == top else None


def other_trees(folder: Path) -> list[Path]:
    """The tops of the other work trees that the folder's repository has now."""
    repository = Repository.around(folder)
    if repository is None or not repository.has_linked_trees():
        return []
    trees = set(repository.work_trees()) - {repository.git.folder}
    return sorted(tree for tree in trees if tree_of(tree, folder) == tree)


def tree_of(path: Path, beside: Path) -> Path | None:
    """The top of the work tree that has the path, if that is one of the repository around `beside`.

    A work tree may lie inside another, and then the inner one has the path. A submodule counts with the one around it.
    """
    own, found = Repository.around(beside), Repository.around(path)
    while own and found:
        top = found.git.folder
        if top == own.git.folder or found.common == own.common:
            return top
        found = Repository.around(top.parent) if top != top.parent else None
    return None


def require_own_tree(files: Iterable[str], project: Path) -> None:
    """A pill that cited another work tree's file would miss that branch, and name a path that no clone has."""
    if not has_linked_trees(project):
        return
    for file in filter(str.isprintable, files):
        if (tree := tree_of(paths.directory(project / file), project)) not in (None, root_of(project)):
            raise invalid("{file} is in the work tree {tree}. Use that tree's bottle.", file=file[:200], tree=tree)


def in_tree(folder: Path, tree: Path) -> Path:
    """The same folder in another work tree, or the closest one above it that that tree's branch has."""
    same = tree / folder.relative_to(root_of(folder) or folder)
    return next((it for it in (same, *same.parents) if os.path.isdir(it)), tree)


def has_any_bottle(folder: Path, home: Path) -> bool:
    """At, above or below the folder, in its work tree."""
    return any(_projects_upwards(folder, home)) or bool(below(folder, home))


def above(project: Path, home: Path) -> list[Path]:
    """The projects around this one in its repository, nearest first."""
    around = [other for other in _projects_upwards(project, home) if other != project]
    return around if around and root_of(project) else []


def below(folder: Path, home: Path) -> list[Path]:
    """The projects in this folder of a repository, the folder itself included. It walks the work tree."""
    repository = Repository.around(folder)
    projects = Finder(repository, home).projects(thorough=True) if repository else []
    return [project for project in projects if project.is_relative_to(folder)]


def nearest(path: Path, caller: Path, home: Path) -> Path | None:
    """The project whose bottle is closest to a file or folder, in the work tree that has the folder `caller`."""
    root = root_of(caller)
    if root is None or not path.is_relative_to(root):
        return None
    folders = (folder for folder in (path, *path.parents) if folder.is_relative_to(root))
    # A submodule has a root of its own, so its file belongs to the project around the submodule.
    projects = (folder for folder in folders if has_bottle(folder, home) and root_of(folder) == root)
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
        return sorted(project for project in self._listed if has_bottle(project, self._home))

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


def no_bottle(place: Path) -> PillboxError:
    return left_out(place) or PillboxError(
        "bottle_not_found",
        "There is no bottle at {place}. Create one in the project's root with `pillbox init` (the tool "
        "bottle_create), or name another with `bottle` (see bottle_list, or `pillbox bottle list`). "
        "If another branch has one, merge that branch.",
        place=place,
    )


def left_out(folder: Path, *, or_above: bool = True) -> LeftOut | None:
    """`pillbox init` would be the wrong advice there: it gives an empty memory."""
    repository = Repository.around(folder)
    with suppress(PillboxError):
        while repository and not repository.leaves_out_bottle():
            repository = Repository.around(repository.project.parent) if or_above and repository.prefix else None
        return LeftOut(repository) if repository else None
    return None


def absence(project: Path, home: Path) -> Absence | None:
    """None while the bottle is there, or only left out of a sparse checkout, which its own error says."""
    if has_bottle(project, home) or left_out(project):
        return None
    try:
        (project / _SETTINGS).lstat()
    except PermissionError:
        return Absence(project, "forbidden")
    except (OSError, ValueError):
        pass
    with suppress(PillboxError):
        if found := _according_to_git(project):
            return found
    return Absence(project, "deleted" if project.is_dir() else "folder_gone")


def _projects_upwards(start: Path, home: Path) -> Iterator[Path]:
    for folder in paths.upwards(start):
        if has_bottle(folder, home):
            yield start if folder == str(start) else Path(folder)
        if git_directory_of(folder):
            return


def _refuse_link(project: Path) -> None:
    if os.path.islink(folder := f"{project}{os.sep}{names.BOTTLE}"):
        raise PillboxError("storage_error", "{path}: {reason}", path=folder, reason=disk.LINK)


def _is_same_folder(first: str, second: Path | str) -> bool:
    try:
        return os.path.samefile(first, second)
    except OSError:
        return False


def _ignored(root: Path, folders: Iterable[Path]) -> set[Path]:
    """Those that git ignores. If it cannot answer, no folder counts as ignored."""
    try:
        return ignored(root, [folder for folder in folders if folder != root])
    except PillboxError:
        return set()


def _walk(root: Path) -> Iterator[Path]:
    """For when git is missing or refuses the repository. Without it, `check` would pass over nested bottles."""
    for folder, subfolders, files in os.walk(root):
        is_another_repository = folder != str(root) and (".git" in subfolders or ".git" in files)
        if names.BOTTLE in subfolders and not is_another_repository:
            yield Path(folder)
        is_worth_a_look = [name for name in subfolders if not name.startswith(".") and name != "node_modules"]
        subfolders[:] = [] if is_another_repository else is_worth_a_look


def _according_to_git(project: Path) -> Absence | None:
    if not (repository := Repository.around(project)):
        return None
    settings = f"{repository.bottle}/{names.SETTINGS}"
    head, committed = repository.git.objects(["HEAD", f"HEAD:{settings}"])
    if committed:
        return Absence(project, "deleted_but_committed") if project.is_dir() else None
    # In a monorepo, the branch may lack the project's whole folder.
    others = repository.git.text("for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes").split()
    if others and any(repository.git.objects([f"{commit}:{settings}" for commit in others])):
        return Absence(project, "not_on_branch", repository.branch() or head[:8])
    return None

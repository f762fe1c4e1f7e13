"""The bottles that one front end has open, and which of them a call means. `location.py` finds their folders."""

import os
import re
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pillbox.errors import Message, PillboxError, invalid
from pillbox.format import names, paths
from pillbox.format.text import listed
from pillbox.git.repository import Repository
from pillbox.model import Pill
from pillbox.store import ids, location, registry
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules
from pillbox.store.monorepo import Covered
from pillbox.store.settings import usable

if TYPE_CHECKING:
    from pillbox.history.history import History


class Written(NamedTuple):
    """`is_chosen` if the call said which work tree it meant."""

    bottle: Bottle
    is_chosen: bool


class Workspace:
    """`default` is the bottle of a call that names none. With `known_only`, a call may name only known ones.

    `roots` are the folders that a client has open. They stand in for a working directory that has no bottle.
    """

    def __init__(
        self,
        home: Path,
        default: str = ".",
        *,
        watch: bool = False,
        semantic: bool = True,
        known_only: bool = False,
        is_named: bool = False,
    ) -> None:
        self.home = home
        self.known_only = known_only
        # The user chose the default, so it does not follow an agent into another work tree.
        self.is_named = is_named
        self.capsules = Capsules(home, watch=watch, semantic=semantic)
        self.roots: list[Path] = []
        self._default = default
        # By its path. The process's own working directory would follow a folder that is moved, or die with it.
        self._here = _working_directory()
        self._options = {"watch": watch, "semantic": semantic}
        self._bottles: dict[Path, Bottle] = {}
        self._histories: dict[Path, History] = {}
        self._written: dict[str, Written] = {}
        self._lock = threading.Lock()

    def bottle(self, given: str | None = None, id: str | None = None) -> Bottle:
        """The bottle for a directory or a name; else where we wrote `id`; else the default.

        If that lacks `id`, and another bottle of the same repository has it, that one.
        """
        if not (given := usable(given)) and (written := self.where_written(id)):
            return written.bottle
        try:
            bottle = self._named(given)
        except PillboxError as error:
            nested = self._nested_in(given) if error.code == "bottle_not_found" else []
            if id and (holder := self._holder(nested, id)):
                return holder
            raise self._with_nested_names(nested, error) from None
        return self.holding(bottle, id)

    def holding(self, bottle: Bottle, id: str | None) -> Bottle:
        """This bottle, unless it lacks `id` and another of its repository has it."""
        if not id or not (others := bottle.other_projects()) or _holds(bottle, id):
            return bottle
        return self._holder(others, id) or bottle

    def bottle_for(self, given: str | None, files: Iterable[str]) -> tuple[Bottle, list[str]]:
        """In a folder with no bottle of its own, the one nearest to a file. Also the files, as that one takes them."""
        files = listed(files)
        if (bottle := self.bottle_if_any(given)) or not (folder := self._folder(usable(given))):
            return bottle or self.bottle(given), files
        paths = [Path(os.path.normpath(folder / file)) for file in files]
        nearest = next(filter(None, (location.nearest(path, folder, self.home) for path in paths)), None)
        return self.open(nearest) if nearest else self.bottle(given), list(map(str, paths))

    def caller_beside(self, bottle: Bottle, given: str | None = None) -> Path | None:
        """The caller's own project or folder, if an id has led from there to this other bottle of its repository."""
        try:
            own = self.bottle_if_any(given)
        except PillboxError:
            return None
        folder = own.directory if own else self._folder(usable(given))
        if folder is None or folder == bottle.directory:
            return None
        root = location.root_of(folder)
        return folder if root and root == location.root_of(bottle.directory) else None

    def covered(self, given: str | None = None) -> Covered:
        """A bottle and those nested in its project. A folder with no bottle of its own has only the nested ones."""
        if bottle := self.bottle_if_any(given):
            return self.covering(bottle)
        folder, nested = self._folder(usable(given)), self._nested_in(usable(given))
        return Covered.of(folder, nested, self.open) if folder and nested else Covered.only(self.bottle(given))

    def covering(self, bottle: Bottle, *, thorough: bool = True) -> Covered:
        """Only a `thorough` look, which walks the work tree, finds a bottle that is neither in git nor known."""
        nested = [
            project for project in bottle.other_projects(thorough=thorough) if project.is_relative_to(bottle.directory)
        ]
        return Covered.of(bottle.directory, [bottle.directory, *nested], self.open)

    def bottle_if_any(self, given: str | None = None) -> Bottle | None:
        try:
            return self._named(usable(given))
        except PillboxError as error:
            if error.code != "bottle_not_found":
                raise
            return None

    def project(self) -> Path:
        """The default bottle's project, or else the top of the repository that the folder is in."""
        if bottle := self.bottle_if_any():
            return bottle.directory
        folder = self._directory(self._default)
        top = location.root_of(folder) if os.path.isdir(folder) else None
        return top or self.bottle().directory  # Says why there is none.

    def history(self, given: str | None = None) -> "History":
        """That of a bottle's project, or else of the repository that the folder is in."""
        from pillbox.history.history import History

        if bottle := self.bottle(given) if self.known_only and usable(given) else self.bottle_if_any(given):
            return bottle.history()
        named = usable(given) or self._default
        folders = [self._directory(named)] + (self.roots if named == "." else [])
        if not os.path.isdir(folders[0]):
            return self.bottle(given).history()  # Says what is wrong with that name.
        repository = next(filter(None, map(Repository.around, folders)), None)
        project = repository.git.folder if repository else folders[0]
        with self._lock:
            return self._histories.setdefault(project, History(project, served=self._options["watch"]))

    def prepare_history(self) -> None:
        """For a server, so that its first search of the history need not wait. That search reports any failure."""

        def prepare() -> None:
            with suppress(PillboxError):
                self.history().prepare()

        threading.Thread(target=prepare, daemon=True).start()

    def needs_roots(self) -> bool:
        """Whether no bottle was named, and the working directory has none."""
        if self._default != ".":
            return False
        try:
            self._locate(".")
        except PillboxError as error:
            return error.code == "bottle_not_found"
        return False

    def open(self, project: Path) -> Bottle:
        with self._lock:
            if project not in self._bottles:
                self._bottles[project] = Bottle(project, self.home, **self._options)
                self._bottles[project].open_other = self.open
                registry.remember(self.home, project)
            self._bottles[project].follow_repository()
            return self._bottles[project]

    def create(self, directory: str) -> Bottle:
        return self.open(Bottle.create(self._directory(directory), self.home).directory)

    def wrote(self, id: str, bottle: Bottle, *, is_chosen: bool) -> None:
        """Later calls about this prescription or pill need not name its bottle again."""
        self._written[id] = Written(bottle, is_chosen)

    def where_written(self, id: str | None) -> Written | None:
        id = ids.bare(id or "")
        found = {it.bottle: it for whole, it in list(self._written.items()) if id and whole.startswith(id)}
        # A work tree is removed once its branch is merged, and the id is then the main checkout's.
        return next((it for it in found.values() if len(found) == 1 and os.path.isdir(it.bottle.directory)), None)

    def folder_of(self, given: str | None) -> Path | None:
        """The project that a call names, or else its folder. None if there is neither."""
        if not (given := usable(given)) or not self.known_only:
            with suppress(PillboxError):
                return self._locate(given) if given else self._default_project()
        with suppress(PillboxError):
            return self._named(given).directory if self.known_only else self._folder(given)
        return None

    def name(self, bottle: Bottle) -> str:
        return registry.remember(self.home, bottle.directory)

    def known(self) -> dict[str, Path]:
        """The known bottles that are there now."""
        bottles = registry.known(self.home)
        return {name: place for name, place in bottles.items() if location.has_bottle(place, self.home)}

    def unknown(self, given: str) -> PillboxError:
        if self.known_only:
            advice = Message("Use it once from the command line.")
        else:
            advice = Message("Or give a project's directory.")
        return PillboxError(
            "bottle_not_found",
            "No bottle is named {given!r}. Known: {known}. {advice}",
            given=given[:200],
            known=", ".join(list(self.known())[:20]) or Message("none"),
            advice=advice,
        )

    def close(self) -> None:
        for store in (self.capsules, *self._bottles.values()):
            store.close()
        for history in self._histories.values():
            history.close()

    def _named(self, given: str) -> Bottle:
        if not given:
            return self.open(self._default_project())
        if not self.known_only:
            return self.open(self._locate(given))
        bottles = self.known()
        place = bottles.get(given) or next((place for place in bottles.values() if str(place) == given), None)
        if place is None:
            raise self.unknown(given)
        return self.open(place)

    def _directory(self, given: str) -> Path:
        return paths.directory(os.path.join(self._here, os.path.expanduser(given)))

    def _folder(self, given: str) -> Path | None:
        """What a call names, if that is a folder. A server over HTTP looks into none but the one it started in."""
        if self.known_only and given:
            return None
        is_in_a_root = not given and self._default == "." and self.roots and not location.root_of(self._directory("."))
        folder = self.roots[0] if is_in_a_root else self._directory(given or self._default)
        return folder if os.path.isdir(folder) else None

    def _nested_in(self, given: str) -> list[Path]:
        return location.below(folder, self.home) if (folder := self._folder(given)) else []

    def _with_nested_names(self, nested: list[Path], error: PillboxError) -> PillboxError:
        found = ", ".join(registry.remember(self.home, project) for project in nested[:20])
        return (
            PillboxError(error.code, "{reason} Below this folder are: {found}.", reason=error.message, found=found)
            if nested
            else error
        )

    def _holder(self, projects: list[Path], id: str) -> Bottle | None:
        """The first that has the whole id. The start of one must be that of one bottle's alone."""
        holders = []
        for project in projects:
            with suppress(PillboxError):
                if _holds(bottle := self.open(project), id):
                    holders.append(bottle)
        if len(holders) > 1 and not names.ID.fullmatch(ids.bare(id)):
            raise invalid("More than one bottle has an id that starts with {id}. Give more of it.", id=id[:20])
        return holders[0] if holders else None

    def _default_project(self) -> Path:
        if self.roots and self.needs_roots():
            for root in self.roots:
                with suppress(PillboxError):
                    return location.find_project(paths.directory(root), self.home)
        return self._locate(self._default)

    def _locate(self, given: str) -> Path:
        is_unknown_name = (
            location.is_name(given)
            and not os.path.exists(os.path.join(self._here, given))
            and given not in registry.known(self.home)
        )
        if is_unknown_name:
            raise self.unknown(given)
        return location.locate(given, self.home, self._here)


def confirm(workspace: Workspace, place: str | None, ids: Iterable[str], reason: str | None = None) -> list[Pill]:
    """Each in its own bottle. If one id is wrong, nothing is confirmed."""
    by_bottle: dict[Bottle, list[str]] = {}
    for id in listed(ids):
        by_bottle.setdefault(workspace.bottle(place, id), []).append(id)
    if len(by_bottle) > 1:
        for bottle, own in by_bottle.items():
            for id in own:
                bottle.to_change(id)
    by_bottle = by_bottle or {workspace.bottle(place): []}
    return [pill for bottle, own in by_bottle.items() for pill in bottle.confirm(own, reason)]


def held_elsewhere(workspace: Workspace, place: str | None, pills: Iterable[Pill]) -> dict[str, Bottle]:
    """By id, the bottle of each pill that is not in the caller's own."""
    holders = {pill.id: workspace.bottle(place, pill.id) for pill in pills}
    return {id: bottle for id, bottle in holders.items() if workspace.caller_beside(bottle, place)}


def for_storing(workspace: Workspace, place: str | None, prescription_id: str, supersedes: Sequence[str]) -> Bottle:
    """A pill hides only pills of its own bottle, so one that supersedes another is stored beside that."""
    if not prescription_id.strip():
        return workspace.bottle(place, next(iter(supersedes), None))
    bottle = workspace.bottle(place, prescription_id)
    for id in supersedes:
        holder = workspace.bottle(str(bottle.directory), id) if bottle.other_projects() else bottle
        if holder is not bottle:
            raise invalid(
                "{id} is in the bottle {name}, and a pill can supersede only those of its own. "
                "Store it there: give `prescription_title` in place of `prescription_id`, or open a prescription "
                "there.",
                id=id[:20],
                name=holder.name(),
            )
    return bottle


def for_committing(workspace: Workspace, given: Iterable[str]) -> Bottle:
    bottles = {workspace.bottle(None, id) for id in given} or {workspace.bottle()}
    if len(bottles) > 1:
        names = ids.joined(sorted(bottle.name() for bottle in bottles))
        raise invalid("These ids are in the bottles {names}. Commit those of one bottle at a time.", names=names)
    return bottles.pop()


def files_for(bottle: Bottle, workspace: Workspace, place: str | None, files: Sequence[str]) -> list[str]:
    """The caller gives paths from its own project, which need not be that of the bottle that an id has led to."""
    caller = workspace.caller_beside(bottle, place) if files else None
    if caller is None:
        return list(files)

    def is_only_the_callers(file: str) -> bool:
        path = re.split("[:#]", file)[0]
        return os.path.lexists(caller / path) and not os.path.lexists(bottle.directory / path)

    return [str(caller / file) if is_only_the_callers(file) else file for file in files]


def _working_directory() -> str:
    with suppress(OSError):
        return os.getcwd()
    return ""


def _holds(bottle: Bottle, id: str) -> bool:
    with bottle.snapshot() as view:
        return ids.is_known(view.index, id)

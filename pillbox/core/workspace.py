"""The stores that one front end works with, and which bottle a call means."""

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pillbox.core import places, registry
from pillbox.core.bottle import Bottle
from pillbox.core.capsules import Capsules
from pillbox.core.places import usable
from pillbox.errors import PillboxError
from pillbox.files import location
from pillbox.git.repository import Repository

if TYPE_CHECKING:
    from pillbox.history.history import History


class Workspace:
    """`default` is the bottle of a call that names none. With `known_only`, a call may name only known ones.

    `roots` are the folders that a client has open. They stand in for a working directory that has no bottle.
    """

    def __init__(
        self, home: Path, default: str = ".", *, watch: bool = False, semantic: bool = True, known_only: bool = False
    ) -> None:
        self.home = home
        self.known_only = known_only
        self.capsules = Capsules(home, watch=watch, semantic=semantic)
        self.roots: list[Path] = []
        self._default = default
        self._options = {"watch": watch, "semantic": semantic}
        self._bottles: dict[Path, Bottle] = {}
        self._histories: dict[Path, History] = {}
        self._written: dict[str, Bottle] = {}
        self._lock = threading.Lock()

    def bottle(self, given: str | None = None, id: str | None = None) -> Bottle:
        """The bottle for a directory or a name; else where we wrote `id`; else the default."""
        if not (given := usable(given)):
            return self._home_of(id) or self._open(self._default_project())
        if not self.known_only:
            return self._open(self._locate(given))
        bottles = self.known()
        place = bottles.get(given) or next((place for place in bottles.values() if str(place) == given), None)
        if place is None:
            raise self.unknown(given)
        return self._open(place)

    def bottle_if_any(self, given: str | None = None) -> Bottle | None:
        try:
            return self.bottle(given)
        except PillboxError as error:
            if error.code != "bottle_not_found":
                raise
            return None

    def history(self, given: str | None = None) -> "History":
        """That of a bottle's project, or else of the repository that the folder is in."""
        from pillbox.history.history import History

        if bottle := self.bottle(given) if self.known_only else self.bottle_if_any(given):
            return bottle.history()
        named = usable(given) or self._default
        folders = [location.directory(named)] + (self.roots if named == "." else [])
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
                self.bottle().history().prepare()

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

    def create(self, directory: str) -> Bottle:
        return self._open(Bottle.create(location.directory(directory), self.home).directory)

    def outer_project(self, bottle: Bottle) -> Path | None:
        """The project above this one in the same repository, if that has a bottle too."""
        if not os.path.lexists(bottle.directory / ".git"):
            with suppress(PillboxError):
                return location.find_project(bottle.directory.parent, self.home)
        return None

    def wrote(self, id: str, bottle: Bottle) -> None:
        """Later calls about this prescription or pill need not name its bottle again."""
        self._written[id] = bottle

    def name(self, bottle: Bottle) -> str:
        return registry.remember(self.home, bottle.directory)

    def known(self) -> dict[str, Path]:
        """The known bottles that are there now."""
        bottles = registry.known(self.home)
        return {name: place for name, place in bottles.items() if location.has_bottle(place, self.home)}

    def close(self) -> None:
        for store in (self.capsules, *self._bottles.values()):
            store.close()
        for history in self._histories.values():
            history.close()

    def _home_of(self, id: str | None) -> Bottle | None:
        id = (id or "").strip().lower()
        if not id or len(id) == 11:
            return self._written.get(id)
        found = {bottle for whole, bottle in list(self._written.items()) if whole.startswith(id)}
        return found.pop() if len(found) == 1 else None

    def _default_project(self) -> Path:
        if self.roots and self.needs_roots():
            for root in self.roots:
                with suppress(PillboxError):
                    return location.find_project(location.directory(root), self.home)
        return self._locate(self._default)

    def _locate(self, given: str) -> Path:
        is_unknown_name = places.is_name(given) and not os.path.exists(given) and given not in registry.known(self.home)
        if is_unknown_name:
            raise self.unknown(given)
        return places.locate(given, self.home)

    def _open(self, project: Path) -> Bottle:
        with self._lock:
            if project not in self._bottles:
                self._bottles[project] = Bottle(project, self.home, **self._options)
                registry.remember(self.home, project)
            return self._bottles[project]

    def unknown(self, given: str) -> PillboxError:
        other = "Use it once from the command line." if self.known_only else "Or give a project's directory."
        names = ", ".join(list(self.known())[:20]) or "none"
        return PillboxError("bottle_not_found", f"No bottle is named {given[:200]!r}. Known: {names}. {other}")

"""The stores that a URL can name."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.review import changes
from pillbox.store import registry
from pillbox.store.bottle import Bottle
from pillbox.store.location import Absence, absence
from pillbox.store.settings import usable
from pillbox.store.workspace import Workspace
from pillbox.web.notices import Latest, Notices


class Site:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.capsules = workspace.capsules
        self.notices = Notices()
        # Held over a commit, so that the second request of a double click waits for the first one's answer.
        self.committing = threading.Lock()
        # The digests of what each edit form last saved, by the key of its opening.
        self.saved_forms: Latest[tuple[str, ...]] = Latest()
        # The bottle that the menu keeps to while a page is about none.
        self.last_shown = ""
        # Kept here because a home store that cannot be written remembers no bottle.
        self._own: dict[str, Path] = {}
        with suppress(PillboxError):
            bottle = workspace.bottle()
            self._own = {workspace.name(bottle): bottle.directory}

    def bottles(self) -> dict[str, Path]:
        """By name. The one in which the server was started comes first."""
        return self._own | self.workspace.known()

    def remembered(self) -> dict[str, Path]:
        """As `bottles`, and then those that are no longer there."""
        return self.bottles() | registry.known(self.workspace.home)

    def absence(self, name: str) -> Absence | None:
        """None for a bottle that is there, and for a name that was never known."""
        folder = self._own.get(name) or registry.known(self.workspace.home).get(name)
        return absence(folder, self.workspace.home) if folder else None

    def bottle(self, name: str) -> Bottle:
        if name in self._own:
            return self.workspace.bottle()
        # To the workspace, a blank name means the default bottle.
        if not usable(name):
            raise self.workspace.unknown(name)
        return self.workspace.bottle(name)


class Standing(NamedTuple):
    """`changes` is a question mark where git cannot say. The Changes page then gives the reason."""

    in_git: bool = False
    branch: str | None = None
    changes: int | str = 0


def standing_of(site: Site, name: str | None) -> Standing:
    # The page may be the one that says why the bottle cannot be opened.
    with suppress(PillboxError):
        if name and (repository := (bottle := site.bottle(name)).repository()):
            with suppress(PillboxError):
                return Standing(True, repository.branch(), changes.count(bottle))
            return Standing(True, repository.branch(), "?")
    return Standing()

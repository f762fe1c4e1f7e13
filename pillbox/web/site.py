"""The stores that a URL can name."""

import threading
from contextlib import suppress
from pathlib import Path

from pillbox.errors import PillboxError
from pillbox.store import registry
from pillbox.store.bottle import Bottle
from pillbox.store.location import Absence, absence, has_bottle, root_of
from pillbox.store.monorepo import Covered
from pillbox.store.settings import usable
from pillbox.store.workspace import Workspace
from pillbox.web.notices import Notices


class Site:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.capsules = workspace.capsules
        self.notices = Notices()
        # Held over a commit, so that the second request of a double click waits for the first one's answer.
        self.committing = threading.Lock()
        # The bottle that the menu keeps to while a page is about none.
        self.last_shown = ""
        # The bottles that a home store which cannot be written has failed to remember.
        self._unlisted: dict[str, Path] = {}
        self._started_in: Path | None = None
        with suppress(PillboxError):
            self._started_in = workspace.project()
            self.introduce(workspace.covered())

    def introduce(self, covered: Covered) -> Covered:
        """Let addresses name each of these bottles."""
        for member in covered.members:
            name = self.workspace.name(member.bottle)
            if name not in registry.known(self.workspace.home):
                self._unlisted[name] = member.bottle.directory
        return covered

    def bottles(self) -> dict[str, Path]:
        """Those that are there now, by name. The one in which the server was started comes first."""
        return {name: folder for name, folder in self.remembered().items() if has_bottle(folder, self.workspace.home)}

    def projects(self) -> dict[str, Path]:
        """What the menu offers."""
        return self.without_bottle() | self.bottles()

    def remembered(self) -> dict[str, Path]:
        """As `bottles`, with those that are no longer there."""
        folders = self._unlisted | registry.known(self.workspace.home)
        return dict(sorted(folders.items(), key=lambda entry: entry[1] != self._started_in))

    def started_in(self) -> dict[str, Path]:
        """The server's own project, by name. Empty if it has none, or that was moved or forgotten."""
        listed = {name: folder for name, folder in self.remembered().items() if folder == self._started_in}
        return listed or self.without_bottle()

    def without_bottle(self) -> dict[str, Path]:
        """The repository in which the server was started, by name, while it has no bottle of its own.

        It still has a history, and its packages may have bottles.
        """
        folder, home = self._started_in, self.workspace.home
        if folder is None or has_bottle(folder, home) or root_of(folder) != folder:
            return {}
        return {registry.name_of(home, folder): folder}

    def absence(self, name: str) -> Absence | None:
        """None for a bottle that is there, and for a name that was never known."""
        folder = self.remembered().get(name)
        return absence(folder, self.workspace.home) if folder else None

    def bottle(self, name: str) -> Bottle:
        if name in self._unlisted:
            return self.workspace.open(self._unlisted[name])
        if name in self.without_bottle():
            return self.workspace.bottle()  # Says why there is none, and names those below.
        # To the workspace, a blank name means the default bottle.
        if not usable(name):
            raise self.workspace.unknown(name)
        return self.workspace.bottle(name)

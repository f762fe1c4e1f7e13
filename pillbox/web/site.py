"""The stores that a URL can name."""

import threading
from contextlib import suppress
from pathlib import Path

from pillbox.core import registry
from pillbox.core.bottle import Bottle
from pillbox.core.places import usable
from pillbox.core.workspace import Workspace
from pillbox.errors import PillboxError
from pillbox.operations.absence import Absence, absence
from pillbox.web.latest import Latest
from pillbox.web.notices import Notices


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

"""The stores that a URL can name."""

from contextlib import suppress
from pathlib import Path

from pillbox.core.bottle import Bottle
from pillbox.core.places import usable
from pillbox.core.workspace import Workspace
from pillbox.errors import PillboxError
from pillbox.web.notices import Notices


class Site:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.capsules = workspace.capsules
        self.notices = Notices()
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

    def bottle(self, name: str) -> Bottle:
        if name in self._own:
            return self.workspace.bottle()
        # To the workspace, a blank name means the default bottle.
        if not usable(name):
            raise self.workspace.unknown(name)
        return self.workspace.bottle(name)

"""Which bottle an event belongs to."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.git.repository import cache_folder
from pillbox.recall.event import Event
from pillbox.store import location, settings


class Place(NamedTuple):
    """The bottle that a conversation is in. With `is_by_file`, its folder has none, and this one is a file's."""

    project: Path
    home: Path
    cache: Path
    use_model: bool
    is_by_file: bool = False

    @property
    def records(self) -> Path:
        return records_for(self.project, self.home)


class NoBottle(NamedTuple):
    """There is a `failure` if the project should have a bottle, and that cannot be reached."""

    home: Path
    failure: PillboxError | None


def records_for(folder: Path, home: Path) -> Path:
    """The cache with the conversations' records. A work tree has one, since an agent moves between its bottles."""
    return cache_folder(location.root_of(folder) or folder, home)


def find(event: Event, variables: Mapping[str, str], named: str) -> Place | NoBottle:
    """`named` is the bottle that the command line gave, if any."""
    home = paths.home_store(settings.usable(variables.get("PILLBOX_HOME")))

    def place_of(project: Path, *, is_by_file: bool = False) -> Place:
        use_model = settings.is_on(variables.get("PILLBOX_SEMANTIC"))
        return Place(project, home, cache_folder(project, home), use_model, is_by_file)

    if named := settings.usable(named) or settings.usable(variables.get("PILLBOX_BOTTLE")):
        try:
            return place_of(location.locate(named, home))
        except PillboxError as error:
            return NoBottle(home, error)
    # The agent's own folder comes before the project that it started in: it may be in another work tree.
    folders = [it for it in (event.folder, settings.usable(variables.get("CLAUDE_PROJECT_DIR"))) if it] or [os.curdir]
    failure = None
    for folder in folders:
        try:
            return place_of(location.locate(folder, home))
        except PillboxError as error:
            if error.code != "bottle_not_found" or isinstance(error, location.LeftOut):
                failure = failure or error
    # A monorepo may have bottles in its packages alone.
    here = Path(os.path.realpath(folders[0]))
    for touch in event.touches:
        if project := location.nearest(Path(os.path.realpath(here / touch.path)), here, home):
            return place_of(project, is_by_file=True)
    return NoBottle(home, failure)

"""Which bottle an event belongs to."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.git.repository import Repository, cache_folder
from pillbox.recall.event import Event, Touch
from pillbox.store import location, settings

if TYPE_CHECKING:
    from pillbox.recall.conversations import Conversation


class Place(NamedTuple):
    """The bottle that a conversation is in. With `is_new`, it is not the one that its start drew on."""

    project: Path
    home: Path
    cache: Path
    use_model: bool
    is_new: bool = False
    # The folder that the client was started in, if it says.
    started_in: str = ""

    @property
    def records(self) -> Path:
        return records_for(self.project, self.home)


class NoBottle(NamedTuple):
    """There is a `failure` if the project should have a bottle, and that cannot be reached."""

    home: Path
    failure: PillboxError | None


def records_for(folder: Path, home: Path) -> Path:
    """The cache with the conversations' records. A repository has one: agents move between its bottles and trees."""
    repository = Repository.around(location.root_of(folder) or folder)
    return repository.main_cache if repository and repository.has_directory() else cache_folder(folder, home)


def find(event: Event, variables: Mapping[str, str], named: str) -> Place | NoBottle:
    """`named` is the bottle that the command line gave, if any."""
    home = paths.home_store(settings.usable(variables.get("PILLBOX_HOME")))
    started_in = settings.usable(variables.get("CLAUDE_PROJECT_DIR"))

    def place_of(project: Path, *, is_new: bool = False) -> Place:
        use_model = settings.is_on(variables.get("PILLBOX_SEMANTIC"))
        return Place(project, home, cache_folder(project, home), use_model, is_new, started_in)

    if named := settings.usable(named) or settings.usable(variables.get("PILLBOX_BOTTLE")):
        try:
            return place_of(location.locate(named, home))
        except PillboxError as error:
            return NoBottle(home, error)
    # The agent's own folder comes before the project that it started in: it may be in another work tree.
    folders = [it for it in (event.folder, started_in) if it] or [os.curdir]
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
        path = Path(os.path.realpath(here / touch.path))
        if project := location.nearest(path, location.tree_of(path, here) or here, home):
            return place_of(project, is_new=True)
    # In a work tree whose branch has no bottle yet, the main one's rules hold. Few clients say where they started.
    if event.kind == "before" and location.has_linked_trees(here) and (same := location.in_main_tree(here)):
        with suppress(PillboxError):
            return place_of(location.find_project(same, home))
    return NoBottle(home, failure)


def by_tree(place: Place, event: Event) -> list[tuple[Place, Event]]:
    """The event's share for each work tree that it has files in. A command counts in the agent's own too.

    A work tree whose branch has no bottle yet is served by the conversation's, as if the files were there.
    """
    own = location.root_of(place.project) if event.touches and location.has_linked_trees(place.project) else None
    if own is None:
        return [(place, event)]
    shares: dict[Place, list[Touch]] = {place: []} if event.command else {}
    for touch in event.touches:
        path = _absolute(place, event, touch)
        there, tree = place, location.tree_of(path, own)
        if tree and tree != own:
            same = location.in_tree(place.project, tree)
            if project := location.nearest(same, same, place.home) or location.nearest(path, same, place.home):
                there = place._replace(project=project, cache=cache_folder(project, place.home), is_new=True)
            else:
                path = own / path.relative_to(tree)
            touch = touch._replace(path=str(path))
        shares.setdefault(there, []).append(touch)
    if event.output or event.prompt:
        shares.setdefault(place, [])
    event = event._replace(folder=event.folder or str(place.project))
    return [(there, event._replace(touches=tuple(touches))) for there, touches in shares.items()]


def note_call(event: Event) -> None:
    """Tells the server where the agent is that is about to call it."""
    if event.folder and location.has_linked_trees(folder := Path(os.path.realpath(event.folder))):
        from pillbox.store import whereabouts

        whereabouts.note_call(event.call, folder)


def follow(place: Place, event: Event, conversation: "Conversation") -> Place:
    """Tells the server if the agent works or edits outside the work tree where its conversation began."""
    conversation.folder = conversation.folder or os.path.realpath(place.started_in or event.folder or place.project)
    start = location.root_of(Path(conversation.folder)) if location.has_linked_trees(place.project) else None
    if start is None:
        return place
    from pillbox.store import whereabouts

    worked_on = [_absolute(place, event, it) for it in (Touch(os.curdir, edited=True), *event.touches) if it.edited]
    for tree in {location.tree_of(path, start) for path in worked_on}:
        if tree and tree != start:
            whereabouts.note_move(start, tree)
    return place._replace(is_new=True) if location.tree_of(place.project, start) not in (start, None) else place


def _absolute(place: Place, event: Event, touch: Touch) -> Path:
    return Path(os.path.realpath(os.path.join(event.folder or place.project, touch.path)))

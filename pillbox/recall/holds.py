"""Holds a call until the agent has seen the pills whose `before_commands` or `before_edits` name it.

This runs before every command and edit, and nearly always lets it go. What only a hold needs is imported late.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pillbox.errors import PillboxError
from pillbox.format import names
from pillbox.format.paths import capsules_cache, from_project, prepare_home_store
from pillbox.git.repository import cache_folder
from pillbox.index import deadline, guards
from pillbox.index.folder import IndexedFolder
from pillbox.index.guards import Guard
from pillbox.recall import limits
from pillbox.recall.clients import Budget
from pillbox.recall.event import Event
from pillbox.recall.places import Place, by_tree
from pillbox.store import location

if TYPE_CHECKING:
    from pillbox.recall.conversations import Conversation

_MOST_BOTTLES = 6


class Match(NamedTuple):
    """The guards of one bottle, or of the capsules, that name the call."""

    folder: IndexedFolder
    guards: list[Guard]


def reason(place: Place, event: Event, budget: Budget) -> str:
    """Empty if the call may run. A reason is returned only once its hold has been recorded."""
    event = event._replace(folder=event.folder or str(place.project))
    with ExitStack() as stack:
        matches = [match for there, share in by_tree(place, event) for match in _matches(there, share, stack)]
        return _hold(place, event, matches, budget) if matches else ""


def _matches(place: Place, event: Event, stack: ExitStack) -> list[Match]:
    runs = None
    if event.command:
        from pillbox.recall.shell.matching import CommandLine

        runs = CommandLine(event.command).runs
    matches, failure = [], None
    for project, folder in _folders(place, event):
        stack.callback(folder.close)
        files = [from_project(project, event.folder, touch.path) for touch in event.touches if touch.edited]
        try:
            if folder.top == names.BOTTLE:
                location.require_usable(project)
            else:
                prepare_home_store(place.home)
            if found := _guards(folder, runs, [file for file in files if file]):
                matches.append(Match(folder, found))
        except PillboxError as error:
            # One bottle that is busy or broken must not switch off the others' rules.
            failure = error
    if failure and not matches:
        raise failure
    return matches


def _folders(place: Place, event: Event) -> Iterator[tuple[Path, IndexedFolder]]:
    """Each with the project from whose root its `before_edits` start."""
    for project in _projects(place, event):
        cache = place.cache if project == place.project else cache_folder(project, place.home)
        yield project, IndexedFolder(project, names.BOTTLE, cache, hurried=True)
    if os.path.isdir(place.home / names.CAPSULES):
        yield place.project, IndexedFolder(place.home, names.CAPSULES, capsules_cache(place.home), hurried=True)


def _projects(place: Place, event: Event) -> list[Path]:
    """The conversation's own, those above it, and those around each file or folder that the call works on."""
    paths = [Path(os.path.realpath(os.path.join(event.folder, touch.path))) for touch in event.touches]
    nearest = [location.nearest(path, place.project, place.home) for path in paths]
    projects = list(dict.fromkeys([place.project, *filter(None, nearest)]))
    above = [outer for project in projects for outer in location.above(project, place.home)]
    return list(dict.fromkeys(projects + above))[:_MOST_BOTTLES]


def _guards(folder: IndexedFolder, runs: Callable[[str], bool] | None, files: list[str]) -> list[Guard]:
    # If a pill that matches has been edited in place, it is indexed again, and the matching starts over.
    for _ in range(3):
        with deadline.within(limits.wait(limits.INDEX)):
            with folder.snapshot() as index:
                found = guards.matching(index, "command", runs) if runs else []
                found += [guard for file in files for guard in guards.of_file(index, file)]
            if not found or folder.are_current(list({guard.path for guard in found})):
                return found
    return []


def _hold(place: Place, event: Event, matches: list[Match], budget: Budget) -> str:
    from pillbox.recall import conversations

    with (
        deadline.within(limits.wait(limits.TURN)),
        conversations.opened(place.records, event.conversation, event.subagent) as conversation,
    ):
        if conversation is None:
            return ""  # With no record of the hold, the call would be held for ever.
        ids = {guard.id for match in matches for guard in match.guards}
        unseen = {id for id in ids if conversation.cleared_by(id) is None}
        unread = _unread(conversation, event, ids - unseen)
        if not unseen and not unread:
            return ""

        from pillbox.recall import hold_text

        # Two work trees may have the same pill. A file's comes after the agent's own, and has the last word.
        last = {guard.id: match for match in matches for guard in match.guards if guard.id in unseen | unread}
        wanted = [(match.folder, [it.path for it in match.guards if last.get(it.id) is match]) for match in matches]
        written = hold_text.write(place, wanted, unread, budget)
        for id in unseen.intersection(written.named):
            conversation.clear(id, event.call)
            conversation.note(id, conversations.TEXT if id in written.whole else conversations.TITLE)
            conversation.recalled[id] = conversation.recalled.get(id, 0) + 1
    return written.text if written.named else ""


def _unread(conversation: "Conversation", event: Event, cleared: set[str]) -> set[str]:
    """The pills that came with a call of this batch. The agent wrote this call before it could read them."""
    calls = {id: call for id in cleared if (call := conversation.cleared_by(id))}
    if not calls:
        return set()
    from pillbox.recall import batches

    together = batches.sent_with(event.transcript, event.call, set(calls.values()))
    unread = {id for id, call in calls.items() if call in together}
    for id in calls.keys() - unread:
        conversation.clear(id)  # So that no later call reads the transcript for its sake.
    return unread

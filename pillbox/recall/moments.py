"""From an event to what the agent should be given.

Most events have nothing to say, and must find that out quickly. So pills are picked from the index alone, and the
rest of Pillbox is imported only when there is something to show.
"""

from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pillbox.errors import PillboxError
from pillbox.format import names, paths
from pillbox.git.ledger import Ledger
from pillbox.git.repository import Repository
from pillbox.index import deadline, lookups
from pillbox.index.folder import IndexedFolder
from pillbox.index.snapshot import Snapshot
from pillbox.recall import conversations, for_files, limits, picks
from pillbox.recall.conversations import COUNTED, TEXT, TITLE, Conversation
from pillbox.recall.event import Event
from pillbox.recall.picks import Pick, Recalled
from pillbox.store import location

if TYPE_CHECKING:
    from pillbox.model import Pill

_LONGEST_PROMPT = 100_000
# More than one event has room for. A patch of many files can pick hundreds.
_MOST_LOADED = 40
_MOST_BOTTLES = 6
# At one event. Any others come with the next file of that bottle.
_MOST_PINNED = 3


class Place(NamedTuple):
    """The bottle that a conversation is in. With `is_by_file`, its folder has none, and this one is a file's."""

    project: Path
    home: Path
    cache: Path
    use_model: bool
    is_by_file: bool = False


def recall(place: Place, event: Event, conversation: Conversation) -> Recalled | None:
    """For a prompt or a tool call. None if there is nothing to say.

    It draws on the conversation's bottle, on those above it, and on the one nearest to each file in hand.
    """
    event = event._replace(folder=event.folder or str(place.project))
    remind = conversations.is_reminder_due(_within_project(place.project, event), conversation)
    around = [place.project, *location.above(place.project, place.home)]
    projects = list(dict.fromkeys([*picks.nearest_projects(place.project, place.home, event), *around]))
    if len(projects) == 1:
        return _from_one_bottle(place, event, conversation, remind=remind, with_pinned=place.is_by_file)
    found = {}
    for project in projects[:_MOST_BOTTLES]:
        other = place._replace(project=project, cache=location.cache_folder(project, place.home))
        # One bottle that is busy or broken must not silence the others.
        with suppress(PillboxError):
            is_own, is_new = project == place.project, project not in around or place.is_by_file
            if recalled := _from_one_bottle(other, event, conversation, remind=remind and is_own, with_pinned=is_new):
                found[project] = recalled
    return picks.merged(place.project, place.home, found) if found else None


def _from_one_bottle(
    place: Place, event: Event, conversation: Conversation, *, remind: bool, with_pinned: bool = False
) -> Recalled | None:
    """`with_pinned` is for a bottle that the start of the conversation did not draw on."""
    event = _within_project(place.project, event)
    errors: list[str] = []
    if event.output:
        from pillbox.recall.payloads import error_lines

        errors = error_lines(event.output, failed=event.failed)
    if event.prompt:
        from pillbox.search.weighing import is_only_small_talk

        if is_only_small_talk(event.prompt):
            return None
    if not (event.prompt or errors or event.touches or remind):
        return None
    location.require_usable(place.project)
    closeness = None
    with ExitStack() as stack:
        folder = stack.enter_context(closing(IndexedFolder(place.project, names.BOTTLE, place.cache, hurried=True)))
        # Without files in hand, git is needed only once there is a pill to label.
        ledger = _open_ledger(place.project, stack) if event.touches else None
        if event.prompt and place.use_model:
            closeness = _closeness(place, folder, event.prompt)
        # If a pill that was picked has been edited in place, it is indexed again, and the picking starts over.
        for _ in range(3):
            with deadline.within(limits.wait(limits.INDEX)), folder.snapshot() as index:
                picks, counted = _pick(index, ledger, place.project, event, errors, closeness, conversation)
                picks += _unseen_pinned(index, picks, conversation) if with_pinned else []
                if remind and conversations.has_stored_unseen(index, place.project, conversation):
                    remind, conversation.needs_no_reminder = False, True
            if not picks:
                break
            with deadline.within(limits.wait(limits.INDEX)):
                if folder.are_current([pick.path for pick in picks]):
                    return Recalled(_load(folder, ledger or _open_ledger(place.project, stack), picks), counted, remind)
    return Recalled([], {}, remind) if remind else None


def note_shown(conversation: Conversation, recalled: Recalled, shown: list[Pick]) -> None:
    """`shown` is what there was room for. The other pills about its files have been counted."""
    for file in {pick.file for pick in shown if pick.file}:
        for id in (*recalled.counted[file], *(pick.id for pick, _ in recalled.pills if pick.file == file)):
            conversation.note(id, COUNTED)
    only_titles = {pick.id for pick, pill in recalled.pills if not pill.content}
    for pick in shown:
        conversation.note(pick.id, TEXT if pick.id in only_titles else pick.level)
        conversation.recalled[pick.id] = conversation.recalled.get(pick.id, 0) + 1
    conversation.needs_no_reminder |= recalled.remind


def _within_project(project: Path, event: Event) -> Event:
    """With paths from the project's root, and without files that lie outside it or in the bottle."""
    touches = []
    for touch in event.touches:
        path = location.inside(project, event.folder, touch.path)
        if path and {names.BOTTLE, ".git"}.isdisjoint(path.split("/")):
            touches.append(touch._replace(path=path.encode(errors="replace").decode()))
    prompt = event.prompt[:_LONGEST_PROMPT].encode(errors="replace").decode()
    return event._replace(touches=tuple(touches), prompt=prompt, output=event.output.encode(errors="replace").decode())


def _open_ledger(project: Path, stack: ExitStack) -> Ledger | None:
    """None outside git. It is closed with the stack."""
    if (repository := Repository.around(project)) is None:
        return None
    ledger = Ledger(repository)
    stack.callback(ledger.cache.close)
    return ledger


def _closeness(place: Place, folder: IndexedFolder, prompt: str) -> dict[str, float] | None:
    if paths.model_stamp(place.home) is None:
        return None
    from pillbox.recall import closeness

    with deadline.within(limits.wait(limits.INDEX)), folder.snapshot():
        pass  # The model is not worth loading until the index is complete.
    return closeness.of_prompt(place.project, place.home, prompt)


def _pick(
    index: Snapshot,
    ledger: Ledger | None,
    project: Path,
    event: Event,
    errors: list[str],
    closeness: dict[str, float] | None,
    conversation: Conversation,
) -> tuple[list[Pick], dict[str, list[str]]]:
    picks: list[Pick] = []
    if event.prompt or errors:
        from pillbox.recall import for_text

        if event.prompt:
            picks += for_text.for_prompt(index, event.prompt, closeness, conversation)
        picks += for_text.for_error(index, errors, conversation)
    counted, moved = {}, {}
    if ledger:
        moved = for_files.moved_to(index, ledger, tuple(touch.path for touch in event.touches))
        with deadline.within(limits.wait(limits.GIT)):
            picks += for_files.put_in_doubt(index, ledger, event.touches, moved, conversation)
    for touch in event.touches:
        about_file, counted[touch.path] = for_files.pick(index, project, touch, conversation, moved.get(touch.path, ()))
        picks += about_file
    best: dict[str, Pick] = {}
    for pick in picks:
        if pick.id not in best or pick.level > best[pick.id].level:
            best[pick.id] = pick
    picks = list(best.values())
    counted = {file: [id for id in ids if id not in best] for file, ids in counted.items()}
    for pick in picks[_MOST_LOADED:]:
        if pick.file:
            counted[pick.file].append(pick.id)
    return picks[:_MOST_LOADED], counted


def _unseen_pinned(index: Snapshot, picked: list[Pick], conversation: Conversation) -> list[Pick]:
    unseen = [
        Pick(id, path, True, "pinned")
        for id, path in lookups.pinned(index)
        if conversation.level(id) < TITLE and all(pick.id != id for pick in picked)
    ]
    return unseen[:_MOST_PINNED]


def _load(folder: IndexedFolder, ledger: Ledger | None, picks: list[Pick]) -> list[tuple[Pick, "Pill"]]:
    from pillbox.index import pills
    from pillbox.store import labels

    with deadline.within(limits.wait(limits.GIT)), Snapshot(folder.cache) as index:
        found = pills.at_paths(index, [pick.path for pick in picks]).values()
        labelled = labels.label(index, ledger, [pill for pill in found if pill.state == "live"])
    by_path = {pill.path: pill for pill in labelled}
    return [(pick, by_path[pick.path]) for pick in picks if pick.path in by_path]

"""Which pills a prompt or a tool call should bring, and whether it is time to remind the agent to store.

Most events have nothing to say, and must find that out quickly. So pills are picked from the index alone, and what
matches text is imported only for an event that has some.
"""

from contextlib import ExitStack, closing
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.format import names, paths
from pillbox.format.paths import from_project
from pillbox.git.ledger import Ledger
from pillbox.git.repository import Repository, cache_folder
from pillbox.index import deadline, lookups
from pillbox.index.folder import IndexedFolder
from pillbox.index.snapshot import Snapshot
from pillbox.recall import conversations, for_files, limits
from pillbox.recall.conversations import TITLE, Conversation
from pillbox.recall.event import Event
from pillbox.recall.payloads import error_lines
from pillbox.recall.picks import Pick
from pillbox.recall.places import Place
from pillbox.store import location

_LONGEST_PROMPT = 100_000
# More than one event has room for. A patch of many files can pick hundreds.
_MOST_LOADED = 40
_MOST_BOTTLES = 6
# At one event. Any others come with the next file of that bottle.
_MOST_PINNED = 3


class FromBottle(NamedTuple):
    """`picks` are best first. `counted` has, for each file, the ids of further pills that cite it."""

    project: Path
    folder: IndexedFolder
    ledger: Ledger | None
    picks: list[Pick]
    counted: dict[str, list[str]]


class Picked(NamedTuple):
    """`bottles` are those that have a pick. `is_mixed` says that several were asked."""

    bottles: list[FromBottle]
    remind: bool = False
    is_mixed: bool = False


def with_mentions(place: Place, event: Event) -> Event:
    """The files that a prompt names count as read."""
    if not event.prompt:
        return event
    prompt = _within_project(place.project, event).prompt
    return event._replace(touches=for_files.mentioned(prompt, event.folder or str(place.project)))


def pick(place: Place, event: Event, conversation: Conversation, stack: ExitStack) -> Picked:
    """From the conversation's bottle, those above it, and the one nearest to each file in hand.

    Their caches stay open until the `stack` is closed.
    """
    event = event._replace(folder=event.folder or str(place.project))
    if event.prompt:
        from pillbox.search.weighing import is_only_small_talk

        if not event.touches and is_only_small_talk(_within_project(place.project, event).prompt):
            return Picked([])
    is_reminder_due = conversations.is_reminder_due(_within_project(place.project, event), conversation)
    around = [place.project, *location.above(place.project, place.home)]
    projects = list(dict.fromkeys([*_nearest_projects(place, event), *around]))[:_MOST_BOTTLES]
    bottles, remind = [], False
    for project in projects:
        is_own = project == place.project
        other = place if is_own else place._replace(project=project, cache=cache_folder(project, place.home))
        is_new = project not in around or place.is_new
        try:
            found = _from_bottle(other, event, conversation, stack, remind=is_reminder_due and is_own, is_new=is_new)
        except PillboxError:
            # One bottle that is busy or broken must not silence the others.
            if len(projects) == 1:
                raise
        else:
            bottles += found.bottles
            remind |= found.remind
    return Picked(bottles, remind, is_mixed=len(projects) > 1)


def _nearest_projects(place: Place, event: Event) -> list[Path]:
    """The project of each file in hand."""
    root = location.root_of(place.project) if event.touches else None
    if root is None:
        return []
    files = [from_project(root, event.folder, touch.path) for touch in event.touches]
    folders = dict.fromkeys((root / file).parent for file in files if file)
    return [project for folder in folders if (project := location.nearest(folder, place.project, place.home))]


def _from_bottle(
    place: Place, event: Event, conversation: Conversation, stack: ExitStack, *, remind: bool, is_new: bool
) -> Picked:
    """A bottle `is_new` if the start of the conversation did not draw on it. Its pinned pills are then picked too."""
    event = _within_project(place.project, event)
    errors = error_lines(event.output, failed=event.failed) if event.output else []
    if not (event.prompt or errors or event.touches or event.exchange or remind):
        return Picked([])
    location.require_usable(place.project)
    folder = stack.enter_context(closing(IndexedFolder(place.project, names.BOTTLE, place.cache, hurried=True)))
    with deadline.within(limits.wait(limits.INDEX)):
        sweep = stack.enter_context(folder.sweeping()) if event.prompt else None
    # Without files in hand, git is needed only once there is a pill to label.
    ledger = _open_ledger(place.project, stack) if event.touches else None
    closeness = _closeness(place, folder, event.prompt) if event.prompt and place.use_model else None
    # If a pill has been edited in place, it is indexed again, and the picking starts over.
    for _ in range(3):
        with deadline.within(limits.wait(limits.INDEX)), folder.snapshot() as index:
            if event.exchange:
                _note_exchanged(index, event, conversation)
            picks, counted = _from_index(index, ledger, place.project, event, errors, closeness, conversation)
            picks += _unseen_pinned(index, picks, conversation) if is_new else []
            if remind and conversations.has_stored_unseen(index, place.project, conversation):
                remind, conversation.needs_no_reminder = False, True
        doubtful = [pick.path for pick in picks]
        if sweep:
            if picks:
                import_module("pillbox.recall.reply")  # It will be needed, and the sweep is still under way.
            with deadline.within(limits.wait(limits.INDEX)):
                doubtful, sweep = doubtful + sweep(), None
        if not doubtful:
            break
        with deadline.within(limits.wait(limits.INDEX)):
            if folder.are_current(doubtful) and picks:
                ledger = ledger or _open_ledger(place.project, stack)
                return Picked([FromBottle(place.project, folder, ledger, picks, counted)], remind)
    return Picked([], remind)


def _note_exchanged(index: Snapshot, event: Event, conversation: Conversation) -> None:
    """A pill counts as shown if all its words are in what the agent has just written to Pillbox, or read from it."""
    from pillbox.index import pills

    words = " ".join(event.exchange.split())
    for pill in pills.with_ids(index, set(names.ID.findall(words))).values():
        if all(" ".join(part.split()) in words for part in (pill.title, pill.content)):
            conversation.note_whole(pill.id, "" if event.stored else event.call)


def _within_project(project: Path, event: Event) -> Event:
    """With paths from the project's root, and without files that lie outside it or in the bottle."""
    touches = []
    for touch in event.touches:
        path = from_project(project, event.folder, touch.path)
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


def _from_index(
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
        if errors:
            picks += for_text.for_error(index, errors, conversation)
    moved = for_files.moved_to(index, ledger, tuple(touch.path for touch in event.touches)) if ledger else {}
    with deadline.within(limits.wait(limits.GIT)):
        about_files, counted = for_files.pick(index, ledger, project, event.touches, moved, conversation)
    if ledger:
        with deadline.within(limits.wait(limits.GIT)):
            picks += for_files.put_in_doubt(index, ledger, event.touches, moved, about_files, conversation)
    picks += about_files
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

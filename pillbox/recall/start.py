"""What an agent is given when a conversation or a subagent starts.

Each part is worked out in a thread of its own, which is left behind if it is late. Whatever becomes of the usual way,
with its caches and its labels, the pinned pills and capsules can still be read from their files.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pillbox.errors import Busy, PillboxError, unexpected
from pillbox.format import names
from pillbox.index import deadline
from pillbox.recall import context as contexts
from pillbox.recall import conversations, limits, pinned_files, start_text
from pillbox.recall.clients import Budget
from pillbox.recall.context import Context, Pinned
from pillbox.recall.conversations import TEXT, Conversation
from pillbox.recall.event import Event
from pillbox.recall.places import NoBottle, Place, follow
from pillbox.recall.start_text import Start
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules

T = TypeVar("T")


class _Overdue(Busy):
    """The work was left behind in mid-step, so another try may get no further."""


def text(place: Place | NoBottle, event: Event, budget: Budget) -> str:
    """The conversation's record only spares repeats, so a start goes on if that cannot be opened or saved."""
    if isinstance(place, NoBottle):
        return unrecorded(place, budget)
    # Before the record is opened, since it may be one of those that expire.
    conversations.expire(place.records)
    text = ""
    with (
        suppress(OSError, PillboxError),
        deadline.within(limits.wait(limits.TURN_AT_START)),
        conversations.opened(place.records, event.conversation, event.subagent) as conversation,
    ):
        text = recorded(place, event, conversation, budget)[0] if conversation else ""
    return text or unrecorded(place, budget)


def unrecorded(place: Place | NoBottle, budget: Budget, query: str = "", files: Sequence[str] = ()) -> str:
    """For a start that belongs to no known conversation, so that no pill will arrive later."""
    start = Start(_capsules(place.home))
    if isinstance(place, NoBottle):
        start = replace(start, failure=place.failure)
    elif isinstance(context := _context(place, budget.size, query, files), PillboxError):
        start = replace(start, failure=context, pinned=_pinned_pills(place))
    else:
        start = replace(start, context=context)
    return start_text.write(start, budget).text


def recorded(place: Place, event: Event, conversation: Conversation, budget: Budget) -> tuple[str, PillboxError | None]:
    """The text, and the failure that it reports. It takes note of what the agent has now been shown.

    At any event but a start, this is the start that the agent is owed. That is empty if a later event will try again.
    """
    follow(place, event, conversation)
    if event.forgets:
        conversation.forget()
    capsules = _capsules(place.home)
    context = _context(place, budget.size, by_hook=True, start=event)
    if isinstance(context, Context):
        context = _beyond_digest(context, event, conversation)
        start = Start(capsules, _as_needed(context, event, conversation), has_recall=True)
    else:
        is_late = event.kind != "start"
        # Work that was left behind gets one more try. Otherwise one slow file would hold up every event.
        will_retry = isinstance(context, Busy) and not (is_late and isinstance(context, _Overdue))
        if not event.subagent:
            conversation.is_owed_start = will_retry
        if is_late and will_retry:
            return "", context
        pinned = _pinned_pills(place)
        if is_late:
            pinned = replace(pinned, pills=[pill for pill in pinned.pills if conversation.level(pill.id) < TEXT])
        start = Start(capsules, failure=context, pinned=pinned)
    written = start_text.write(start, budget)
    for id in written.whole:
        conversation.note_whole(id)
    return written.text, start.failure


def _beyond_digest(context: Context, event: Event, conversation: Conversation) -> Context:
    """Leaves out what the agent has surely read in the digest. That lifts no hold, since Pillbox did not deliver it.

    Some subagents are given no instruction file. A conversation may keep the one with which it began, so a later start
    leaves out only what the first one did.
    """
    if not conversation.has_started and not event.subagent:
        conversation.digested = {pill.id: pill.version for pill in context.digested.read}
    known = {} if event.subagent else conversation.digested
    read = [pill for pill in context.digested.read if known.get(pill.id) == pill.version]
    for pill in read:
        conversation.note(pill.id, TEXT)
    return replace(context, digested=replace(context.digested, read=read)).without_digested()


def _as_needed(context: Context, event: Event, conversation: Conversation) -> Context:
    """A subagent gets only pills, and no summaries. For the main agent, the conversation has now started."""
    if event.subagent:
        return replace(context, problems=(), open_now=[], open_count=0, summaries=[])
    if not conversation.has_started:
        # Copilot reports the first prompt before the start, so a pill may have been shown already.
        # A resumed conversation gets them all again, since Copilot and OpenCode do not keep the earlier start's text.
        unseen = [pill for pill in context.pinned if conversation.level(pill.id) < TEXT]
        context = replace(context, pinned=unseen, pinned_count=context.pinned_count - len(context.pinned) + len(unseen))
        unseen_whole = frozenset(id for id in context.wanted_whole if conversation.level(id) < TEXT)
        context = replace(context, wanted_whole=unseen_whole)
    conversation.has_started, conversation.is_owed_start = True, False
    return context


def _context(
    place: Place,
    size: int,
    query: str = "",
    files: Sequence[str] = (),
    *,
    by_hook: bool = False,
    start: Event | None = None,
) -> Context | PillboxError:
    def gather() -> Context:
        if not query and not files and (context := _hurried_context(place, size, by_hook, start)):
            return context
        with closing(Bottle(place.project, place.home, semantic=bool(query) and place.use_model)) as bottle:
            return contexts.gather(bottle, query, files, size, with_history=False, by_hook=by_hook, start=start)

    return _attempt(gather, limits.wait(limits.START))


def _hurried_context(place: Place, size: int, by_hook: bool, start: Event | None) -> Context | None:
    """Without a look at every file. None if one of its files was edited in place, since others may have been too."""
    with closing(Bottle(place.project, place.home, semantic=False, hurried=True)) as bottle:
        context = contexts.gather(bottle, max_chars=size, by_hook=by_hook, start=start)
        prescriptions = [f"{prescription.path}/{names.PRESCRIPTION}" for prescription in context.open_now]
        paths = [*(pill.path for pill in context.pills()), *prescriptions]
        prefixes = ["", *(prefix for _, prefix in context.neighbours)]
        return context if all(_are_current(bottle, prefix, paths) for prefix in prefixes) else None


def _are_current(bottle: Bottle, prefix: str, paths: list[str]) -> bool:
    """For those of the paths that lie in the bottle to which `prefix` leads."""
    own = [path.removeprefix(prefix) for path in paths if path.startswith(f"{prefix}{names.BOTTLE}/")]
    return bottle.other(Path(os.path.normpath(bottle.directory / prefix))).folder.are_current(own)


def _pinned_pills(place: Place) -> Pinned:
    return _as_far_as_read(pinned_files.pills(place.project, place.home), limits.PINNED_FILES)


def _capsules(home: Path) -> Pinned:
    def from_index() -> Pinned:
        with closing(Capsules(home, semantic=False)) as capsules:
            return contexts.of_capsules(capsules)

    found = _attempt(from_index, limits.wait(limits.CAPSULES))
    return found if isinstance(found, Pinned) else _as_far_as_read(pinned_files.capsules(home), limits.CAPSULE_FILES)


def _as_far_as_read(reading: Iterator[Pinned], seconds: float) -> Pinned:
    """The last that `reading` yields in time. It has a `failure` if that is not all."""
    latest = Pinned()

    def read() -> None:
        nonlocal latest
        for so_far in reading:
            latest = so_far

    failure = _attempt(read, limits.cut_off(seconds))
    return replace(latest, failure=failure)


def _attempt(work: Callable[[], T], seconds: float) -> T | PillboxError:
    outcomes: list[T | PillboxError] = []

    def run() -> None:
        try:
            with deadline.within(seconds):
                outcomes.append(work())
        except Exception as error:  # noqa: BLE001 - Whatever it is, the other parts of the start must arrive.
            outcomes.append(error if isinstance(error, PillboxError) else unexpected(error))

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds + limits.cut_off(limits.GRACE))
    return outcomes[0] if outcomes else _Overdue("storage_error", "This took too long. Try again.")

"""What an agent is given when a conversation or a subagent starts.

Each part is worked out in a thread of its own, which is left behind if it is late. Whatever becomes of the usual way,
with its caches and its labels, the pinned pills and capsules can still be read from their files.
"""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from pillbox.errors import Busy, PillboxError, unexpected
from pillbox.format import names
from pillbox.index import deadline
from pillbox.model import Pill
from pillbox.recall import context as contexts
from pillbox.recall import limits, pinned_files
from pillbox.recall.context import Context, PinnedCapsules
from pillbox.recall.conversations import TEXT, Conversation
from pillbox.recall.event import Event
from pillbox.recall.moments import Place
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules

T = TypeVar("T")


class _Overdue(Busy):
    """The work was left behind in mid-step, so another try may get no further."""


@dataclass(frozen=True)
class Start:
    """Outside a bottle there is no `context`. Nor is there after a `failure`, which may be that time ran out.

    Then `pinned` has the bottle's pinned pills, if its files can be read at all.
    """

    capsules: PinnedCapsules
    context: Context | None = None
    failure: PillboxError | None = None
    pinned: Sequence[Pill] = ()


def outside_a_bottle(home: Path, failure: PillboxError | None) -> Start:
    """`failure` says why a bottle that should be there was not found."""
    return Start(_pinned_capsules(home), failure=failure)


def start(place: Place, event: Event, conversation: Conversation, budget: int) -> Start:
    """A subagent gets only the pinned pills and the titles."""
    if event.forgets:
        conversation.forget()
    capsules = _pinned_capsules(place.home)
    context = _attempt(lambda: _current_context(place, budget), limits.wait(limits.START))
    if isinstance(context, PillboxError):
        is_late = event.kind != "start"
        # Work that was left behind gets one more try. Otherwise one slow file would hold up every event.
        will_retry = isinstance(context, Busy) and not (is_late and isinstance(context, _Overdue))
        if not event.subagent:
            conversation.is_owed_start = will_retry
        if is_late and will_retry:
            return Start(capsules, failure=context)
        pinned = _pinned_pills(place.project, place.home)
        return Start(capsules, None, context, [it for it in pinned if not is_late or conversation.level(it.id) < TEXT])
    if event.subagent:
        return Start(capsules, replace(context, problems=(), open_now=[], summaries=[], compounds=[]))
    if not conversation.has_started:
        # Copilot reports the first prompt before the start, so a pinned pill may have been shown already.
        # A resumed conversation gets them all again, since Copilot and OpenCode do not keep the earlier start's text.
        unseen = [pill for pill in context.pinned if conversation.level(pill.id) < TEXT]
        context = replace(context, pinned=unseen, pinned_count=context.pinned_count - len(context.pinned) + len(unseen))
    conversation.has_started, conversation.is_owed_start = True, False
    return Start(capsules, context)


def gather(project: Path, home: Path, context_of_bottle: Callable[[], Context]) -> Start:
    """For a start of which no record is kept."""
    capsules = _pinned_capsules(home)
    context = _attempt(context_of_bottle, limits.wait(limits.START))
    if isinstance(context, Context):
        return Start(capsules, context)
    return Start(capsules, failure=context, pinned=_pinned_pills(project, home))


def _pinned_pills(project: Path, home: Path) -> list[Pill]:
    """Empty if this fails too. The start then reports the first failure."""
    found = _attempt(lambda: pinned_files.of_project(project, home), limits.cut_off(limits.PINNED_FILES))
    return [] if isinstance(found, PillboxError) else found


def _pinned_capsules(home: Path) -> PinnedCapsules:
    def from_index() -> PinnedCapsules:
        with closing(Capsules(home, semantic=False)) as capsules:
            return contexts.pinned_capsules(capsules)

    found = _attempt(from_index, limits.wait(limits.CAPSULES))
    if isinstance(found, PillboxError):
        found = _attempt(lambda: pinned_files.capsules(home), limits.cut_off(limits.CAPSULE_FILES))
    return PinnedCapsules(failure=found) if isinstance(found, PillboxError) else found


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


def _current_context(place: Place, budget: int) -> Context:
    with closing(Bottle(place.project, place.home, semantic=False, hurried=True)) as bottle:
        context = contexts.gather(bottle, max_chars=budget)
        prescriptions = [f"{prescription.path}/{names.PRESCRIPTION}" for prescription in context.open_now]
        paths = [*(pill.path for pill in context.pills()), *prescriptions]
        if all(_are_current(bottle, prefix, paths) for prefix in ["", *(way for _, way in context.neighbours)]):
            return context
    # An edit in place can bring other pills into the context, which may have been edited too. So look at every file.
    with closing(Bottle(place.project, place.home, semantic=False)) as bottle:
        return contexts.gather(bottle, max_chars=budget)


def _are_current(bottle: Bottle, prefix: str, paths: list[str]) -> bool:
    """For those of the paths that lie in the bottle to which `prefix` leads."""
    own = [path.removeprefix(prefix) for path in paths if path.startswith(f"{prefix}{names.BOTTLE}/")]
    return bottle.other(Path(os.path.normpath(bottle.directory / prefix))).folder.are_current(own)

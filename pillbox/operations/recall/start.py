"""What an agent is given when a conversation or a subagent starts."""

import os
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from pillbox import deadline
from pillbox.core.bottle import Bottle
from pillbox.core.capsules import Capsules
from pillbox.errors import Busy, PillboxError
from pillbox.files import names
from pillbox.operations import context as contexts
from pillbox.operations.context import Context, PinnedCapsules
from pillbox.operations.recall.conversations import TEXT, Conversation
from pillbox.operations.recall.event import Event
from pillbox.operations.recall.recall import Place

# In seconds. An index that is not ready by then keeps its progress.
_WAIT = 2.5
_WAIT_FOR_CAPSULES = 0.5


@dataclass(frozen=True)
class Start:
    """Outside a bottle there is no `context`. Nor is there after a `failure`, which may be that time ran out."""

    capsules: PinnedCapsules
    context: Context | None = None
    failure: PillboxError | None = None


def outside_a_bottle(home: Path, failure: PillboxError | None) -> Start:
    """`failure` says why a bottle that should be there was not found."""
    return Start(_pinned_capsules(home), failure=failure)


def start(place: Place, event: Event, conversation: Conversation, budget: int) -> Start:
    """A subagent gets only the pinned pills and the titles."""
    if event.forgets:
        conversation.forget()
    capsules = _pinned_capsules(place.home)
    try:
        with deadline.within(_WAIT):
            context = _current_context(place, budget)
    except PillboxError as error:
        if not event.subagent:
            conversation.is_owed_start = isinstance(error, Busy)
        return Start(capsules, failure=error)
    if event.subagent:
        return Start(capsules, replace(context, problems=(), open_now=[], summaries=[], compounds=[]))
    if not conversation.has_started:
        # Copilot reports the first prompt before the start, so a pinned pill may have been shown already.
        # A resumed conversation gets them all again, since Copilot and OpenCode do not keep the earlier start's text.
        unseen = [pill for pill in context.pinned if conversation.level(pill.id) < TEXT]
        context = replace(context, pinned=unseen, pinned_count=context.pinned_count - len(context.pinned) + len(unseen))
    conversation.has_started, conversation.is_owed_start = True, False
    return Start(capsules, context)


def _pinned_capsules(home: Path) -> PinnedCapsules:
    with deadline.within(_WAIT_FOR_CAPSULES), closing(Capsules(home, semantic=False)) as capsules:
        return contexts.pinned_capsules_or_failure(capsules)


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

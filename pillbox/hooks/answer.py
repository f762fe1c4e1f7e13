"""One hook call: from a client's JSON to what should be printed."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pillbox import deadline
from pillbox.core import monorepo, places
from pillbox.errors import PillboxError
from pillbox.files import location
from pillbox.hooks import adapters
from pillbox.hooks.adapters import Budget
from pillbox.hooks.senders import find_sender
from pillbox.operations.recall import conversations
from pillbox.operations.recall.conversations import TEXT, Conversation
from pillbox.operations.recall.event import Event
from pillbox.operations.recall.recall import Place, note_shown, recall

_SUBAGENT_BUDGET = 2_000
# A start that comes late, with another event, leaves this much for what that event has to say.
_ROOM_FOR_EVENT = 2_500
# In seconds: the hooks of parallel tool calls take turns.
_WAIT_FOR_TURN = 4.0
_WAIT_FOR_TURN_AT_START = 0.5


def answer(client: str, event_name: str, data: bytes, variables: Mapping[str, str], named: str = "") -> str:
    """Empty if there is nothing to say. `named` is the bottle that the command line gave, if any."""
    if not places.is_on(variables.get("PILLBOX_RECALL")):
        return ""
    # Cursor sends a byte order mark on Windows.
    payload = json.loads(data.decode("utf-8-sig", errors="replace"), strict=False)
    event = adapters.parse(client, event_name, payload, variables)
    if event is None:
        return ""
    home = location.home_store(places.usable(variables.get("PILLBOX_HOME")))
    place = _find_place(event, home, variables, named)
    budget = adapters.budget(client)
    if event.subagent:
        budget = budget._replace(size=_SUBAGENT_BUDGET)
    if isinstance(place, Place):
        conversations.note_run(place.cache, find_sender(client, payload, variables))
        text = _start_in_bottle(place, event, budget) if event.kind == "start" else _in_bottle(place, event, budget)
    else:
        text = _start_outside_a_bottle(home, place, budget) if event.kind == "start" else ""
    return adapters.reply(client, event_name, payload, variables, text) if text else ""


def _start_in_bottle(place: Place, event: Event, budget: Budget) -> str:
    """The conversation's record only spares repeats, so a start goes on if that cannot be opened or saved."""
    # Before the record is opened, since it may be one of those that expire.
    conversations.expire(place.cache)
    text = ""
    with (
        suppress(OSError, PillboxError),
        deadline.within(_WAIT_FOR_TURN_AT_START),
        conversations.opened(place.cache, event.conversation, event.subagent) as conversation,
    ):
        text = _start(place, event, conversation, budget)[0] if conversation else ""
    return text or _start(place, event, Conversation({}, ""), budget)[0]


def _in_bottle(place: Place, event: Event, budget: Budget) -> str:
    with (
        deadline.within(_WAIT_FOR_TURN),
        conversations.opened(place.cache, event.conversation, event.subagent) as conversation,
    ):
        if conversation is None:
            return ""  # With no memory of what was shown, every event would repeat it.
        if event.kind == "compacted":
            conversation.forget()
            conversation.is_owed_start = not event.subagent
            return ""
        start = ""
        if conversation.is_owed_start and not event.subagent:
            start, failure = _start(place, event, conversation, budget._replace(size=budget.size - _ROOM_FOR_EVENT))
            if failure:
                # If time only ran out again, a later event tries once more.
                return "" if conversation.is_owed_start else start
        recalled = _recalled(place, event, conversation, in_bytes=budget.in_bytes and bool(start))
        return "\n\n".join(filter(None, [start, recalled]))


def _recalled(place: Place, event: Event, conversation: Conversation, *, in_bytes: bool) -> str:
    recalled = recall(place, event, conversation)
    if recalled is None:
        return ""
    from pillbox.render import recalled as rendering

    text, shown = rendering.text(recalled, in_bytes=in_bytes)
    note_shown(conversation, recalled, shown)
    return text


def _start(place: Place, event: Event, conversation: Conversation, budget: Budget) -> tuple[str, PillboxError | None]:
    """The text, and the failure that it reports, if any."""
    from pillbox.operations.recall.start import start
    from pillbox.render import pinned as rendering

    found = start(place, event, conversation, budget.size)
    text = rendering.start_text(found, budget.size, in_bytes=budget.in_bytes)
    for id in rendering.shown_whole(found, text):
        conversation.note(id, TEXT)
    return text, found.failure


def _start_outside_a_bottle(home: Path, failure: PillboxError | None, budget: Budget) -> str:
    from pillbox.operations.recall.start import outside_a_bottle
    from pillbox.render import start as rendering

    return rendering.of_start(outside_a_bottle(home, failure), budget.size, in_bytes=budget.in_bytes)


def _find_place(event: Event, home: Path, variables: Mapping[str, str], named: str) -> Place | PillboxError | None:
    """None if the project simply has no bottle. An error if it should have one, and that cannot be reached."""

    def place_of(project: Path, *, is_by_file: bool = False) -> Place:
        use_model = places.is_on(variables.get("PILLBOX_SEMANTIC"))
        return Place(project, home, places.cache_folder(project, home), use_model, is_by_file)

    if named := places.usable(named) or places.usable(variables.get("PILLBOX_BOTTLE")):
        try:
            return place_of(places.locate(named, home))
        except PillboxError as error:
            return error
    # The agent's own folder comes before the project that it started in: it may be in another work tree.
    folders = [it for it in (event.folder, places.usable(variables.get("CLAUDE_PROJECT_DIR"))) if it] or [os.curdir]
    failure = None
    for folder in folders:
        try:
            return place_of(places.locate(folder, home))
        except PillboxError as error:
            if error.code != "bottle_not_found" or isinstance(error, places.LeftOut):
                failure = failure or error
    # A monorepo may have bottles in its packages alone.
    here = Path(os.path.realpath(folders[0]))
    for touch in event.touches:
        if project := monorepo.nearest(Path(os.path.realpath(here / touch.path)), here, home):
            return place_of(project, is_by_file=True)
    return failure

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
# In seconds: the hooks of parallel tool calls take turns.
_WAIT_FOR_TURN = 4.0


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
    if place is None:
        text = _start(None, home, event, Conversation({}, ""), adapters.budget(client)) if event.kind == "start" else ""
    else:
        conversations.note_run(place.cache, find_sender(client, payload, variables))
        text = _in_bottle(place, event, adapters.budget(client))
    return adapters.reply(client, event_name, payload, variables, text) if text else ""


def _in_bottle(place: Place, event: Event, budget: Budget) -> str:
    if event.kind == "start":
        # Before this conversation's record is opened, since it may be one of those that expire.
        conversations.expire(place.cache)
    with (
        deadline.within(_WAIT_FOR_TURN),
        conversations.opened(place.cache, event.conversation, event.subagent) as conversation,
    ):
        if event.kind == "start":
            return _start(place, place.home, event, conversation or Conversation({}, ""), budget)
        if conversation is None:
            return ""  # With no memory of what was shown, every event would repeat it.
        if event.kind == "compacted":
            conversation.forget()
            conversation.is_owed_start = not event.subagent
            return ""
        start = ""
        if conversation.is_owed_start and not event.subagent:
            # It leaves room for what this event has to say.
            start = _start(place, place.home, event, conversation, budget._replace(size=budget.size - 2_500))
            if conversation.is_owed_start:
                return ""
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


def _start(place: Place | None, home: Path, event: Event, conversation: Conversation, budget: Budget) -> str:
    from pillbox.operations.recall.start import start
    from pillbox.render import start as rendering

    size = min(budget.size, _SUBAGENT_BUDGET) if event.subagent else budget.size
    found = start(place, home, event, conversation, size)
    text = rendering.of_start(found, size, in_bytes=budget.in_bytes)
    for id in rendering.shown_whole(found, text):
        conversation.note(id, TEXT)
    return text


def _find_place(event: Event, home: Path, variables: Mapping[str, str], named: str) -> Place | None:
    """The agent's own folder comes before the project that it started in: it may be in another work tree."""
    if named := places.usable(named) or places.usable(variables.get("PILLBOX_BOTTLE")):
        candidates = [named]
    else:
        candidates = [it for it in (event.folder, places.usable(variables.get("CLAUDE_PROJECT_DIR"))) if it] or [
            os.curdir
        ]
    project = next(filter(None, (_project_at(candidate, home) for candidate in candidates)), None)
    is_by_file = project is None
    if is_by_file and not named:
        # A monorepo may have bottles in its packages alone.
        folder = Path(os.path.realpath(candidates[0]))
        files = (Path(os.path.realpath(folder / touch.path)) for touch in event.touches)
        project = next(filter(None, (monorepo.nearest(file, folder, home) for file in files)), None)
    if project is None:
        return None
    use_model = places.is_on(variables.get("PILLBOX_SEMANTIC"))
    return Place(project, home, places.cache_folder(project, home), use_model, is_by_file)


def _project_at(folder: str, home: Path) -> Path | None:
    with suppress(PillboxError):
        return places.locate(folder, home)
    return None

"""`pillbox hook`, from a client's JSON to what is printed. Whatever happens, it ends soon and exits 0."""

import json
import os
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.index import deadline
from pillbox.recall import clients, conversations, limits
from pillbox.recall.clients import CLIENTS, Budget, find_sender
from pillbox.recall.conversations import TEXT, Conversation
from pillbox.recall.event import Event
from pillbox.recall.moments import Place, note_shown, recall
from pillbox.store import location

# In seconds.
_WAIT_FOR_INPUT = 2.0
_MOST_BYTES = 64 << 20

_SUBAGENT_BUDGET = 2_000
# A start that comes late, with another event, leaves this much for what that event has to say.
_ROOM_FOR_EVENT = 2_500


def run(arguments: list[str]) -> None:
    """Never returns: ending at once spares the interpreter's own clean-up, which takes as long as a silent event."""
    client, event_name, named = _parse(arguments)
    received: list[bytes] = []
    reading = threading.Thread(target=_read_input, args=(received,), daemon=True)
    reading.start()
    reading.join(_WAIT_FOR_INPUT)
    answers: list[str] = []
    answering = threading.Thread(
        target=lambda: answers.append(answer_or_nothing(client, event_name, b"".join(received), named)), daemon=True
    )
    answering.start()
    with suppress(OSError, ValueError, AttributeError, KeyboardInterrupt):
        answering.join(limits.cut_off(limits.WHOLE))
        sys.stdout.buffer.write("".join(answers).encode(errors="replace"))
        sys.stdout.buffer.flush()
    os._exit(0)


def answer_or_nothing(client: str, event_name: str, data: bytes, named: str = "") -> str:
    """A fault goes to standard error, which clients show only on request."""
    if client not in CLIENTS:
        print(f"pillbox hook: {client[:40]!r} is not a client. Give one of: {', '.join(CLIENTS)}.", file=sys.stderr)
        return ""
    try:
        return answer(client, event_name, data, os.environ, named)
    except Exception as error:  # noqa: BLE001 - Whatever it is, the conversation must go on.
        if os.environ.get("PILLBOX_DEBUG"):
            import traceback

            traceback.print_exc()
        print(f"pillbox hook said nothing, because of {error!r:.500}", file=sys.stderr)
        return ""


def _parse(arguments: list[str]) -> tuple[str, str, str]:
    """The client, the event and the bottle. Nothing is a usage error, since exit code 2 would block the prompt."""
    plain, named = [], ""
    words = iter(arguments)
    for word in words:
        if word == "--bottle":
            named = next(words, "")
        elif word.startswith("--bottle="):
            named = word.removeprefix("--bottle=")
        elif not word.startswith("-"):
            plain.append(word)
    client, event_name, *_ = *plain, "", ""
    return client, event_name, named


def _read_input(received: list[bytes]) -> None:
    # Not through `sys.stdin`, whose buffer would hold back what has come if the client leaves the pipe open.
    size = 0
    with suppress(OSError):
        while size < _MOST_BYTES and (more := os.read(0, 1 << 20)):
            received.append(more)
            size += len(more)


def answer(client: str, event_name: str, data: bytes, variables: Mapping[str, str], named: str = "") -> str:
    """Empty if there is nothing to say. `named` is the bottle that the command line gave, if any."""
    if not location.is_on(variables.get("PILLBOX_RECALL")):
        return ""
    # Cursor sends a byte order mark on Windows.
    payload = json.loads(data.decode("utf-8-sig", errors="replace"), strict=False)
    event = clients.parse(client, event_name, payload, variables)
    if event is None:
        return ""
    home = paths.home_store(location.usable(variables.get("PILLBOX_HOME")))
    place = _find_place(event, home, variables, named)
    budget = clients.budget(client)
    if event.subagent:
        budget = budget._replace(size=_SUBAGENT_BUDGET)
    if isinstance(place, Place):
        conversations.note_run(place.cache, find_sender(client, payload, variables))
        text = _start_in_bottle(place, event, budget) if event.kind == "start" else _in_bottle(place, event, budget)
    else:
        text = _start_outside_a_bottle(home, place, budget) if event.kind == "start" else ""
    return clients.reply(client, event_name, payload, variables, text) if text else ""


def _start_in_bottle(place: Place, event: Event, budget: Budget) -> str:
    """The conversation's record only spares repeats, so a start goes on if that cannot be opened or saved."""
    # Before the record is opened, since it may be one of those that expire.
    conversations.expire(place.cache)
    text = ""
    with (
        suppress(OSError, PillboxError),
        deadline.within(limits.wait(limits.TURN_AT_START)),
        conversations.opened(place.cache, event.conversation, event.subagent) as conversation,
    ):
        text = _start(place, event, conversation, budget)[0] if conversation else ""
    return text or _start(place, event, Conversation({}, ""), budget)[0]


def _in_bottle(place: Place, event: Event, budget: Budget) -> str:
    with (
        deadline.within(limits.wait(limits.TURN)),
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
    from pillbox.recall import reply

    text, shown = reply.text(recalled, in_bytes=in_bytes)
    note_shown(conversation, recalled, shown)
    return text


def _start(place: Place, event: Event, conversation: Conversation, budget: Budget) -> tuple[str, PillboxError | None]:
    """The text, and the failure that it reports, if any."""
    from pillbox.recall import start_text
    from pillbox.recall.start import start

    found = start(place, event, conversation, budget.size)
    text = start_text.with_rescued(found, budget.size, in_bytes=budget.in_bytes)
    for id in start_text.shown_whole_or_rescued(found, text):
        conversation.note(id, TEXT)
    return text, found.failure


def _start_outside_a_bottle(home: Path, failure: PillboxError | None, budget: Budget) -> str:
    from pillbox.recall import start_text
    from pillbox.recall.start import outside_a_bottle

    return start_text.of_start(outside_a_bottle(home, failure), budget.size, in_bytes=budget.in_bytes)


def _find_place(event: Event, home: Path, variables: Mapping[str, str], named: str) -> Place | PillboxError | None:
    """None if the project simply has no bottle. An error if it should have one, and that cannot be reached."""

    def place_of(project: Path, *, is_by_file: bool = False) -> Place:
        use_model = location.is_on(variables.get("PILLBOX_SEMANTIC"))
        return Place(project, home, location.cache_folder(project, home), use_model, is_by_file)

    if named := location.usable(named) or location.usable(variables.get("PILLBOX_BOTTLE")):
        try:
            return place_of(location.locate(named, home))
        except PillboxError as error:
            return error
    # The agent's own folder comes before the project that it started in: it may be in another work tree.
    folders = [it for it in (event.folder, location.usable(variables.get("CLAUDE_PROJECT_DIR"))) if it] or [os.curdir]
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
    return failure

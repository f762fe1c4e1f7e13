"""`pillbox hook`, from a client's JSON to what is printed. Whatever happens, it ends soon and exits 0."""

import json
import os
import sys
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pillbox.errors import PillboxError
from pillbox.index import deadline
from pillbox.recall import clients, limits, places
from pillbox.recall.clients import CLIENTS, Budget
from pillbox.recall.event import Event
from pillbox.recall.places import NoBottle, Place
from pillbox.store import settings

if TYPE_CHECKING:
    from pillbox.recall.conversations import Conversation

_MOST_BYTES = 64 << 20
_SUBAGENT_BUDGET = 2_000
# A start that comes late, with another event, leaves this much for what that event has to say.
_ROOM_FOR_EVENT = 2_500


def run(arguments: list[str]) -> None:
    """Never returns: ending at once spares the interpreter's own clean-up, which takes as long as a silent event."""
    client, event_name, named = _parse(arguments)
    data = _read_input(limits.INPUT)
    answers: list[str] = []
    answering = threading.Thread(
        target=lambda: answers.append(answer_or_nothing(client, event_name, data, named)), daemon=True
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


def answer(client: str, event_name: str, data: bytes, variables: Mapping[str, str], named: str = "") -> str:
    """Empty if there is nothing to say. `named` is the bottle that the command line gave, if any."""
    if not settings.is_on(variables.get("PILLBOX_RECALL")):
        return ""
    payload = _payload(data)
    event = clients.parse(client, event_name, payload, variables)
    if event is None or not isinstance(payload, dict):
        return ""
    event = event._replace(client=clients.find_sender(client, payload, variables))
    if event.kind == "calling":
        places.note_call(event)
        return ""
    place = places.find(event, variables, named)
    budget = clients.budget(client)
    if event.kind == "before":
        from pillbox.recall import holds

        reason = holds.reason(place, event, budget) if isinstance(place, Place) else ""
        return clients.refusal(client, payload, variables, reason) if reason else ""
    if event.subagent:
        budget = budget._replace(size=_SUBAGENT_BUDGET)
    if isinstance(place, Place):
        from pillbox.recall import conversations

        conversations.note_run(place.cache, event.client)
    elif event.folder and (event.forgets or event.kind == "compacted"):
        _forget(place, event)
    if event.kind == "start":
        from pillbox.recall import start

        text = start.text(place, event, budget)
    else:
        text = _after_the_start(place, event, budget) if isinstance(place, Place) else ""
    return clients.reply(client, event_name, payload, variables, text) if text else ""


def place_of_start(named: str) -> Place | NoBottle:
    """For the start hook of a client that Pillbox does not know. Its JSON may have a `cwd`, or be missing."""
    folder = ""
    with suppress(ValueError, RecursionError):
        if isinstance(payload := _payload(_read_input(limits.INPUT_OF_OTHER_CLIENTS)), dict):
            folder = clients.working_folder(payload)
    return places.find(Event("start", "", folder), os.environ, named)


def _parse(arguments: list[str]) -> tuple[str, str, str]:
    """The client, the event and the bottle. Nothing is a usage error, since exit code 2 would block the prompt."""
    plain, named = [], ""
    words = iter(arguments)
    for word in words:
        if word == "--bottle":
            named = next(words, "")
        elif word.startswith("--bottle="):
            named = word.removeprefix("--bottle=")
        elif word.endswith(";"):
            # cmd.exe does not end a command here, and passes the rest of the line as arguments.
            plain.append(word.removesuffix(";"))
            break
        elif not word.startswith("-"):
            plain.append(word)
    client, event_name, *_ = *plain, "", ""
    return client, event_name, named


def _read_input(seconds: float) -> bytes:
    """One whole payload, or what comes in that time, since the client may leave the pipe open."""
    received = bytearray()

    def read() -> None:
        # Not through `sys.stdin`, whose buffer would hold back what has come, and abort Python's exit.
        with suppress(OSError):
            while len(received) < _MOST_BYTES and (more := os.read(0, 1 << 20)):
                received.extend(more)
                if more.rstrip().endswith(b"}") and _is_whole(bytes(received)):
                    return

    if not os.isatty(0):
        reading = threading.Thread(target=read, daemon=True)
        reading.start()
        reading.join(seconds)
    return bytes(received)


def _is_whole(data: bytes) -> bool:
    try:
        _payload(data)
    except (ValueError, RecursionError):
        return False
    return True


def _payload(data: bytes) -> object:
    # Cursor sends a byte order mark on Windows.
    return json.loads(data.decode(errors="replace").removeprefix("\ufeff"), strict=False)


def _forget(place: NoBottle, event: Event) -> None:
    """The root of a monorepo may have no bottle, while the agent was shown pills from its packages."""
    from pillbox.recall import conversations

    records = places.records_for(Path(os.path.realpath(event.folder)), place.home)
    with suppress(OSError, PillboxError), deadline.within(limits.wait(limits.TURN_AT_START)):
        conversations.forget(records, event.conversation, event.subagent)


def _after_the_start(place: Place, event: Event, budget: Budget) -> str:
    from pillbox.recall import conversations

    with (
        deadline.within(limits.wait(limits.TURN)),
        conversations.opened(place.records, event.conversation, event.subagent) as conversation,
    ):
        if conversation is None:
            return ""  # With no memory of what was shown, every event would repeat it.
        if event.kind == "compacted":
            conversation.forget()
            conversation.is_owed_start = not event.subagent
            return ""
        place = places.follow(place, event, conversation)
        owed = ""
        if conversation.is_owed_start and not event.subagent:
            from pillbox.recall import start

            room = budget._replace(size=budget.size - _ROOM_FOR_EVENT)
            owed, failure = start.recorded(place, event, conversation, room)
            if failure:
                return owed
        recalled = _recall(place, event, conversation, in_bytes=budget.in_bytes and bool(owed))
        return "\n\n".join(filter(None, [owed, recalled]))


def _recall(place: Place, event: Event, conversation: "Conversation", *, in_bytes: bool) -> str:
    from pillbox.recall import picking

    with ExitStack() as stack:
        # There is room for one work tree's pills. Another's come with its next file.
        for there, share in places.by_tree(place, picking.with_mentions(place, event)):
            picked = picking.pick(there, share, conversation, stack)
            if picked.bottles or picked.remind:
                from pillbox.recall import reply

                return reply.write(there, picked, conversation, event.call, in_bytes=in_bytes)
    return ""

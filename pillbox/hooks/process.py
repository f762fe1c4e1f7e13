"""`pillbox hook` as a process. Whatever happens, it ends soon and exits 0."""

import os
import sys
import threading
from contextlib import suppress

from pillbox.hooks.adapters import CLIENTS
from pillbox.hooks.answer import answer

# In seconds, and under the ten that the clients' settings allow. Each step has a shorter limit of its own.
_LIMIT = 8.0
_WAIT_FOR_INPUT = 2.0
_MOST_BYTES = 64 << 20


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
        answering.join(_LIMIT)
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

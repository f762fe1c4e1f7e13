"""`pillbox context --hook`, the start hook that release 1's settings run. It never fails, and never waits long."""

import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from pillbox.cli import session
from pillbox.core.places import LeftOut, usable
from pillbox.core.workspace import Workspace
from pillbox.errors import PillboxError, unexpected
from pillbox.model import MAX_BYTES
from pillbox.operations import context as contexts
from pillbox.operations.context import Context, PinnedCapsules
from pillbox.render import start

# In seconds. Together they stay under the ten that the hook's settings allow.
_WAIT_FOR_INPUT = 0.5
_WAIT_FOR_STORES = 7.0


def start_text(query: str, files: tuple[str, ...], budget: int) -> str:
    # The session's `cwd` comes before the project that it started in: the agent may be in another work tree.
    around = [_session_folder(), usable(os.environ.get("CLAUDE_PROJECT_DIR"))]
    named = session.named_bottle()
    places = [named] if named else list(filter(None, around)) or ["."]
    capsules = PinnedCapsules()
    texts: list[str] = []

    def say(about_the_bottle: Context | str) -> str:
        return start.text(about_the_bottle, capsules, budget)

    def gather() -> None:
        nonlocal capsules
        try:
            with closing(Workspace(session.home(), semantic=session.enabled("PILLBOX_SEMANTIC"))) as workspace:
                capsules = contexts.pinned_capsules_or_failure(workspace.capsules)
                texts.append(say(_first_context(workspace, places, query, files, budget) or ""))
        except Exception as error:  # noqa: BLE001 - whatever it is, the session must start.
            cause = error if isinstance(error, PillboxError) else unexpected(error)
            texts.append(say(start.failure_line(cause)))

    _wait_for(gather, _WAIT_FOR_STORES)
    return texts[0] if texts else say(start.BUSY)


def _first_context(
    workspace: Workspace, places: list[str], query: str, files: tuple[str, ...], budget: int
) -> Context | None:
    for place in places:
        try:
            bottle = workspace.bottle(place)
        except PillboxError as error:
            if error.code != "bottle_not_found" or isinstance(error, LeftOut):
                raise
        else:
            return contexts.gather(
                bottle, query, session.from_here(bottle.directory, files), budget, with_history=False
            )
    return None


def _session_folder() -> str:
    """The `cwd` of the JSON on standard input, which may be closed, empty, or left open."""
    found: list[object] = []

    def read() -> None:
        data = b""
        with suppress(OSError, ValueError, RecursionError):
            # Not through `sys.stdin`: a thread that waits in its buffer would abort Python's exit.
            while not found and len(data) < MAX_BYTES and (more := os.read(sys.stdin.fileno(), 1 << 16)):
                data += more
                with suppress(ValueError):
                    found.append(json.loads(data))

    if sys.stdin and not sys.stdin.isatty():
        _wait_for(read, _WAIT_FOR_INPUT)
    folder = found[0].get("cwd") if found and isinstance(found[0], dict) else None
    return folder if isinstance(folder, str) and Path(folder).is_absolute() else ""


def _wait_for(work: Callable[[], None], seconds: float) -> None:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds)

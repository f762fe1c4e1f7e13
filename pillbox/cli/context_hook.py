"""`pillbox context --hook`, the start hook that release 1's settings run. It never fails, and never waits long."""

import json
import os
import sys
import threading
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from pillbox.cli import session
from pillbox.core.places import LeftOut, locate, usable
from pillbox.core.workspace import Workspace
from pillbox.errors import PillboxError
from pillbox.model import MAX_BYTES
from pillbox.operations import context as contexts
from pillbox.operations.context import Context
from pillbox.operations.recall import start
from pillbox.operations.recall.start import Start
from pillbox.render import pinned

# In seconds.
_WAIT_FOR_INPUT = 0.5


def start_text(query: str, files: tuple[str, ...], budget: int) -> str:
    # The session's `cwd` comes before the project that it started in: the agent may be in another work tree.
    around = [_session_folder(), usable(os.environ.get("CLAUDE_PROJECT_DIR"))]
    named = session.named_bottle()
    places = [named] if named else list(filter(None, around)) or ["."]
    return pinned.start_text(_first_start(places, query, files, budget), budget, in_bytes=False)


def _first_start(places: list[str], query: str, files: tuple[str, ...], budget: int) -> Start:
    """For the first of the places that has a bottle."""
    home = session.home()
    for place in places:
        try:
            project = locate(place, home)
        except PillboxError as error:
            if error.code != "bottle_not_found" or isinstance(error, LeftOut):
                return start.outside_a_bottle(home, error)
        else:
            return start.gather(project, home, partial(_context, project, home, query, files, budget))
    return start.outside_a_bottle(home, None)


def _context(project: Path, home: Path, query: str, files: tuple[str, ...], budget: int) -> Context:
    with closing(Workspace(home, semantic=session.enabled("PILLBOX_SEMANTIC"))) as workspace:
        bottle = workspace.bottle(str(project))
        return contexts.gather(bottle, query, session.from_here(project, files), budget, with_history=False)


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
        thread = threading.Thread(target=read, daemon=True)
        thread.start()
        thread.join(_WAIT_FOR_INPUT)
    folder = found[0].get("cwd") if found and isinstance(found[0], dict) else None
    return folder if isinstance(folder, str) and Path(folder).is_absolute() else ""

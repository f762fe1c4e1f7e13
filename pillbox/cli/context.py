"""`pillbox context`."""

import json
import os
import sys
import threading
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import click

from pillbox.cli import output, session
from pillbox.errors import PillboxError, invalid
from pillbox.model import MAX_BYTES
from pillbox.recall import context as contexts
from pillbox.recall import start
from pillbox.recall.context import SMALLEST_BUDGET, Context
from pillbox.recall.start import Start
from pillbox.recall.start_text import BUDGET, text, with_rescued
from pillbox.render import replies
from pillbox.store.location import LeftOut, locate, usable
from pillbox.store.workspace import Workspace

# In seconds.
_WAIT_FOR_INPUT = 0.5


@click.command()
@click.argument("query", nargs=-1)
@click.option("--file", "-f", "files", multiple=True, metavar="PATH", help="Add the pills about this path.")
@click.option("--max-chars", type=int, default=BUDGET, show_default=True, help="The budget.")
@click.option("--hook", is_flag=True, help="Run as a start hook: take `cwd` from JSON on standard input; never fail.")
@session.common
def context(query: tuple[str, ...], files: tuple[str, ...], max_chars: int, hook: bool) -> None:
    """Print what an agent should know at the start of a task.

    That is the bottle's context, then your pinned capsules. Outside a bottle, only the capsules.

    \b
    Example:
      pillbox context "add refunds" --file src/billing
    """
    if hook:
        text = start_text(" ".join(query), files, max(SMALLEST_BUDGET, min(max_chars, BUDGET)))
    else:
        text = _plain(" ".join(query), files, min(max_chars, replies.MAX_REPLY))
    output.emit({"text": text}, text)


def _plain(query: str, files: tuple[str, ...], budget: int) -> str:
    if budget < SMALLEST_BUDGET:
        raise invalid("`--max-chars` must be at least {smallest_budget}.", smallest_budget=SMALLEST_BUDGET)
    capsules = contexts.pinned_capsules(session.capsules())
    try:
        bottle, paths = session.workspace().bottle_for(None, files)
    except PillboxError as error:
        if error.code != "bottle_not_found" or session.named_bottle():
            raise
        output.note([session.why_no_bottle(error)])
        return text("", capsules, budget)
    bottle.folder.progress = output.progress_bar("Indexing")
    return text(contexts.gather(bottle, query, session.from_here(bottle.directory, paths), budget), capsules, budget)


def start_text(query: str, files: tuple[str, ...], budget: int) -> str:
    # The session's `cwd` comes before the project that it started in: the agent may be in another work tree.
    around = [_session_folder(), usable(os.environ.get("CLAUDE_PROJECT_DIR"))]
    named = session.named_bottle()
    places = [named] if named else list(filter(None, around)) or ["."]
    return with_rescued(_first_start(places, query, files, budget), budget, in_bytes=False)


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

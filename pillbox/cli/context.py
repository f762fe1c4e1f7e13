"""`pillbox context`, for people and as a client's start hook."""

import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import click

from pillbox.cli import output, session
from pillbox.cli.search import from_here
from pillbox.core.places import LeftOut, usable
from pillbox.core.workspace import Workspace
from pillbox.errors import PillboxError, invalid, unexpected
from pillbox.model import MAX_BYTES, Pill
from pillbox.operations import context as contexts
from pillbox.operations.context import SMALLEST_BUDGET, Context
from pillbox.render import replies, start

NO_BOTTLE = "There is no bottle here. `pillbox init` in a project's root creates one."

# In seconds. Together they stay under the ten that the hook's settings allow.
_WAIT_FOR_INPUT = 0.5
_WAIT_FOR_STORES = 7.0


@click.command()
@click.argument("query", nargs=-1)
@click.option("--file", "-f", "files", multiple=True, metavar="PATH", help="Add the pills about this path.")
@click.option("--max-chars", type=int, default=start.BUDGET, show_default=True, help="The budget.")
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
        text = _as_hook(" ".join(query), files, max(SMALLEST_BUDGET, min(max_chars, start.BUDGET)))
    else:
        text = _plain(" ".join(query), files, min(max_chars, replies.MAX_REPLY))
    output.emit({"text": text}, text)


def why_no_bottle(error: PillboxError) -> str:
    return NO_BOTTLE if error.code == "bottle_not_found" and not isinstance(error, LeftOut) else error.message


def named_bottle() -> str:
    """The bottle that the user asked for. Unlike one that is only looked for, it must exist."""
    return usable(click.get_current_context().meta.get("pillbox.bottle")) or usable(os.environ.get("PILLBOX_BOTTLE"))


def _plain(query: str, files: tuple[str, ...], budget: int) -> str:
    if budget < SMALLEST_BUDGET:
        raise invalid(f"`--max-chars` must be at least {SMALLEST_BUDGET}.")
    capsules = contexts.pinned_capsules(session.capsules())
    try:
        bottle, paths = session.workspace().bottle_for(None, files)
    except PillboxError as error:
        if error.code != "bottle_not_found" or named_bottle():
            raise
        output.note([why_no_bottle(error)])
        return start.text("", capsules, budget)
    bottle.folder.progress = output.progress_bar("Indexing")
    return start.text(contexts.gather(bottle, query, from_here(bottle.directory, paths), budget), capsules, budget)


def _as_hook(query: str, files: tuple[str, ...], budget: int) -> str:
    # The session's `cwd` comes before the project that it started in: the agent may be in another work tree.
    around = [_session_folder(), usable(os.environ.get("CLAUDE_PROJECT_DIR"))]
    places = [named_bottle()] if named_bottle() else list(filter(None, around)) or ["."]
    capsules: list[Pill] = []
    texts: list[str] = []

    def say(line: str) -> str:
        return start.text(line, capsules, budget)

    def gather() -> None:
        try:
            with closing(Workspace(session.home(), semantic=session.enabled("PILLBOX_SEMANTIC"))) as workspace:
                with suppress(PillboxError):
                    capsules.extend(contexts.pinned_capsules(workspace.capsules))
                texts.append(
                    start.text(_first_context(workspace, places, query, files, budget) or "", capsules, budget)
                )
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
            return contexts.gather(bottle, query, from_here(bottle.directory, files), budget, with_history=False)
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

"""`pillbox setup`."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import click

from pillbox.cli import output, session
from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.model import Fault
from pillbox.review.status import fault_from
from pillbox.setup.clients import NAMES
from pillbox.setup.connections import Change, Connections
from pillbox.setup.machine import Machine
from pillbox.store.location import LeftOut

_SENTENCES = {
    "added": "Added {what} to {path}",
    "updated": "Updated {what} in {path}",
    "removed": "Removed {what} from {path}",
    "kept": "Kept {what} in {path}: {reason}",
    "skipped": "Left {path} alone: {reason}.",
}

_JSON_KEYS = """\b
Keys with --json:
  directory  the project that was set up
  changes    each has client, path, what, reason, snippet (to add by hand),
             and action (added, updated, removed, unchanged, kept, skipped)
  faults     each has message, fix
"""


@output.fill_help(NAMES, "or")
@click.command(epilog=_JSON_KEYS)
@click.argument("clients", nargs=-1, metavar="[CLIENT]...", type=click.Choice(NAMES, case_sensitive=False))
@click.option("--remove", is_flag=True, help="Undo it; with no name, for every client.")
@click.option("--no-hooks", is_flag=True, help="Install no hooks, and take out Pillbox's own.")
@click.option(
    "--allow", is_flag=True, help="Let the clients call Pillbox's tools without asking, as headless runs need."
)
@session.common
def setup(clients: tuple[str, ...], remove: bool, no_hooks: bool, allow: bool) -> None:
    """Connect your coding agents to this project's memory.

    A CLIENT is {clients}.
    With no name, those that you use are detected. Each gets the MCP server and, where it has them, hooks
    that bring pills unasked. Other settings stay, and a second run changes nothing. If it cannot edit a file safely,
    it prints what to add by hand, and exits 1.

    \b
    Examples:
      pillbox setup
      pillbox setup claude-code cursor
      pillbox setup gemini --allow
      pillbox setup cursor --remove
    """
    if remove and (no_hooks or allow):
        raise click.UsageError("--remove takes out everything. Give it without --no-hooks and --allow.")
    names = list(dict.fromkeys(clients))
    project, faults = _project(anywhere=remove and names == ["claude-desktop"])
    connections = Connections(project, machine())
    if remove:
        changes, faults = connections.disconnect(names), []
    else:
        names = names or connections.detected()
        if not names:
            raise PillboxError(
                "not_found",
                "No client was detected. Name yours, as in `pillbox setup cursor`. The names: {names}.",
                names=", ".join(NAMES),
            )
        changes = connections.connect(names, hooks=not no_hooks, allow=allow)
        skipped = {change.client for change in changes if change.action == "skipped"}
        working = [name for name in names if name not in skipped]
        faults += [*connections.faults(working), *connections.section_warnings(), *connections.unshared(names)]
    lines = _removal(changes) if remove else _connection(connections, names, changes)
    output.emit({"directory": project, "changes": changes, "faults": faults}, "\n".join(lines))
    if not output.wants_json():
        output.note(f"Warning: {fault.message} {fault.fix}" for fault in faults)
    if any(change.action == "skipped" for change in changes):
        raise click.exceptions.Exit(1)


def machine() -> Machine:
    running = shutil.which(sys.argv[0]) if Path(sys.argv[0]).stem == "pillbox" else None
    script = running or shutil.which("pillbox", path=sysconfig.get_path("scripts"))
    command = (os.path.abspath(script),) if script else (sys.executable, "-m", "pillbox")
    return Machine(paths.directory("~"), command, os.environ)


def _project(anywhere: bool) -> tuple[Path, list[Fault]]:
    """The bottle's project; else the git repository that will get one."""
    try:
        return session.bottle().directory, []
    except PillboxError as error:
        start = paths.directory(session.default_place())
        if anywhere:
            return start, []
        root = next((folder for folder in (start, *start.parents) if os.path.lexists(folder / ".git")), None)
        # In the home folder, these files would be the client's settings for every project.
        if error.code != "bottle_not_found" or not os.path.isdir(start) or not root or root == paths.directory("~"):
            raise
        if isinstance(error, LeftOut):
            return root, [fault_from(error.message)]
    return root, [Fault("This project has no bottle yet.", f"Run `pillbox init` in {root}.")]


def _connection(connections: Connections, names: list[str], changes: list[Change]) -> Iterator[str]:
    written = [change for change in changes if change.action in ("added", "updated")]
    for name in names:
        own = [change for change in changes if change.client == name and change.action != "unchanged"]
        yield f"{name}:" if own else f"{name}: already set up."
        for change in own:
            yield _sentence(change)
            if change.snippet:
                yield f"  Put {change.what} there by hand, or repair the file and run this again:\n\n{change.snippet}"
        if own and all(change in written for change in own):
            client = connections.clients[name]
            yield f"  Next: {client.next_step}"
            if client.hooks and client.step_for_hooks and any(change.what == client.hooks.noun for change in own):
                yield f"  {client.step_for_hooks}"
    if written and (lacking := connections.lacking_permission(names)):
        yield f"For headless runs, permit Pillbox's tools with `pillbox setup {' '.join(lacking)} --allow`."
    if any(not connections.clients[change.client].server.personal for change in written):
        yield "Commit the project's files, and teammates who have Pillbox are connected too."


def _removal(changes: list[Change]) -> Iterator[str]:
    shown = [change for change in changes if change.action != "unchanged"]
    for change in shown:
        advice = f" If {change.what} is there, take it out by hand." if change.action == "skipped" else ""
        yield _sentence(change).lstrip() + advice
    if not shown:
        yield "There was nothing to remove."


def _sentence(change: Change) -> str:
    return "  " + _SENTENCES[change.action].format_map(vars(change))

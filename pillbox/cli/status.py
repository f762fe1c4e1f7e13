"""`pillbox status`."""

from datetime import UTC, datetime

import click

import pillbox
from pillbox.cli import output, session
from pillbox.cli.learn import unread_conversations
from pillbox.cli.setup import machine
from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.format.dates import write_time
from pillbox.model import Fault
from pillbox.recall import conversations
from pillbox.review import status as state
from pillbox.review.status import Report
from pillbox.setup import digest
from pillbox.setup.connections import Connections, Survey
from pillbox.setup.machine import OnPath
from pillbox.store.bottle import Bottle
from pillbox.store.location import LeftOut

_COMMAND_STATES = {
    "ours": "{path}",
    "other": "{path}, which is not this Pillbox",
    "missing": "not on PATH",
}

_JSON_KEYS = """\b
Keys with --json:
  version, home    Pillbox's version, and the home store
  name, directory  the bottle's; without one, these and its counts are null
  pills, capsules  how many are live
  superseded       how many pills are superseded
  discarded        how many pills are discarded
  prescriptions    how many are open, closed and discarded
  uncommitted      paths; null without git
  cache            in_memory, path
  problems         each has path, line, message, severity
  nested           each bottle below has name, directory, pills, uncommitted
  semantic         on, and missing: how many pills are still to embed
  command          the pillbox on PATH: path, state (ours, other, missing)
  clients          by name, whether it is connected
  hooks            by client: installed, out_of_date, last_ran (UTC, or null)
  unread_conversations
                   at most how many `pillbox learn` has yet to read
  faults           each has message, fix
"""


@click.command(epilog=_JSON_KEYS)
@session.common
def status() -> None:
    """Show the state of things, and each fault with its fix.

    That is the bottle, its counts, its cache, the connected clients, their hooks and the unread conversations.
    It exits 1 only when a bottle cannot be opened. For a gate in CI, use `pillbox check`.

    \b
    Example:
      pillbox status
    """
    report = Report()
    report.add("Version", pillbox.__version__, version=pillbox.__version__)
    bottle, failed = None, False
    try:
        bottle = session.bottle()
        report.add_bottle(state.of_bottle(bottle))
    except PillboxError as error:
        failed = error.code != "bottle_not_found" or bool(session.named_bottle())
        if failed:
            report.add_failure("Bottle", error)
        elif isinstance(error, LeftOut):
            report.add("Bottle", "not checked out", [state.fault_from(error.message)])
        else:
            report.add(
                "Bottle", "none", [Fault("There is no bottle here.", "Run `pillbox init` in the project's root.")]
            )
    if not failed:
        _add_nested(report)
    capsules = session.capsules()
    try:
        report.add_capsules(state.of_capsules(capsules), capsules.home)
    except PillboxError as error:
        report.add_failure("Capsules", error, home=capsules.home, capsules=None)
    report.add_model(state.of_model(bottle if bottle and not failed else capsules))
    project = bottle.directory if bottle else paths.directory(session.default_place())
    connections = Connections(project, machine())
    survey = connections.survey(has_bottle=bottle is not None)
    _add_command(report, connections.command)
    _add_clients(report, connections, survey)
    _add_hooks(report, connections, survey, None if failed else bottle)
    unread, (amount, *advice) = unread_conversations(project) if bottle else (None, ["not counted without a bottle"])
    report.add("Conversations", amount, unread_conversations=unread)
    for line in advice:
        report.add("", line)
    output.emit(report.data(), report.text())
    if failed:
        raise click.exceptions.Exit(1)


def _add_nested(report: Report) -> None:
    try:
        covered = session.covered()
    except PillboxError:
        return  # There is no bottle here or below, which the report says already.
    for member in covered.members:
        if member.prefix:
            report.add_nested(member.prefix, state.of_bottle(member.bottle, member.prefix))
    for failure in covered.failures:
        report.add_nested_failure(failure)
    for member in covered.members:
        if found := digest.status(member):
            report.add("Digest", *found)


def _add_command(report: Report, command: OnPath) -> None:
    text = _COMMAND_STATES[command.state].format(path=command.path)
    report.add("Command", text, command={"state": command.state, "path": command.path})


def _add_clients(report: Report, connections: Connections, survey: Survey) -> None:
    text = ", ".join(survey.connected) or "none"
    if survey.only_detected:
        text += f" (detected, but not connected: {', '.join(survey.only_detected)})"
    report.add("Clients", text, survey.faults, clients={name: name in survey.connected for name in connections.clients})


def _add_hooks(report: Report, connections: Connections, survey: Survey, bottle: Bottle | None) -> None:
    hooks = {}
    parts = []
    for name, found in survey.hooks.items():
        last_ran = _hook_last_ran(bottle, name) if bottle else None
        hooks[name] = {
            "installed": found != "not installed",
            "out_of_date": found == "out of date",
            "last_ran": last_ran,
        }
        if found == "installed":
            parts.append(f"{name} installed, " + (f"last ran {last_ran}" if last_ran else "not run yet"))
        elif connections.clients[name].hooks:
            parts.append(f"{name} {found}")
    report.add("Hooks", "; ".join(parts) or "none", hooks=hooks)
    if "out of date" in survey.hooks.values():
        report.add("", "Run `pillbox setup` to bring them up to date.")


def _hook_last_ran(bottle: Bottle, client: str) -> str | None:
    seconds = conversations.last_run(bottle.folder.cache.folder, client)
    return write_time(datetime.fromtimestamp(seconds, UTC)) if seconds else None

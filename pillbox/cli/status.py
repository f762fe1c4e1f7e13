"""`pillbox status`."""

import click

import pillbox
from pillbox.cli import output, session
from pillbox.cli.context import named_bottle
from pillbox.cli.setup import machine
from pillbox.clients.connections import Connections
from pillbox.errors import PillboxError
from pillbox.files import location
from pillbox.model import Fault
from pillbox.operations import status as state
from pillbox.render.status import Report


@click.command()
@session.common
def status() -> None:
    """Show the state of things, and each fault with its fix.

    That is the bottle, its counts, its cache and the connected clients.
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
        failed = error.code != "bottle_not_found" or bool(named_bottle())
        if failed:
            report.add_failure("Bottle", error)
        else:
            report.add(
                "Bottle", "none", [Fault("There is no bottle here.", "Run `pillbox init` in the project's root.")]
            )
    capsules = session.capsules()
    try:
        report.add_capsules(state.of_capsules(capsules), capsules.home)
    except PillboxError as error:
        report.add_failure("Capsules", error, home=capsules.home, capsules=None)
    report.add_model(state.of_model(bottle if bottle and not failed else capsules))
    project = bottle.directory if bottle else location.directory(session.default_place())
    _add_clients(report, Connections(project, machine()), has_bottle=bottle is not None)
    output.emit(report.data(), report.text())
    if failed:
        raise click.exceptions.Exit(1)


def _add_clients(report: Report, connections: Connections, *, has_bottle: bool) -> None:
    survey = connections.survey(has_bottle=has_bottle)
    text = ", ".join(survey.connected) or "none"
    if survey.only_detected:
        text += f" (detected, but not connected: {', '.join(survey.only_detected)})"
    report.add("Clients", text, survey.faults, clients={name: name in survey.connected for name in connections.clients})

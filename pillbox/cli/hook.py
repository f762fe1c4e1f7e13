"""`pillbox hook`. Where `hook` is the first argument, `pillbox/__main__.py` runs it instead."""

import sys

import click

from pillbox.cli import output, session
from pillbox.recall.clients import CLIENTS
from pillbox.recall.hook import answer_or_nothing


@output.fill_help(CLIENTS, "or")
@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.argument("client", default="")
@click.argument("event", default="")
@session.bottle_option
def hook(client: str, event: str) -> None:
    """Give an agent the pills that bear on what it is doing. Your client runs this.

    It reads the client's JSON on standard input, and always exits 0. CLIENT is {clients}.
    EVENT is needed only where the JSON lacks it.

    \b
    Example:
      pillbox hook claude-code < event.json
    """
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    named = click.get_current_context().meta.get("pillbox.bottle", "")
    click.echo(answer_or_nothing(client, event, data, named), nl=False)

"""`pillbox learn`."""

import click

from pillbox.cli import output, session
from pillbox.render.learning import STEPS


@click.command()
@session.common
def learn() -> None:
    """Print the steps by which an agent fills the bottle.

    They are the MCP prompt `learn`, for any agent that can run a command.
    Tell yours: "Run `pillbox learn` and follow it."

    \b
    Example:
      pillbox learn
    """
    output.emit({"prompt": STEPS}, STEPS)

"""`pillbox learn`, and what `init` and `status` say about it."""

from pathlib import Path

import click

from pillbox.cli import output, session
from pillbox.cli.conversations import of_project
from pillbox.render.learning import STEPS

_HOW_TO_START = 'To learn from them, tell your agent: "Run `pillbox learn` and follow it."'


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


def unread_conversations(project: Path) -> tuple[int, list[str]]:
    """Their number, and lines on it. The number is an upper bound, since no log is read to its end."""
    conversations = of_project(project)
    count = conversations.count_unread()
    lines = [f"up to {count:,} unread", _HOW_TO_START] if count else ["none unread"]
    if conversations.has_unreadable():
        lines[0] += ", and some logs cannot be read"
        lines.append("`pillbox conversations --limit 0` names those logs.")
    return count, lines

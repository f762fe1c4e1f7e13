"""`pillbox mcp`."""

import gc
from contextlib import closing

import click

from pillbox.cli import session
from pillbox.recall import closeness


@click.command()
@session.bottle_option
def mcp() -> None:
    """Serve MCP on standard input and output. Your agent's client starts this.

    \b
    Example:
      claude mcp add pillbox -- pillbox mcp
    """
    # The SDK makes a great many objects that live for good. Collecting among them only costs time.
    gc.disable()
    from pillbox.mcp.server import serve_stdio

    gc.freeze()
    gc.enable()
    workspace = session.new_workspace(serving=True)
    workspace.prepare_history()
    with closing(workspace), closeness.served(workspace):
        serve_stdio(workspace)

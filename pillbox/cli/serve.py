"""`pillbox serve`."""

import os
from contextlib import closing

import click

from pillbox.cli import output, session
from pillbox.errors import PillboxError

_EXPOSED = (
    "Warning: other machines can reach {host}. They need the token, but it travels unencrypted, and it opens "
    "all your bottles and capsules. On a network that you do not trust, use an SSH tunnel instead."
)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=4242, show_default=True, help="0 picks a free one.")
@click.option("--open", "open_browser", is_flag=True, help="Open the link in your browser.")
@session.bottle_option
def serve(host: str, port: int, open_browser: bool) -> None:
    """Serve the web pages, the JSON API and MCP over HTTP.

    It prints a link that signs your browser in. Programs send the same token as `Authorization: Bearer`.
    The token is PILLBOX_TOKEN, or else the file `token` in the home store.

    \b
    Examples:
      pillbox serve --open
      pillbox serve --port 8080
    """
    from pillbox.store import token
    from pillbox.web import server

    home = session.home()
    secret = token.checked(os.environ.get("PILLBOX_TOKEN", "")) or token.kept(home)
    with closing(session.new_workspace(serving=True, known_only=True)) as workspace:
        try:
            workspace.bottle()
        except PillboxError as error:
            if session.default_place() != ".":
                raise
            output.note([session.why_no_bottle(error), "Serving your capsules and the bottles that are already known."])
        with server.listen(host, port) as listener:
            if not server.is_private(listener):
                output.note([_EXPOSED.format(host=host)])
            link = server.link(listener, secret)

            def ready() -> None:
                click.echo(f"Pillbox is serving. Open this link, and keep it to yourself:\n\n  {link}\n")
                click.echo("The JSON API is at /api/v1, and MCP at /mcp. Ctrl-C stops the server.")
                if open_browser:
                    server.open_in_browser(link)

            workspace.prepare_history()
            server.run(workspace, secret, listener, host, ready)

"""The `pillbox` command: parse, call, print."""

import io
import os
import sys
from importlib import import_module

import click

import pillbox
from pillbox.cli.session import bottle_option
from pillbox.errors import PillboxError, unexpected
from pillbox.safety.hidden import reveal

# Each command is loaded when it is run, so that a search does not pay for a web server.
_COMMANDS = {
    "init": "bottles.init",
    "setup": "setup.setup",
    "learn": "learn.learn",
    "search": "search.search",
    "history": "history.history",
    "why": "history.why",
    "conversations": "conversations.conversations",
    "context": "context.context",
    "status": "status.status",
    "prescription": "prescriptions.prescription",
    "pill": "pills.pill",
    "capsule": "capsules.capsule",
    "bottle": "bottles.bottle",
    "check": "check.check",
    "review": "review.review",
    "diff": "git.diff",
    "commit": "git.commit",
    "digest": "digest.digest",
    "reindex": "bottles.reindex",
    "model": "model.model",
    "import": "transfer.import_",
    "export": "transfer.export",
    "hook": "hook.hook",
    "mcp": "mcp.mcp",
    "serve": "serve.serve",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name].split(".")
        command: click.Command = getattr(import_module(f"pillbox.cli.{module}"), name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError, EOFError):
            raise
        except Exception as error:
            if os.environ.get("PILLBOX_DEBUG"):
                raise
            click.echo(reveal(str(error if isinstance(error, PillboxError) else unexpected(error))), err=True)
            ctx.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(pillbox.__version__, prog_name="pillbox")
@bottle_option
def cli() -> None:
    """Memory for coding agents: Markdown files in your repository, shared through git.

    \b
    Examples:
      pillbox init
      pillbox search "why pkce"
      pillbox review
    """


def main() -> None:
    # Pills are UTF-8 whatever the locale says.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # On Windows, click would put a variable's value in place of `$NAME`, and file names in place of `*`.
    cli(prog_name="pillbox", windows_expand_args=False)

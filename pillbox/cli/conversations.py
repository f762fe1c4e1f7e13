"""`pillbox conversations`."""

import os
import shlex
from pathlib import Path

import click

from pillbox.cli import output, session
from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.learn import pages
from pillbox.learn.conversations import LOG_FINDERS, Conversations
from pillbox.render.replies import counted

_JSON_KEYS = """\b
Keys with --json:
  conversations  each has client, id, started, messages, and deleted_folder
                 if the folder in which it began is gone
    messages     each has text, after (what the agent had just said or
                 tried), and count if it was typed more than once
  remaining      how many conversations come after this page
  problems       the logs that could not be read, if any
  marked         alone, with --mark-read: how many messages were marked
"""


@output.fill_help(LOG_FINDERS, "and")
@click.command(epilog=_JSON_KEYS)
@click.option("--since", metavar="DATE", help="Only what was typed on or after this date, in UTC.")
@click.option("--limit", "-n", type=int, help="At most this many conversations. 0 only says how much is unread.")
@click.option("--all", "with_read", is_flag=True, help="Also those that were marked as read.")
@click.option("--mark-read", is_flag=True, help="Mark the page that was last shown as read.")
@session.common
def conversations(since: str | None, limit: int | None, with_read: bool, mark_read: bool) -> None:
    """Show what you typed to agents in this project, a page at a time, oldest first.

    It reads the logs of {clients} on this machine, and changes none.

    \b
    Examples:
      pillbox conversations
      pillbox conversations --mark-read
      pillbox conversations --all --since 2026-03-01
    """
    if mark_read and (with_read or since is not None or limit is not None):
        raise click.UsageError("--mark-read marks the page that was last shown. Give it without the other options.")
    found = of_project(session.workspace().project())
    if mark_read:
        count = found.mark_read()
        nothing = "Nothing was marked: no page has been shown since the last mark. Run `pillbox conversations`."
        output.emit({"marked": count}, f"Marked {counted(count, 'message')} as read." if count else nothing)
        return

    progress = output.progress_bar("Reading conversations", least=20)
    page = found.page(since=since, limit=limit, with_read=with_read, as_json=output.wants_json(), progress=progress)
    output.emit(pages.data(page), pages.text(page, _same_command(since, limit, with_read)))
    if output.wants_json():
        output.note(pages.omissions(page))
    if limit != 0:
        try:
            found.note_shown()
        except PillboxError as error:
            output.note([f"This page cannot be marked as read. {error.message}"])


def of_project(project: Path) -> Conversations:
    return Conversations(project, session.home(), paths.directory("~"), os.environ)


def _same_command(since: str | None, limit: int | None, with_read: bool) -> str:
    words = ["pillbox", "conversations"]
    if since is not None:
        words += ["--since", since]
    if limit is not None:
        words += ["--limit", str(limit)]
    if with_read:
        words.append("--all")
    return shlex.join(words)

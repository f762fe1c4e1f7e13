"""`pillbox history` and `pillbox why`."""

import click

from pillbox.cli import output, session
from pillbox.history.history import History
from pillbox.render import history as history_text
from pillbox.render import replies
from pillbox.store.why import in_workspace

_limit_option = click.option("--limit", "-n", type=int, default=10, show_default=True, help="At most 100.")


@click.command()
@click.argument("query", nargs=-1)
@click.option("--file", "-f", "files", multiple=True, metavar="PATH", help="Only commits to this path. Repeatable.")
@_limit_option
@session.common
def history(query: tuple[str, ...], files: tuple[str, ...], limit: int) -> None:
    """Find the commits that bear on a question, and the files most likely to matter.

    The query may be a whole issue or a traceback; `-` reads it from standard input. With no query, it lists the
    most telling commits and the most-fixed files. It needs no bottle.

    \b
    Examples:
      pillbox history why do we retry webhooks
      pillbox history - < issue.txt
      pillbox history timeout --file src/billing
    """
    text = session.content("-") if query == ("-",) else " ".join(query)
    paths = session.enter_tree_of(files)
    opened = _history()
    found = opened.search(text, session.from_here(opened.project, paths), limit)
    output.note([*history_text.gaps(found.gaps), *replies.widened(found)])
    output.emit(found, history_text.results(found, is_asked=bool(text.strip() or files)))


@click.command()
@click.argument("place", metavar="PATH[:LINE | #SYMBOL]")
@_limit_option
@session.common
def why(place: str, limit: int) -> None:
    """Say why code is as it is: the pills about it, then the commits that shaped it.

    It follows renames, and passes over formatting commits and those in .git-blame-ignore-revs.

    \b
    Examples:
      pillbox why src/billing/invoice.py
      pillbox why src/billing/invoice.py:42
      pillbox why 'src/billing/invoice.py#Invoice.total'
    """
    paths = session.enter_tree_of([place])
    opened = _history()
    (target,) = session.from_here(opened.project, paths)
    found = in_workspace(session.workspace(), opened, target, limit)
    output.note([*replies.problems(found.problems), *history_text.gaps(found.gaps)])
    output.emit(found, history_text.why(found))


def _history() -> History:
    found = session.workspace().history()
    found.progress = output.progress_bar("Indexing commits")
    return found

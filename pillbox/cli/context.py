"""`pillbox context`."""

import click

from pillbox.cli import context_hook, output, session
from pillbox.errors import PillboxError, invalid
from pillbox.operations import context as contexts
from pillbox.operations.context import SMALLEST_BUDGET
from pillbox.render import replies, start


@click.command()
@click.argument("query", nargs=-1)
@click.option("--file", "-f", "files", multiple=True, metavar="PATH", help="Add the pills about this path.")
@click.option("--max-chars", type=int, default=start.BUDGET, show_default=True, help="The budget.")
@click.option("--hook", is_flag=True, help="Run as a start hook: take `cwd` from JSON on standard input; never fail.")
@session.common
def context(query: tuple[str, ...], files: tuple[str, ...], max_chars: int, hook: bool) -> None:
    """Print what an agent should know at the start of a task.

    That is the bottle's context, then your pinned capsules. Outside a bottle, only the capsules.

    \b
    Example:
      pillbox context "add refunds" --file src/billing
    """
    if hook:
        text = context_hook.start_text(" ".join(query), files, max(SMALLEST_BUDGET, min(max_chars, start.BUDGET)))
    else:
        text = _plain(" ".join(query), files, min(max_chars, replies.MAX_REPLY))
    output.emit({"text": text}, text)


def _plain(query: str, files: tuple[str, ...], budget: int) -> str:
    if budget < SMALLEST_BUDGET:
        raise invalid(f"`--max-chars` must be at least {SMALLEST_BUDGET}.")
    capsules = contexts.pinned_capsules(session.capsules())
    try:
        bottle, paths = session.workspace().bottle_for(None, files)
    except PillboxError as error:
        if error.code != "bottle_not_found" or session.named_bottle():
            raise
        output.note([session.why_no_bottle(error)])
        return start.text("", capsules, budget)
    bottle.folder.progress = output.progress_bar("Indexing")
    return start.text(
        contexts.gather(bottle, query, session.from_here(bottle.directory, paths), budget), capsules, budget
    )

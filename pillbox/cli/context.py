"""`pillbox context`."""

import click

from pillbox.cli import output, session
from pillbox.errors import PillboxError, invalid
from pillbox.recall import context as contexts
from pillbox.recall import start, start_text
from pillbox.recall.clients import Budget
from pillbox.recall.context import SMALLEST_BUDGET
from pillbox.recall.hook import place_of_start
from pillbox.recall.places import Place
from pillbox.recall.start_text import Start
from pillbox.render import replies

# Claude Code keeps no more of a hook's output.
_BUDGET = 10_000


@click.command()
@click.argument("query", nargs=-1)
@click.option("--file", "-f", "files", multiple=True, metavar="PATH", help="Add the pills about this path.")
@click.option("--max-chars", type=int, default=_BUDGET, show_default=True, help="The budget.")
@click.option("--hook", is_flag=True, help="Run as a start hook: take `cwd` from JSON on standard input; never fail.")
@session.common
def context(query: tuple[str, ...], files: tuple[str, ...], max_chars: int, hook: bool) -> None:
    """Print what an agent should know at the start of a task.

    That is the pinned pills, the work under way and other pills that fit, then your capsules.
    Outside a bottle, only the capsules.

    \b
    Example:
      pillbox context "add refunds" --file src/billing
    """
    if hook:
        text = _as_hook(" ".join(query), files, max(SMALLEST_BUDGET, min(max_chars, _BUDGET)))
    else:
        text = _plain(" ".join(query), files, min(max_chars, replies.MAX_REPLY))
    output.emit({"text": text}, text)


def _plain(query: str, files: tuple[str, ...], budget: int) -> str:
    if budget < SMALLEST_BUDGET:
        raise invalid("`--max-chars` must be at least {smallest_budget}.", smallest_budget=SMALLEST_BUDGET)
    paths = session.enter_tree_of(files)
    capsules = contexts.of_capsules(session.capsules())
    try:
        bottle, paths = session.workspace().bottle_for(None, paths)
    except PillboxError as error:
        if error.code != "bottle_not_found" or session.named_bottle():
            raise
        output.note([session.why_no_bottle(error)])
        return start_text.write(Start(capsules), Budget(budget)).text
    bottle.folder.progress = output.progress_bar("Indexing")
    gathered = contexts.gather(bottle, query, session.from_here(bottle.directory, paths), budget)
    return start_text.write(Start(capsules, gathered), Budget(budget)).text


def _as_hook(query: str, files: tuple[str, ...], budget: int) -> str:
    place = place_of_start(session.named_bottle())
    paths = session.from_here(place.project, files) if isinstance(place, Place) else []
    return start.unrecorded(place, Budget(budget), query, paths)

"""`pillbox search`."""

from typing import Any

import click

from pillbox.cli import output, session
from pillbox.store import searching
from pillbox.store.view import PILL_STATES

state_option = click.option(
    "--state", type=click.Choice(PILL_STATES), default="live", show_default=True, help="Which to show."
)
compound_option = click.option("--compound", "-c", help="Only this kind.")


@click.command()
@click.argument("query", nargs=-1)
@compound_option
@click.option("--file", "-f", "files", multiple=True, metavar="PATH", help="Only pills about this path. Repeatable.")
@click.option("--author", help="Only this author's.")
@state_option
@click.option("--ref", help="Search a branch, tag or commit; '*' for what only other branches know.")
@click.option("--all-bottles", is_flag=True, help="Search every bottle that is known on this machine.")
@session.paging
@session.common
def search(query: tuple[str, ...], files: tuple[str, ...], all_bottles: bool, **options: Any) -> None:
    """Find pills. With no query, list the newest.

    \b
    Examples:
      pillbox search how do we retry webhooks
      pillbox search --file src/auth/login.py
      pillbox search --compound summary
      pillbox search oauth --ref '*'
      pillbox search rate limit --all-bottles
    """
    text = " ".join(query)
    if all_bottles:
        found = searching.search_known(session.workspace(), text, files=files, **options)
    else:
        paths = session.enter_tree_of(files)
        bottle = session.bottle()
        found = searching.search(bottle, text, files=session.from_here(bottle.directory, paths), **options)
    output.results(found, "pill", with_bottles=all_bottles)

"""`pillbox search`."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from pillbox.cli import output, session
from pillbox.core.view import PILL_STATES
from pillbox.operations import searching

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
        bottle = session.bottle()
        found = searching.search(bottle, text, files=from_here(bottle.directory, files), **options)
    output.results(found, "pill", with_bottles=all_bottles)


def from_here(project: Path, paths: Iterable[str]) -> list[str]:
    """A path as the shell completes it, from the working directory; else it is from the project's root."""
    here = os.path.realpath(".")
    if not here.startswith(f"{project}{os.sep}"):
        return list(paths)
    return [os.path.abspath(path) if _is_from_here(path) else path for path in paths]


def _is_from_here(path: str) -> bool:
    """A line or a symbol may follow the file's name. From the root, `../` would lead out of the project."""
    return path.startswith("../") or os.path.lexists(path) or os.path.lexists(re.split("[:#]", path)[0])

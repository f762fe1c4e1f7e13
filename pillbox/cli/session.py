"""What every command shares: its options, the environment, and the stores that they point to."""

import glob
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from pillbox.cli import output
from pillbox.errors import PillboxError, invalid
from pillbox.format import paths, text
from pillbox.model import MAX_BYTES
from pillbox.render import replies
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules
from pillbox.store.location import LeftOut
from pillbox.store.monorepo import Covered
from pillbox.store.settings import is_on, usable
from pillbox.store.workspace import Workspace

Command = TypeVar("Command", bound=Callable[..., Any])

_VARIABLE = re.compile(r"%([^%\\/]+)%")


def _keep(context: click.Context, parameter: click.Parameter, value: object) -> None:
    if value:
        context.meta[f"pillbox.{parameter.name}"] = value


def bottle_option(command: Command) -> Command:
    help = "A project's directory, or a known bottle's name."
    return click.option("--bottle", metavar="DIR", expose_value=False, callback=_keep, help=help)(command)


def common(command: Command) -> Command:
    """`--bottle` and `--json`."""
    as_json = click.option("--json", is_flag=True, expose_value=False, callback=_keep, help="Print JSON.")
    return bottle_option(as_json(command))


def paging(command: Command) -> Command:
    command = click.option("--offset", type=int, default=0, help="Skip this many.")(command)
    return click.option("--limit", "-n", type=int, default=10, show_default=True, help="At most 100.")(command)


def home() -> Path:
    return paths.home_store(usable(os.environ.get("PILLBOX_HOME")))


def enabled(variable: str) -> bool:
    return is_on(os.environ.get(variable))


def named_bottle() -> str:
    """The bottle that the user asked for. Unlike one that is only looked for, it must exist."""
    return usable(click.get_current_context().meta.get("pillbox.bottle")) or usable(os.environ.get("PILLBOX_BOTTLE"))


def default_place() -> str:
    """Where the bottle is sought. A client may leave a variable unexpanded, which counts as unset."""
    return named_bottle() or usable(os.environ.get("CLAUDE_PROJECT_DIR")) or "."


def why_no_bottle(error: PillboxError) -> str:
    if error.code == "bottle_not_found" and not isinstance(error, LeftOut):
        return "There is no bottle here. `pillbox init` in a project's root creates one."
    return error.message


def new_workspace(*, serving: bool = False, known_only: bool = False) -> Workspace:
    watch = serving and enabled("PILLBOX_WATCH")
    return Workspace(
        home(),
        default_place(),
        watch=watch,
        semantic=enabled("PILLBOX_SEMANTIC"),
        known_only=known_only,
        is_named=bool(named_bottle()),
    )


def workspace() -> Workspace:
    context = click.get_current_context()
    if "pillbox.workspace" not in context.meta:
        context.meta["pillbox.workspace"] = new_workspace()
        context.find_root().call_on_close(context.meta["pillbox.workspace"].close)
    found: Workspace = context.meta["pillbox.workspace"]
    return found


def bottle(id: str | None = None) -> Bottle:
    """With an `id`, whichever of the repository's bottles has it."""
    found = workspace().bottle(id=id)
    if id:
        note_whereabouts(found)
    found.folder.progress = output.progress_bar("Indexing")
    return found


def note_whereabouts(found: Bottle) -> None:
    """Name the bottle, once, if an id has led there from the user's own."""
    meta = click.get_current_context().meta
    if "pillbox.named_other_bottle" not in meta and workspace().caller_beside(found):
        meta["pillbox.named_other_bottle"] = True
        output.note([replies.other_bottle(found)])


def covered() -> Covered:
    """The bottle, and those nested in its project."""
    found = workspace().covered()
    for member in found.members:
        member.bottle.folder.progress = output.progress_bar("Indexing")
    return found


def capsules() -> Capsules:
    return workspace().capsules


def enter_tree_of(files: Sequence[str]) -> list[str]:
    """Takes a command that only reads to the work tree of its paths. Returns them as they are to be given there."""
    if not files or not (folder := workspace().folder_of(None)):
        return list(files)
    from pillbox.store.work_trees import Request, WorkTrees

    given = from_here(folder, files)
    placed = WorkTrees(workspace()).place(Request(str(folder), given))
    if not placed.files:
        return list(files)
    meta = click.get_current_context().meta
    meta["pillbox.bottle"] = placed.place
    del meta["pillbox.workspace"]
    output.note(replies.work_tree(placed.tree))
    return [placed.files.get(file, file) for file in given]


def from_here(project: Path, paths: Iterable[str]) -> list[str]:
    """A path as the shell completes it, from the working directory; else it is from the project's root."""
    here = os.path.realpath(".")
    if not here.startswith(f"{project}{os.sep}"):
        return list(paths)
    return [os.path.abspath(path) if _is_from_here(path) else path for path in paths]


def _is_from_here(path: str) -> bool:
    """A line or a symbol may follow the file's name. From the root, `../` would lead out of the project."""
    return path.startswith("../") or os.path.lexists(path) or os.path.lexists(re.split("[:#]", path)[0])


def content(given: str | None) -> str:
    """An argument's text, or standard input's when it is `-`, or is left out in a pipe."""
    if given is None and sys.stdin.isatty():
        raise click.UsageError("Give the content as an argument, or on standard input.")
    if given not in (None, "-"):
        return given or ""
    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise invalid("Standard input is over the limit of {limit} MiB. Shorten or split it.", limit=MAX_BYTES >> 20)
    try:
        return text.plain(data, advice="Send it as UTF-8.")
    except text.Unreadable as error:
        raise invalid("Standard input, line {line}: {reason}", line=error.line, reason=error.message) from error


def confirm_purge(what: str, yes: bool) -> None:
    if not yes:
        try:
            click.confirm(f"Delete {what} for good?", abort=True, err=True)
        except click.Abort:
            raise click.ClickException("Nothing was purged. Answer y, or pass --yes.") from None


def expand_paths(context: click.Context, parameter: click.Parameter, paths: Sequence[Path]) -> tuple[Path, ...]:
    """A callback for an argument that takes several paths."""
    if sys.platform == "win32":
        paths = [found for path in paths for found in expanded(path)]
    return tuple(paths)


def expanded(path: Path) -> list[Path]:
    """A path that exists is taken as it is. A pattern with no match is kept, so that the error can name it."""
    if os.path.lexists(path):
        return [path]
    # PowerShell leaves `%APPDATA%` alone, though Windows' own dialogs take it.
    text = _VARIABLE.sub(lambda found: os.environ.get(found[1], found[0]), os.path.expanduser(path))
    # Windows' only wildcards are `*` and `?`. Brackets are ordinary letters of a name.
    matches = glob.glob(text.replace("[", "[[]"), recursive=True)
    return [Path(match) for match in sorted(matches) or [text]]

"""`pillbox init`, `pillbox bottle` and `pillbox reindex`."""

import os
import shlex
from pathlib import Path

import click

from pillbox.cli import output, session
from pillbox.cli.learn import unread_conversations
from pillbox.errors import PillboxError
from pillbox.importers import candidates
from pillbox.render import history as history_text
from pillbox.render import replies
from pillbox.review import check
from pillbox.store import location, registry, reindexing

_MOST_IMPORTABLE = 8


@click.command()
@click.argument("directory", required=False)
@session.common
def init(directory: str | None) -> None:
    """Create a bottle: .pillbox/ in a project's root.

    Running it again changes nothing.

    \b
    Example:
      pillbox init
    """
    workspace = session.workspace()
    created = workspace.create(directory or click.get_current_context().meta.get("pillbox.bottle") or ".")
    try:
        commits = created.history().count()
        about_history = [_about_commits(commits)]
    except PillboxError as error:
        commits, about_history = None, []
        output.note([f"Warning: the history cannot be searched. {error.message}"])
    importable = candidates.find(created.directory, os.environ)
    unread, about_unread = unread_conversations(created.directory)
    output.emit(
        {
            "name": workspace.name(created),
            "directory": created.directory,
            "commits": commits,
            "importable": importable,
            "unread_conversations": unread,
        },
        "\n".join(
            [
                f"The bottle is ready in {created.directory / '.pillbox'}. Commit it with the code.",
                f"Your conversations with agents here: {about_unread[0]}.",
                *about_unread[1:],
                *about_history,
                *_about_importing(created.directory, importable),
                "Next, run `pillbox setup` to connect your agents.",
            ]
        ),
    )
    if outer := location.above(created.directory, workspace.home):
        output.note([f"{outer[0]} has a bottle too. Agents here get the pills of both, and store theirs in this one."])
    output.note(f"Warning: {replies.problem_line(problem)}" for problem in check.ignored(created)[:5])


def _about_commits(commits: int | None) -> str:
    if commits is None:
        return history_text.GAPS["no_repository"]
    if not commits:
        return "No commit has changed this folder yet, so there is no history to search."
    return f"{replies.counted(commits, 'commit')} can be searched already: `pillbox history QUESTION`."


def _about_importing(project: Path, importable: list[str]) -> list[str]:
    """The command is for the working directory, which need not be the project's root."""
    if not importable:
        return []
    here = Path(os.path.realpath("."))
    arguments = importable[:_MOST_IMPORTABLE]
    if here != project:
        root = project.relative_to(here) if project.is_relative_to(here) else project
        arguments = ["--bottle", os.path.join(".", root), *(str(root / path) for path in arguments)]
    command = shlex.join(["pillbox", "import", *arguments])
    more = f", and {len(importable) - _MOST_IMPORTABLE} more" if importable[_MOST_IMPORTABLE:] else ""
    return [f"What you have written can become pills: `{replies.inline(command, 1000)}`{more}."]


@click.group()
@session.bottle_option
def bottle() -> None:
    """List and forget known bottles.

    \b
    Example:
      pillbox bottle list
    """


@bottle.command("list")
@session.common
def list_() -> None:
    """List the bottles that have been used on this machine.

    \b
    Example:
      pillbox bottle list --json
    """
    home = session.home()
    known = [(name, place, location.has_bottle(place, home)) for name, place in registry.known(home).items()]
    rows = [[name, f"{place}{'' if present else ' (missing)'}"] for name, place, present in known]
    if output.is_terminal() and rows:
        output.table(["Name", "Directory"], rows)
    else:
        data = [{"name": name, "directory": place, "present": present} for name, place, present in known]
        output.emit(data, "\n".join(map("\t".join, rows)))
    if not rows and not output.wants_json():
        output.note(["No bottle is known yet. Run `pillbox init` in a project."])


@bottle.command()
@click.argument("name")
@session.common
def forget(name: str) -> None:
    """Take a bottle off the list. Its files stay.

    \b
    Example:
      pillbox bottle forget old-shop
    """
    place = registry.forget(session.home(), name)
    output.emit({"name": name, "directory": place}, f"Forgot {name}. Its files in {place} are untouched.")


@click.command()
@session.common
def reindex() -> None:
    """Rebuild the search index from the files.

    The index keeps itself up to date. With a model installed, this also embeds
    the pills and capsules that have no vector yet.

    \b
    Example:
      pillbox reindex
    """
    store = session.bottle()
    done = reindexing.reindex(store, session.capsules(), output.progress_bar("Embedding", least=1))
    output.note(replies.problems(done.problems))
    if store.semantic.fault:
        output.note(["The model does not work, so search is by keywords. See `pillbox status`."])
    embedded = f", and embedded {done.embedded:,}" if done.embedded else ""
    output.emit(done, f"Indexed {replies.counted(done.pills, 'pill')}{embedded}.")

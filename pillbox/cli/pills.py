"""`pillbox pill`."""

from typing import Any

import click

from pillbox.cli import editing, output, session
from pillbox.format.fields import SETTABLE_PATHS
from pillbox.render import evidence, history, replies, watches
from pillbox.review import log as pill_log
from pillbox.store import workspace
from pillbox.store.bottle import Bottle
from pillbox.store.details import pill_details


@click.group()
@session.bottle_option
def pill() -> None:
    """Store, read and prune pills.

    The start of an id will do, if it is unique.

    \b
    Example:
      pillbox pill show p8h2
    """


@pill.command()
@click.argument("prescription_id", metavar="PRESCRIPTION")
@editing.store_options("pill")
@session.common
def store(content: str | None, **fields: Any) -> None:
    """Save a pill under an open prescription.

    Without CONTENT, or with '-', it is read from standard input.

    \b
    Examples:
      pillbox pill store r7d2 "Use PKCE" "A CLI cannot keep a secret." -c decision -f src/login.py
      pillbox pill store r7d2 "Sign each commit" "Use -s." --before-command "git commit"
      pillbox pill store r7d2 "Release steps" < notes.md
    """
    bottle = workspace.for_storing(session.workspace(), None, fields["prescription_id"], fields["supersedes"])
    saved = bottle.store(content=session.content(content), **_with_paths_for(bottle, fields))
    editing.report(saved, editing.stored(bottle, saved))
    session.note_whereabouts(bottle)


@pill.command()
@click.argument("id")
@click.option("--ref", help="Read it at a branch, tag or commit; '*' for another branch's.")
@session.common
def show(id: str, ref: str | None) -> None:
    """Print a whole pill.

    \b
    Example:
      pillbox pill show p8h2
    """
    details = pill_details(session.bottle(id), id, ref)
    linked = replies.link_lists(details.links, details.linked_from, whole=True)
    output.whole(details.pill, [*watches.for_reader(details.pill), *linked, *evidence.explanation(details.explanation)])


@pill.command()
@click.argument("id")
@editing.edit_options("pill")
@session.common
def edit(id: str, **fields: Any) -> None:
    """Edit a pill in $EDITOR, or set fields by options.

    A repeatable option replaces its whole list, but --supersedes adds to it.

    \b
    Examples:
      pillbox pill edit p8h2
      pillbox pill edit p8h2 --pinned
      pillbox pill edit p8h2 --when "login fails" --before-edit src/auth
      pillbox pill edit p8h2 --clear pinned
    """
    bottle = session.bottle(id)
    editing.edit(bottle, id, _with_paths_for(bottle, fields))


@pill.command()
@click.argument("ids", nargs=-1, required=True)
@click.option("--reason", help="Why they hold, in one line. Reviewers see it.")
@session.common
def confirm(ids: tuple[str, ...], reason: str | None) -> None:
    """Record that pills are still true of the code.

    \b
    Example:
      pillbox pill confirm p8h2 p2c6 --reason "Only the port has changed."
    """
    confirmed = workspace.confirm(session.workspace(), None, ids, reason)
    output.emit(confirmed, replies.confirmed(confirmed, workspace.held_elsewhere(session.workspace(), None, confirmed)))


@pill.command()
@click.argument("id")
@click.option("--patch", "-p", is_flag=True, help="Show each change's diff.")
@session.common
def log(id: str, patch: bool) -> None:
    """Show who changed a pill, when, and how.

    \b
    Example:
      pillbox pill log p8h2 --patch
    """
    bottle = session.bottle(id)
    events = pill_log.log(bottle, id)
    output.note(history.gaps(pill_log.gaps(bottle)))
    lines = []
    for event in events:
        who = f"{event.commit[:10]}  {event.time:%Y-%m-%d %H:%M}Z  {event.author}" if event.commit else "uncommitted"
        lines += [replies.inline(f"{who}  {event.change}"), f"  {replies.inline(event.subject)}"]
        if event.agent:
            lines.append(f"  Written with {replies.inline(event.agent)}")
        if event.reason:
            lines.append(f"  Reason: {replies.inline(event.reason)}")
        if patch and event.diff:
            lines.append(replies.indented(replies.indented(event.diff)))
    output.emit(events, "\n".join(lines))


def _with_paths_for(bottle: Bottle, given: dict[str, Any]) -> dict[str, Any]:
    """A person gives paths from where they are, which need not be the root of this bottle's project."""
    return given | {
        name: workspace.files_for(bottle, session.workspace(), None, session.from_here(bottle.directory, given[name]))
        for name in SETTABLE_PATHS
    }


editing.add_commands(pill, "pill", session.bottle)

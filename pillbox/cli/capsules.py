"""`pillbox capsule`."""

from typing import Any

import click

from pillbox.cli import editing, output, session
from pillbox.cli.search import compound_option, state_option
from pillbox.render import replies
from pillbox.store.details import pill_details


@click.group()
@session.bottle_option
def capsule() -> None:
    """Keep your own preferences, for every project.

    \b
    Example:
      pillbox capsule search
    """


@capsule.command()
@editing.store_options("capsule")
@session.common
def store(content: str | None, **fields: Any) -> None:
    """Save a capsule.

    Without CONTENT, or with '-', it is read from standard input.

    \b
    Example:
      pillbox capsule store "Squash before merging" "One commit for each pull request." --pinned
    """
    saved = session.capsules().store(content=session.content(content), **fields)
    editing.report(saved, replies.stored(saved, "capsule"))


@capsule.command()
@click.argument("query", nargs=-1)
@compound_option
@state_option
@session.paging
@session.common
def search(query: tuple[str, ...], **options: Any) -> None:
    """Find capsules. With no query, list the newest.

    \b
    Example:
      pillbox capsule search commit style
    """
    output.results(session.capsules().search(" ".join(query), **options), "capsule")


@capsule.command()
@click.argument("id")
@session.common
def show(id: str) -> None:
    """Print a whole capsule.

    \b
    Example:
      pillbox capsule show c3v9
    """
    details = pill_details(session.capsules(), id)
    output.whole(details.pill, replies.link_lists(details.links, details.linked_from, whole=True))


@capsule.command()
@click.argument("id")
@editing.edit_options("capsule")
@session.common
def edit(id: str, **fields: Any) -> None:
    """Edit a capsule in $EDITOR, or set fields by options.

    \b
    Example:
      pillbox capsule edit c3v9 --pinned
    """
    editing.edit(session.capsules(), id, fields)


@capsule.command()
@click.argument("remote", required=False)
@session.common
def sync(remote: str | None) -> None:
    """Exchange capsules with a git remote of your own.

    REMOTE is remembered. Where both sides changed a capsule, both versions are kept.

    \b
    Examples:
      pillbox capsule sync git@example.com:you/capsules.git
      pillbox capsule sync
    """
    from pillbox.store import sync as syncing

    synced = syncing.sync(session.capsules(), remote, progress=output.progress_bar("Syncing", least=1))
    lines = [f"Sent {replies.counted(len(synced.sent), 'change')}, and received {len(synced.received):,}."]
    lines += [f"Both sides changed a capsule. This machine's version is kept as {path}." for path in synced.both_kept]
    if synced.credential_dropped:
        lines.append("The URL's credential is not remembered. Next time, give it again or use a git credential helper.")
    output.emit(synced, "\n".join(lines))


editing.add_commands(capsule, "capsule", lambda id: session.capsules())

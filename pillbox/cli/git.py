"""`pillbox diff` and `pillbox commit`."""

import click

from pillbox.cli import output, session
from pillbox.render import replies
from pillbox.review import changes, nested, pull_request
from pillbox.review import commit as committing
from pillbox.review.commit import cautions
from pillbox.store import workspace


@click.command()
@click.argument("base", required=False)
@click.option("--uncommitted", is_flag=True, help="Describe what is not committed yet, in place of the branch.")
@session.common
def diff(base: str | None, uncommitted: bool) -> None:
    """Describe this branch's pills for a pull request.

    Prints Markdown. Compares HEAD with its merge base with BASE, by default the default branch.

    \b
    Examples:
      pillbox diff origin/main
      pillbox diff --uncommitted
    """
    if uncommitted and base:
        raise click.UsageError("--uncommitted compares with HEAD. Leave out BASE, or --uncommitted.")
    covered = session.covered()
    if uncommitted:
        groups, left_out = nested.uncommitted_changes(covered), nested.left_out(covered)
        output.note(replies.problems(left_out))
        nothing = "No uncommitted changes can be listed." if left_out else "No uncommitted changes."
        output.emit(changes.as_data(groups), changes.as_text(groups) or nothing)
        return
    found = nested.diff(covered, base)
    output.emit(found, pull_request.markdown(found))
    if pending := nested.uncommitted(covered):
        files = replies.counted(len(pending), "file")
        output.note([f"Left out, as not committed yet: {files} of the bottle. See `pillbox diff --uncommitted`."])


@click.command()
@click.argument("ids", metavar="[ID...]", nargs=-1)
@click.option("--message", "-m", help="Default: one that says what was done.")
@click.option("--dry-run", is_flag=True, help="Show what would be committed, and commit nothing.")
@session.common
def commit(ids: tuple[str, ...], message: str | None, dry_run: bool) -> None:
    """Commit the bottle's changes alone.

    With ids, only those pills and prescriptions, and the files that they need. Whatever else is staged stays staged.

    \b
    Examples:
      pillbox commit --dry-run
      pillbox commit p8h2 p2c6 -m "Record why we use PKCE"
    """
    bottle = workspace.for_committing(session.workspace(), ids)
    done = committing.commit(bottle, message, ids, dry_run=dry_run)
    data = {"commit": done.commit, "message": done.message, "paths": done.paths} | changes.as_data(done.groups)
    files, subject = replies.counted(len(done.paths), "file"), done.message.partition("\n")[0]
    if not done.paths:
        output.emit(data, "The bottle has nothing to commit.")
    elif dry_run:
        output.emit(data, f"{changes.as_text(done.groups)}\n\nWould commit {files} as: {subject}")
    else:
        output.emit(data, f"Committed {files} as {(done.commit or '')[:10]}: {subject}")
    output.note(cautions(done))
    if not ids and (names := nested.with_uncommitted_files(session.covered())):
        output.note([f"Nested bottles have changes too: {replies.some(names)}. Add --bottle NAME to commit those."])

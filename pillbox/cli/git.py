"""`pillbox diff` and `pillbox commit`."""

import click

from pillbox.cli import output, session
from pillbox.operations import commit as committing
from pillbox.operations import nested
from pillbox.render import pull_request, replies


@click.command()
@click.argument("base", required=False)
@session.common
def diff(base: str | None) -> None:
    """Describe this branch's pills for a pull request.

    Prints Markdown. Compares HEAD with its merge base with BASE, by default the default branch.

    \b
    Example:
      pillbox diff origin/main
    """
    covered = session.covered()
    found = nested.diff(covered, base)
    output.emit(found, pull_request.markdown(found))
    if pending := nested.uncommitted(covered):
        output.note([f"Left out, as not committed yet: {replies.counted(len(pending), 'file')} of the bottle."])


@click.command()
@click.option("--message", "-m", help="Default: the titles of the prescriptions.")
@session.common
def commit(message: str | None) -> None:
    """Commit the bottle's changes alone.

    Whatever else is staged stays staged.

    \b
    Example:
      pillbox commit -m "Record why we use PKCE"
    """
    done = committing.commit(session.bottle(), message)
    if done.commit:
        subject = done.message.partition("\n")[0]
        output.emit(done, f"Committed {replies.counted(len(done.paths), 'file')} as {done.commit[:10]}: {subject}")
        if cited := committing.left_behind(session.bottle(), done.paths):
            advice = "Once they are, confirm those pills, or they will be flagged `files changed`."
            output.note([f"These pills cite files that are not committed yet: {replies.some(cited)}. {advice}"])
    else:
        output.emit(done, "The bottle has nothing to commit.")

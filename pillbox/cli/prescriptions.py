"""`pillbox prescription`."""

import click

from pillbox.cli import output, session
from pillbox.format.records import record
from pillbox.model import Prescription
from pillbox.render import replies
from pillbox.store import details, prescriptions
from pillbox.store.bottle import Bottle


@click.group()
@session.bottle_option
def prescription() -> None:
    """Open, close and prune pieces of work.

    \b
    Example:
      pillbox prescription open "Add OAuth login"
    """


@prescription.command("open")
@click.argument("title")
@session.common
def open_(title: str) -> None:
    """Name a piece of work, to store pills under.

    \b
    Example:
      pillbox prescription open "Add OAuth login"
    """
    opened = session.bottle().open_prescription(title)
    output.emit(record(opened.prescription) | {"warnings": opened.warnings}, replies.opened(*opened))


@prescription.command()
@click.argument("id")
@click.option("--summary", "-s", default="", help="Stored first, as a pill. '-' reads standard input.")
@session.common
def close(id: str, summary: str) -> None:
    """End a piece of work. Its pills stay searchable.

    \b
    Example:
      pillbox prescription close r7d2 --summary "Login works, with PKCE."
    """
    closed = session.bottle(id).close_prescription(id, session.content(summary))
    output.emit(record(closed.prescription) | {"warnings": closed.warnings}, replies.closed(*closed))


@prescription.command("list")
@click.option("--state", type=click.Choice(["open", "closed", "discarded", "all"]), help="Default: open and closed.")
@click.option("--limit", "-n", type=int, default=50, show_default=True, help="At most 100.")
@click.option("--offset", type=int, default=0, help="Skip this many.")
@session.common
def list_(state: str | None, limit: int, offset: int) -> None:
    """List prescriptions, newest first.

    \b
    Example:
      pillbox prescription list --state open
    """
    bottle = session.bottle()
    found, next_offset = details.prescription_list(bottle, state, limit, offset)
    if output.is_terminal() and found:
        rows = (
            [
                it.id,
                it.title,
                "not on this branch" if prescriptions.is_elsewhere(bottle, it) else it.state,
                str(it.pill_count),
                it.author or "",
                f"{it.opened:%Y-%m-%d}" if it.opened else "",
            ]
            for it in found
        )
        output.table(["Id", "Title", "State", "Pills", "Author", "Opened"], rows)
    else:
        output.emit(found, "\n".join(_item(bottle, each) for each in found))
    if not found and not output.wants_json():
        output.note(["No prescriptions found."])
    elif next_offset is not None:
        output.note([f"There are more: add --offset {next_offset}."])


@prescription.command()
@click.argument("id")
@session.common
def show(id: str) -> None:
    """Show a prescription and all of its pills.

    \b
    Example:
      pillbox prescription show r7d2
    """
    bottle = session.bottle(id)
    found, hits = details.whole_prescription(bottle, id)
    top = f"{_item(bottle, found)}\n  path: {replies.inline(found.path)}"
    output.emit({**vars(found), "pills": hits}, "\n\n".join([top, *map(replies.item, hits)]))


@prescription.command()
@click.argument("id")
@session.common
def discard(id: str) -> None:
    """Hide a prescription and its pills, until restored.

    \b
    Example:
      pillbox prescription discard r7d2
    """
    done = prescriptions.discard(session.bottle(id), id)
    output.emit(done, replies.written("Discarded the prescription and its pills.", done))


@prescription.command()
@click.argument("id")
@session.common
def restore(id: str) -> None:
    """Undo a discard.

    \b
    Example:
      pillbox prescription restore r7d2
    """
    done = prescriptions.restore(session.bottle(id), id)
    output.emit(done, replies.written(f"Restored the prescription, which is {done.state}.", done))


@prescription.command()
@click.argument("id")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@session.common
def purge(id: str, yes: bool) -> None:
    """Delete a prescription and its pills. Git keeps only what was committed.

    \b
    Example:
      pillbox prescription purge r7d2 --yes
    """
    bottle = session.bottle(id)
    found = prescriptions.to_change(bottle, id)
    kept = prescriptions.undiscarded_titles(bottle, found)
    prescriptions.require_purgeable(bottle, found, given_up=kept)
    if titles := list(kept.values()):
        output.note(
            [f"Warning: it has {replies.counted(len(kept), 'pill')} that nobody discarded: {replies.some(titles)}."]
        )
    if lost := [pill.title for pill in prescriptions.only_copies(bottle, found)]:
        output.note([f"Warning: git cannot bring back what is not committed: {replies.some(lost)}."])
    session.confirm_purge(f'"{replies.inline(found.title)}" and its {replies.counted(found.pill_count, "pill")}', yes)
    output.emit(
        prescriptions.purge(bottle, found.id, given_up=kept), replies.written("Purged the prescription.", found)
    )


def _item(bottle: Bottle, found: Prescription) -> str:
    return replies.prescription_item(found, is_elsewhere=prescriptions.is_elsewhere(bottle, found))

"""What pills and capsules share: editing, by options or in the user's editor, and discard, restore and purge."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from pillbox.cli import output, session
from pillbox.errors import PillboxError, invalid
from pillbox.format import text
from pillbox.format.fields import CLEARABLE
from pillbox.format.records import record
from pillbox.model import Saved
from pillbox.render import replies
from pillbox.store.store import Store

_OPTIONS = (
    click.option("--title", help="A new title."),
    click.option("--content", help="New content. '-' reads standard input."),
    click.option("--compound", "-c", help="A new kind."),
    click.option("--supersedes", multiple=True, metavar="ID", help="Add to what it replaces. Repeatable."),
    click.option("--pinned", "--pin", is_flag=True, help="Pin it."),
    click.option("--clear", multiple=True, type=click.Choice(CLEARABLE), help="Remove a field. Repeatable."),
)


def field_options(command: session.Command) -> session.Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def edit(store: Store, id: str, fields: dict[str, Any]) -> None:
    if any(fields.values()):
        saved = store.revise(id, **{**fields, "content": session.content(fields["content"] or "")})
    else:
        saved = in_editor(store, id)
    report(saved, replies.revised(saved, store.noun))


def report(saved: Saved, reply: str) -> None:
    similar = [pill.id for pill in saved.similar]
    outcome = {"changed": saved.changed, "redacted": saved.redacted, "similar": similar, "warnings": saved.warnings}
    output.emit(record(saved.pill) | outcome, reply)


def in_editor(store: Store, id: str) -> Saved:
    """The editor gets a copy, so that the real file is only ever replaced by a checked, redacted one."""
    pill, before = store.file_text(id)
    descriptor, name = tempfile.mkstemp(prefix=f"{pill.id}-", suffix=".md")
    with os.fdopen(descriptor, "wb") as file:
        file.write(before.encode())
    draft = Path(name)
    try:
        click.edit(filename=name)
        after = text.decode(draft.read_bytes())[0]
        if not after.strip():
            raise invalid("The text was left empty. To drop {id}, discard it.", id=pill.id)
        saved = Saved(pill=pill, changed=False) if after == before else store.rewrite(pill.id, after, pill.version)
    except (PillboxError, click.ClickException, text.Unreadable) as error:
        code = error.code if isinstance(error, PillboxError) else "validation_error"
        message = f"{error.message.rstrip('.')}. Nothing was saved."
        if draft.read_bytes().strip() not in (b"", before.encode().strip()):
            raise PillboxError(code, "{reason} Your text is in {draft}.", reason=message, draft=draft) from error
        draft.unlink()
        raise PillboxError(code, message) from error
    draft.unlink()
    return saved


def add_commands(group: click.Group, noun: str, store: Callable[[str], Store]) -> None:
    def command(name: str, summary: str) -> Callable[[Callable[..., None]], click.Command]:
        help = f"{summary}\n\n\b\nExample:\n  pillbox {noun} {name} {noun[0]}8h2"
        return lambda run: group.command(name, help=help)(click.argument("id")(session.common(run)))

    @command("discard", f"Hide a {noun} from search, until restored.")
    def discard(id: str) -> None:
        done = store(id).discard(id)
        output.emit(done, replies.written(f"Discarded the {noun}.", done))

    @command("restore", "Undo a discard.")
    def restore(id: str) -> None:
        done = store(id).restore(id)
        hidden = [f"It stays hidden: {replies.some(done.superseded_by)} supersedes it."] if done.superseded_by else []
        output.emit(done, replies.written(f"Restored the {noun}.", done, hidden))

    @command("purge", f"Delete a {noun}'s file.")
    @click.option("--yes", "-y", is_flag=True, help="Do not ask.")
    def purge(id: str, yes: bool) -> None:
        found = store(id).to_change(id)
        session.confirm_purge(f'{found.id} "{replies.inline(found.title)}"', yes)
        output.emit(store(id).purge(found.id), replies.written(f"Purged the {noun}.", found))

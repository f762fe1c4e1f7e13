"""Edits a pill or capsule: by options, or in the user's editor."""

import os
import tempfile
from pathlib import Path
from typing import Any

import click

from pillbox.cli import output, session
from pillbox.core.store import Store
from pillbox.errors import PillboxError, invalid
from pillbox.files import text
from pillbox.files.fields import CLEARABLE
from pillbox.model import Saved
from pillbox.render import replies
from pillbox.render.records import record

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
            raise invalid(f"The text was left empty. To drop {pill.id}, discard it.")
        saved = Saved(pill=pill, changed=False) if after == before else store.rewrite(pill.id, after, pill.version)
    except (PillboxError, click.ClickException, text.Unreadable) as error:
        code = error.code if isinstance(error, PillboxError) else "validation_error"
        message = f"{error.message.rstrip('.')}. Nothing was saved."
        if draft.read_bytes().strip() not in (b"", before.encode().strip()):
            raise PillboxError(code, f"{message} Your text is in {draft}.") from error
        draft.unlink()
        raise PillboxError(code, message) from error
    draft.unlink()
    return saved

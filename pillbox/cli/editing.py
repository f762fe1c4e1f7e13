"""What pills and capsules share: their options, editing, and discard, restore and purge."""

import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from pillbox.cli import output, session
from pillbox.errors import PillboxError, invalid
from pillbox.format import fields, text
from pillbox.format.records import record
from pillbox.model import Pill, Saved
from pillbox.render import replies, watches
from pillbox.review import forms
from pillbox.store.bottle import Bottle
from pillbox.store.store import Store

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def store_options(noun: str) -> Decorator:
    """What `pill store` or `capsule store` takes, after its leading arguments."""
    options = [_option(field, setting, field.description) for field, setting in fields.optional(noun)]
    return _all_of(click.argument("title"), click.argument("content", required=False), *options)


def edit_options(noun: str) -> Decorator:
    options = [
        _option(field, setting, "Ids to add" if setting.adds else field.description)
        for field, setting in fields.optional(noun)
    ]
    clearable = click.Choice(fields.CLEARABLE)
    return _all_of(
        click.option("--title", help="A new title."),
        click.option("--content", help="New content. '-' reads standard input."),
        *options,
        click.option("--clear", multiple=True, type=clearable, help="Remove a field. Repeatable."),
    )


def _option(field: fields.Field, setting: fields.Setting, description: str) -> Decorator:
    """Left out, it gives None or an empty list."""
    names = (*setting.options, field.name)
    if field.is_list:
        metavar = {"paths": "PATH", "ids": "ID"}.get(field.type)
        return click.option(*names, multiple=True, metavar=metavar, help=f"{description}. Repeatable.")
    if field.type == "flag":
        return click.option(*names, is_flag=True, default=None, help=f"{description}.")
    return click.option(*names, help=f"{description}.")


def _all_of(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def edit(store: Store, id: str, given: dict[str, Any]) -> None:
    if any(value or value is False for value in given.values()):
        saved = store.revise(id, **{**given, "content": session.content(given["content"] or "")})
    else:
        saved = in_editor(store, id)
    watched = watches.for_writer(store.directory, saved.pill, is_new=False) if isinstance(store, Bottle) else []
    report(saved, replies.revised(saved, store.noun, watched))


def stored(bottle: Bottle, saved: Saved) -> str:
    return replies.stored(saved, "pill", watches.for_writer(bottle.directory, saved.pill, is_new=saved.changed))


def report(saved: Saved, reply: str) -> None:
    similar = [pill.id for pill in saved.similar]
    outcome = {"changed": saved.changed, "redacted": saved.redacted, "similar": similar, "warnings": saved.warnings}
    output.emit(record(saved.pill) | outcome | {"ended_holds": saved.ended_holds}, reply)


def in_editor(store: Store, id: str) -> Saved:
    """The editor gets a copy, so that the real file is only ever replaced by a checked, redacted one."""
    pill, before = store.file_text(id)
    return _edit_copy(pill, before, lambda after: store.rewrite(pill.id, after, pill.version))


def supersede(bottle: Bottle, pill: Pill, replaced: Sequence[Pill]) -> Saved:
    """The person edits a copy of `pill`, which is stored as the successor of all the `replaced` ones."""
    return _edit_copy(pill, forms.copy_to_edit(bottle, pill), lambda after: forms.supersede(bottle, replaced, after))


def _edit_copy(pill: Pill, before: str, save: Callable[[str], Saved]) -> Saved:
    """If `save` refuses the text, the copy is kept."""
    descriptor, name = tempfile.mkstemp(prefix=f"{pill.id}-", suffix=".md")
    with os.fdopen(descriptor, "wb") as file:
        file.write(before.encode())
    draft = Path(name)
    try:
        click.edit(filename=name)
        after = text.decode(draft.read_bytes())[0]
        if not after.strip():
            raise invalid("The text was left empty. To drop {id}, discard it.", id=pill.id)
        saved = Saved(pill=pill, changed=False) if after == before else save(after)
    except (PillboxError, click.ClickException, text.Unreadable) as error:
        code = error.code if isinstance(error, PillboxError) else "validation_error"
        reason = error.message
        if isinstance(error, click.ClickException):
            reason = f"{error.message}."  # Click's messages have no full stop.
        if draft.read_bytes().strip() not in (b"", before.encode().strip()):
            raise PillboxError(
                code, "{reason} Nothing was saved. Your text is in {draft}.", reason=reason, draft=draft
            ) from error
        draft.unlink()
        raise PillboxError(code, "{reason} Nothing was saved.", reason=reason) from error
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

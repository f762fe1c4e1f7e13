"""The commands that pills and capsules share: discard, restore and purge."""

from collections.abc import Callable

import click

from pillbox.cli import output, session
from pillbox.core.store import Store
from pillbox.render import replies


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

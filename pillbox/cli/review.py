"""`pillbox review`."""

import sys
from collections.abc import Callable

import click

from pillbox.cli import editing, output, session
from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.model import Pill
from pillbox.render import evidence, replies, watches
from pillbox.review import pruning, seen
from pillbox.review.queue import Item, heading, item_text, queue, still_stands
from pillbox.review.seen import Seen
from pillbox.store import prescriptions
from pillbox.store.bottle import Bottle
from pillbox.store.details import pill_details
from pillbox.store.monorepo import Member

# Each takes what was typed after its key.
Actions = dict[str, Callable[[str], object]]

_DONE = {
    "confirm": "Confirmed.",
    "edit": "Edited.",
    "supersede": "Superseded.",
    "discard": "Discarded.",
    "close": "Closed.",
}
# Every other answer goes by its first letter.
_KEYS = {"supersede": "u"}


@click.command()
@click.option("--list", "only_list", is_flag=True, help="List the items, even in a terminal.")
@session.common
def review(only_list: bool) -> None:
    """Go through what needs pruning, most pressing first.

    In a terminal it asks about each item. Otherwise it lists them.

    \b
    Example:
      pillbox review
    """
    covered = session.covered()
    asks = not only_list and output.is_terminal() and sys.stdin.isatty()
    items = queue(covered, explained=not asks).items
    if not (asks and items):
        output.emit(items, "\n\n".join(item_text(item, with_text=True) for item in items) or "Nothing to review.")
        return
    members = {member.bottle.name() if member.prefix else None: member for member in covered.members}
    for number, item in enumerate(items, 1):
        member = None if item.problem in covered.failures else members[item.bottle]
        if member is None or still_stands(member.bottle, item):
            click.secho(f"\n{number} of {len(items)}: {heading(item)}", fg="yellow", bold=True)
            if not (_ask_about(member, item) if member else _choose({})):
                break
    click.echo("\nDone. `pillbox commit` commits what you changed.")
    for name in dict.fromkeys(item.bottle for item in items if item.bottle):
        click.echo(f"For the bottle {replies.inline(name)}, add `--bottle {replies.inline(name)}`.")


def _ask_about(member: Member, item: Item) -> bool:
    """False if the user quits."""
    bottle = member.bottle
    actions: Actions = {}
    if problem := item.problem:
        click.echo(f"{replies.inline(problem.path)}:{problem.line}")
        path = problem.path.removeprefix(member.prefix)
        # Only a file that is really in this place: a link would open another one in the editor.
        if paths.project_file(bottle.directory, path) == bottle.directory / path:
            actions = {"edit": lambda _: _repair(bottle, path)}
    elif prescription := item.prescription:
        prescription = prescriptions.read(bottle, prescription.id)
        click.echo(replies.prescription_item(prescription))
        shown = {prescription.id: [seen.of_prescription(bottle, prescription)]}
        actions = {
            "close": lambda _: pruning.close({bottle: shown}),
            "discard": lambda _: pruning.discard({bottle: shown}),
        }
    elif item.pills:
        commit = seen.head_commit(bottle)
        # Read again, since an answer to an earlier item may have changed them.
        details = [pill_details(bottle, pill.id) for pill in item.pills]
        pills = tuple(each.pill for each in details)
        for number, each in enumerate(details, 1):
            click.echo(f"\n({number}) " if len(pills) > 1 else "\n", nl=False)
            output.whole(each.pill, [*watches.for_reader(each.pill), *evidence.explanation(each.explanation)])
        shown = {pill.id: [seen.of_pill(pill, commit, seen.head_branch(bottle), beside=pills)] for pill in pills}
        actions = {
            "confirm": lambda reason: pruning.confirm({bottle: shown}, reason, as_distinct=len(pills) > 1),
            "edit": lambda _: _edit(bottle, _which(pills)),
            "supersede": lambda _: _supersede(bottle, pills),
            "discard": lambda _: _discard(bottle, _which(pills), shown),
        }
        if not item.can_be_confirmed:
            del actions["confirm"]
    return _choose(actions)


def _supersede(bottle: Bottle, pills: tuple[Pill, ...]) -> None:
    if len(pills) > 1:
        click.echo("You edit a copy of one, and that replaces them all.")
    saved = editing.supersede(bottle, _which(pills), pills)
    if not saved.changed:
        raise click.ClickException("Nothing changed.")
    click.echo(editing.stored(bottle, saved))


def _discard(bottle: Bottle, pill: Pill, shown: dict[str, list[Seen]]) -> None:
    for revived in pruning.discard({bottle: {pill.id: shown[pill.id]}}).chosen[0].revived:
        output.note([f'The older pill {revived.id} "{replies.inline(revived.title)}" is live again.'])


def _edit(bottle: Bottle, pill: Pill) -> None:
    if not editing.in_editor(bottle, pill.id).changed:
        raise click.ClickException("Nothing changed.")


def _repair(bottle: Bottle, path: str) -> None:
    click.edit(filename=str(bottle.directory / path))
    for problem in bottle.search(limit=1).problems:
        if problem.path == path:
            raise click.ClickException(replies.problem_line(problem))


def _choose(actions: Actions) -> bool:
    keys = {_KEYS.get(name, name[0]): name for name in (*actions, "skip", "quit")}
    question = "\n" + ", ".join(name.replace(key, f"[{key}]", 1) for key, name in keys.items())
    if "confirm" in actions:
        question = f"\nIf it still holds, say why after the c, as in: c Only the port has changed.{question}"
    while True:
        answer, _, rest = click.prompt(question, default="s").strip().partition(" ")
        name = answer.lower() if answer.lower() in actions else keys.get(answer[:1].lower())
        if name in ("skip", "quit"):
            return name == "skip"
        if name:
            try:
                actions[name](rest)
            except (PillboxError, click.ClickException) as error:
                output.note([str(error)])
            else:
                click.echo(_DONE[name])
                return True


def _which(pills: tuple[Pill, ...]) -> Pill:
    number: int = click.prompt("Which", type=click.IntRange(1, len(pills))) if len(pills) > 1 else 1
    return pills[number - 1]

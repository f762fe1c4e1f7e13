"""JSON when asked for, tables in a terminal, and plain text in a pipe. Rich is loaded only for a terminal."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import click

from pillbox.format.records import record
from pillbox.model import Hit, Pill, Results, Span, naming_bottles
from pillbox.render import replies
from pillbox.safety.hidden import reveal

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.progress import Progress
    from rich.text import Text

_LONG = 1_000


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("pillbox.json"))


def is_terminal() -> bool:
    return sys.stdout.isatty() and not wants_json()


def emit(data: object, text: str) -> None:
    if wants_json():
        # Escaped to ASCII, so that no stored control character reaches a terminal this way either.
        click.echo(json.dumps(record(data), indent=2))
    elif text:
        click.echo(reveal(text))


def note(lines: Iterable[str]) -> None:
    """Remarks go to standard error, so that a pipe gets only the data."""
    for line in lines:
        click.echo(reveal(line), err=True)


def table(columns: Sequence[str], rows: Iterable[Sequence["str | RenderableType"]], *, spaced: bool = False) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, leading=int(spaced))
    for place, column in enumerate(columns):
        grid.add_column(column, overflow="fold", no_wrap=column == "Id", style="" if place else "cyan")
    for row in rows:
        # As Text, or Rich would read `[bold]` in a title as markup.
        grid.add_row(*(Text(reveal(cell)) if isinstance(cell, str) else cell for cell in row))
    Console().print(grid)


def results(found: Results, noun: str, *, with_bottles: bool = False) -> None:
    note([*replies.problems(found.problems), *replies.skipped(found), *replies.widened(found)])
    hits = naming_bottles(found.hits) if with_bottles else found.hits
    if is_terminal() and hits:
        table(["Id", noun.capitalize(), "Compound"], map(_row, hits), spaced=True)
    else:
        emit(found.hits, "\n".join(map(replies.item, hits)))
    if not found.hits and not wants_json():
        note([f"No {noun}s found."])
    if found.next_offset is not None and not wants_json():
        note([f"There are more: add --offset {found.next_offset}."])
    if found.also_in:
        note([f"Other bottles of this repository have matches: {replies.some(found.also_in, 10)}. Add --bottle NAME."])


def _row(hit: Hit) -> list["str | RenderableType"]:
    from rich.text import Text

    pill = hit.pill
    lines = [_marked(pill.title, hit.title_matches, "bold")]
    if labels := replies.labels(pill, hit.successor_of):
        lines.append(Text(" · ".join(labels), style="yellow"))
    if hit.snippet:
        lines.append(_marked(hit.snippet, hit.snippet_matches, ""))
    day = pill.created.date().isoformat() if pill.created else ""
    return [
        pill.id,
        Text("\n").join(lines),
        Text.assemble(replies.inline(pill.compound, 20), (f"\n{day}", "dim")),
    ]


def _marked(text: str, spans: tuple[Span, ...], style: str) -> "Text":
    from rich.text import Text

    shown = Text(reveal(text), style=style)
    for start, end in spans if shown.plain == text else ():
        shown.stylize("bold magenta", start, end)
    return shown


def whole(pill: Pill, notes: Sequence[str] = ()) -> None:
    """The Markdown as it is stored, unrendered, so that a person sees all that an agent does."""
    title, *details = replies.heading(pill, most=100)
    if is_terminal():
        click.secho(title, bold=True)
        click.secho("\n".join(details), dim=True)
        click.echo(f"\n{reveal(pill.content)}")
    else:
        emit(pill, "\n".join([title, *details, "", replies.indented(pill.content)]).rstrip())
    if notes and not wants_json():
        click.echo()
        for line in "\n".join(notes).split("\n"):
            click.secho(line, fg={"    +": "green", "    -": "red"}.get(line[:5]))


def progress_bar(label: str, least: int = _LONG) -> Callable[[int, int], None] | None:
    """A callback for (done, total) that draws a bar on a terminal, when there is enough to wait for."""
    if not sys.stderr.isatty():
        return None
    context = click.get_current_context().find_root()
    bars: list[Progress] = []

    def advance(done: int, total: int) -> None:
        if total < least:
            return
        if not bars:
            from rich.console import Console
            from rich.progress import Progress

            bars.append(Progress(console=Console(stderr=True), transient=True))
            bars[0].add_task(label)
            bars[0].start()
            context.call_on_close(bars[0].stop)
        bars[0].update(bars[0].task_ids[0], completed=done, total=total)
        if done == total:
            bars.pop().stop()

    return advance


def fill_help(clients: Iterable[str], conjunction: str) -> Callable[[click.Command], click.Command]:
    """Writes these names in place of `{clients}` in a command's help, so that their table is their only list."""
    *others, last = clients

    def fill(command: click.Command) -> click.Command:
        command.help = (command.help or "").replace("{clients}", f"{', '.join(others)} {conjunction} {last}")
        return command

    return fill

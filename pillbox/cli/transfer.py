"""`pillbox import` and `pillbox export`."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pillbox.cli import output, session
from pillbox.errors import PillboxError
from pillbox.format.records import record
from pillbox.render import replies
from pillbox.store.bottle import Bottle

if TYPE_CHECKING:
    from pillbox.importers.run import Report

_MOST_UNKNOWN = 100

_JSON_KEYS = """\b
Keys with --json:
  added, updated, unchanged, retired, queued
                  how many items had that action
  dry_run         whether nothing was written
  items           each has action, kind, id, title, source, path, reason
  skipped, notes  each has source, message
"""


@click.command("import", epilog=_JSON_KEYS)
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(path_type=Path, readable=False),
    callback=session.expand_paths,
)
@click.option("--dry-run", is_flag=True, help="List what would change, and write nothing.")
@click.option("--project", metavar="NAME", help="This project's name in a source that holds several.")
@click.option(
    "--allow-capsules",
    is_flag=True,
    help="Make capsules even from files that git tracks or that are only found in a folder. For your own files only.",
)
@click.option("--encoding", metavar="NAME", help="The encoding of the files that are not UTF-8, such as windows-1250.")
@session.common
def import_(
    paths: tuple[Path, ...], dry_run: bool, project: str | None, allow_capsules: bool, encoding: str | None
) -> None:
    """Bring in what other tools and files know. Importing again makes no duplicates.

    The format is detected: decision records (ADRs) and notes in Markdown, AsciiDoc or reStructuredText,
    basic-memory's among them; agents' instructions (CLAUDE.md, AGENTS.md); agents' rules (Cursor, Copilot, Kiro,
    Windsurf, Cline); Claude Code memory; engram's JSON; server-memory's JSON; the Rust Pillbox's database; and the
    output of `pillbox export`.

    Personal items become capsules, if you name their file or a folder of your own such as ~/.claude, and git does not
    track them. The pill of an instruction or rule that has left its file is discarded, or queued for review if someone
    has edited it.

    \b
    Examples:
      pillbox import docs/adr CLAUDE.md
      pillbox import --dry-run ~/.claude/projects
    """
    from pillbox.importers.run import run

    progress = output.progress_bar("Importing", least=1)
    bottle, capsules = _bottle_if_any(), session.capsules()
    report = run(
        paths,
        bottle,
        capsules,
        variables=os.environ,
        project=project,
        allow_capsules=allow_capsules,
        encoding=encoding,
        dry_run=dry_run,
        progress=progress,
    )
    actions = Counter(item.action for item in report.items)
    totals = {action: actions[action] for action in ("added", "updated", "unchanged", "retired", "queued")}
    output.emit(totals | record(report), "\n".join(_lines(report)))


def _bottle_if_any() -> Bottle | None:
    try:
        return session.bottle()
    except PillboxError as error:
        if error.code != "bottle_not_found" or click.get_current_context().meta.get("pillbox.bottle"):
            raise
        return None


def _lines(report: "Report") -> list[str]:
    from pillbox.importers.batch import UnknownFormat

    lines = [
        f"[{item.id}] {replies.inline(item.title)}\n  {item.kind} · {item.action} · "
        f"{replies.inline(item.source or item.path)}{f' · {item.reason}' if item.reason else ''}"
        for item in report.items
        if item.action not in ("added", "unchanged") or (report.dry_run and item.action == "added")
    ]
    # The root of a project has thousands of such files, which would bury the rest.
    unknown = [each for each in report.skipped if isinstance(each, UnknownFormat)]
    listed = unknown[:_MOST_UNKNOWN] + [each for each in report.skipped if not isinstance(each, UnknownFormat)]
    lines += [f"Skipped {replies.inline(each.source, 1000)}: {replies.inline(each.message, 1000)}" for each in listed]
    if len(unknown) > _MOST_UNKNOWN:
        lines.append(f"Skipped {len(unknown) - _MOST_UNKNOWN:,} more in other formats: --json names them.")
    lines += [f"Note: {replies.inline(each.source, 1000)} {replies.inline(each.message)}" for each in report.notes]
    added = Counter(item.kind for item in report.items if item.action == "added")
    actions = Counter(item.action for item in report.items)
    things = " and ".join(replies.counted(number, kind) for kind, number in added.items()) or "nothing"
    rest = f"{actions['updated']:,} updated, {actions['unchanged']:,} unchanged, {len(report.skipped):,} skipped"
    if actions["retired"]:
        lines.append("A retired pill is only discarded: `pillbox pill restore ID` brings it back.")
        rest += f", {actions['retired']:,} retired"
    if actions["queued"]:
        lines.append("A queued pill was edited, so it stays live until you decide in `pillbox review`.")
        rest += f", {actions['queued']:,} queued"
    if report.dry_run:
        return [*lines, f"Would add {things}; {rest}. Nothing was written."]
    return [*lines, f"Added {things}; {rest}."]


@click.command()
@click.option("--capsules", is_flag=True, help="Export your capsules instead of the bottle.")
@session.common
def export(capsules: bool) -> None:
    """Write the bottle as JSON Lines, for `pillbox import`.

    It leaves out any file that it cannot read, and then exits 1.

    \b
    Examples:
      pillbox export > bottle.jsonl
      pillbox export --capsules > capsules.jsonl
    """
    from pillbox.store.export import write

    lines, left_out, redacted = write(session.capsules() if capsules else session.bottle())
    click.echo("\n".join(lines))
    output.note(f"Redacted a credential in the export's copy of {replies.inline(path)}." for path in redacted)
    if left_out:
        output.note(f"Left out {replies.problem_line(problem)}" for problem in left_out)
        raise click.exceptions.Exit(1)

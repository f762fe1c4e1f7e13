"""The commands and edits before which a pill must have been seen."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from pillbox.format import globs
from pillbox.index.connection import Connection
from pillbox.index.snapshot import Snapshot, query

if TYPE_CHECKING:
    from pillbox.model import Pill


class Guard(NamedTuple):
    """One `entry` of a `before` key. `id` and `path` are the pill's."""

    id: str
    path: str
    entry: str


def add(db: Connection, pills: "Mapping[int, Pill]") -> None:
    """`pills` are by row."""
    for row, pill in pills.items():
        entries = [("command", it) for it in pill.before_commands] + [("edit", it) for it in pill.before_edits]
        db.executemany("INSERT INTO guards VALUES (?, ?, ?)", [(row, *entry) for entry in entries])


@query
def live(index: Snapshot, kind: Literal["command", "edit"]) -> list[Guard]:
    """Those of the live pills, newest first."""
    select = (
        "SELECT id, path, entry FROM guards CROSS JOIN pills USING (row)"
        " WHERE kind = ? AND +state = 'live' ORDER BY created DESC, id"
    )
    return list(map(Guard._make, index.db.execute(select, (kind,))))


def of_file(index: Snapshot, file: str) -> list[Guard]:
    """One for each live pill whose `before_edits` cover the file, newest first. `file` is from the project's root."""
    return list({guard.id: guard for guard in live(index, "edit") if covers(guard.entry, file)}.values())


def covers(entry: str, file: str) -> bool:
    """Whether the entry is the file, a folder above it, or a glob for either. `*.sql` counts in every folder."""
    entry = entry.removeprefix("./").rstrip("/")
    if entry == "." or f"{file}/".startswith(f"{entry}/"):
        return True
    if not any(sign in entry for sign in "*?[{"):
        return False
    # Globs are slow to load, and most are ruled out by a plain piece that the path lacks.
    plain_pieces = re.split(r"[*?/]|[\[{].*[\]}]", entry)
    if not all(piece in file for piece in plain_pieces):
        return False
    names = file.split("/")
    file_and_folders = ["/".join(names[:depth]) for depth in range(1, len(names) + 1)]
    return bool(globs.matching(entry if "/" in entry else f"**/{entry}", file_and_folders))

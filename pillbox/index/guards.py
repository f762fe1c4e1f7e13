"""The commands and edits before which a pill must have been seen."""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from pillbox.format import globs
from pillbox.index.connection import IN_LIST, Connection, json_list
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
    commands = [(row, "command", entry) for row, pill in pills.items() for entry in pill.before_commands]
    edits = [(row, "edit", entry) for row, pill in pills.items() for entry in pill.before_edits]
    db.insert("guards", commands + edits)


@query
def matching(index: Snapshot, kind: Literal["command", "edit"], matches: Callable[[str], bool]) -> list[Guard]:
    """One for each live pill that has such an entry, newest first."""
    entries = list(filter(matches, index.db.column("SELECT DISTINCT entry FROM guards WHERE kind = ?", kind)))
    if not entries:
        return []
    select = (
        "SELECT id, path, entry FROM guards CROSS JOIN pills USING (row)"
        f" WHERE kind = ? AND entry {IN_LIST} AND +state = 'live' GROUP BY row ORDER BY created DESC, id"
    )
    return list(map(Guard._make, index.db.execute(select, (kind, json_list(entries)))))


def of_file(index: Snapshot, file: str) -> list[Guard]:
    """For the live pills whose `before_edits` cover the file, which is from the project's root."""
    return matching(index, "edit", lambda entry: covers(entry, file))


def covers(entry: str, file: str) -> bool:
    """Whether the entry is the file, a folder above it, or a glob for either. `*.sql` counts in every folder."""
    entry = entry.removeprefix("./").rstrip("/")
    if entry == "." or f"{file}/".startswith(f"{entry}/"):
        return True
    if set(entry).isdisjoint("*?[{"):
        return False
    # Globs are slow to load, and most are ruled out by a plain piece that the path lacks.
    plain_pieces = re.split(r"[*?/]|[\[{].*[\]}]", entry)
    if not all(piece in file for piece in plain_pieces):
        return False
    names = file.split("/")
    file_and_folders = ["/".join(names[:depth]) for depth in range(1, len(names) + 1)]
    return bool(globs.matching(entry if "/" in entry else f"**/{entry}", file_and_folders))

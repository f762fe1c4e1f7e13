"""The commands and edits before which a pill must have been seen."""

from collections.abc import Mapping

from pillbox.index.connection import Connection
from pillbox.model import Pill


def add(db: Connection, pills: Mapping[int, Pill]) -> None:
    """`pills` are by row."""
    for row, pill in pills.items():
        entries = [("command", it) for it in pill.before_commands] + [("edit", it) for it in pill.before_edits]
        db.executemany("INSERT INTO guards VALUES (?, ?, ?)", [(row, *entry) for entry in entries])

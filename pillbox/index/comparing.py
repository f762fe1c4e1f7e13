"""Finds where the index may differ from the files. Usually it differs nowhere, so this imports little."""

from collections.abc import Callable, Iterable
from pathlib import Path

from pillbox.files import scan
from pillbox.files.scan import UNSETTLED, Listing
from pillbox.index.connection import Connection

# Told how many files or texts are done, and how many there are.
Progress = Callable[[int, int], None]

# `0` is the character after `/`.
_AT_OR_BELOW = "path = :scope OR (path > :scope || '/' AND path < :scope || '0')"


def suspects(db: Connection, listing: Listing, scopes: Iterable[str]) -> list[str]:
    """At and below each path of `scopes`: the files that seem to be gone, then those that may be new or changed."""
    known = _signatures(db, "files", scopes)
    changed = [path for path, now in listing.items() if now != known.pop(path, None) or now == UNSETTLED]
    return sorted(known) + sorted(changed)


def changed_folders(db: Connection, base: Path, top: str) -> set[str]:
    """Those that have gained, lost or swapped a file since they were last listed. An edit in place does not show."""
    known = db.execute("SELECT path, signature FROM folders").fetchall()
    return scan.differing_folders(base, known) if any(path == top for path, _ in known) else {top}


def note_folders(db: Connection, listed: dict[str, int], scopes: Iterable[str]) -> None:
    """Call this only after the files that were listed in them have been indexed."""
    known = _signatures(db, "folders", scopes)
    changed = [(path, signature) for path, signature in listed.items() if signature != known.pop(path, None)]
    if changed or known:
        with db.writing():
            db.executemany("INSERT OR REPLACE INTO folders VALUES (?, ?)", changed)
            db.executemany("DELETE FROM folders WHERE path = ?", [(path,) for path in known])


def _signatures(db: Connection, table: str, scopes: Iterable[str]) -> dict[str, int | str]:
    known: dict[str, int | str] = {}
    for scope in scopes:
        known.update(db.execute(f"SELECT path, signature FROM {table} WHERE {_AT_OR_BELOW}", {"scope": scope}))
    return known

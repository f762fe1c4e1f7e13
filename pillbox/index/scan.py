"""Lists the files of a bottle, each with a signature that changes with it, and finds those that the index lacks."""

import json
import os
import stat
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from pillbox.format import disk, names
from pillbox.format.text import Unreadable, storable
from pillbox.index.connection import Connection

# A file changed within the clock's last tick could change again and keep its times. Like git's "racily
# clean" entries, it has no signature yet, and is read again next time.
UNSETTLED = 0
_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_100_000_000

# How many folders may lie one inside another, below the bottle's own.
MAX_DEPTH = 100

_MOST_IN_SMALL_BOTTLE = 1_200

Listing = dict[str, int | str | Unreadable]

# Told how many files or texts are done, and how many there are.
Progress = Callable[[int, int], None]

# `0` is the character after `/`.
_AT_OR_BELOW = "path = :scope OR (path > :scope || '/' AND path < :scope || '0')"


def scan(base: Path, path: str, on_folder: Callable[[str, int], None] | None = None) -> Listing:
    """Everything at or below `path`. `on_folder` is given each folder and its signature, before it is listed."""
    found: Listing = {}
    now = time.time_ns()
    folders: list[tuple[str, int]] = []

    def note(path: str, status: os.stat_result) -> None:
        if stat.S_ISDIR(status.st_mode) and path.count("/") > MAX_DEPTH:
            found[path] = too_deep()
        elif stat.S_ISDIR(status.st_mode):
            folders.append((path, _signature(status, now)))
        elif stat.S_ISREG(status.st_mode):
            if names.kind_of(path):
                found[path] = _signature(status, now)
        elif stat.S_ISLNK(status.st_mode):
            if names.kind_of(path) or os.path.isdir(f"{base}/{path}"):
                found[path] = Unreadable(disk.LINK)
        elif names.kind_of(path):
            found[path] = Unreadable("This is a pipe, a socket or a device. Put an ordinary file here, or remove it.")

    try:
        if _is_reached(base, path):
            note(path, os.lstat(f"{base}/{path}"))
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        found[path] = _unlisted(error)
    while folders:
        folder, signature = folders.pop()
        if on_folder:
            on_folder(folder, signature)
        try:
            with os.scandir(f"{base}/{folder}") as entries:
                for entry in entries:
                    if entry.name[0] != ".":
                        try:
                            note(f"{folder}/{entry.name}", entry.stat(follow_symlinks=False))
                        except FileNotFoundError:
                            continue
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            found[folder] = _unlisted(error)
    for odd in [path for path in found if not path.isascii() and storable(path) != path]:
        del found[odd]
        found[storable(odd)] = Unreadable("The name is not valid UTF-8. Rename it.")
    return found


def suspects(db: Connection, listing: Listing, scopes: Iterable[str]) -> list[str]:
    """At and below each path of `scopes`: the files that seem to be gone, then those that may be new or changed."""
    known = _signatures(db, "files", scopes)
    changed = [path for path, now in listing.items() if now != known.pop(path, None) or now == UNSETTLED]
    return sorted(known) + sorted(changed)


def changed_folders(db: Connection, base: Path, top: str) -> set[str]:
    """Those that have gained, lost or swapped a file since they were last listed. An edit in place does not show."""
    known = db.execute("SELECT path, signature FROM folders").fetchall()
    return _differing(base, known) if any(path == top for path, _ in known) else {top}


def is_large(db: Connection) -> bool:
    """Whether it has too many pills for every hook to look at each file."""
    return db.value("SELECT 1 FROM pills LIMIT 1 OFFSET ?", _MOST_IN_SMALL_BOTTLE) is not None


def file_signatures(db: Connection) -> str:
    """As one JSON text, which SQLite makes far sooner than Python could fetch the rows."""
    return str(db.value("SELECT json_group_object(path, signature) FROM files WHERE typeof(signature) = 'integer'"))


def edited_files(base: Path, signatures: str) -> list[str]:
    """Those of `file_signatures` that may have changed. This is quicker than a scan, but finds no new file."""
    return sorted(_differing(base, json.loads(signatures).items()))


def note_folders(db: Connection, listed: dict[str, int], scopes: Iterable[str]) -> None:
    """Call this only after the files that were listed in them have been indexed."""
    known = _signatures(db, "folders", scopes)
    changed = [(path, signature) for path, signature in listed.items() if signature != known.pop(path, None)]
    if changed or known:
        with db.writing():
            db.executemany("INSERT OR REPLACE INTO folders VALUES (?, ?)", changed)
            db.executemany("DELETE FROM folders WHERE path = ?", [(path,) for path in known])


def too_deep() -> Unreadable:
    return Unreadable(
        "This is more than {max_depth} folders deep, so it is not read. Move it higher up.", max_depth=MAX_DEPTH
    )


def _differing(base: Path, signatures: Iterable[tuple[str, int]]) -> set[str]:
    """Those that no longer have the signature that a scan gave them."""
    now = time.time_ns()
    prefix = f"{base}/"
    differing = set()
    for path, signature in signatures:
        try:
            if signature == UNSETTLED or signature != _signature(os.lstat(prefix + path), now):
                differing.add(path)
        except OSError:
            differing.add(path)
    return differing


def _is_reached(base: Path, path: str) -> bool:
    """Whether a scan from the top would get this far."""
    folder = names.folder_of(path)
    if folder.count("/") > MAX_DEPTH:
        return False
    return not folder or (not os.path.islink(f"{base}/{folder}") and _is_reached(base, folder))


def _unlisted(error: OSError) -> Unreadable:
    return Unreadable("This cannot be listed: {strerror}. Check its permissions.", strerror=error.strerror)


def _signature(status: os.stat_result, now: int) -> int:
    # On Windows, st_ctime is the time of creation.
    changed = status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns
    if abs(now - changed) < (_TICK_NS if changed % 10_000_000 else _COARSE_TICK_NS):
        return UNSETTLED
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def _signatures(db: Connection, table: str, scopes: Iterable[str]) -> dict[str, int | str]:
    known: dict[str, int | str] = {}
    for scope in scopes:
        known.update(db.execute(f"SELECT path, signature FROM {table} WHERE {_AT_OR_BELOW}", {"scope": scope}))
    return known

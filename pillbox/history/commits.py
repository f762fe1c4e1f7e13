"""The index of commits: its tables, and the queries on them, which follow renames and reverts."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pillbox.index.cache import Cache, Schema
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.schema import TERM_TABLES

# Sorts from oldest to newest: the time of the commit, then its place in git's listing.
Moment = tuple[int, int]

_SELECT = "SELECT row, id, headline, written, committed, place, is_bot, is_merge, prose_length, files FROM commits"
_NEWEST_FIRST = "ORDER BY committed DESC, place DESC"
_RECENT = 1_000

# Raise it when the tables, or what is stored in them, change.
_VERSION = 7

_TABLES = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
-- Commits that HEAD can reach, and that have not been read yet. A newer one has a higher `place`.
CREATE TABLE pending (place INTEGER PRIMARY KEY, id TEXT);

-- `row` is as for a pill. `files` has the paths that it changed as they were called then, each between NULs.
-- `length` is in words, and `prose_length` leaves out the share that is only a list of changes.
-- Only bots have an index: one on ids or paths would double the time of the first build, and a scan is quick enough.
CREATE TABLE commits (
    row INTEGER PRIMARY KEY, id TEXT, place INTEGER, written INTEGER, committed INTEGER,
    is_bot INTEGER, is_merge INTEGER, language TEXT, length INTEGER, prose_length INTEGER,
    headline TEXT, files BLOB, pull_request TEXT
);
CREATE INDEX commits_of_bots ON commits (is_bot) WHERE is_bot;
CREATE TABLE renames (row INTEGER, old_path TEXT, path TEXT);
-- Where the project was, for its commits from before a move.
CREATE TABLE earlier_folders (id TEXT, folder TEXT);
-- The commits that a message may have reverted, until their diffs have been compared.
CREATE TABLE mentions (row INTEGER, kind TEXT, name TEXT, is_explicit INTEGER, mainline TEXT);
-- The commit at `row` undid the one with this id.
CREATE TABLE reverts (row INTEGER, id TEXT, is_partial INTEGER);
"""

_SCHEMA = Schema(
    _VERSION, _TABLES + TERM_TABLES, "SELECT (SELECT count(*) FROM commits) = (SELECT total(pills) FROM totals)"
)


class Indexed(NamedTuple):
    """A commit in the index. `files` has the paths that it changed, as they were called then. A merge has none."""

    row: int
    id: str
    headline: str
    written: int
    moment: Moment
    is_bot: bool
    is_merge: bool
    prose_length: int
    files: tuple[str, ...]


class Activity(NamedTuple):
    """How many of the latest `total` commits changed each file."""

    changes: Counter[str]
    total: int


def at_rows(db: Connection, rows: Iterable[int]) -> list[Indexed]:
    return _where(db, f"row {IN_LIST}", json_list(rows))


def with_ids(db: Connection, ids: Iterable[str]) -> list[Indexed]:
    return _where(db, f"id {IN_LIST}", json_list(ids))


def with_id_starting(db: Connection, start: str) -> list[Indexed]:
    return _where(db, "substr(id, 1, ?) = ?", len(start), start)


def latest(db: Connection, most: int) -> list[Indexed]:
    """Without merges and bots. Newest first."""
    return _where(db, f"NOT is_merge AND NOT is_bot ORDER BY place DESC LIMIT {most}")


def rows_of_bots(db: Connection) -> set[int]:
    return db.remember("bots", lambda: set(db.column("SELECT row FROM commits WHERE is_bot")))


def activity(db: Connection) -> Activity:
    def count() -> Activity:
        recent, renames = latest(db, _RECENT), Renames.of(db)
        return Activity(Counter(path for commit in recent for path in renames.files_now(commit)), len(recent))

    return db.remember("activity", count)


def touching(db: Connection, paths: Iterable[str]) -> list[Indexed]:
    """Those that changed one of these files or folders, under its name of the time. Newest first."""
    paths = set(paths)
    if "." in paths:
        return _where(db, f"1 {_NEWEST_FIRST}")
    renames, folders = Renames.of(db), tuple(f"{path}/" for path in paths)
    candidates: dict[int, Indexed] = {}
    # A file's path ends at a NUL, and a folder's at a slash.
    needles = [pack([path]) for path in {*paths, *renames.former_paths(paths)}]
    needles += [pack([folder])[:-1] for folder in folders]
    for start in range(0, len(needles), 200):
        some = needles[start : start + 200]
        candidates |= {it.row: it for it in _where(db, " OR ".join(["instr(files, ?)"] * len(some)), *some)}
    found = [
        commit
        for commit in candidates.values()
        if any(path in paths or path.startswith(folders) for path in (*commit.files, *renames.files_now(commit)))
    ]
    return sorted(found, key=lambda commit: commit.moment, reverse=True)


class Renames:
    """What has become of the paths in old commits."""

    def __init__(self, db: Connection) -> None:
        self._later: dict[str, list[tuple[Moment, str]]] = defaultdict(list)
        self._earlier: dict[str, list[str]] = defaultdict(list)
        select = "SELECT committed, place, old_path, path FROM renames CROSS JOIN commits USING (row) ORDER BY 1, 2"
        for committed, place, old_path, path in db.execute(select):
            self._later[old_path].append(((committed, place), path))
            self._earlier[path].append(old_path)

    @classmethod
    def of(cls, db: Connection) -> "Renames":
        return db.remember(cls, lambda: cls(db))

    def files_now(self, commit: Indexed) -> list[str]:
        return [self.path_now(path, commit.moment) if path in self._later else path for path in commit.files]

    def former_paths(self, paths: set[str]) -> set[str]:
        """Of these files, and of the files in these folders."""
        folders = tuple(f"{path}/" for path in paths)
        found: set[str] = set()
        waiting = [path for path in self._earlier if path in paths or path.startswith(folders)]
        while waiting:
            older = set(self._earlier.get(waiting.pop(), ())) - found
            found |= older
            waiting += older
        return found

    def path_now(self, path: str, moment: Moment) -> str:
        while step := next((rename for rename in self._later.get(path, ()) if rename[0] > moment), None):
            moment, path = step
        return path


def reverts_in_force(db: Connection) -> dict[str, dict[str, bool]]:
    """By each reverted commit's id: the ids of its reverts, each with whether it undid only a part."""

    def read() -> dict[str, dict[str, bool]]:
        found: dict[str, dict[str, bool]] = {}
        select = (
            f"SELECT commits.id, reverts.id, is_partial FROM reverts CROSS JOIN commits USING (row) {_NEWEST_FIRST}"
        )
        for revert, id, is_partial in db.execute(select):
            # A revert that was reverted in turn undoes nothing, or only a part.
            if all(found.get(revert, {}).values()):
                found.setdefault(id, {})[revert] = bool(is_partial) or revert in found
        return found

    return db.remember("reverts", read)


def earlier_folders(db: Connection) -> dict[str, str]:
    return db.remember("earlier folders", lambda: dict(db.execute("SELECT id, folder FROM earlier_folders")))


def cache_in(folder: Path) -> Cache:
    return Cache(folder, "history", _SCHEMA)


def pack(paths: Iterable[str]) -> bytes:
    return "\0".join(["", *paths, ""]).encode(errors="replace")


def _where(db: Connection, condition: str, *parameters: object) -> list[Indexed]:
    return [
        Indexed(row, id, headline, written, (committed, place), is_bot, is_merge, length, _unpack(files))
        for row, id, headline, written, committed, place, is_bot, is_merge, length, files in db.execute(
            f"{_SELECT} WHERE {condition}", parameters
        )
    ]


def _unpack(files: bytes) -> tuple[str, ...]:
    return tuple(files.decode().split("\0")[1:-1])

"""The index of commits: its tables, and the queries on them, which follow renames and reverts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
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
_VERSION = 4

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
    headline TEXT, files BLOB
);
CREATE INDEX commits_of_bots ON commits (is_bot) WHERE is_bot;
CREATE TABLE renames (row INTEGER, old_path TEXT, path TEXT);
-- What each revert says that it undoes: the start of an id, or else a headline.
CREATE TABLE reverts (row INTEGER, id TEXT, headline TEXT);
"""

_SCHEMA = Schema(
    _VERSION, _TABLES + TERM_TABLES, "SELECT (SELECT count(*) FROM commits) = (SELECT total(pills) FROM totals)"
)


class Indexed(NamedTuple):
    """`files` are as they were called then. A merge has none."""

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
        return [self._now(path, commit.moment) if path in self._later else path for path in commit.files]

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

    def _now(self, path: str, moment: Moment) -> str:
        while step := next((rename for rename in self._later.get(path, ()) if rename[0] > moment), None):
            moment, path = step
        return path


def reverts_in_force(db: Connection) -> dict[str, list[str]]:
    """The ids of each reverted commit's reverts. A revert that was reverted in turn undoes nothing."""
    return db.remember("reverts", lambda: _match_reverts(db))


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


def _called(db: Connection, short_ids: Iterable[str], headlines: Iterable[str]) -> list[Indexed]:
    """Those whose id starts with one of these seven characters, or that have one of these headlines. Newest first."""
    condition = f"substr(id, 1, 7) {IN_LIST} OR headline {IN_LIST} {_NEWEST_FIRST}"
    return _where(db, condition, json_list(short_ids), json_list(headlines))


def _match_reverts(db: Connection) -> dict[str, list[str]]:
    ids: dict[int, list[str]] = defaultdict(list)
    headlines: dict[int, str] = {}
    for row, id, headline in db.execute("SELECT row, id, headline FROM reverts"):
        if id:
            ids[row].append(id)
        else:
            headlines[row] = headline
    if not ids and not headlines:
        return {}
    by_name: dict[str, list[Indexed]] = defaultdict(list)
    for commit in _called(db, (id[:7] for named in ids.values() for id in named), headlines.values()):
        by_name[commit.id[:7]].append(commit)
        by_name[commit.headline].append(commit)
    found: dict[str, list[str]] = {}
    for revert in sorted(at_rows(db, {*ids, *headlines}), key=lambda it: it.moment, reverse=True):
        if revert.id not in found:
            undone = _undone(revert, ids[revert.row], headlines.get(revert.row, ""), by_name)
            for commit in dict.fromkeys(undone):
                if _may_undo(revert, commit, Renames.of(db)):
                    found.setdefault(commit.id, []).append(revert.id)
    return found


def _undone(revert: Indexed, ids: list[str], headline: str, by_name: dict[str, list[Indexed]]) -> Iterator[Indexed]:
    by_id = [commit for id in ids for commit in by_name[id[:7]] if commit.id.startswith(id)]
    yield from by_id
    namesakes = [it for it in by_name[headline] if it.headline == headline and it.moment < revert.moment]
    # A pull request's merge has the title of its commit, and goes with it.
    yield from [commit for commit in namesakes if commit.is_merge][:1]
    if not by_id:
        yield from [commit for commit in namesakes if not commit.is_merge][:1]


def _may_undo(revert: Indexed, commit: Indexed, renames: Renames) -> bool:
    """A squashed branch can quote a revert that it took back again, and then changes none of that commit's files."""
    if not revert.files or not commit.files:
        return True
    return not {*revert.files, *renames.files_now(revert)}.isdisjoint({*commit.files, *renames.files_now(commit)})


def _unpack(files: bytes) -> tuple[str, ...]:
    return tuple(files.decode().split("\0")[1:-1])

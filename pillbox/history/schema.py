"""The tables of the index of commits. Raise `_VERSION` when they change, or when a commit would be read differently."""

from collections.abc import Iterable
from pathlib import Path

from pillbox.index.cache import Cache, Schema
from pillbox.index.schema import TERM_TABLES

_VERSION = 3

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


def cache_in(folder: Path) -> Cache:
    return Cache(folder, "history", _SCHEMA)


def pack(paths: Iterable[str]) -> bytes:
    return "\0".join(["", *paths, ""]).encode(errors="replace")


def unpack(files: bytes) -> tuple[str, ...]:
    return tuple(files.decode().split("\0")[1:-1])

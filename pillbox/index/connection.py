"""One connection to a cache's database, and how to tell a broken database from a broken query."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from pillbox.errors import PillboxError
from pillbox.index import lock

T = TypeVar("T")

# In 3.26, looking up several words in `fts5vocab` misses some of them, with no error.
OLDEST_SQLITE = (3, 30)

MEMORY = ":memory:"
# For a parameter that `json_list` made.
IN_LIST = "IN (SELECT value FROM json_each(?))"

_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_REFUSED = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
)
# More than SQLite maps for any journal of ours.
_SHARED_MEMORY = 16 << 20
# Few sizes, since each is a statement that the connection keeps compiled.
_ROWS_AT_ONCE = (256, 16, 1)


class Damaged(Exception):
    """The database holds something that Pillbox did not write."""


def json_list(values: Iterable[object]) -> str:
    """Any number of values as one parameter."""
    return json.dumps(list(values))


class Connection(sqlite3.Connection):
    """Used by one thread at a time. Its `memo` holds answers until the next write, by any process."""

    def __init__(self, path: str, *, uri: bool = False) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise PillboxError(
                "storage_error",
                "This Python's SQLite, {version}, is too old. Install Pillbox with a Python that has SQLite {needed} "
                "or later. No pill is lost.",
                version=sqlite3.sqlite_version,
                needed=".".join(map(str, OLDEST_SQLITE)),
            )
        self.path = path
        self.memo: dict[object, Any] = {}
        self._inodes: tuple[int | None, ...] = ()
        self._shared_size = 0
        self._data_version: int | None = None
        super().__init__(
            path, timeout=lock.PATIENCE, isolation_level=None, check_same_thread=False, cached_statements=256, uri=uri
        )

    @property
    def identity(self) -> object:
        """The same for all connections to the same database, and for no others."""
        return self if self.path == MEMORY else (self.path, self._inodes)

    def configure(self) -> None:
        # With NORMAL, a power cut can lose the last writes but cannot damage the file.
        self.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4000;"
            "PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 20000000;"
        )

    def remember(self, key: object, compute: Callable[[], T]) -> T:
        if key not in self.memo:
            self.memo[key] = compute()
        found: T = self.memo[key]
        return found

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.execute(query, parameters)]

    def value(self, query: str, *parameters: object) -> Any:
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """Many rows to a statement. Python takes its lock back after each, which is slow while other threads work."""
        if not rows:
            return
        marks = f"({', '.join('?' * len(rows[0]))})"
        start = 0
        # Before 3.32, SQLite by default takes only 999 values in a statement.
        most_rows = self.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // len(rows[0])
        for size in (min(size, most_rows) for size in _ROWS_AT_ONCE):
            while len(chunk := rows[start : start + size]) == size:
                statement = f"INSERT INTO {table} VALUES {', '.join([marks] * size)}"
                self.execute(statement, [value for row in chunk for value in row])
                start += size

    def notice_writes(self) -> bool:
        """Whether another connection has written since this one last asked. If so, the memo is emptied."""
        known, self._data_version = self._data_version, int(self.value("PRAGMA data_version"))
        if known != self._data_version:
            self.memo.clear()
        return known != self._data_version

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction. Readers go on meanwhile, and see none of it until it ends."""
        self._begin_writing()
        before = self.total_changes
        try:
            yield
            self.commit()
        except BaseException:
            with suppress(sqlite3.Error):
                self.rollback()
            raise
        finally:
            if self.total_changes != before:
                self.memo.clear()

    def _begin_writing(self) -> None:
        # Python does the waiting, because Ctrl-C cannot interrupt SQLite's.
        self.execute("PRAGMA busy_timeout = 0")
        try:
            for _ in lock.attempts(self.path):
                try:
                    self.execute("BEGIN IMMEDIATE")
                    return
                except sqlite3.OperationalError as error:
                    if not is_busy(error):
                        raise
        finally:
            self.execute(f"PRAGMA busy_timeout = {int(lock.PATIENCE * 1000)}")

    def has_its_files(self) -> bool:
        """False once the database or its journal has been deleted, replaced or cut short under this connection."""
        database, journal, shared = (_status(self.path + suffix) for suffix in ("", "-wal", "-shm"))
        inodes = tuple(status.st_ino if status else None for status in (database, journal, shared))
        self._inodes = self._inodes or inodes
        if shared and inodes[-1] == self._inodes[-1]:
            if shared.st_size < self._shared_size:
                # SQLite maps this file, and the system kills a process that touches a mapping past its file's end.
                with suppress(OSError):
                    os.truncate(f"{self.path}-shm", _SHARED_MEMORY)
                return False
            self._shared_size = shared.st_size
        return inodes == self._inodes

    def is_corrupt(self, error: Exception) -> bool:
        """Damaged bytes can surface as any exception, so SQLite is asked about one that does not say."""
        if isinstance(error, Damaged) or _code(error) in _CORRUPT or "Could not decode to UTF-8" in str(error):
            return True
        try:
            return not self.has_its_files() or self.value("PRAGMA integrity_check(1)") != "ok"
        except (sqlite3.Error, UnicodeDecodeError):
            return True

    def close(self) -> None:
        self.has_its_files()  # Closing reads the shared memory, so that must be whole.
        super().close()

    def __del__(self) -> None:
        with suppress(Exception):
            self.close()


def is_busy(error: Exception) -> bool:
    return _code(error) == sqlite3.SQLITE_BUSY


def is_refused(error: Exception) -> bool:
    """Whether the disk would not let SQLite read or write."""
    return _code(error) in _REFUSED


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None

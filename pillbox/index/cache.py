"""A SQLite database that may be lost or damaged at any moment, and that many processes share.

A small file, `<name>-<version>.current`, names the database in use. A damaged database is never repaired or reused:
a new one is made under a new name. That works where the old file cannot be deleted, as on Windows while it is open,
and it keeps one database's journal from being taken for another's. If the disk refuses, the new one is in memory.
"""

import os
import re
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from pillbox.errors import PillboxError, unexpected
from pillbox.format import disk
from pillbox.index import lock, watcher
from pillbox.index.connection import MEMORY, Connection, Damaged, is_busy, is_refused

_IDLE_CONNECTIONS = 4
_TRIES_ON_DISK = 5
_DISUSED_SECONDS = 30 * 86_400

_CACHES: "weakref.WeakSet[Cache]" = weakref.WeakSet()


class Schema(NamedTuple):
    """A database of another `version` is replaced. `is_consistent` is a quick query that is false after tampering."""

    version: int
    tables: str
    is_consistent: str = "SELECT count(*) > 0 FROM sqlite_master"


class Cache:
    """Lends connections, one to each thread. Where the disk refuses, it goes on in memory."""

    def __init__(self, folder: Path, name: str, schema: Schema) -> None:
        self.folder = folder
        self._name = name
        self._schema = schema
        # WAL lets readers and a writer work at once, but it needs memory that all of them share. So a machine that
        # reaches this folder through a share keeps a database of its own, with a rollback journal.
        self._on_share = watcher.may_be_shared(folder)
        self._family = f"{name}-{schema.version}{'s' if self._on_share else ''}"
        self.pointer = folder / f"{self._family}.current"
        self._idle: list[Connection] = []
        self._memory: Connection | None = None
        # A database in memory has only one connection, so threads take turns at it.
        self._memory_turn = threading.RLock()
        _CACHES.add(self)

    @property
    def in_memory(self) -> bool:
        return self._memory is not None

    def current(self) -> str | None:
        """The path of the database in use, if there is one."""
        name = disk.attempt(self.folder, self.pointer.name)
        if isinstance(name, bytes) and (found := re.fullmatch(rb"([\w-]+)-[0-9a-f]{12}\.db", name)):
            return f"{self.folder}{os.sep}{name.decode()}" if found[1].decode() == self._family else None
        return None

    def borrow(self) -> Connection:
        """Give it back with `release`, or with `recover` if it fails."""
        failures = 0
        while (memory := self._memory) is None:
            path = self.current()
            try:
                return self._connect(path)
            except (Damaged, sqlite3.Error, UnicodeDecodeError) as error:
                if is_busy(error):
                    raise lock.busy(self.folder) from error
                failures += 1
                self._replace(path, failures, copy_of=path if is_refused(error) else None)
        self._memory_turn.acquire()
        return memory

    def release(self, connection: Connection) -> None:
        if connection.path == MEMORY:
            self._memory_turn.release()
            return
        with suppress(sqlite3.Error):
            connection.rollback()
            if len(self._idle) < _IDLE_CONNECTIONS:
                self._idle.append(connection)
                return
        connection.close()

    def begin_reading(self, connection: Connection) -> None:
        """From here until its release, the connection sees the database as it is now."""
        if connection.path != MEMORY:
            connection.execute("BEGIN")
            self.look_for_writes(connection)

    def look_for_writes(self, connection: Connection) -> None:
        if connection.notice_writes() and not connection.value(self._schema.is_consistent):
            raise Damaged("its tables disagree")

    def recover(self, connection: Connection, error: Exception, failures: int) -> None:
        """Release a connection that failed. Replace the database if that is at fault, and otherwise raise."""
        if isinstance(error, PillboxError) or is_busy(error) or not self._is_at_fault(connection, error):
            self.release(connection)
            if is_busy(error):
                raise lock.busy(self.folder) from error
            if isinstance(error, sqlite3.Error):
                raise unexpected(error) from error
            raise error
        connection.close()
        # What the disk would not let us write is still sound, and copying it is quicker than making it again.
        is_sound = is_refused(error) and failures == 1
        self._replace(connection.path, failures, copy_of=connection.path if is_sound else None)

    def write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run one statement for each row, in one transaction."""
        rows = list(rows)
        failures = 0
        while rows:
            connection = self.borrow()
            try:
                with connection.writing():
                    connection.executemany(statement, rows)
            except Exception as error:  # noqa: BLE001 - `recover` raises whatever is not the database's fault.
                failures += 1
                self.recover(connection, error, failures)
            except BaseException:
                self.release(connection)
                raise
            else:
                self.release(connection)
                return

    def keep_in_memory(self) -> None:
        """Until it is closed, use an empty database that no other process sees, and leave the disk alone."""
        self._move_to_memory(copy_of=None)

    def start_afresh(self) -> None:
        self.close()
        self._replace(self.current())

    def start_from(self, other: "Cache") -> None:
        """If there is no database yet, copy another. Bringing that up to date is quicker than starting empty."""
        if self.current() is None:
            self._replace(None, copy_of=other.current())

    def close(self) -> None:
        """A later call opens it again."""
        self._memory = None
        self.close_idle_connections()

    def close_idle_connections(self) -> None:
        while connection := self._take_idle():
            connection.close()

    def _take_idle(self) -> Connection | None:
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def _connect(self, path: str | None) -> Connection:
        while (connection := self._take_idle()) and connection.path != path:
            connection.close()
        if path is None or (connection is None and not os.path.isfile(path)):
            raise Damaged("it is gone, or was never made")
        is_new = connection is None
        connection = connection or Connection(path)
        try:
            if is_new:
                connection.configure()
                self.look_for_writes(connection)
            if not connection.has_its_files():
                raise Damaged("its files were replaced")
        except BaseException:
            connection.close()
            raise
        return connection

    def _is_at_fault(self, connection: Connection, error: Exception) -> bool:
        if connection.path == MEMORY:
            return False
        if is_refused(error) or connection.is_corrupt(error):
            return True
        with closing(self._new_database(MEMORY, None)) as model:
            tables = "SELECT sql FROM sqlite_master ORDER BY name"
            return connection.column(tables) != model.column(tables)

    def _replace(self, failed: str | None, failures: int = 0, *, copy_of: str | None = None) -> None:
        """Start a new database. It is in memory if the disk refuses it, or has failed too often in one call."""
        # If the folder was deleted meanwhile, the next `borrow` finds no database and comes back here.
        if failures < _TRIES_ON_DISK and (self._replace_on_disk(failed, copy_of) or not os.path.isdir(self.folder)):
            return
        self._move_to_memory(copy_of)

    def _replace_on_disk(self, failed: str | None, copy_of: str | None) -> bool:
        """Whether there is a new current database now. Another process may just have made it."""
        path = self.folder / f"{self._family}-{os.urandom(6).hex()}.db"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with lock.locked(self.folder):
                if self.current() in (None, failed):
                    self._new_database(str(path), copy_of).close()
                    disk.write(self.folder, self.pointer.name, path.name.encode())
                    delete(self._disused_files(path.name))
        except (OSError, sqlite3.Error, PillboxError):
            delete(self.folder.glob(f"{path.name}*"))
            return False
        return True

    def _disused_files(self, current: str) -> Iterator[Path]:
        """Another family's files go only once they have lain unchanged: a machine on a share may be using them."""
        for file in self.folder.glob(f"{self._name}-*"):
            if file.name.startswith(f"{self._family}-"):
                if not file.name.startswith(current):
                    yield file
            elif file != self.pointer and time.time() - file.stat().st_mtime > _DISUSED_SECONDS:
                yield file

    def _move_to_memory(self, copy_of: str | None) -> None:
        try:
            self._memory = self._new_database(MEMORY, copy_of)
        except sqlite3.Error as error:
            raise PillboxError(
                "storage_error",
                "The search index cannot be made, even in memory: {error}. No pill is lost. "
                "Pillbox needs a Python whose SQLite has FTS5 and JSON1.",
                error=error,
            ) from error

    def _new_database(self, path: str, copy_of: str | None) -> Connection:
        connection = Connection(path)
        try:
            connection.value("SELECT json('0')")  # Before 3.38, SQLite can be built without these functions.
            if not (copy_of and _copy(copy_of, connection)):
                connection.executescript(f"BEGIN; {self._schema.tables} COMMIT;")
            if path != MEMORY:
                connection.execute(f"PRAGMA journal_mode = {'DELETE' if self._on_share else 'WAL'}")
        except BaseException:
            connection.close()
            raise
        return connection


def delete(files: Iterable[Path]) -> None:
    """As far as the system allows. Nothing points to these files any more, so one that stays does no harm."""
    with suppress(OSError):
        for file in list(files):
            with suppress(OSError):
                file.unlink()


def _copy(source: str, target: Connection) -> bool:
    # In a read-only folder SQLite cannot start a log, so a database that has none is opened as one that never changes.
    modes = ["mode=ro"] if os.path.exists(f"{source}-wal") else ["mode=rw", "immutable=1"]
    for mode in modes:
        with suppress(sqlite3.Error), closing(Connection(f"{Path(source).as_uri()}?{mode}", uri=True)) as original:
            if original.value("SELECT count(*) FROM sqlite_master"):
                original.backup(target)
                return True
    return False


def _before_fork() -> None:
    """SQLite's locks do not pass to a child process, so a connection must not either."""
    for cache in list(_CACHES):
        cache.close_idle_connections()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork)

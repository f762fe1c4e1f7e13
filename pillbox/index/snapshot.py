"""A cache as it was at one moment. Reading it waits for no other reader, and for no writer."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Concatenate, ParamSpec, Self, TypeVar

from pillbox.errors import PillboxError
from pillbox.index.cache import Cache
from pillbox.index.connection import Connection

T = TypeVar("T")
P = ParamSpec("P")


class Snapshot:
    """`catch_up` brings the database up to date first. It runs again on any database that replaces a damaged one.

    One that `is_of_ref` holds the files of a commit or of other branches, which no command here can change.
    """

    def __init__(
        self, cache: Cache, catch_up: Callable[[Connection], None] | None = None, *, is_of_ref: bool = False
    ) -> None:
        self.is_of_ref = is_of_ref
        self._cache = cache
        self._catch_up = catch_up
        self._connection: Connection | None = None
        self._failures = 0
        self.in_query = False

    @property
    def db(self) -> Connection:
        """Only for functions marked `@query`, which know what to do when it fails."""
        assert self.in_query
        return self._connection or self._begin()

    def __enter__(self) -> Self:
        self._begin()
        return self

    def __exit__(self, *_: object) -> None:
        if self._connection:
            self._cache.release(self._connection)
            self._connection = None

    def _begin(self) -> Connection:
        while True:
            self._connection = connection = self._cache.borrow()
            try:
                if self._catch_up:
                    self._cache.look_for_writes(connection)
                    self._catch_up(connection)
                self._cache.begin_reading(connection)
            except Exception as error:  # noqa: BLE001 - `recover` raises whatever is not the database's fault.
                self.recover(error)
            except BaseException:
                self.__exit__()
                raise
            else:
                return connection

    def recover(self, error: Exception) -> None:
        """Returns if the database was at fault and has been replaced. Otherwise it raises."""
        connection, self._connection = self._connection, None
        if connection is None:
            raise error
        self._failures += 1
        self._cache.recover(connection, error, self._failures)


def query(function: Callable[Concatenate[Snapshot, P], T]) -> Callable[Concatenate[Snapshot, P], T]:
    """Marks a function that reads a snapshot. If the database proves damaged, it runs again on a rebuilt one.

    A rebuilt index numbers its rows afresh, so a row number must not leave the outermost of these functions.
    """

    @wraps(function)
    def run(snapshot: Snapshot, /, *arguments: P.args, **options: P.kwargs) -> T:
        if snapshot.in_query:
            return function(snapshot, *arguments, **options)
        while True:
            snapshot.in_query = True
            try:
                return function(snapshot, *arguments, **options)
            except PillboxError:
                raise
            except Exception as error:  # noqa: BLE001 - `recover` raises whatever is not the database's fault.
                snapshot.recover(error)
            finally:
                snapshot.in_query = False

    return run


@query
def remembered(snapshot: Snapshot, key: object, compute: Callable[[], T]) -> T:
    """What `compute` gave for this key, unless the cache has been written since."""
    return snapshot.db.remember(key, compute)


@contextmanager
def unguarded(snapshots: Iterable[Snapshot]) -> Iterator[None]:
    """For reading several at once. A failure cannot be put down to any one of them, so it is the caller's to handle."""
    snapshots = list(snapshots)
    for snapshot in snapshots:
        snapshot.in_query = True
    try:
        yield
    finally:
        for snapshot in snapshots:
            snapshot.in_query = False

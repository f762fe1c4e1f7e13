"""One writer at a time in a folder, among a machine's threads and processes. The system drops a dead one's lock."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pillbox.errors import Busy, Message, storage_errors
from pillbox.format import paths
from pillbox.format.names import derived_id
from pillbox.index import deadline

# Long enough for another process to build its first index of a very large bottle.
PATIENCE = 300.0


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock the folder itself, which needs no write access and survives a deleted cache.

    Where a folder cannot be locked (Windows, NFS), a file in the temporary folder stands in, for the same reasons.
    """
    with ExitStack() as stack:
        if not _lock_folder(folder, stack):
            _lock_file(folder, stack)
        yield


@contextmanager
def named(home: Path, name: str) -> Iterator[None]:
    """A lock for one file of the home store, so that changing it never waits for the capsules' lock."""
    folder = home / "locks" / name
    paths.prepare_home_store(home)
    with storage_errors(Message("create {folder}", folder=folder)):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        yield


def attempts(place: Path | str) -> Iterator[None]:
    """Pauses between tries at something that another process holds, and gives up after `PATIENCE`."""
    end = time.monotonic() + deadline.remaining(PATIENCE)
    pause = 0.0005
    while True:
        yield
        if time.monotonic() >= end:
            raise busy(place)
        time.sleep(pause)
        pause = min(pause * 1.5, 0.01)


def busy(place: Path | str) -> Busy:
    return Busy(
        "storage_error",
        "Another Pillbox process, or a program that locks the same folder, has held {place} for too long. "
        "Resume or end it, and try again.",
        place=place,
    )


def _lock_folder(folder: Path, stack: ExitStack) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    with suppress(OSError):
        for _ in attempts(folder):
            with ExitStack() as attempt, suppress(BlockingIOError):
                descriptor = os.open(folder, os.O_RDONLY)
                attempt.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # Another folder may have taken this one's place since it was opened.
                if os.path.samestat(os.fstat(descriptor), os.stat(folder)):
                    stack.push(attempt.pop_all())
                    return True
    return False


def _lock_file(folder: Path, stack: ExitStack) -> None:
    import tempfile

    from filelock import FileLock, Timeout

    with storage_errors(Message("lock {folder}", folder=folder)):
        path = Path(tempfile.gettempdir(), f"pillbox-{derived_id('r', ascii(str(folder)))}.lock")
        try:
            stack.enter_context(FileLock(path).acquire(timeout=deadline.remaining(PATIENCE), poll_interval=0.005))
        except Timeout:
            raise busy(folder) from None

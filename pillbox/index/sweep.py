"""Looks for edits in place in a large bottle, in a child process, while the hook gets on with its own work.

Asking for the times of 10,000 files takes about as long as answering a prompt. A thread would not do, since it would
wait for Python's global lock after each file.
"""

import json
import os
import select
import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from pillbox.index import deadline, scan

_LONGEST_WAIT = 60


@contextmanager
def started(base: Path, signatures: str) -> Iterator[Callable[[], list[str]]]:
    """Gives a function, to be called once, that returns the edited files. It returns none if the deadline passes."""
    reader, writer = os.pipe()
    with open(reader, "rb") as answer:
        child = _fork()
        if child == 0:
            try:
                with open(writer, "w") as pipe:
                    json.dump(scan.edited_files(base, signatures), pipe)
            finally:
                os._exit(0)
        os.close(writer)
        if child is None:
            yield partial(scan.edited_files, base, signatures)
            return

        def wait() -> list[str]:
            is_ready = select.select([answer], [], [], deadline.remaining(_LONGEST_WAIT))[0]
            return list(json.loads(answer.read() or "[]")) if is_ready else []

        try:
            yield wait
        finally:
            # If the client ignores SIGCHLD, so does the hook, and a child that has ended is gone already.
            with suppress(ChildProcessError, ProcessLookupError):
                if os.waitpid(child, os.WNOHANG)[0] == 0:
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _fork() -> int | None:
    """None on Windows, and where no more processes are allowed."""
    try:
        # Python warns of locks that other threads may hold. The child takes none, and leaves SQLite alone.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return os.fork()
    except (AttributeError, OSError):
        return None

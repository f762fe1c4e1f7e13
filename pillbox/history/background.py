"""Finishes a server's index of commits in another process. A thread would slow down every other call meanwhile."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from pillbox.git.repository import Repository
from pillbox.history import commits, indexing
from pillbox.history.reading import Reader
from pillbox.index.snapshot import Snapshot


class Background:
    """The process ends when its standard input closes, so it cannot outlive the server."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()

    def start(self) -> None:
        """Unless it is running. If it cannot run, each call indexes a little itself."""
        with self._turn, suppress(OSError):
            if not self.is_running():
                self.stop()
                # With -P, no file in the user's project can stand in for one of our modules.
                command = [sys.executable, "-P", "-m", __name__, str(self._project)]
                self._process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )

    def is_running(self) -> bool:
        process = self._process
        return process is not None and process.poll() is None

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with process:
                process.kill()


def _exit_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _main(project: Path) -> None:
    threading.Thread(target=_exit_with_the_server, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)
    if repository := Repository.around(project):
        reader = Reader(repository)
        with Snapshot(commits.cache_in(repository.cache), lambda db: indexing.read_pending(db, reader, None)):
            pass


if __name__ == "__main__":
    _main(Path(sys.argv[1]))

"""Runs git: with no standard input of ours, a time limit, and no optional locks."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pillbox import deadline
from pillbox.errors import PillboxError

if TYPE_CHECKING:
    from subprocess import CompletedProcess

TIMEOUT = 120

# A git hook inherits these. They would aim our commands at the hook's repository and index.
INHERITED = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)
# Without GIT_FLUSH, git writes to a pipe once for every commit that it lists.
SETTINGS = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1", "GIT_FLUSH": "0"}
# A partial clone fetches what it lacks. The first of these forbids that, and the second stops a git that ignores it.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class Change(NamedTuple):
    """One line of a raw diff. An object is empty on the side that lacks the path."""

    revision: str
    path: str
    old: str
    new: str
    mode: str


class Git:
    def __init__(self, folder: Path, variables: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self._variables = {**SETTINGS, **(variables or {})}

    def run(self, *arguments: str, feed: bytes = b"", allow: tuple[int, ...] = (0,)) -> bytes:
        done = self._start(arguments, self._variables, feed, deadline.remaining(TIMEOUT))
        if done.returncode not in allow:
            said = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise _failure(arguments, said[-1500:].rstrip(".") or f"exit status {done.returncode}")
        return done.stdout

    def as_the_user(self, *arguments: str, feed: bytes, patience: float) -> "CompletedProcess[bytes]":
        """With none of our settings, which the project's hooks would inherit."""
        return self._start(arguments, {}, feed, patience)

    def text(self, *arguments: str, feed: bytes = b"", allow: tuple[int, ...] = (0,)) -> str:
        return self.run(*arguments, feed=feed, allow=allow).decode(errors="replace").rstrip("\n")

    def fields(self, *arguments: str, feed: bytes = b"", allow: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.text(*arguments, feed=feed, allow=allow).split("\0")[:-1]

    def objects(self, names: Iterable[str], kinds: tuple[str, ...] = ("commit", "tree", "blob")) -> list[str]:
        """The id of each name, such as `HEAD` or `<commit>:<path>`; empty where there is none of these kinds."""
        if not (feed := lines(names)):
            return []
        found = self.text("cat-file", "--batch-check=%(objectname) %(objecttype)", "--buffer", feed=feed).split("\n")
        return [id if kind in kinds else "" for id, _, kind in (line.rpartition(" ") for line in found)]

    def blobs(self, ids: list[str]) -> Iterator[bytes]:
        return (data for _, data in self.contents(ids))

    def contents(self, ids: list[str]) -> Iterator[tuple[str, bytes]]:
        """Each object's type and bytes."""
        output = self.run("cat-file", "--batch", "--buffer", feed=lines(ids)) if ids else b""
        position = 0
        for id in ids:
            end = output.index(b"\n", position)
            *_, kind, size = output[position:end].split(b" ")
            if not size.isdigit():
                raise _failure(("cat-file",), f"the object {id} is missing. Run `git fetch`")
            position = end + 2 + int(size)
            yield kind.decode(), output[end + 1 : position - 1]

    def changes(self, *arguments: str, feed: bytes = b"") -> Iterator[Change]:
        """What `diff-tree` reports. With `--stdin`, each change names its commit."""
        fields = iter(self.fields("diff-tree", "-r", "-z", "--no-renames", *arguments, feed=feed))
        revision = ""
        for field in fields:
            if field.startswith(":"):
                words = field.lstrip(":").split(" ")
                sides = len(words) // 2
                *old, new = ("" if not id.strip("0") else id for id in words[sides:-1])
                yield Change(revision, next(fields), max(old), new, words[sides - 1])
            else:
                revision = field

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.merge_base(commit, of) == commit

    def merge_base(self, first: str, second: str) -> str:
        return self.text("merge-base", first, second, allow=(0, 1))

    def _start(
        self, arguments: tuple[str, ...], variables: Mapping[str, str], feed: bytes, patience: float
    ) -> "CompletedProcess[bytes]":
        import subprocess

        inherited = {name: value for name, value in os.environ.items() if name not in INHERITED}
        try:
            return subprocess.run(
                ["git", *arguments],
                cwd=self.folder,
                env={**inherited, **variables},
                input=feed,
                capture_output=True,
                timeout=patience,
            )
        except subprocess.TimeoutExpired:
            raise _failure(arguments, f"no answer in {patience:.0f} seconds") from None
        except OSError as error:
            raise _failure(arguments, f"{error.strerror}. Install git, and put it on PATH") from error


def lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode(errors="surrogateescape")


def _failure(arguments: tuple[str, ...], reason: str) -> PillboxError:
    return PillboxError("storage_error", f"`git {arguments[0]}` failed: {reason}.")

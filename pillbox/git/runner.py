"""Runs git: with no standard input of ours, a time limit, no optional locks, and no network."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pillbox.errors import Message, PillboxError
from pillbox.index import deadline

if TYPE_CHECKING:
    from subprocess import CompletedProcess

TIMEOUT = 120
# `git commit --pathspec-from-file` came with this one.
OLDEST_GIT = (2, 25)
# Git's exit status for an option that it does not know.
_BAD_USAGE = 129
_MOST_PATHS = 100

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
# A partial clone fetches what it lacks. With no protocol allowed, that fails before it connects, and git says why.
# GIT_NO_LAZY_FETCH must be off: with it, a recent git answers as if the file had never existed.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "0"}
# Whatever the user has set, messages must come in UTF-8, and git's own in English, since we look for words in them.
_READABLE = ("-c", "i18n.logOutputEncoding=UTF-8", "-c", "i18n.commitEncoding=UTF-8")
# Only the project's own `.mailmap` counts, so that a name reads the same on every machine.
_SHARED_NAMES = ("-c", f"mailmap.file={os.devnull}", "-c", "mailmap.blob=")
# Even `diff-tree` obeys `ignore = all` in `.gitmodules`.
EVERY_SUBMODULE = "--ignore-submodules=none"
_IN_ENGLISH = {"LANGUAGE": "C"}
_WOULD_FETCH = ("promisor remote", "' not allowed")
# Without a `--`, these refuse a revision that is also the name of a file, such as `HEAD`.
_TAKE_REVISIONS_AND_PATHS = ("diff", "diff-tree", "grep", "log", "rev-list", "show")

NOT_FETCHED = Message(
    "This partial clone has not fetched it, and Pillbox never uses the network to read. "
    "`git fetch --refetch --no-filter` gets everything, with git 2.36 or later."
)


class NotFetched(PillboxError):
    def __init__(self) -> None:
        super().__init__(
            "storage_error",
            Message("Part of an earlier commit, or of another branch, cannot be read. {reason}", reason=NOT_FETCHED),
        )


class NoGit(PillboxError):
    """The program is not installed."""


class Change(NamedTuple):
    """One line of a raw diff. An object is empty on the side that lacks the path."""

    revision: str
    path: str
    old: str
    new: str
    mode: str


class Listed(NamedTuple):
    """One line of `ls-tree`. `size` is 0 unless `--long` asked for it."""

    path: str
    mode: str
    kind: str
    id: str
    size: int

    @property
    def is_file(self) -> bool:
        """Whether it is an ordinary file, and not a link, a folder or a submodule."""
        return self.mode.startswith("100")


class Git:
    """Runs git in the repository whose `.git` is in `folder`, and never in another that git might find by itself."""

    def __init__(self, folder: Path, variables: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self._variables = {**SETTINGS, **_OFFLINE, **_IN_ENGLISH, **(variables or {})}

    def with_patterns(self) -> "Git":
        """For commands whose paths are globs. Otherwise every path is taken literally."""
        return Git(self.folder, {**self._variables, "GIT_LITERAL_PATHSPECS": "0"})

    def with_objects_in(self, folder: str) -> "Git":
        """For a command that writes objects which the repository must not get."""
        return Git(self.folder, {**self._variables, "GIT_OBJECT_DIRECTORY": folder})

    def run(self, *arguments: str, feed: bytes = b"", allow: tuple[int, ...] = (0,)) -> bytes:
        if arguments[0] in _TAKE_REVISIONS_AND_PATHS and "--" not in arguments:
            arguments = (*arguments, "--")
        done = self._start(arguments, self._variables, feed, deadline.remaining(TIMEOUT))
        if done.returncode == 128 and any(words.encode() in done.stderr for words in _WOULD_FETCH):
            raise NotFetched
        if done.returncode not in allow:
            said = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise _failure(
                arguments, said[-1500:].rstrip(".") or Message("exit status {status}", status=done.returncode)
            )
        return done.stdout

    def as_the_user(self, *arguments: str, feed: bytes, patience: float) -> "CompletedProcess[bytes]":
        """With none of our settings, which the project's hooks would inherit."""
        return self._start(arguments, {}, feed, patience)

    def text(self, *arguments: str, feed: bytes = b"", allow: tuple[int, ...] = (0,)) -> str:
        return self.run(*arguments, feed=feed, allow=allow).decode(errors="replace").rstrip("\n")

    def fields(self, *arguments: str, feed: bytes = b"", allow: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.text(*arguments, feed=feed, allow=allow).split("\0")[:-1]

    def why_too_old(self, needed: tuple[int, int] = OLDEST_GIT) -> PillboxError | None:
        found = re.search(r"(\d+)\.(\d+)\S*", self.text("version"))
        if not found or (int(found[1]), int(found[2])) >= needed:
            return None
        return PillboxError(
            "storage_error",
            "Git {version} is too old for some of Pillbox's commands. Install git {needed} or later.",
            version=found[0],
            needed=".".join(map(str, needed)),
        )

    def objects(self, names: Iterable[str], kinds: tuple[str, ...] = ("commit", "tree", "blob")) -> list[str]:
        """The id of each name, such as `HEAD` or `<commit>:<path>`; empty where there is none of these kinds."""
        return [id if kind in kinds else "" for id, kind in self.kinds(names)]

    def kinds(self, names: Iterable[str]) -> list[tuple[str, str]]:
        """The id and the kind of each name. Both are empty where there is no such object."""
        if not (names := list(names)):
            return []
        try:
            found = self.text("cat-file", "--batch-check=%(objectname) %(objecttype)", "--buffer", feed=lines(names))
        except NotFetched:
            listed = self._listed_in_trees(names)
            return [listed.get(name, ("", "")) for name in names]
        answers = (line.rpartition(" ")[::2] for line in found.split("\n"))
        return [(id, kind) if kind in ("commit", "tree", "blob", "tag") else ("", "") for id, kind in answers]

    def sizes(self, ids: list[str]) -> dict[str, int]:
        """In bytes. One that is missing counts as empty, so that reading it gives the error."""
        found = self.text("cat-file", "--batch-check=%(objectsize)", "--buffer", feed=lines(ids)).split("\n")
        return {id: int(size) if size.isdigit() else 0 for id, size in zip(ids, found, strict=True)}

    def lacking(self, ids: Iterable[str]) -> set[str]:
        """Those of these objects that a partial clone has not fetched."""
        ids = set(ids)
        options = ("--objects", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
        return ids.difference(
            line.partition(" ")[0] for line in self.text("rev-list", *options, feed=lines(ids)).split("\n")
        )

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
                raise _failure(("cat-file",), Message("the object {id} is missing. Run `git fetch`", id=id))
            position = end + 2 + int(size)
            yield kind.decode(), output[end + 1 : position - 1]

    def changes(self, *arguments: str, feed: bytes = b"") -> Iterator[Change]:
        """What `diff-tree` reports. With `--stdin`, each change names its commit."""
        fields = iter(self.fields("diff-tree", "-r", "-z", "--no-renames", EVERY_SUBMODULE, *arguments, feed=feed))
        revision = ""
        for field in fields:
            if field.startswith(":"):
                words = field.lstrip(":").split(" ")
                sides = len(words) // 2
                *old, new = ("" if not id.strip("0") else id for id in words[sides:-1])
                yield Change(revision, next(fields), max(old), new, words[sides - 1])
            else:
                revision = field

    def renames(self, *arguments: str, most: int = 0) -> list[tuple[str, str]]:
        """The old and the new path of each that `diff-tree` finds.

        `most` stands for the user's `diff.renameLimit`, and 0 sets no limit.
        """
        options = ("-r", "-z", "-M", f"-l{most}", "--diff-filter=R", "--name-status", "--no-commit-id")
        fields = self.fields("diff-tree", *options, *arguments)
        return list(zip(fields[1::3], fields[2::3], strict=True))

    def tree(self, *arguments: str, allow: tuple[int, ...] = (0,)) -> Iterator[Listed]:
        """What `ls-tree` reports."""
        for line in self.fields("ls-tree", "-z", *arguments, allow=allow):
            details, _, path = line.partition("\t")
            mode, kind, id, size, *_ = *details.split(), ""
            yield Listed(path, mode, kind, id, int(size) if size.isdigit() else 0)

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.merge_base(commit, of) == commit

    def merge_base(self, first: str, second: str) -> str:
        return self.text("merge-base", first, second, allow=(0, 1))

    def _listed_in_trees(self, names: list[str]) -> dict[str, tuple[str, str]]:
        """Each name's id and kind. `cat-file` opens the object for its kind, while its folder tells without it."""
        found = {}
        by_commit: dict[str, dict[str, str]] = {}
        for name in names:
            commit, _, path = name.partition(":")
            if path:
                by_commit.setdefault(commit, {})[name] = path.rstrip("/")
            else:
                line = self.text("cat-file", "--batch-check=%(objectname) %(objecttype)", feed=lines([name]))
                found[name] = line.rpartition(" ")[::2]
        for commit, paths in by_commit.items():
            batches = in_batches(list(paths.values()))
            listed = (it for batch in batches for it in self.tree("-t", commit, "--", *batch, allow=(0, 128)))
            entries = {entry.path: (entry.id, entry.kind) for entry in listed}
            found |= {name: entries[path] for name, path in paths.items() if path in entries}
        return found

    def _location(self) -> dict[str, str]:
        """Git takes any folder with `HEAD`, `objects` and `refs` for a repository, and runs what its `config` names.

        A clone can hold such a folder, but never a `.git`. Git looks at `.git` first, and is left to find one that
        works, since it checks the owner (`safe.directory`) only of a repository that it has found by itself.
        """
        own = os.path.join(self.folder, ".git")
        if os.path.isfile(own) or _is_git_directory(own):
            return {}
        return {"GIT_DIR": own}

    def _start(
        self, arguments: tuple[str, ...], variables: Mapping[str, str], feed: bytes, patience: float
    ) -> "CompletedProcess[bytes]":
        import subprocess

        inherited = {name: value for name, value in os.environ.items() if name not in INHERITED}
        try:
            done = subprocess.run(
                ["git", *_READABLE, *_SHARED_NAMES, *arguments],
                cwd=self.folder,
                env={**inherited, **self._location(), **variables},
                input=feed,
                capture_output=True,
                timeout=patience,
            )
        except subprocess.TimeoutExpired:
            raise _failure(arguments, Message("no answer in {seconds} seconds", seconds=round(patience))) from None
        except OSError as error:
            if not os.path.isdir(self.folder):
                raise _failure(arguments, Message("{folder} is gone", folder=self.folder)) from error
            reason = Message("{strerror}. Install git, and put it on PATH", strerror=error.strerror)
            raise NoGit("storage_error", _failure(arguments, reason).message) from error
        if done.returncode == _BAD_USAGE and arguments != ("version",) and (too_old := self.why_too_old()):
            raise too_old
        return done


def lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode(errors="surrogateescape")


def in_batches(paths: list[str]) -> list[list[str]]:
    """Each is short enough for a command line, even on Windows."""
    return [paths[start : start + _MOST_PATHS] for start in range(0, len(paths), _MOST_PATHS)]


def seconds(field: str) -> int:
    """For `%at` or `%ct`. Git prints nothing for a date that it cannot read, and accepts years that Python does not."""
    return int(field) if field.isdigit() and len(field) < 12 else 0


def _is_git_directory(folder: str) -> bool:
    """Git's own test. Where it fails, git goes on to try the folder around this one."""
    try:
        with open(f"{folder}/HEAD", "rb") as file:
            head = file.read(255)
    except OSError:
        return False
    is_valid = re.match(rb"ref:\s*refs/|[0-9a-f]{40}", head) is not None
    return is_valid and os.path.isdir(f"{folder}/objects") and os.path.isdir(f"{folder}/refs")


def _failure(arguments: tuple[str, ...], reason: str) -> PillboxError:
    return PillboxError("storage_error", "`git {command}` failed: {reason}.", command=arguments[0], reason=reason)

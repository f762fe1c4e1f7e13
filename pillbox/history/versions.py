"""The versions of a file and how they descend from each other, across renames.

Only git's plumbing is used, because it ignores the user's settings for `log` and `diff`.
"""

from collections import defaultdict
from functools import lru_cache
from itertools import dropwhile, islice
from typing import NamedTuple

from pillbox.drift.outline import Outline
from pillbox.drift.parsing.outlines import outline
from pillbox.git.runner import Git, lines
from pillbox.history.spans import split_lines

# Each listing walks the whole history, and each rename or move needs one.
_MOST_LISTINGS = 12
_MOST_READ_AT_ONCE = 100
_BYTES_READ_AT_ONCE = 16_000_000
_MOST_BYTES_KEPT = 64_000_000
# About a second of parsing. Beyond it, words alone decide.
_MOST_BYTES_PARSED = 1_500_000
_MOST_BYTES_OF_A_VERSION = 4 << 20
_RENAME_LIMIT = 3000
SUBMODULE_MODE = "160000"


class TooLarge(Exception):
    """A version of the file is more than `why` will load."""


class Version(NamedTuple):
    """A file as one commit that changed it left it."""

    commit: str
    # From the top of the repository.
    path: str
    # Empty if the commit deleted the file.
    blob: str
    time: int
    # Orders the commits of one second: children have lower numbers than their parents.
    position: int
    # The nearest ancestors that changed the same path.
    earlier_commits: list[str]
    is_merge: bool
    # Whether a parent of the commit lacks the path.
    is_added: bool

    @property
    def newest_first(self) -> tuple[int, int]:
        return -self.time, self.position


class Versions:
    def __init__(self, git: Git) -> None:
        self.git = git
        self._versions: dict[tuple[str, str], Version] = {}
        self._latest: dict[tuple[str, str], Version | None] = {}
        self._renamed: dict[tuple[str, str], list[Version]] = {}
        self._contents: dict[str, bytes] = {}
        self._largest_size = 0
        self._outlines: dict[str, Outline] = {}
        self._bytes_parsed = 0
        self.lines = lru_cache(maxsize=16)(self._lines)

    def latest(self, commit: str, path: str) -> Version | None:
        """The version that `commit` has. None if the path was never a file."""
        if (commit, path) not in self._latest and len(self._latest) < _MOST_LISTINGS:
            self._latest[commit, path] = self._list(commit, path)
        return self._latest.get((commit, path))

    def parents(self, version: Version) -> list[Version]:
        keys = [(commit, version.path) for commit in version.earlier_commits]
        same_path = [self._versions[key] for key in keys if key in self._versions]
        if version.is_added and (renamed := self._before_rename(version)):
            return [parent for parent in same_path if parent.blob] + renamed
        return same_path

    def content(self, blob: str) -> bytes:
        if not blob:
            return b""
        if blob not in self._contents:
            self._read_from(blob)
        return self._contents[blob]

    @property
    def may_parse(self) -> bool:
        return self._bytes_parsed < _MOST_BYTES_PARSED

    def outline(self, path: str, blob: str) -> Outline:
        if blob not in self._outlines:
            source = self.content(blob)
            self._bytes_parsed += len(source)
            self._outlines[blob] = outline(path, source)
        return self._outlines[blob]

    def read(self, blobs: list[str]) -> None:
        """Reads with one process what `content` will be asked for."""
        unread = [blob for blob in dict.fromkeys(blobs) if blob not in self._contents]
        if unread and max(self.git.sizes(unread).values()) > _MOST_BYTES_OF_A_VERSION:
            raise TooLarge
        for blob, content in zip(unread, self.git.blobs(unread), strict=True):
            self._contents[blob] = content
            self._largest_size = max(self._largest_size, len(content))

    def _lines(self, blob: str) -> list[str]:
        return split_lines(self.content(blob))

    def _list(self, commit: str, path: str) -> Version | None:
        listing = self.git.text("rev-list", "--date-order", "--timestamp", "--parents", commit, "--", path)
        rows = [row.split() for row in listing.splitlines()]
        if not rows:
            return None
        # Asking for `commit:path` would not tell a deleted file from a blob that a partial clone lacks.
        changes = defaultdict(list)
        for change in self.git.changes("--stdin", "--root", "-m", "--", path, feed=lines(row[1] for row in rows)):
            if change.path == path and change.mode != SUBMODULE_MODE:
                changes[change.revision].append(change)
        for time, id, *earlier in rows:
            if own := changes[id]:
                is_added = any(change.new and not change.old for change in own)
                version = Version(id, path, own[0].new, int(time), len(self._versions), earlier, len(own) > 1, is_added)
                self._versions.setdefault((id, path), version)
        return self._versions.get((rows[0][1], path))

    def _before_rename(self, version: Version) -> list[Version]:
        key = (version.commit, version.path)
        if key not in self._renamed:
            found = [
                self.latest(parent, old_path)
                for parent in parent_commits(self.git, version.commit)
                if (old_path := renamed_from(self.git, parent, version.commit, version.path))
            ]
            self._renamed[key] = [earlier for earlier in found if earlier]
        return self._renamed[key]

    def _read_from(self, blob: str) -> None:
        """Also reads the versions that follow it in the listing, since a process for each would be slow."""
        if sum(map(len, self._contents.values())) > _MOST_BYTES_KEPT:
            self._contents.clear()
        listed = dropwhile(lambda other: other != blob, (version.blob for version in self._versions.values()))
        unread = (other for other in listed if other and other not in self._contents)
        # The batches grow, because many questions need only the first few versions.
        count = min(2 * len(self._contents), _MOST_READ_AT_ONCE, _BYTES_READ_AT_ONCE // (self._largest_size + 1))
        self.read([blob, *islice(unread, count)])


def parent_commits(git: Git, commit: str) -> list[str]:
    return git.text("rev-list", "--parents", "--max-count=1", commit, "--").split()[1:]


def renamed_from(git: Git, parent: str, commit: str, path: str, similarity: int = 50) -> str | None:
    renames = git.renames(f"-M{similarity}%", parent, commit, most=_RENAME_LIMIT)
    return next((old for old, new in renames if new == path), None)

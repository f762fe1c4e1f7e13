"""One commit in full: its whole message, and the diff of each file that it changed."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from pillbox.drift import diffs
from pillbox.errors import PillboxError
from pillbox.format.text import is_binary, unix_lines
from pillbox.git.repository import Repository
from pillbox.git.runner import Change, Git, NotFetched, seconds
from pillbox.history.reading import Reader
from pillbox.history.results import Gap
from pillbox.history.versions import SUBMODULE_MODE
from pillbox.safety import screening

# In bytes.
_LARGEST_FILE = 500_000


@dataclass(frozen=True)
class FileDiff:
    """Paths are from the repository's root. `diff` is None for a file that is binary, or too large to compare."""

    path: str
    old_path: str
    # From the project's root, and empty for a file outside it.
    in_project: str
    diff: str | None


@dataclass(frozen=True)
class CommitDetails:
    """`files` are one page of the `file_count`. A merge is compared with its first parent."""

    id: str
    subject: str
    body: str
    author: str
    date: datetime
    parents: list[str]
    files: list[FileDiff]
    file_count: int
    gaps: tuple[Gap, ...]


def commit_details(repository: Repository, given: str, limit: int, offset: int) -> CommitDetails:
    """`given` is an id, or its start."""
    git = repository.git
    if not (re.fullmatch("[0-9a-f]{7,64}", given) and (id := git.objects([given], ("commit",))[0])):
        raise PillboxError(
            "not_found", "This clone has no commit {given!r}. Check the id, or run `git fetch`.", given=given[:64]
        )
    refs = ["--branches", "--remotes", "--tags", *filter(None, git.objects(["HEAD"]))]
    # A stash may hold ignored files, an amended commit what was taken out, and borrowed objects another repository.
    if git.text("rev-list", "--max-count=1", id, "--not", *refs):
        raise PillboxError(
            "not_found",
            "{id} is on no branch or tag of this clone, so it is not shown. Run `git show {id}` to see it.",
            id=id[:10],
        )
    printed = git.text("rev-list", "--no-walk", "--encoding=UTF-8", "--format=%x00%P%x00%aN%x00%at%x00%B", id)
    _, parents, author, written, message = printed.split("\0", 4)
    subject, _, body = screening.plain(unix_lines(message)).strip().partition("\n")
    files: list[FileDiff] = []
    count = 0
    gaps: tuple[Gap, ...] = ()
    if id in repository.shallow_commits():
        gaps = ("shallow",)
    else:
        try:
            changes = _changes(repository, id, parents.split()[:1])
            count = len(changes)
            files = [_compared(repository, *each) for each in changes[offset : offset + limit]]
        except NotFetched:
            gaps = ("partial",)
    date = datetime.fromtimestamp(seconds(written), UTC)
    return CommitDetails(
        id, subject, body.strip("\n"), screening.plain(author), date, parents.split(), files, count, gaps
    )


def _changes(repository: Repository, id: str, parent: list[str]) -> list[tuple[Change, str]]:
    """Each with the path that its file was renamed from, if any."""
    changes = {it.path: it for it in repository.git.changes("--root", "--no-commit-id", *parent, id)}
    reader = Reader(repository)
    named = reader.changes(reader.messages([id]), is_partial=repository.is_partial()).get(id, [])
    old_paths = {path: old_path for path, old_path in named if old_path}
    for path, old_path in old_paths.items():
        changes[path] = changes[path]._replace(old=changes.pop(old_path).old)
    return [(change, old_paths.get(path, "")) for path, change in changes.items()]


def _compared(repository: Repository, change: Change, old_path: str) -> FileDiff:
    path, prefix = screening.plain(change.path), repository.prefix
    in_project = path.removeprefix(prefix) if path.startswith(prefix) else ""
    return FileDiff(path, screening.plain(old_path), in_project, _diff(repository.git, change))


def _diff(git: Git, change: Change) -> str | None:
    ids = [id for id in (change.old, change.new) if id]
    # A submodule's commit is no object of this repository.
    blobs = [id for id in git.objects(ids, ("blob",)) if id] if change.mode != SUBMODULE_MODE else []
    if len(blobs) < len(ids):
        return "\n".join(f"{sign}{id}" for sign, id in (("-", change.old), ("+", change.new)) if id)
    if max(git.sizes(blobs).values()) > _LARGEST_FILE:
        return None
    contents = dict(zip(blobs, git.blobs(blobs), strict=True))
    if any(map(is_binary, contents.values())):
        return None
    return diffs.unified(contents.get(change.old, b""), contents.get(change.new, b""))

"""What a reader needs in order to judge a flag: the commits behind it, and the diff of just what the pill watches."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from pillbox.drift import diffs, fingerprints
from pillbox.drift.code import Code, File
from pillbox.drift.seen import GONE, Piece
from pillbox.drift.subject import Subject
from pillbox.drift.watching import Difference
from pillbox.git.runner import NotFetched, seconds
from pillbox.model import Drift
from pillbox.safety import screening

# For one pill. Further flags come without commits or a diff.
_MOST_EXPLAINED = 6
_MOST_COMMITS = 3
_MOST_SEARCHED = 40
_MOST_FILES = 3
_MOST_LINES = 60
# Of a definition that is gone, the start is enough to know it by.
_MOST_LINES_GONE = 8
_LONGEST_LINE = 200
_NOT_HERE = "This clone lacks the code that the pill's writer saw, so there is no diff."

# `git log` is the only command that follows renames. These keep the user's settings from changing what it prints.
_LOG = ("log", "--raw", "-z", "--no-abbrev", "--root", "-M", "-l0", "--no-color", "--no-show-signature", "--no-notes")
_RAW_LINE = re.compile(r":\d+ \d+ (\w+) (\w+) \w+\0")


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    author: str
    date: datetime


@dataclass(frozen=True)
class Evidence:
    """`commits` are the latest few, newest first. `diff` is unified, and ends by saying what was left out of either."""

    drift: Drift
    commits: tuple[Commit, ...] = ()
    diff: str = ""


class _Step(NamedTuple):
    """A commit that touched a path, and the blobs before and after it. They are empty where there was no file."""

    commit: Commit
    old: str
    new: str


class _Trail(NamedTuple):
    """The commits since a piece was last as seen, newest first. `start` is the step that left that version."""

    commits: list[Commit]
    start: _Step | None


def gather(code: Code, subject: Subject, differences: Iterable[Difference]) -> list[Evidence]:
    """One for each flag. What is gone comes first."""
    flags: dict[Drift, list[Difference]] = {}
    for difference in sorted(differences, key=lambda it: it.drift.change != "gone"):
        if difference.drift.change in ("changed", "gone"):
            flags.setdefault(difference.drift, []).append(difference)
    return [
        _explained(code, subject, drift, behind) if place < _MOST_EXPLAINED else Evidence(drift)
        for place, (drift, behind) in enumerate(flags.items())
    ]


def _explained(code: Code, subject: Subject, drift: Drift, differences: list[Difference]) -> Evidence:
    """Several pieces share a flag if they are lines of one file, or lie in one cited folder."""
    commits: list[Commit] = []
    lines: list[str] = []
    paths = list(dict.fromkeys(it.now.path for it in differences))
    for path in paths[:_MOST_FILES]:
        own = [it for it in differences if it.now.path == path]
        trail = _trail(code, own)
        commits += trail.commits
        lines += [path] if path != (drift.moved_to or drift.path) else []
        try:
            lines += (
                _of_folder(code, own[0], trail) if own[0].now.kind == "folder" else _diff(code, subject, own, trail)
            )
        except NotFetched:
            lines.append(_NOT_HERE)
    commits = list(dict.fromkeys(commits))
    arguments = shlex.join(code.prefix + path for path in paths)
    most = _MOST_LINES_GONE if drift.change == "gone" else _MOST_LINES
    shown = [line[:_LONGEST_LINE] for line in lines[:most]]
    if lines[most:] or paths[_MOST_FILES:]:
        cut = f"{len(lines) - most:,} more lines" if lines[most:] else f"{len(paths) - _MOST_FILES:,} more files"
        shown.append(f"… {cut}: git {f'diff {commits[-1].id[:10]}^ HEAD' if commits else 'log -p'} -- {arguments}")
    if commits[_MOST_COMMITS:]:
        shown.append(
            f"… {len(commits) - _MOST_COMMITS:,} more commits: git log {commits[-1].id[:10]}^.. -- {arguments}"
        )
    return Evidence(drift, tuple(commits[:_MOST_COMMITS]), "\n".join(shown))


def _trail(code: Code, differences: list[Difference]) -> _Trail:
    """Walks back through the commits that touched the path, until its pieces are as someone saw them."""

    def state(step: _Step, *, before: bool) -> list[str]:
        if differences[0].now.kind == "folder":
            at = code.at(f"{step.commit.id}^" if before else step.commit.id)
            return [fingerprints.take(differences[0].now, at).fingerprint]
        blob = step.old if before else step.new
        file = code.blobs.file(differences[0].now.path, blob) if blob else None
        return [fingerprints.of_file(it.now, file, code.head).fingerprint for it in differences]

    def was_seen(found: list[str]) -> bool:
        return all(
            any(it.fingerprint == own for it in each.accepted) for own, each in zip(found, differences, strict=True)
        )

    commits: list[Commit] = []
    # A partial clone may lack the older files, and then the trail ends early.
    with suppress(NotFetched):
        for step in _steps(code, differences[0].now):
            before, after = state(step, before=True), state(step, before=False)
            if was_seen(after):
                return _Trail(commits, step._replace(old=step.new))
            if before != after:
                commits.append(step.commit)
            if was_seen(before):
                return _Trail(commits, step)
            if before != after and set(before) == {GONE}:
                break
    return _Trail(commits, None)


def _steps(code: Code, piece: Piece) -> Iterator[_Step]:
    """Newest first. A shallow clone's oldest commit only seems to have added the file."""
    if not code.tip.id:
        return
    path = piece.path.partition("*")[0].rpartition("/")[0] if "*" in piece.path else piece.path
    follow = [] if piece.kind == "folder" else ["--follow"]
    options = (*_LOG, *follow, f"-{_MOST_SEARCHED}", "--format=%x01%H%x00%s%x00%aN%x00%at%x00")
    listed = code.git.text(*options, code.tip.id, "--", code.prefix + path or ".")
    for record in listed.split("\x01")[1:]:
        id, subject, author, time, changes = [*record.split("\0", 4), "", "", "", ""][:5]
        if (raw := _RAW_LINE.search(changes)) and not code.head.is_cut_off_at(id):
            when = datetime.fromtimestamp(seconds(time), UTC)
            old, new = (blob if blob.strip("0") else "" for blob in raw.groups())
            commit = Commit(id, screening.plain(subject), screening.plain(author), when)
            yield _Step(commit, old, new)


def _diff(code: Code, subject: Subject, differences: list[Difference], trail: _Trail) -> list[str]:
    path, now = differences[0].now.path, code.tip.file(differences[0].now.path)
    # A submodule's files are only on the disk.
    now = now or code.disk.file(path)
    if now is None:
        return []
    then = code.blobs.file(path, trail.start.old) if trail.start and trail.start.old else _as_seen(code, differences)
    if then is None and not all(it.is_gone for each in differences for it in each.accepted):
        return [_NOT_HERE]
    return diffs.between(then, now, [it.now for it in differences], subject.names)


def _as_seen(code: Code, differences: Sequence[Difference]) -> File | None:
    """For code that no commit of this path has, as after a move or an amended commit."""
    seen = [it for each in differences for it in reversed(each.accepted) if it.blob]
    return next(filter(None, (code.blob_starting(it.piece.path, it.blob) for it in seen)), None)


def _of_folder(code: Code, difference: Difference, trail: _Trail) -> list[str]:
    if not trail.commits or difference.drift.change == "gone":
        return []
    trees = code.at(f"{trail.commits[-1].id}^"), code.tip
    then, now = ({it.path: it for it in fingerprints.files_in(difference.now.path, tree)} for tree in trees)
    changed = sorted({path for path, _ in {it[:2] for it in then.values()} ^ {it[:2] for it in now.values()}})
    lines = []
    for path in changed[:_MOST_FILES]:
        lines += [path, *diffs.between(then.get(path), now.get(path), [Piece(path, "file")], set())]
    return [*lines, *changed[_MOST_FILES:]]

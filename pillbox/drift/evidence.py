"""What a reader needs in order to judge a flag: the commits behind it, and the diff of just what the pill watches."""

import shlex
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from pillbox.drift import diffs, fingerprints, names
from pillbox.drift.code import Code, File
from pillbox.drift.seen import Piece
from pillbox.drift.trail import Trail
from pillbox.drift.watching import Difference
from pillbox.git.runner import NotFetched, lines, seconds
from pillbox.model import Drift, Pill
from pillbox.safety import screening


class Limits(NamedTuple):
    """How much is shown of one pill's flags. Further flags come without commits or a diff."""

    flags: int = 20
    commits: int = 3
    files: int = 3
    lines: int = 60
    # Of a definition that is gone, the start is enough to know it by.
    lines_gone: int = 8


BRIEF = Limits()
WHOLE = Limits(*[sys.maxsize] * len(BRIEF))

_MOST_IDS = 10

_SHALLOW = "This shallow clone lacks the code that was seen (`git fetch --unshallow` may bring it)"
_PARTIAL = (
    "This partial clone lacks the code that was seen (`git fetch --refetch --no-filter` brings it, from git 2.36)"
)
_NEVER_COMMITTED = "The code that was seen was never committed, or its commit is not in this clone"
_TOO_OLD = "The code that was seen is in none of the latest commits"
_NO_SUBMODULE = (
    "The submodule is not checked out at this commit, so there is no diff. Run `git submodule update --init`."
)


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    author: str
    date: datetime


@dataclass(frozen=True)
class Evidence:
    """`commits` are the latest few, newest first. `diff` is unified, and says what was left out of either.

    With nothing left out, it would have `line_count` lines. `command` prints the whole change.
    """

    drift: Drift
    commits: tuple[Commit, ...] = ()
    diff: str = ""
    line_count: int = 0
    command: str = ""
    is_in_submodule: bool = False

    @property
    def is_cut(self) -> bool:
        return any(line.startswith("… ") for line in self.diff.split("\n"))

    def diff_within(self, room: int) -> str:
        """With about this many characters at most, apart from a last line that says how to get the rest."""
        if len(self.diff) <= room:
            return self.diff
        return _cut(self.diff[:room].split("\n")[:-1], self.line_count, self.command)


class _Shown(NamedTuple):
    """Of one file or folder."""

    commits: list[Commit]
    lines: list[str]
    command: str


def gather(code: Code, pill: Pill, differences: Iterable[Difference], most: Limits = BRIEF) -> list[Evidence]:
    """One for each flag. What is gone comes first, and then what the title names."""
    in_title = names.in_code(pill.title)

    def urgency(difference: Difference) -> tuple[bool, bool]:
        return difference.drift.change != "gone", difference.piece.name.rpartition(".")[2] not in in_title

    flags: dict[Drift, list[Difference]] = {}
    for difference in sorted(differences, key=urgency):
        if difference.drift.change in ("changed", "gone"):
            flags.setdefault(difference.drift, []).append(difference)
    return [
        _explained(code, pill, drift, behind, most) if place < most.flags else _unexplained(drift)
        for place, (drift, behind) in enumerate(flags.items())
    ]


def _unexplained(drift: Drift) -> Evidence:
    command = shlex.join(["git", "log", "--patch", "--", drift.moved_to or drift.path])
    return Evidence(drift, diff=f"… not compared here: {command}", line_count=1, command=command)


def _explained(code: Code, pill: Pill, drift: Drift, differences: list[Difference], most: Limits) -> Evidence:
    """Several pieces share a flag if they are lines of one file, or lie in one cited folder."""
    commits: list[Commit] = []
    shown: list[str] = []
    commands, trails = [], []
    for path in dict.fromkeys(it.now.path for it in differences):
        own = [it for it in differences if it.now.path == path]
        trails.append(Trail(code, own))
        found = _of_path(code, pill, own, trails[-1], most)
        commits += found.commits
        shown += found.lines if path == (drift.moved_to or drift.path) else [path, *found.lines]
        commands.append(found.command)
    commits = sorted(dict.fromkeys(commits), key=lambda it: it.date, reverse=True)
    if older := commits[most.commits :]:
        log = ["--no-walk", *(it.id[:10] for it in older)]
        if len(older) > _MOST_IDS:
            log = ["--full-history", "--", *(path for it in trails for path in it.pathspecs())]
        command = shlex.join([*_git(trails[0]), "log", *log])
        shown.insert(0, f"… {len(older):,} more commit{'s' if older[1:] else ''}: {command}")
    command = " && ".join(filter(None, commands))
    diff = _cut(shown[: most.lines_gone if drift.change == "gone" else most.lines], len(shown), command)
    return Evidence(drift, tuple(commits[: most.commits]), diff, len(shown), command, bool(trails[0].submodule))


def _cut(kept: list[str], line_count: int, command: str) -> str:
    if left_out := line_count - len(kept):
        return "\n".join([*kept, f"… {left_out:,} more line{'s' if left_out > 1 else ''}: {command}"])
    return "\n".join(kept)


def _of_path(code: Code, pill: Pill, differences: list[Difference], trail: Trail, most: Limits) -> _Shown:
    if trail.submodule and not trail.is_at_hand():
        return _Shown([], [_NO_SUBMODULE], "git submodule update --init")
    trail.walk()
    commits = _described(trail, pill)
    try:
        if differences[0].now.kind == "folder":
            shown, arguments = _of_folder(code, pill, differences, trail, most.files)
        else:
            shown, arguments = _of_file(code, pill, differences, trail)
    except NotFetched:
        shown, arguments = [f"{_PARTIAL}, so there is no diff."], ["show", f"HEAD:{trail.now.place}"]
    command = shlex.join([*_git(trail), *arguments])
    if any(line.endswith(diffs.CLIPPED) for line in shown):
        shown.append(f"… the long lines in full: {command}")
    if not trail.is_complete and trail.commits and not code.head.repository.depth():
        log = shlex.join([*_git(trail), "log", "--", *trail.pathspecs()])
        shown.insert(0, f"… older commits were not searched: {log}")
    return _Shown(commits, shown, command)


def _git(trail: Trail) -> list[str]:
    return ["git", "-C", trail.submodule] if trail.submodule else ["git"]


def _described(trail: Trail, pill: Pill) -> list[Commit]:
    """Where no commit has what was seen, only the time tells which ones came after it."""
    if not trail.commits:
        return []
    options = ("--no-walk=unsorted", "--stdin", "--format=%s%x00%aN%x00%at%x00%ct")
    listed = trail.git.text("rev-list", *options, feed=lines(trail.commits)).split("\n")
    since = pill.created.timestamp() if pill.created and trail.is_complete and not trail.start else 0
    found = []
    for heading, line in zip(listed[::2], listed[1::2], strict=True):
        subject, author, written, committed = line.split("\0")
        if seconds(committed) >= since:
            date = datetime.fromtimestamp(seconds(written), UTC)
            found.append(Commit(heading.split()[1], screening.plain(subject), screening.plain(author), date))
    return found


def _of_file(code: Code, pill: Pill, differences: list[Difference], trail: Trail) -> tuple[list[str], list[str]]:
    """The diff, and git's arguments for all of it."""
    pieces = [it.now for it in differences]
    now = trail.tree(trail.now).file(pieces[0].path)
    new = now.blob[:12] if now and trail.submodule else f"HEAD:{trail.now.place}"
    whole = ["show", new]
    # Code that is new, or lies in a submodule, is flagged for a change that only the work tree has.
    if (now is None or (trail.start and not trail.commits)) and (on_disk := code.disk.file(pieces[0].path)):
        now, new = on_disk, trail.now.place if trail.submodule else pieces[0].path
        whole = ["grep", "--no-index", "-h", "", "--", new]
    with suppress(NotFetched):
        if then := trail.tree(trail.start).file(pieces[0].path) if trail.start else _as_seen(trail, differences):
            arguments = ["diff", then.blob[:12], new] if now else ["show", then.blob[:12]]
            return diffs.between(then, now, pieces, pill), arguments
    if all(it.is_gone for each in differences for it in each.accepted):
        return diffs.between(None, now, pieces, pill), whole
    return _without_a_diff(code, trail, diffs.as_it_is(now, pieces, pill)), whole


def _as_seen(trail: Trail, differences: list[Difference]) -> File | None:
    """For a version that the walk did not come to, as after an amended commit or in a shallow clone."""
    for entry in (entry for each in differences for entry in reversed(each.accepted) if entry.blob):
        if blob := trail.git.objects([entry.blob], ("blob",))[0]:
            return trail.blobs.file(differences[0].now.path, blob)
    return None


def _without_a_diff(code: Code, trail: Trail, present: list[str]) -> list[str]:
    repository = code.head.repository
    if trail.is_complete and not trail.start:
        reason = _NEVER_COMMITTED
    else:
        reason = _SHALLOW if repository.depth() else _PARTIAL if repository.is_partial() else _TOO_OLD
    return [f"{reason}, so there is no diff.{' It is now:' if present else ''}", *present]


def _of_folder(
    code: Code, pill: Pill, differences: list[Difference], trail: Trail, most_files: int
) -> tuple[list[str], list[str]]:
    """The changed files' names, and the diffs of the first few."""
    cited, start = differences[0].now.path, trail.start
    if start is None:
        return _without_a_diff(code, trail, []), ["log", "--patch", "--", *trail.pathspecs()]
    then, now = ({it.path: it for it in fingerprints.files_in(cited, trail.tree(at))} for at in (start, trail.now))
    if not now:
        return [f"-{path}" for path in then], ["ls-tree", "-r", "--full-tree", ":".join(start)]
    changed = sorted({path for path, _ in {it[:2] for it in then.values()} ^ {it[:2] for it in now.values()}})
    arguments = ["diff", *(f"{it.commit[:12]}:{it.place}" for it in (start, trail.now))]
    shown = []
    if rest := changed[most_files:]:
        command = shlex.join([*_git(trail), *arguments])
        shown.append(f"… {len(rest):,} more changed file{'s' if rest[1:] else ''}: {command}")
    for path in changed[:most_files]:
        shown += [path, *diffs.between(then.get(path), now.get(path), [Piece(path, "file")], pill)]
    return shown, arguments

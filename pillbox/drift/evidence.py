"""What a reader needs in order to judge a flag: the commits behind it, and the diff of just what the pill is about."""

import difflib
from dataclasses import dataclass
from datetime import UTC, datetime

from pillbox.drift import comparing, moves
from pillbox.drift.code import Code
from pillbox.drift.subject import Subject, definitions, digest_of
from pillbox.format.text import unix_lines
from pillbox.git.runner import seconds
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
# Comparing more lines than this could take minutes.
_MOST_COMPARED = 4_000


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    author: str
    date: datetime


@dataclass(frozen=True)
class Evidence:
    """`commits` are the latest few, newest first. `diff` is unified, and has no credentials."""

    drift: Drift
    commits: tuple[Commit, ...] = ()
    diff: str = ""


def gather(code: Code, subject: Subject, anchor: str, drift: tuple[Drift, ...]) -> list[Evidence]:
    """What is gone comes first, and a method before the class that has changed with it."""
    flags = [each for each in drift if each.change in ("changed", "gone")]
    flags.sort(key=lambda each: (each.change != "gone", _holds_another(each, flags)))
    return [
        Evidence(each, _commits(code, subject, anchor, each), _diff(code, subject, anchor, each))
        if place < _MOST_EXPLAINED
        else Evidence(each)
        for place, each in enumerate(flags)
    ]


def _holds_another(drift: Drift, flags: list[Drift]) -> bool:
    return any((other.symbol or "").startswith(f"{drift.symbol}.") for other in flags)


def _commits(code: Code, subject: Subject, anchor: str, drift: Drift) -> tuple[Commit, ...]:
    path = comparing.path_of(code, anchor, drift.path)
    paths = [path, drift.moved_to] if drift.moved_to else [path]
    # A new commit that leaves these files alone then costs nothing.
    latest = [moves.last_commit(code, it) for it in paths]
    question = ("commits", subject.key, anchor, drift.symbol or "", drift.change, *paths, *latest)
    found = code.head.verdict(question, lambda: _search(code, subject, anchor, drift, paths))
    return tuple(
        Commit(id, title, author, datetime.fromtimestamp(seconds(time), UTC)) for id, title, author, time in found
    )


def _touching(code: Code, anchor: str, paths: list[str]) -> list[list[str]]:
    """The latest commits to these paths: each one's id, subject, author, time and parents."""
    form = "--format=%H%x00%s%x00%an%x00%at%x00%P"
    within = [code.prefix + path or "." for path in paths]
    output = code.git.text("rev-list", f"-{_MOST_SEARCHED}", form, code.tip, f"^{anchor}", "--", *within)
    return [list(map(screening.plain, line.split("\0"))) for line in output.split("\n") if line.count("\0") == 4]


def _search(code: Code, subject: Subject, anchor: str, drift: Drift, paths: list[str]) -> list[list[str]]:
    commits = _touching(code, anchor, paths)
    # A merge is named only if it made the change itself.
    ordinary = [commit[:4] for commit in commits if " " not in commit[4]]
    code.look_up((at, path) for id, *_ in ordinary for at in (id, f"{id}^") for path in paths)
    found = []
    for commit in ordinary:
        if _only_moved(code, drift, commit[0], paths):
            continue
        if any(_did_it(code, subject, drift, commit[0], path) for path in paths):
            found.append(commit)
            if len(found) == _MOST_COMMITS:
                break
    return found or [commit[:4] for commit in commits if " " in commit[4]][:1]


def _only_moved(code: Code, drift: Drift, commit: str, paths: list[str]) -> bool:
    def versions(at: str) -> set[str]:
        found = (moves.digest_at(code, at, it, drift.symbol) if drift.symbol else code.object(at, it) for it in paths)
        return set(filter(None, found))

    return bool(drift.moved_to) and versions(f"{commit}^") == versions(commit)


def _did_it(code: Code, subject: Subject, drift: Drift, commit: str, path: str) -> bool:
    then, now = code.object(f"{commit}^", path), code.object(commit, path)
    if then == now or (drift.change == "gone" and not drift.symbol):
        return then != now and not now
    if drift.symbol:
        return digest_of(code.outline(path, then), drift.symbol) != digest_of(code.outline(path, now), drift.symbol)
    return not (then and now) or bool(comparing.differences(code, subject, path, path, then, now))


def _diff(code: Code, subject: Subject, anchor: str, drift: Drift) -> str:
    path = comparing.path_of(code, anchor, drift.path)
    then, now = code.object(anchor, path), code.object(code.tip, drift.moved_to or path)
    if drift.moved_to and not (moves.digest_at(code, anchor, path, drift.symbol) if drift.symbol else then):
        # It had moved before the pill was last confirmed.
        then = code.object(anchor, drift.moved_to)
    if drift.symbol:
        lines = _unified(
            _source(code, path, then, drift.symbol), _source(code, drift.moved_to or path, now, drift.symbol)
        )
    elif not now:
        lines = []
    elif then and code.is_folder(then) and code.is_folder(now):
        changes = comparing.differing_files(code, subject, drift.path, path, then, now)[:_MOST_FILES]
        lines = [line for it in changes for line in [it.path, *_of_lines(code, subject, it.old, it.new)]]
    else:
        lines = _of_lines(code, subject, then, now)
    most = _MOST_LINES_GONE if drift.change == "gone" else _MOST_LINES
    rest = [f"… {len(lines) - most:,} more lines"] if len(lines) > most else []
    return "\n".join([*(line[:_LONGEST_LINE] for line in lines[:most]), *rest])


def _text(code: Code, object: str) -> list[str]:
    data = code.content(object)
    return ["(binary)"] if b"\0" in data[:8000] else screening.lines(unix_lines(data.decode(errors="replace")))


def _source(code: Code, path: str, object: str, symbol: str) -> list[str]:
    lines = _text(code, object)
    found = definitions(code.outline(path, object), symbol)
    return [line for each in found for line in lines[each.first_line - 1 : each.last_line]]


def _of_lines(code: Code, subject: Subject, then: str, now: str) -> list[str]:
    """The hunks that hold one of the pill's names, or all hunks if none does."""
    hunks: list[list[str]] = []
    for line in _unified(_text(code, then), _text(code, now)):
        if line == "@@" or not hunks:
            hunks.append([])
        hunks[-1].append(line)
    telling = [hunk for hunk in hunks if subject.may_be_in("".join(it for it in hunk if it[0] in "+-").encode())]
    return [line for hunk in telling or hunks for line in hunk]


def _unified(before: list[str], after: list[str]) -> list[str]:
    if max(len(before), len(after)) > _MOST_COMPARED:
        return ["Too long to compare here. See `git diff`."]
    lines = list(difflib.unified_diff(before, after, n=2, lineterm=""))[2:]
    return ["@@" if line.startswith("@@") else line for line in lines][1:]

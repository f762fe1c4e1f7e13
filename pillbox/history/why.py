"""The commits that shaped a folder, a file, a symbol or some lines, without those that blame ignores."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pillbox.drift.parsing.outlines import outline
from pillbox.errors import Busy, PillboxError
from pillbox.format import paths
from pillbox.git.repository import Repository
from pillbox.git.runner import Git
from pillbox.history import moves, spans, tracing
from pillbox.history.targets import Target, named
from pillbox.history.tracing import Step, is_same_file
from pillbox.history.versions import SUBMODULE_MODE, TooLarge, Version, Versions, parent_commits, renamed_from

_MOST_RENAMES = 10
# In a folder, a commit is taken for a reformat once this many of its files prove to be reformatted.
_MOST_FILES_JUDGED = 20

_USUAL_IGNORE_FILE = ".git-blame-ignore-revs"
_MOST_IGNORE_BYTES = 1_000_000
_ID = re.compile(r"^[ \t]*([0-9a-f]{4,64})[ \t]*(?:#.*)?$", re.MULTILINE)


def shaped(repository: Repository, tip: str, target: Target, limit: int) -> list[str]:
    """Newest first, and ending with the commit that introduced the code, however many are left out before it.

    For lines, their own commits come before those of the symbol around them. Where a partial clone lacks the
    contents, or they are too large to load, the result is merely the commits that touched the path.
    """
    git, prefix = repository.git, repository.prefix
    path = (prefix.rstrip("/") or ".") if target.path == "." else prefix + target.path
    ignored = ignored_prefixes(git) + _cut_off(repository)
    try:
        return _Inquiry(git, ignored).commits(tip, path, target, limit)
    except TooLarge:
        pass
    except PillboxError as error:
        if isinstance(error, Busy) or not repository.is_partial():
            raise
    touching = _touching(git, tip, path)
    return _newest_and_oldest(touching, lambda id: not id.startswith(ignored), limit)


def ignored_prefixes(git: Git) -> tuple[str, ...]:
    """The ids that `git blame` is told to ignore. They may be abbreviated, or belong to no commit."""
    configured = git.fields("config", "-z", "--get-all", "blame.ignoreRevsFile", allow=(0, 1))
    prefixes: list[str] = []
    for name in dict.fromkeys([_USUAL_IGNORE_FILE, *configured]):
        path = _ignore_file(git.folder, name.removeprefix(":(optional)"))
        # People set the option for all their repositories, so the file is often missing.
        if path and os.path.isfile(path):
            with suppress(OSError), open(path, "rb") as file:
                prefixes += _ID.findall("\n".join(spans.split_lines(file.read(_MOST_IGNORE_BYTES))).lower())
    return tuple(prefixes)


def _cut_off(repository: Repository) -> tuple[str, ...]:
    """The commits whose parents a shallow clone lacks. Each seems to have written everything that is older."""
    git = repository.git
    ids = list(filter(None, git.objects(repository.shallow_commits())))
    # Git also lists a first commit, if the depth just reaches it. The second line of any other names a parent.
    return tuple(id for id, raw in zip(ids, git.blobs(ids), strict=True) if raw.split(b"\n")[1].startswith(b"parent "))


class _Inquiry:
    """What is read and parsed to answer one question."""

    def __init__(self, git: Git, ignored: tuple[str, ...]) -> None:
        self._git = git
        self._ignored = ignored
        self._versions = Versions(git)

    def commits(self, tip: str, path: str, target: Target, limit: int) -> list[str]:
        is_folder = paths.is_folder_in_project(self._git.folder, path)
        version = None if is_folder else self._versions.latest(tip, path)
        if version is None:
            return self._of_folder(tip, path, limit)
        if not target.lines and not target.symbol:
            return self._chosen(tracing.file_steps(self._versions, version), limit)
        source = paths.read_in_project(self._git.folder, path)
        if version.blob or source is not None:
            return self._of_code(version, source if isinstance(source, bytes) else None, target, limit)
        # The file is deleted, so its last version is the one meant.
        last = next((parent for parent in self._versions.parents(version) if parent.blob), None)
        earlier = self._of_code(last, None, target, max(1, limit - 1)) if last else []
        return [version.commit, *earlier][-limit:] if earlier and limit else []

    def _of_code(self, version: Version, source: bytes | None, target: Target, limit: int) -> list[str]:
        """`source` is the file in the work tree."""
        line_span = self._committed(version, source, target.lines) if target.lines else None
        line_steps = tracing.line_steps(self._versions, version, line_span) if line_span else []
        own = self._chosen(line_steps, limit)
        if len(own) >= limit or not target.symbol:
            return own
        symbol_steps = [
            step
            for span in self._definitions(version, source, target.symbol)
            for step in tracing.line_steps(self._versions, version, span, target.symbol)
            if step.version.commit not in own
        ]
        symbol_steps.sort(key=lambda step: step.version.newest_first)
        return own + self._chosen(symbol_steps, limit - len(own))

    def _committed(self, version: Version, source: bytes | None, numbers: tuple[int, int]) -> range | None:
        """Where the committed file has these lines of the work tree."""
        committed = self._versions.lines(version.blob)
        edited = committed if source is None else spans.split_lines(source)
        span = range(len(edited))[numbers[0] - 1 : numbers[1]]
        if not span or edited == committed:
            return span
        found = spans.origin(committed, edited, span)
        return found.span if found else None

    def _definitions(self, version: Version, source: bytes | None, symbol: str) -> list[range]:
        """A name can have several, as a property with a setter does."""
        lines = self._versions.lines(version.blob)
        definitions = self._versions.outline(version.path, version.blob).definitions
        if source is not None:
            # The name is a full one. A method that ends the same is not a new function's past.
            definitions = [definition for definition in definitions if definition.name == symbol]
        found = [range(len(lines))[one.first_line - 1 : one.last_line] for one in named(definitions, symbol)]
        if not found and source is not None:
            # It may have been renamed since the last commit.
            for one in named(outline(version.path, source).definitions, symbol):
                found.append(self._committed(version, source, (one.first_line, one.last_line)) or range(0))
        return [spans.whole_definition(lines, span) for span in found if span]

    def _chosen(self, steps: list[Step], limit: int) -> list[str]:
        def counts(step: Step) -> bool:
            is_ignored = step.version.commit.startswith(self._ignored)
            return not is_ignored and tracing.is_real_change(step, self._versions)

        by_commit: dict[str, list[Step]] = {}
        for step in steps:
            by_commit.setdefault(step.version.commit, []).append(step)
        return _newest_and_oldest(list(by_commit), lambda id: any(map(counts, by_commit[id])), limit)

    def _of_folder(self, tip: str, path: str, limit: int) -> list[str]:
        earlier = moves.earlier_commits(self._git, tip, f"{path}/") if path != "." else {}

        def counts(commit: str) -> bool:
            if commit.startswith(self._ignored):
                return False
            folders = [earlier[commit]] if commit in earlier else [path, *set(earlier.values())]
            changes = list(self._git.changes("--root", "--no-commit-id", commit, "--", *(it or "." for it in folders)))
            if sorted(change.old for change in changes) == sorted(change.new for change in changes):
                # Files were only renamed.
                return False
            return any(
                change.mode == SUBMODULE_MODE or not is_same_file(self._versions, change.path, change.old, change.new)
                for change in changes[:_MOST_FILES_JUDGED]
            )

        return _newest_and_oldest(list(dict.fromkeys([*_listed(self._git, tip, path), *earlier])), counts, limit)


def _newest_and_oldest(ids: list[str], counts: Callable[[str], bool], limit: int) -> list[str]:
    """Judging a commit is slow, so those in the middle of a long history are never judged."""
    if limit < 1:
        return []
    remaining = iter(ids)
    newest = list(islice(filter(counts, remaining), max(1, limit - 1)))
    oldest = list(islice(filter(counts, reversed(list(remaining))), limit - len(newest)))
    return newest + oldest


def _listed(git: Git, tip: str, path: str) -> list[str]:
    return git.text("rev-list", "--date-order", "--no-merges", tip, "--", path).split()


def _touching(git: Git, tip: str, path: str) -> list[str]:
    """What trees alone can tell: the commits that touched a path, across renames that changed nothing."""
    ids: list[str] = []
    # A clone may lack the trees too.
    with suppress(PillboxError):
        for _ in range(_MOST_RENAMES):
            listed = _listed(git, tip, path)
            ids += listed
            parents = parent_commits(git, listed[-1]) if listed else []
            old_path = renamed_from(git, parents[0], listed[-1], path, similarity=100) if parents else None
            if not old_path:
                break
            ids.pop()
            tip, path = parents[0], old_path
    return ids


def _ignore_file(root: Path, name: str) -> Path | None:
    """A clone brings no settings, so a file that one names beyond the work tree is the user's own choice."""
    path = Path(os.path.normpath(root / os.path.expanduser(name)))
    is_in_work_tree = path.is_relative_to(root) and not path.is_relative_to(root / ".git")
    return paths.project_file(root, path) if is_in_work_tree else path

"""Follows a file, or some of its lines, back through its versions, and tells real changes from reformats.

`git log -L` loses a function that moved, and widens its range behind a reformat. `git blame -w -M -C` cannot see a
removed line, and takes a change of indentation for layout. Both give a new function the past of the one it replaced.
"""

import heapq
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from pillbox.drift.outline import Outline
from pillbox.format.text import is_binary
from pillbox.history import spans
from pillbox.history.spans import Origin, cut, have_same_words
from pillbox.history.versions import SUBMODULE_MODE, Version, Versions, parent_commits

# Following lines reads every version. For a file of 5,000 lines, this is about 3,000 of them.
_MOST_LINES_READ = 15_000_000
_MOST_SOURCE_FILES = 40
# Short code turns up elsewhere by chance.
_LEAST_MOVED_CHARACTERS = 40
_LEAST_SHARE_MOVED = 0.6
_LEAST_SHARE_RENAMED = 0.6


class Source(NamedTuple):
    """Where an earlier version has the lines."""

    version: Version
    span: range
    has_same_words: bool


class Step(NamedTuple):
    """A version that may have changed the target. It has no sources if it introduced it."""

    version: Version
    # None for the whole file.
    span: range | None
    sources: list[Source]


def file_steps(versions: Versions, start: Version) -> list[Step]:
    """Newest first."""
    steps = []
    pending = _Pending()
    pending.add(start, range(0))
    for version, _ in pending:
        parents = versions.parents(version)
        steps.append(Step(version, None, [Source(parent, range(0), False) for parent in parents]))
        for parent in parents:
            pending.add(parent, range(0))
    return steps


def line_steps(versions: Versions, start: Version, start_span: range, symbol: str | None = None) -> list[Step]:
    """Newest first. `symbol` is given when the span is its whole definition."""
    steps = []
    lines_read = 0
    pending = _Pending()
    pending.add(start, start_span)
    for version, span in pending:
        lines = versions.lines(version.blob)
        lines_read += len(lines)
        if lines_read > _MOST_LINES_READ:
            break
        sources = _sources(versions, version, span, symbol)
        unchanged = [it for it in sources if cut(versions.lines(it.version.blob), it.span) == cut(lines, span)]
        if not unchanged:
            steps.append(Step(version, span, sources))
        # A merge that took the lines from one side dropped whatever the other side did to them.
        for source in unchanged[:1] or sources:
            pending.add(source.version, source.span)
    return steps


def is_real_change(step: Step, versions: Versions) -> bool:
    version, span, sources = step
    if not sources:
        return True
    if version.is_merge and len(sources) > 1:
        # A merge changed something itself only if it wrote a line that neither side had.
        lines = versions.lines(version.blob)
        written = set(lines if span is None else cut(lines, span))
        written = written.difference(*(versions.lines(source.version.blob) for source in sources))
        inherited = (" ".join(spans.words("\n".join(versions.lines(it.version.blob)))) for it in sources)
        text = " ".join(inherited) if written else ""
        return any(" ".join(spans.words(line)) not in text for line in written)
    old, old_span, has_same_words = sources[0]
    if span is None:
        return not is_same_file(versions, version.path, old.blob, version.blob)
    return not (has_same_words and _is_same_code(versions, version.path, old.blob, old_span, version.blob, span))


def is_same_file(versions: Versions, path: str, old: str, new: str) -> bool:
    """`old` and `new` are blobs."""
    if old == new:
        return True
    if not old or not new or any(is_binary(versions.content(blob)) for blob in (old, new)):
        return False
    old_lines, new_lines = versions.lines(old), versions.lines(new)
    if not have_same_words(old_lines, new_lines):
        return False
    return _is_same_code(versions, path, old, range(len(old_lines)), new, range(len(new_lines)))


class _Pending:
    """The versions still to visit, newest first. Each is visited once."""

    def __init__(self) -> None:
        self._heap: list[tuple[tuple[int, int], Version]] = []
        self._spans: dict[int, range] = {}

    def add(self, version: Version, span: range) -> None:
        if version.position not in self._spans:
            self._spans[version.position] = span
            heapq.heappush(self._heap, (version.newest_first, version))

    def __iter__(self) -> Iterator[tuple[Version, range]]:
        while self._heap:
            _, version = heapq.heappop(self._heap)
            yield version, self._spans[version.position]


def _sources(versions: Versions, version: Version, span: range, symbol: str | None) -> list[Source]:
    lines = versions.lines(version.blob)
    sources = []
    for parent in versions.parents(version):
        found = spans.origin(versions.lines(parent.blob), lines, span)
        if symbol:
            found = _earlier_definition(versions, parent, found, cut(lines, span), symbol)
        if found:
            sources.append(Source(parent, *found))
    return sources or _moved_from(versions, version, span, symbol)


def _earlier_definition(
    versions: Versions, earlier: Version, guess: Origin | None, code: list[str], symbol: str
) -> Origin | None:
    """A definition is followed as a whole, for as long as it keeps its name or most of its words."""
    old = versions.lines(earlier.blob)
    span = spans.whole_definition(old, guess.span) if guess else range(0)
    if cut(old, span) == code:
        return Origin(span, has_same_words=True)
    has_name = spans.declares(cut(old, span), symbol.rpartition(".")[2])
    # Comparing text goes astray when a definition is rewritten. Parsing does not, but is too slow for each version.
    is_doubtful = not has_name or not 0.5 < len(span) / len(code) < 1.5
    if is_doubtful and versions.may_parse:
        namesakes = [one for one in versions.outline(earlier.path, earlier.blob).definitions if one.name == symbol]
        candidates = [range(len(old))[one.first_line - 1 : one.last_line] for one in namesakes]
        if best := max(candidates, key=lambda one: spans.share_kept(cut(old, one), code), default=None):
            span, has_name = spans.whole_definition(old, best), True
    if not has_name and spans.share_kept(cut(old, span), code) < _LEAST_SHARE_RENAMED:
        return None
    return Origin(span, have_same_words(cut(old, span), code))


def _moved_from(versions: Versions, version: Version, span: range, symbol: str | None) -> list[Source]:
    """The place, in any file, from which the same commit removed these lines."""
    lines = versions.lines(version.blob)
    # A line or two are recognised by their neighbours.
    sought = span if symbol else spans.padded(span, lines, margin=2)
    code = cut(lines, sought)
    wanted = {line.strip() for line in code}
    enough = max(_LEAST_MOVED_CHARACTERS, _LEAST_SHARE_MOVED * sum(map(len, wanted)))
    parents = parent_commits(versions.git, version.commit)
    if len(parents) != 1:
        return []
    suffix = PurePosixPath(version.path).suffix
    changes = [
        change
        for change in versions.git.changes(parents[0], version.commit, "--")
        if change.old and change.mode != SUBMODULE_MODE and PurePosixPath(change.path).suffix == suffix
    ][:_MOST_SOURCE_FILES]
    versions.read([blob for change in changes for blob in (change.old, change.new) if blob])
    for change in changes:
        old = versions.lines(change.old)
        stripped = [line.strip() for line in old]
        remaining = Counter(line.strip() for line in versions.lines(change.new))
        if change.path == version.path:
            remaining -= Counter(line.strip() for line in code)
        removed = wanted & set(Counter(stripped) - remaining)
        if sum(map(len, removed)) < enough:
            continue
        landmark = stripped.index(max(removed, key=lambda line: (-stripped.count(line), len(line), line)))
        window = spans.padded(range(landmark, landmark + 1), old, margin=2 * len(code))
        inside = range(span.start - sought.start, span.stop - sought.start)
        if found := spans.origin(cut(old, window), code, inside):
            found = found._replace(span=window[found.span.start : found.span.stop])
        earlier = versions.latest(parents[0], change.path)
        if earlier and symbol:
            found = _earlier_definition(versions, earlier, found, code, symbol)
        if earlier and found:
            return [Source(earlier, *found)]
    return []


def _is_same_code(versions: Versions, path: str, old: str, old_span: range, new: str, new_span: range) -> bool:
    """Words alone miss a statement that left its block, parentheses that regroup, and space in a string."""
    if not versions.may_parse:
        return True
    before, after = versions.outline(path, old), versions.outline(path, new)
    if before.is_parsed != after.is_parsed:
        return True
    old_code, new_code = _statements(before, old_span), _statements(after, new_span)
    if after.is_parsed:
        return old_code == new_code
    # A line of rewrapped prose holds only a part of the lines that it came from.
    return _nesting(old_code) == _nesting(new_code) and _unwrapped(new_code) in _unwrapped(old_code)


def _statements(file: Outline, span: range) -> list[str]:
    # The span may begin inside a statement that is wrapped over several lines.
    first = max((line.number for line in file.lines if line.number <= span.start + 1), default=0)
    return [line.text for line in file.lines if first <= line.number <= span.stop]


def _nesting(lines: list[str]) -> list[int]:
    """An outline keeps leading space only where it has a meaning, as in YAML."""
    return [len(line) - len(line.lstrip()) for line in lines if line.startswith(" ")]


def _unwrapped(lines: list[str]) -> str:
    return " ".join(re.findall(r"""\w+|[^\w\s'",;]""", " ".join(lines)))

"""The diff of some pieces of a file, with the hunks that count first."""

from collections.abc import Sequence
from typing import NamedTuple

from pillbox.drift import fingerprints, names
from pillbox.drift.code import File
from pillbox.drift.outline import Line
from pillbox.drift.seen import Piece
from pillbox.format.text import source_code
from pillbox.safety import screening

_CONTEXT = 2
# Comparing takes a bit of memory for each pair of lines, apart from those that both sides start or end with.
_MOST_PAIRS = 1_000_000_000


class _Side(NamedTuple):
    """The `source` lines of the pieces in one version of a file, by their `numbers`, and the `code` in them."""

    numbers: list[int]
    source: list[str]
    code: list[Line]


class _Change(NamedTuple):
    """The places of the lines that went, and of those that came."""

    old: range
    new: range


class _TooLong(Exception):
    pass


def between(then: File | None, now: File | None, pieces: Sequence[Piece], wanted: set[str]) -> list[str]:
    """Hunks that change only comments, docstrings or layout are left out. Those nearest a `wanted` name come first."""
    if any(file and b"\0" in file.read()[:8000] for file in (then, now)):
        return ["(binary, or too large to compare)"]
    old, new = _side(then, pieces), _side(now, pieces)
    try:
        in_code = _changes([line.text for line in old.code], [line.text for line in new.code])
        changes = _changes(old.source, new.source)
    except _TooLong:
        return ["Too much has changed to compare here. See `git diff`."]
    went = _numbers([old.code[at] for change in in_code for at in change.old])
    came = _numbers([new.code[at] for change in in_code for at in change.new])
    counting = [
        change
        for change in changes
        if any(old.numbers[at] in went for at in change.old) or any(new.numbers[at] in came for at in change.new)
    ]
    named = [at for at, line in enumerate(new.source) if not wanted.isdisjoint(names.in_code(line))]

    def distance(hunk: list[_Change]) -> int:
        if any(not wanted.isdisjoint(names.in_code(old.source[at])) for change in hunk for at in change.old):
            return 0
        return min((max(hunk[0].new.start - at, at - hunk[-1].new.stop + 1, 0) for at in named), default=0)

    hunks = _hunks(counting or changes)
    untouched = set(range(len(new.source))).difference(*(change.new for change in changes))
    ordered = sorted(hunks, key=distance) if len(hunks) * len(named) < 1_000_000 else hunks
    return [line for hunk in ordered for line in ["@@", *_lines(hunk, old, new, untouched)]][1:]


def _side(file: File | None, pieces: Sequence[Piece]) -> _Side:
    if file is None:
        return _Side([], [], [])
    outline = fingerprints.outline_of(file)
    # The whole file is screened before it is cut, since the middle of a key does not look like one.
    source = screening.lines(source_code(file.read()).removesuffix("\n"))
    numbers: set[int] = set()
    code: set[Line] = set()
    for piece in pieces:
        lines = fingerprints.lines_of(piece, outline)
        code.update(lines)
        if piece.kind == "file":
            numbers.update(range(1, len(source) + 1))
        elif piece.kind == "definition" and (own := [it for it in outline.definitions if it.name == piece.name]):
            numbers.update(number for it in own for number in range(it.first_line, it.last_line + 1))
        else:
            numbers.update(_numbers(lines))
    shown = sorted(number for number in numbers if number <= len(source))
    return _Side(shown, [source[number - 1] for number in shown], sorted(code))


def _numbers(lines: list[Line]) -> set[int]:
    return {number for line in lines for number in range(line.number, line.last_number + 1)}


def _changes(old: list[str], new: list[str]) -> list[_Change]:
    from rapidfuzz.distance import Indel, Postfix, Prefix

    common = Prefix.similarity(old, new) + Postfix.similarity(old, new)
    if max(len(old) - common, 0) * max(len(new) - common, 0) > _MOST_PAIRS:
        raise _TooLong
    changes: list[_Change] = []
    for step in Indel.opcodes(old, new):
        if step.tag != "equal":
            change = _Change(range(step.src_start, step.src_end), range(step.dest_start, step.dest_end))
            if changes and (changes[-1].old.stop, changes[-1].new.stop) == (step.src_start, step.dest_start):
                earlier = changes.pop()
                change = _Change(range(earlier.old.start, step.src_end), range(earlier.new.start, step.dest_end))
            changes.append(change)
    return changes


def _hunks(changes: list[_Change]) -> list[list[_Change]]:
    """Changes whose context would touch make one hunk."""
    hunks: list[list[_Change]] = []
    for change in changes:
        if not hunks or change.new.start - hunks[-1][-1].new.stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(change)
    return hunks


def _lines(hunk: list[_Change], old: _Side, new: _Side, untouched: set[int]) -> list[str]:
    """A line that has changed, but does not count, is no context either."""

    def context(start: int, stop: int) -> list[str]:
        return [f" {new.source[at]}" for at in range(start, stop) if at in untouched]

    lines = []
    position = hunk[0].new.start - _CONTEXT
    for change in hunk:
        lines += context(position, change.new.start)
        lines += [f"-{old.source[at]}" for at in change.old] + [f"+{new.source[at]}" for at in change.new]
        position = change.new.stop
    return lines + context(position, position + _CONTEXT)

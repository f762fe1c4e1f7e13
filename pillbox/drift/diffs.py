"""The diff of some pieces of a file, with the hunks that count first."""

import math
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pillbox.drift import fingerprints, names
from pillbox.drift.code import File
from pillbox.drift.outline import Line
from pillbox.drift.seen import Piece
from pillbox.format.text import is_binary, source_code
from pillbox.model import Pill
from pillbox.safety import screening

CLIPPED = " […]"

_CONTEXT = 2
_LONGEST_LINE = 200
# A longer change is ranked in parts, or its start could crowd out the line that matters.
_LONGEST_HUNK = 24
_PART = 8
# A line that only closes a statement has no token that counts, but the code would look broken without it.
_CLOSING = re.compile(r"\s*[][(){},;:][][(){},;:\s]*")
# Comparing takes a bit of memory for each pair of lines, apart from those that both sides start or end with.
_MOST_PAIRS = 1_000_000_000


class _Side(NamedTuple):
    """The pieces in one version of a file: their `source` lines that hold `code`, and the `numbers` of those."""

    numbers: list[int]
    source: list[str]
    code: list[Line]


class _Change(NamedTuple):
    """The places of the lines that went, and of those that came."""

    old: range
    new: range


class _TooLong(Exception):
    pass


def between(then: File | None, now: File | None, pieces: Sequence[Piece], pill: Pill) -> list[str]:
    """Changes to comments, docstrings or layout alone are left out. Those nearest the pill's names come first."""
    if any(is_binary(file.read()) for file in (then, now) if file):
        return ["(binary, or too large to compare)"]
    old, new = _side(then, pieces), _side(now, pieces)
    try:
        in_code = _changes([line.text for line in old.code], [line.text for line in new.code])
        changes = _changes(old.source, new.source)
    except _TooLong:
        return ["Too much has changed to compare. It is now:", *as_it_is(now, pieces, pill)]
    went = _numbers([old.code[at] for change in in_code for at in change.old])
    came = _numbers([new.code[at] for change in in_code for at in change.new])
    counting = [
        change
        for change in changes
        if any(old.numbers[at] in went for at in change.old) or any(new.numbers[at] in came for at in change.new)
    ]
    untouched = set(range(len(new.source))).difference(*(change.new for change in changes))
    # The outline may not show the change, as when only an indentation has shifted.
    hunks = _ranked(_hunks(counting or changes), old, new, pieces, pill)
    return _joined(hunks, new, [_lines(hunk, old, new, untouched) for hunk in hunks])


def as_it_is(file: File | None, pieces: Sequence[Piece], pill: Pill) -> list[str]:
    """The pieces' code, for when there is nothing to compare it with."""
    if file is None or is_binary(file.read()):
        return []
    side = _side(file, pieces)
    hunks = _ranked(_hunks([_Change(range(0), range(len(side.source)))]), _side(None, pieces), side, pieces, pill)
    return _joined(hunks, side, [[f" {side.source[at]}" for it in hunk for at in it.new] for hunk in hunks])


def unified(then: bytes, now: bytes) -> str | None:
    """Every change to a whole file, in its order and without credentials. None if there is too much to compare."""
    old, new = (_screened(source) if source else [] for source in (then, now))
    try:
        changes = _changes(old, new)
    except _TooLong:
        return None
    hunks: list[list[_Change]] = []
    for change in changes:
        if not (hunks and _touch(hunks[-1][-1], change)):
            hunks.append([])
        hunks[-1].append(change)
    before, after = _Side([], old, []), _Side([], new, [])
    untouched = set(range(len(new))).difference(*(change.new for change in changes))
    lines = []
    for hunk in hunks:
        lines += [f"@@ line {hunk[0].new.start + 1}", *_lines(hunk, before, after, untouched)]
    return "\n".join(lines)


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


def _joined(hunks: list[list[_Change]], new: _Side, lines: list[list[str]]) -> list[str]:
    """Several hunks are not in the file's order, so each says where it is."""
    shown = []
    for hunk, own in zip(hunks, lines, strict=True):
        if len(hunks) > 1:
            shown.append(f"@@ line {new.numbers[min(hunk[0].new.start, len(new.numbers) - 1)]}")
        shown += own
    return [line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + CLIPPED for line in shown]


def _ranked(
    hunks: list[list[_Change]], old: _Side, new: _Side, pieces: Sequence[Piece], pill: Pill
) -> list[list[_Change]]:
    """By their distance from the pill's names, and then by how many of its words they have."""
    if not new.source:
        return [[change for hunk in hunks for change in hunk]] if hunks else []
    text = f"{pill.title}\n{pill.content}"
    # All of a definition is about its own name, and not just its first lines.
    own = {name for piece in pieces if piece.kind == "definition" for name in piece.name.split(".")}
    wanted, words = names.in_pill(text) - own, _words(text)
    named_before, named_now = (_places_of(wanted, side) for side in (old, new))

    def rank(place: int) -> tuple[float, int]:
        hunk = hunks[place]
        went, came = range(hunk[0].old.start, hunk[-1].old.stop), range(hunk[0].new.start, hunk[-1].new.stop)
        changed = "\n".join([*old.source[went.start : went.stop], *new.source[came.start : came.stop]])
        return min(_distance(went, named_before), _distance(came, named_now)), -len(words & _words(changed))

    ranked: list[list[_Change]] = []
    previous = None
    for place in sorted(range(len(hunks)), key=rank):
        # Neighbours that are still side by side read better as one.
        if previous == place - 1 and _touch(hunks[place - 1][-1], hunks[place][0]):
            ranked[-1] += hunks[place]
        else:
            ranked.append(list(hunks[place]))
        previous = place
    return ranked


def _places_of(wanted: set[str], side: _Side) -> list[int]:
    return [at for at, line in enumerate(side.source) if not wanted.isdisjoint(names.in_code(line))]


def _distance(span: range, places: list[int]) -> float:
    """`places` are in order."""
    after = bisect(places, span.start)
    nearest = places[max(after - 1, 0) : after + 1]
    return min((max(span.start - at, at - span.stop + 1, 0) for at in nearest), default=math.inf)


def _words(text: str) -> set[str]:
    """`hide_input` and `hideInput` both give `hide` and `input`."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]{4,}|[A-Z][a-z]{3}|[A-Z]{4,}", text)}


@lru_cache(maxsize=8)
def _screened(source: bytes) -> list[str]:
    """The whole file is screened before it is cut, since the middle of a key does not look like one."""
    return screening.lines(source_code(source).removesuffix("\n"))


def _side(file: File | None, pieces: Sequence[Piece]) -> _Side:
    if file is None:
        return _Side([], [], [])
    outline, source = fingerprints.outline_of(file), _screened(file.read())
    code = sorted({line for piece in pieces for line in fingerprints.lines_of(piece, outline)})
    numbers = {number for number in _numbers(code) if number <= len(source)}
    for number in sorted(numbers):
        while number < len(source) and number + 1 not in numbers and _CLOSING.fullmatch(source[number]):
            numbers.add(number := number + 1)
    shown = sorted(numbers)
    return _Side(shown, [source[number - 1] for number in shown], code)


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


def _parts(change: _Change) -> Iterator[_Change]:
    length = max(map(len, change))
    count = math.ceil(length / _PART) if length > _LONGEST_HUNK else 1
    for part in range(count):
        yield _Change(*(side[len(side) * part // count : len(side) * (part + 1) // count] for side in change))


def _hunks(changes: list[_Change]) -> list[list[_Change]]:
    """Short changes whose context would touch make one hunk."""
    hunks: list[list[_Change]] = []
    for change in changes:
        if hunks and _touch(hunks[-1][-1], change):
            first = hunks[-1][0]
            if max(change.old.stop - first.old.start, change.new.stop - first.new.start) <= _LONGEST_HUNK:
                hunks[-1].append(change)
                continue
        hunks += [[part] for part in _parts(change)]
    return hunks


def _touch(earlier: _Change, later: _Change) -> bool:
    """Whether their contexts would."""
    return later.new.start - earlier.new.stop <= 2 * _CONTEXT

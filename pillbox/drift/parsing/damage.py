"""The outline of a file that parses only in part.

Around an error, the parser's idea of where things end is a guess. So there, indentation and brackets decide.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING

from pillbox.drift.outline import Line, Outline
from pillbox.drift.parsing.nodes import first_line, last_line

if TYPE_CHECKING:
    from tree_sitter import Node

# What these hold is read in the same way without them, so a macro in their first line does no harm to it.
_NAMESPACE = re.compile(r'(?:inline )?namespace\b|extern "C')


def lines_with_errors(root: Node) -> set[int]:
    return {number for error in _errors(root) for number in range(first_line(error), last_line(error) + 1)}


def blocks_that_spill(root: Node, physical: list[Line]) -> set[int]:
    """The lines of each block where an error starts that runs on past the block's end."""
    numbers: set[int] = set()
    for error in _errors(root):
        cause = error
        while inner := next((child for child in cause.children if child.has_error), None):
            cause = inner
        index = bisect_left(physical, first_line(cause), key=lambda line: line.number)
        if index < len(physical) and (last := physical[physical[index].block_end - 1].number) < last_line(error):
            numbers.update(range(physical[index].number, last + 1))
    return numbers


def sound_parts(parsed: Outline, physical: list[Line], errors: list[int]) -> Outline:
    """What no error touches stays as it is in a clean file. The rest has physical lines and no definitions."""
    damaged = _damaged_lines(physical, errors)
    # By name, since one overload must not stand for another that is left out.
    lost = {it.name for it in parsed.definitions if _any_between(damaged, it.first_line, it.last_line)}
    definitions = [it for it in parsed.definitions if it.name not in lost]
    return Outline(definitions, _spliced(parsed.lines, physical, damaged), is_parsed=bool(definitions))


def _errors(root: Node) -> list[Node]:
    """The outermost nodes that did not parse or are missing."""
    errors = []
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        broken = [] if node.is_error else [child for child in node.children if child.has_error]
        pending += broken
        if not broken:
            errors.append(node)
    return errors


def _damaged_lines(physical: list[Line], errors: list[int]) -> list[int]:
    """Each line with an error, the block that it opens, and the first lines of the blocks around it."""
    damaged = set(errors)
    end = 0
    for index, line in enumerate(physical):
        if line.number in damaged and not _NAMESPACE.match(line.text):
            end = max(end, line.block_end)
        if index < end or _any_between(errors, line.number, physical[line.block_end - 1].number):
            damaged.add(line.number)
    return sorted(damaged)


def _spliced(logical: list[Line], physical: list[Line], damaged: list[int]) -> list[Line]:
    """The logical lines, with physical ones in place of those that are damaged."""
    replaced = set(damaged)
    # Each line, with the index in `logical` at which it goes, and whether it comes from there.
    placed: list[tuple[int, bool, Line]] = []
    for index, line in enumerate(logical):
        if _any_between(damaged, line.number, line.last_number):
            replaced.update(range(line.number, line.last_number + 1))
        else:
            placed.append((index, True, line))
    logical_numbers = sorted(line.number for line in logical)
    placed += [(bisect_right(logical_numbers, it.number), False, it) for it in physical if it.number in replaced]
    placed.sort()
    places = [index for index, _, _ in placed]
    numbers = sorted(line.number for _, _, line in placed)
    lines: list[Line] = []
    for _, is_logical, line in placed:
        if is_logical:
            end = bisect_left(places, line.block_end)
        else:
            end = bisect_right(numbers, physical[line.block_end - 1].number)
        lines.append(line._replace(block_end=max(end, len(lines) + 1)))
    return lines


def _any_between(numbers: list[int], first: int, last: int) -> bool:
    return bisect_left(numbers, first) < bisect_right(numbers, last)

"""Walk a syntax tree, and read its tokens and its logical lines."""

from __future__ import annotations

import re
from bisect import bisect_left
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

from pillbox.drift.outline import Line
from pillbox.drift.parsing.nodes import COMMENTS

if TYPE_CHECKING:
    from tree_sitter import Node

    from pillbox.drift.parsing.languages import Language

_LEFT_OUT = COMMENTS | {",", ";", "\n", "empty_statement"}
_BLOCK_ENDS = {"}", ")", "]", "#endif"}
# Ruby's grammar puts the text of a heredoc after the statement that opens it.
_NO_STATEMENTS = COMMENTS | {"heredoc_body"}


class Tokens(NamedTuple):
    texts: list[str]
    lines: list[Line]
    # By the id of a node, where its tokens start and end in `texts`.
    starts: dict[int, int]
    ends: dict[int, int]


class _LineStart(NamedTuple):
    start_byte: int
    # Where its statement ends. None if it carries on the statement around it, as `} else {` does.
    end_byte: int | None = None
    is_import: bool = False
    # For a dedent, where its block starts.
    block_start_byte: int | None = None


class _NodeEnd(NamedTuple):
    id: int


class _Annotations(NamedTuple):
    """The node types to leave out from here on."""

    types: frozenset[str]


class _Dedent(NamedTuple):
    """The end of a block that has no closing token."""

    block_start_byte: int


if TYPE_CHECKING:
    # A number is the byte at which the token before it ends.
    _Step = Node | str | int | _LineStart | _Dedent | _NodeEnd | _Annotations


def read_tokens(
    language: Language, root: Node, source: bytes, boundaries: set[int], span: tuple[int, int] | None = None
) -> Tokens:
    """`boundaries` are the ids of the nodes whose start and end are wanted.

    With a `span` of bytes, the nodes that lie outside it are passed over.
    """
    from tree_sitter import Node

    texts: list[str] = []
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    # Both by an index in `texts`: the line that starts there, and the byte at which the token before it ends.
    line_starts = {0: _LineStart(0)}
    line_ends: dict[int, int] = {}
    end_byte = 0
    rewrites, blocks, clauses, keeps_types = language.rewrites, language.blocks, language.clauses, language.keeps_types
    annotations, field_types = language.annotations, language.field_types
    field_type = None
    special = _LEFT_OUT.union(annotations, clauses, field_types, keeps_types, rewrites)
    pending: list[_Step] = _block_steps(language, root)[::-1]
    while pending:
        step = pending.pop()
        if isinstance(step, Node):
            if span and (step.end_byte < span[0] or step.start_byte > span[1]):
                continue
            kind = step.type
            if step.id in boundaries:
                starts[step.id] = len(texts)
                pending.append(_NodeEnd(step.id))
            if kind in special:
                if kind in _LEFT_OUT or (kind in annotations and step != field_type):
                    continue
                if kind in clauses:
                    line_starts[len(texts)] = _LineStart(step.start_byte, step.end_byte if step.is_named else None)
                    line_ends[len(texts)] = end_byte
                if kind in field_types:
                    field_type = field_types[kind](step)
                if kind in keeps_types or kind in annotations:
                    pending.append(_Annotations(annotations))
                    annotations = frozenset()
                # A keyword can have the same type as a node: TypeScript's `string` is both.
                if kind in rewrites and (step.is_named or kind[0] == "#"):
                    parts = rewrites[kind](step)
                    if parts and isinstance(parts[-1], str):
                        pending.append(step.end_byte)
                    pending += reversed(parts)
                    continue
            if not step.child_count:
                if text := source[step.start_byte : step.end_byte].strip():
                    texts.append(text.decode(errors="replace"))
                    end_byte = step.end_byte
            elif kind in blocks:
                pending += reversed(_block_steps(language, step))
            else:
                pending += reversed(step.children)
        elif isinstance(step, str):
            texts.append(step)
        elif isinstance(step, int):
            end_byte = step
        elif isinstance(step, _LineStart):
            line_starts[len(texts)] = step
            line_ends[len(texts)] = end_byte
        elif isinstance(step, _Dedent):
            # It goes with the block's last token, and not with the comments below that.
            line_starts[len(texts)] = _LineStart(end_byte - 1, block_start_byte=step.block_start_byte)
            line_ends[len(texts)] = end_byte
        elif isinstance(step, _NodeEnd):
            ends[step.id] = len(texts)
        else:
            annotations = step.types
    line_ends[len(texts)] = end_byte
    return Tokens(texts, _lines(source, texts, line_starts, line_ends), starts, ends)


def _block_steps(language: Language, block: Node) -> list[_Step]:
    """Each statement starts a line, and so does the end of the block."""
    children = block.children
    if block.type in ("const_declaration", "type_declaration") and all(child.type != "(" for child in children):
        # In Go, these are blocks only when they have parentheses.
        return [*children]
    head_length = 0
    if head_end := language.heads.get(block.type):
        head_length = next((index + 1 for index, child in enumerate(children) if child.type == head_end), 0)
    steps: list[_Step] = [*children[:head_length]]
    for child in children[head_length:]:
        kind = child.type
        if kind in _BLOCK_ENDS:
            steps.append(_LineStart(child.start_byte))
        elif child.is_named and kind not in _NO_STATEMENTS:
            steps.append(_LineStart(child.start_byte, child.end_byte, kind in language.sorted_imports))
        steps.append(child)
    if language.is_indented and block.type == "block":
        # Without this, a statement could move out of a block and leave the tokens as they were.
        steps += [_Dedent(block.start_byte), "}"]
    return steps


def _lines(source: bytes, texts: list[str], starts: dict[int, _LineStart], ends: dict[int, int]) -> list[Line]:
    spans = [(start, end) for start, end in pairwise([*starts, len(texts)]) if start < end]
    block_ends = _block_ends([starts[start] for start, _ in spans])
    breaks = [match.start() for match in re.finditer(b"\n", source)]
    lines: list[Line] = []
    for is_import, group in groupby(spans, key=lambda span: starts[span[0]].is_import):
        run = [(" ".join(texts[start:end]), starts[start].start_byte, ends[end] - 1) for start, end in group]
        for text, first_byte, last_byte in sorted(run) if is_import else run:
            number, last_number = bisect_left(breaks, first_byte) + 1, bisect_left(breaks, last_byte) + 1
            lines.append(Line(number, text, max(number, last_number), block_ends[len(lines)]))
    return lines


def _block_ends(starts: list[_LineStart]) -> list[int]:
    """A line's block is the lines that start before its statement ends."""
    block_ends = [len(starts)] * len(starts)
    # The index of each line whose statement has not ended yet, and the byte at which it does.
    unended: list[tuple[int, int]] = []
    for index, start in enumerate(starts):
        while unended:
            opener, end_byte = unended[-1]
            is_dedented = start.block_start_byte is not None and starts[opener].start_byte >= start.block_start_byte
            if start.start_byte < end_byte and not is_dedented:
                break
            block_ends[opener] = index
            unended.pop()
        unended.append((index, start.end_byte or (unended[-1][1] if unended else 0)))
    return block_ends

"""Walk a syntax tree, and read its tokens and its logical lines."""

from __future__ import annotations

from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

from pillbox.drift.outline import Line
from pillbox.drift.parsing.nodes import COMMENTS, first_line, last_line

if TYPE_CHECKING:
    from tree_sitter import Node

    from pillbox.drift.parsing.languages import Language

_LEFT_OUT = COMMENTS | {",", ";", "\n", "empty_statement"}
_BLOCK_ENDS = {"}", ")", "]", "end", "#endif"}


class Tokens(NamedTuple):
    texts: list[str]
    lines: list[Line]
    # By the id of a node, where its tokens start and end in `texts`.
    starts: dict[int, int]
    ends: dict[int, int]


class _LineStart(NamedTuple):
    number: int
    is_import: bool = False


class _NodeEnd(NamedTuple):
    id: int


class _Annotations(NamedTuple):
    """The node types to leave out from here on."""

    types: frozenset[str]


if TYPE_CHECKING:
    _Step = Node | str | _LineStart | _NodeEnd | _Annotations


def read_tokens(language: Language, root: Node, source: bytes, boundaries: set[int]) -> Tokens:
    """`boundaries` are the ids of the nodes whose start and end are wanted."""
    from tree_sitter import Node

    texts: list[str] = []
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    line_starts = {0: _LineStart(1)}
    rewrites, blocks, clauses, keeps_types = language.rewrites, language.blocks, language.clauses, language.keeps_types
    annotations = language.annotations
    pending: list[_Step] = _block_steps(language, root)[::-1]
    while pending:
        step = pending.pop()
        if isinstance(step, Node):
            kind = step.type
            if step.id in boundaries:
                starts[step.id] = len(texts)
                pending.append(_NodeEnd(step.id))
            if kind in _LEFT_OUT or kind in annotations:
                continue
            if kind in clauses:
                line_starts[len(texts)] = _LineStart(first_line(step))
            if kind in keeps_types:
                pending.append(_Annotations(annotations))
                annotations = frozenset()
            # A keyword can have the same type as a node: TypeScript's `string` is both.
            if kind in rewrites and (step.is_named or kind[0] == "#"):
                pending += reversed(rewrites[kind](step))
            elif not step.child_count:
                if text := source[step.start_byte : step.end_byte].strip():
                    texts.append(text.decode(errors="replace"))
            elif kind in blocks:
                pending += reversed(_block_steps(language, step))
            else:
                pending += reversed(step.children)
        elif isinstance(step, str):
            texts.append(step)
        elif isinstance(step, _LineStart):
            line_starts[len(texts)] = step
        elif isinstance(step, _NodeEnd):
            ends[step.id] = len(texts)
        else:
            annotations = step.types
    return Tokens(texts, _lines(texts, line_starts), starts, ends)


def _block_steps(language: Language, block: Node) -> list[_Step]:
    """Each statement starts a line, and so does the end of the block."""
    steps: list[_Step] = []
    if block.type in ("const_declaration", "type_declaration") and all(child.type != "(" for child in block.children):
        # In Go, these are blocks only when they have parentheses.
        return [*block.children]
    for child in block.children:
        if (child.is_named and child.type not in COMMENTS) or child.type in _BLOCK_ENDS:
            steps.append(_LineStart(first_line(child), child.type in language.sorted_imports))
        steps.append(child)
    if language.is_indented and block.type == "block":
        # Without this, a statement could move out of a block and leave the tokens as they were.
        steps += [_LineStart(last_line(block)), "}"]
    return steps


def _lines(texts: list[str], line_starts: dict[int, _LineStart]) -> list[Line]:
    spans = [(start, end) for start, end in pairwise([*line_starts, len(texts)]) if start < end]
    lines: list[Line] = []
    for is_import, group in groupby(spans, key=lambda span: line_starts[span[0]].is_import):
        run = [Line(line_starts[start].number, " ".join(texts[start:end])) for start, end in group]
        lines += sorted(run, key=lambda line: line.text) if is_import else run
    return lines

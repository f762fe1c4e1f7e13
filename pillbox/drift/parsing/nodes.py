"""Small questions about a node of any grammar."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

COMMENTS = frozenset(
    {"comment", "line_comment", "block_comment", "html_comment", "documentation_comment", "line_continuation"}
)


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node is not None and node.text else ""


def code_children(node: Node) -> list[Node]:
    """Without punctuation, keywords and comments."""
    return [child for child in node.named_children if child.type not in COMMENTS]


def first_line(node: Node) -> int:
    return node.start_point[0] + 1


def last_line(node: Node) -> int:
    row, column = node.end_point
    # A C macro ends with its line break.
    return row + 1 if column else max(row, first_line(node))

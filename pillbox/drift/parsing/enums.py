"""The values that constants get from their place in a list, as the members of an enum do."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from pillbox.drift.parsing.nodes import code_children

if TYPE_CHECKING:
    from collections.abc import Iterator

    from tree_sitter import Node


class ImpliedValue(NamedTuple):
    # The code that the value starts from: the `5` of `A = 5, B, C`.
    start: tuple[Node, ...]
    # How far it is counted on from there: 2 for `C`.
    steps: int


def counted(body: Node) -> dict[int, ImpliedValue]:
    """By the id of a member. One that has no value has one more than the member before it."""
    values = {}
    following = ImpliedValue((), 0)
    for member in _members(body):
        if value := member.child_by_field_name("value"):
            following = ImpliedValue((value,), 0)
        else:
            values[member.id] = following
        following = following._replace(steps=following.steps + 1)
    return values


def counted_from_a_value(body: Node) -> dict[int, ImpliedValue]:
    """Most Rust enums are never used as numbers. One that spells out a number probably is."""
    return {member: value for member, value in counted(body).items() if value.start}


def go_constants(declaration: Node) -> dict[int, ImpliedValue]:
    """A constant that has no value repeats the last type and value. In those, `iota` is its own position."""
    values = {}
    start: tuple[Node, ...] = ()
    uses_iota = False
    for position, constant in enumerate(code_children(declaration)):
        if value := constant.child_by_field_name("value"):
            kind = constant.child_by_field_name("type")
            start = (kind, value) if kind else (value,)
            uses_iota = _holds_iota(value)
        if uses_iota or not value:
            values[constant.id] = ImpliedValue(start, position if uses_iota else 0)
    return values


def _members(body: Node) -> Iterator[Node]:
    """With those inside an `#if`."""
    pending = code_children(body)[::-1]
    while pending:
        node = pending.pop()
        if node.type.startswith("preproc_"):
            pending += [child for child in code_children(node)[::-1] if child.type.startswith(("preproc_", "enum"))]
        elif node.type != "attribute_item":
            yield node


def _holds_iota(value: Node) -> bool:
    pending = [value]
    while pending:
        node = pending.pop()
        if node.type == "iota":
            return True
        pending += node.named_children
    return False

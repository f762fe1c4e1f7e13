"""Find the definitions in a syntax tree."""

from __future__ import annotations

import hashlib
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from pillbox.drift.outline import Definition
from pillbox.drift.parsing.nodes import COMMENTS, code_children, first_line, last_line

if TYPE_CHECKING:
    from tree_sitter import Node

    from pillbox.drift.parsing.languages import Language
    from pillbox.drift.parsing.tokens import Tokens

# Each container hashes all that it holds and repeats its name in every member. Limits keep that work linear.
_MAX_DEPTH = 16
_MAX_SCOPE_LENGTH = 500

# These come before the definition that they belong to, as its siblings.
_ATTRIBUTES = {"attribute_item", "decorator"}


class Run(NamedTuple):
    """All the code from the start of one node to the end of another."""

    first: Node
    last: Node


class Found(NamedTuple):
    name: str
    # In `static int a, b`, the code of `b` is two runs: `static int` and `b`.
    runs: list[Run]
    is_container: bool


class _Place(NamedTuple):
    node: Node
    # The node with its decorators, `export` or the like.
    whole: Run
    scope: str
    depth: int


def find_definitions(language: Language, root: Node) -> list[Found]:
    found: list[Found] = []
    pending = _places_in(root, "", 0)
    while pending:
        place = pending.pop()
        node = place.node
        if node.type in language.wrappers:
            pending += [place._replace(node=child) for child in reversed(code_children(node))]
        elif node.type in language.groups or node.is_error:
            pending += _places_in(node, place.scope, place.depth)
        if node.type in language.definitions:
            body = language.body(node)
            here = _definitions_at(language, place, is_container=body is not None)
            found += here
            scope = f"{here[0].name}." if here else place.scope
            if body is not None and place.depth < _MAX_DEPTH and len(scope) < _MAX_SCOPE_LENGTH:
                pending += _places_in(body, scope, place.depth + 1)
            owner = place.scope if body is None else scope
            if len(owner) < _MAX_SCOPE_LENGTH:
                found += [Found(owner + name, [Run(field, field)], False) for name, field in language.fields(node)]
            # As in `struct point { int x; } origin;`, which defines a type as well as a variable.
            inner = node.child_by_field_name("type")
            if inner is not None and inner != body and inner.child_by_field_name("name") and language.body(inner):
                pending.append(place._replace(node=inner, whole=Run(inner, inner)))
    return found


def _places_in(parent: Node, scope: str, depth: int) -> list[_Place]:
    """In reverse order, to be put on a stack."""
    places: list[_Place] = []
    attribute = None
    for child in parent.named_children:
        if child.type in _ATTRIBUTES:
            attribute = attribute or child
        elif child.type == "heredoc_body" and places:
            # Ruby's grammar puts the text of a heredoc after the statement that opens it.
            places[-1] = places[-1]._replace(whole=Run(places[-1].whole.first, child))
        elif child.type not in COMMENTS:
            places.append(_Place(child, Run(attribute or child, child), scope, depth))
            attribute = None
    return places[::-1]


def _definitions_at(language: Language, place: _Place, is_container: bool) -> list[Found]:
    names = language.definitions[place.node.type](place.node)
    declarators = [name.declarator for name in names if name.declarator is not None]
    shared = declarators[0].prev_sibling if declarators else None
    found = []
    for name in names:
        if name.text in ("", "_"):
            continue
        runs = [place.whole]
        if name.declarator is not None and shared is not None:
            runs = [Run(place.whole.first, shared), Run(name.declarator, name.declarator)]
        found.append(Found(place.scope + name.text, runs, is_container))
    return found


def with_digests(found: list[Found], tokens: Tokens) -> list[Definition]:
    @cache
    def digest_of(start: int, end: int) -> bytes:
        return hashlib.sha256("\0".join(tokens.texts[start:end]).encode()).digest()

    definitions = []
    for name, runs, is_container in found:
        # A node that has no tokens lies in code that is left out, such as a type annotation.
        if all(run.first.id in tokens.starts and run.last.id in tokens.ends for run in runs):
            digests = [digest_of(tokens.starts[run.first.id], tokens.ends[run.last.id]) for run in runs]
            digest = hashlib.sha256(b"".join(digests)).hexdigest()[:16]
            definitions.append(
                Definition(name, first_line(runs[0].first), last_line(runs[-1].last), digest, is_container)
            )
    return sorted(definitions, key=lambda definition: definition.first_line)

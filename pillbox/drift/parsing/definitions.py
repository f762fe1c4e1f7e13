"""Find the definitions in a syntax tree."""

from __future__ import annotations

import hashlib
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from pillbox.drift.outline import Definition
from pillbox.drift.parsing.naming import rust_test_module
from pillbox.drift.parsing.nodes import COMMENTS, code_children, first_line, last_line

if TYPE_CHECKING:
    from tree_sitter import Node

    from pillbox.drift.parsing.enums import ImpliedValue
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
    is_test: bool = False
    implied: ImpliedValue | None = None
    is_addition: bool = False

    @property
    def hashed_runs(self) -> list[Run]:
        return self.runs + [Run(node, node) for node in self.implied.start] if self.implied else self.runs


class _Scope(NamedTuple):
    # The names of the containers around a node, each followed by a dot.
    prefix: str = ""
    depth: int = 0
    is_test: bool = False


class _Place(NamedTuple):
    node: Node
    # The node with its decorators, `export` or the like.
    whole: Run
    scope: _Scope


def find_definitions(language: Language, root: Node) -> list[Found]:
    found: list[Found] = []
    implied: dict[int, ImpliedValue] = {}
    pending = _places_in(root, _Scope())
    while pending:
        place = pending.pop()
        node = place.node
        if node.type in language.wrappers:
            pending += [place._replace(node=child) for child in reversed(code_children(node))]
        holders = []
        if module := rust_test_module(node):
            holders.append((node, place.scope._replace(prefix=f"{place.scope.prefix}{module}.", is_test=True)))
        elif node.type in language.groups:
            holders.append((node, place.scope))
        elif node.type in language.definitions:
            body = language.body(node)
            here = _definitions_at(language, place, body is not None, implied.get(node.id))
            found += here
            if body is not None:
                prefix = f"{here[0].name}." if here else place.scope.prefix
                holders.append((body, place.scope._replace(prefix=prefix, depth=place.scope.depth + 1)))
            if language.fields:
                found += [Found(place.scope.prefix + name, [Run(it, it)], False) for name, it in language.fields(node)]
        for holder, scope in holders:
            if scope.depth <= _MAX_DEPTH and len(scope.prefix) < _MAX_SCOPE_LENGTH:
                pending += _places_in(holder, scope)
                if holder.type in language.implied_values:
                    implied |= language.implied_values[holder.type](holder)
    # `logger.add(...)` does not define a `logger` that was only imported.
    defined = {it.name for it in found if not it.is_addition}
    return [it for it in found if it.name in defined]


def _places_in(parent: Node, scope: _Scope) -> list[_Place]:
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
            places.append(_Place(child, Run(attribute or child, child), scope))
            attribute = None
    return places[::-1]


def _definitions_at(language: Language, place: _Place, is_container: bool, implied: ImpliedValue | None) -> list[Found]:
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
        found.append(
            Found(place.scope.prefix + name.text, runs, is_container, place.scope.is_test, implied, name.is_addition)
        )
    return found


def with_digests(found: list[Found], tokens: Tokens) -> list[Definition]:
    @cache
    def digest_of(start: int, end: int) -> bytes:
        return hashlib.sha256("\0".join(tokens.texts[start:end]).encode()).digest()

    definitions = []
    for one in found:
        runs = one.hashed_runs
        # A node that has no tokens lies in code that is left out, such as a type annotation.
        if all(run.first.id in tokens.starts and run.last.id in tokens.ends for run in runs):
            digests = [digest_of(tokens.starts[run.first.id], tokens.ends[run.last.id]) for run in runs]
            if one.implied:
                digests.append(str(one.implied.steps).encode())
            digest = hashlib.sha256(b"".join(digests)).hexdigest()[:16]
            first, last = first_line(one.runs[0].first), last_line(one.runs[-1].last)
            definitions.append(Definition(one.name, first, last, digest, one.is_container, one.is_test))
    return sorted(definitions, key=lambda definition: definition.first_line)

"""The outline of any file."""

import hashlib
import importlib
import math
import re
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from pillbox.drift.outline import Definition, Line, Outline
from pillbox.drift.parsing import damage
from pillbox.drift.parsing.definitions import Found, find_definitions, with_digests
from pillbox.drift.parsing.languages import BY_EXTENSION, Language
from pillbox.drift.parsing.physical import physical_lines
from pillbox.drift.parsing.tokens import read_tokens
from pillbox.format.text import MAX_FILE_BYTES, is_binary, source_code

if TYPE_CHECKING:
    import tree_sitter

# Users' repositories hold fingerprints of outlines. Raise this with any change to a digest, a line's text or a block.
RULES_VERSION = 1
_CHUNK_BYTES = 1024
_MAX_PASSES = 30
_SPARE_READS = 5000
_MAX_RETRIES = 4


class _Tree(NamedTuple):
    language: Language
    root: "tree_sitter.Node"
    source: bytes


def outline(path: str, source: bytes) -> Outline:
    """Never raises: a file that cannot be parsed still has lines."""
    text = source_code(source)
    if is_binary(text):
        return Outline([], [Line(1, hashlib.sha256(source).hexdigest(), 1, 1)], is_parsed=False)
    file = _lowercase(path)
    if (tree := _best_tree(file, text)) is None:
        return Outline([], physical_lines(file, text), is_parsed=False)
    return _partial_outline(*tree, physical_lines(file, text)) if tree.root.has_error else _tree_outline(*tree)


def definitions_called(name: str, path: str, source: bytes) -> list[Definition]:
    """The outline's definitions with this name, without the cost of the rest. Empty if the file has a syntax error."""
    if (parsed := _sound_tree(path, source)) is None:
        return []
    tree, found = parsed
    found = [it for it in found if it.name == name]
    nodes = [node for definition in found for run in definition.hashed_runs for node in run]
    if not nodes:
        return []
    span = min(node.start_byte for node in nodes), max(node.end_byte for node in nodes)
    return with_digests(found, read_tokens(*tree, {node.id for node in nodes}, span))


def scheme(path: str) -> str:
    """Two hex digits for the rules and grammars that outline this path. Outlines compare only within one scheme."""
    grammars = [_grammar(it.module, it.loader) for it in BY_EXTENSION.get(_lowercase(path).suffix, ())]
    sizes = [f"{it.parse_state_count} {it.node_kind_count}" if it else "missing" for it in grammars]
    # Added after hashing, so that raising the version is sure to change every scheme.
    return f"{(hashlib.sha256(' '.join(sizes).encode()).digest()[0] + RULES_VERSION) % 256:02x}"


def _best_tree(file: PurePosixPath, text: str) -> _Tree | None:
    """By the first of the file's languages that finds no error, or else by the one that finds fewest."""
    # Some grammars need the last line to be ended.
    source = text.removesuffix("\n").encode() + b"\n"
    languages = BY_EXTENSION.get(file.suffix)
    if not languages or len(source) > MAX_FILE_BYTES:
        return None
    trees = []
    for language in languages:
        if language.conditionals:
            source = re.sub(language.conditionals, rb"#warning \1", source)
        if root := _parse(language, source):
            if not root.has_error:
                return _Tree(language, root, source)
            trees.append((language, root))
    if not trees:
        return None
    return _Tree(*min(trees, key=lambda tree: len(damage.lines_with_errors(tree[1]))), source)


# Pills often watch several definitions of one file. A tree takes far more memory than an outline, so few are kept.
@lru_cache(maxsize=8)
def _sound_tree(path: str, source: bytes) -> tuple[_Tree, list[Found]] | None:
    text = source_code(source)
    tree = None if is_binary(text) else _best_tree(_lowercase(path), text)
    return (tree, find_definitions(tree.language, tree.root)) if tree and not tree.root.has_error else None


@lru_cache(maxsize=8)
def _lowercase(path: str) -> PurePosixPath:
    return PurePosixPath(path.lower())


def _partial_outline(language: Language, root: "tree_sitter.Node", source: bytes, physical: list[Line]) -> Outline:
    """An error can swallow the sound code below it. Parsing again without the broken block gets that code back."""
    blanked: set[int] = set()
    for _ in range(_MAX_RETRIES):
        broken = damage.blocks_that_spill(root, physical) - blanked
        if not broken:
            break
        rest = b"\n".join(b"" if number in broken else line for number, line in enumerate(source.split(b"\n"), 1))
        retried = _parse(language, rest)
        if retried is None:
            break
        root, source, blanked = retried, rest, blanked | broken
    errors = sorted(blanked | damage.lines_with_errors(root))
    return damage.sound_parts(_tree_outline(language, root, source), physical, errors)


def _tree_outline(language: Language, root: "tree_sitter.Node", source: bytes) -> Outline:
    found = find_definitions(language, root)
    boundaries = {node.id for definition in found for run in definition.hashed_runs for node in run}
    tokens = read_tokens(language, root, source, boundaries)
    return Outline(with_digests(found, tokens), tokens.lines, is_parsed=True, is_whole=not root.has_error)


def _parse(language: Language, source: bytes) -> "tree_sitter.Node | None":
    grammar = _grammar(language.module, language.loader)
    if grammar is None:
        return None
    from tree_sitter import Parser

    # A parser has state, so threads cannot share one.
    parser = Parser(grammar)
    # Some input makes a grammar scan the same text again and again, as thousands of unclosed `/*` do. Counting
    # what it reads stops that at the same point on every machine, which a time limit would not.
    reads_left: float = _SPARE_READS + _MAX_PASSES * len(source) // _CHUNK_BYTES

    def read(offset: int, _point: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return source[offset : offset + _CHUNK_BYTES] if reads_left > 0 else b""

    tree = parser.parse(read)
    if reads_left <= 0:
        return None
    # Nodes get their text through `read` too, which must not run out. A sound tree is reused at no cost to spare that.
    reads_left = math.inf
    return tree.root_node if tree.root_node.has_error else parser.parse(source, tree).root_node


@cache
def _grammar(module: str, loader: str) -> "tree_sitter.Language | None":
    """None if it is not installed, or was built for another version of tree-sitter."""
    try:
        import tree_sitter

        return tree_sitter.Parser(tree_sitter.Language(getattr(importlib.import_module(module), loader)())).language
    except (ImportError, ValueError):
        return None

"""The outline of any file."""

import hashlib
import importlib
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from pillbox.drift.outline import Line, Outline
from pillbox.drift.parsing.definitions import find_definitions, with_digests
from pillbox.drift.parsing.languages import BY_EXTENSION, Language
from pillbox.drift.parsing.physical import physical_lines
from pillbox.drift.parsing.tokens import read_tokens
from pillbox.format.text import MAX_FILE_BYTES, source_code

if TYPE_CHECKING:
    import tree_sitter

# The share of a file's bytes that may fail to parse.
_MAX_ERROR_SHARE = 0.2
_CHUNK_BYTES = 1024
_MAX_PASSES = 30
_SPARE_READS = 5000


def outline(path: str, source: bytes) -> Outline:
    """Never raises: a file that cannot be parsed still has lines."""
    text = source_code(source)
    # A binary file. Git also looks for a zero in the first 8000 bytes only.
    if "\0" in text[:8000]:
        return Outline([], [Line(1, hashlib.sha256(source).hexdigest())], is_parsed=False)
    file = PurePosixPath(path.lower())
    languages = BY_EXTENSION.get(file.suffix)
    if languages and len(source) <= MAX_FILE_BYTES and (parsed := _parsed_outline(languages, text)):
        return parsed
    return Outline([], physical_lines(file, text), is_parsed=False)


def _parsed_outline(languages: tuple[Language, ...], text: str) -> Outline | None:
    # Some grammars need the last line to be ended.
    source = text.removesuffix("\n").encode() + b"\n"
    best = None
    error_limit = len(source) * _MAX_ERROR_SHARE
    for language in languages:
        root = _parse(language, source)
        if root is not None and (errors := _error_bytes(root)) < error_limit:
            best, error_limit = (language, root), errors
            if not errors:
                break
    if best is None:
        return None
    language, root = best
    found = find_definitions(language, root)
    boundaries = {node.id for definition in found for run in definition.hashed_runs for node in run}
    tokens = read_tokens(language, root, source, boundaries)
    return Outline(with_digests(found, tokens), tokens.lines, is_parsed=True)


def _parse(language: Language, source: bytes) -> "tree_sitter.Node | None":
    try:
        from tree_sitter import Parser

        # A parser has state, so threads cannot share one.
        parser = Parser(_grammar(language.module, language.loader))
    except (ImportError, ValueError):
        # The grammar is not installed, or was built for another version of tree-sitter.
        return None
    # Some input makes a grammar scan the same text again and again, as thousands of unclosed `/*` do. Counting
    # what it reads stops that at the same point on every machine, which a time limit would not.
    reads_left = _SPARE_READS + _MAX_PASSES * len(source) // _CHUNK_BYTES

    def read(offset: int, _point: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return source[offset : offset + _CHUNK_BYTES] if reads_left > 0 else b""

    tree = parser.parse(read)
    if reads_left <= 0:
        return None
    # This reuses the tree, and lets its nodes take their text from `source` rather than through `read`.
    return parser.parse(source, tree).root_node


@cache
def _grammar(module: str, loader: str) -> "tree_sitter.Language":
    import tree_sitter

    return tree_sitter.Language(getattr(importlib.import_module(module), loader)())


def _error_bytes(root: "tree_sitter.Node") -> int:
    total = 0
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            total += max(1, node.end_byte - node.start_byte)
        elif node.has_error:
            pending += node.children
    return total

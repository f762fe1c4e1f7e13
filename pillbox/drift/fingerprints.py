"""The fingerprint of a piece of code. Comments and layout are no part of it."""

import os
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec

from pillbox.drift import names
from pillbox.drift.code import File, Tree
from pillbox.drift.outline import Line, Outline
from pillbox.drift.seen import GONE, Piece, Seen
from pillbox.errors import PillboxError
from pillbox.format import globs
from pillbox.format.text import digest
from pillbox.git.ledger import Head
from pillbox.index import deadline

# A folder's fingerprint is made from git's ids alone, so no rule of ours can change it.
_FOLDERS_SCHEME = "00"
_MOST_OUTLINES = 64
_LFS_POINTER = b"version https://git-lfs."

# By blob and file name. Many pills cite the same file, and parsing is most of what drift costs.
_outlines: dict[tuple[str, str], Outline] = {}


def take(piece: Piece, tree: Tree, cache: Head | None = None) -> Seen:
    """The piece as this tree has it."""
    if piece.kind == "folder":
        return of_folder(piece, files_in(piece.path, tree))
    return of_file(piece, tree.file(piece.path), cache)


def of_file(piece: Piece, file: File | None, cache: Head | None = None) -> Seen:
    if file is None:
        return Seen(piece, GONE)
    question = ("fingerprint", installation(), *_key(file), piece.kind, piece.name)
    fingerprint = cache.verdict(question, lambda: _fingerprint(piece, file)) if cache else _fingerprint(piece, file)
    return Seen(piece, fingerprint, "" if fingerprint == GONE else file.blob[:12])


def of_folder(piece: Piece, files: Iterable[File]) -> Seen:
    """By paths within the folder, so that it is the same after a move."""
    listed = digest(f"{file.path.removeprefix(piece.path)} {file.blob}" for file in files)
    return Seen(piece, GONE) if listed == digest([]) else Seen(piece, _FOLDERS_SCHEME + listed)


def files_in(folder: str, tree: Tree) -> list[File]:
    """Release 1 stored a glob as it came, and that stands for the files that match it."""
    if not (wildcards := [folder.index(mark) for mark in "*?" if mark in folder]):
        return tree.files_below(folder)
    files = {file.path: file for file in tree.files_below(folder[: min(wildcards)].rpartition("/")[0])}
    return [files[path] for path in globs.matching(folder, files)]


def outline_of(file: File) -> Outline:
    if (found := _outlines.get(_key(file))) is None:
        # Imported only now: most searches need no parser.
        from pillbox.drift.parsing.outlines import outline

        if len(_outlines) >= _MOST_OUTLINES:
            _outlines.clear()
        found = _outlines[_key(file)] = outline(file.path, _source(file))
    return found


def lines_of(piece: Piece, outline: Outline) -> list[Line]:
    """Those of the file's lines that belong to the piece."""
    if piece.kind == "file":
        return outline.lines
    if piece.kind == "definition":
        spans = [(it.first_line, it.last_line) for it in outline.definitions if it.name == piece.name]
        # In a file that parses only in part, the parser may have lost a definition that is still there.
        if spans or outline.is_whole:
            return [line for line in outline.lines if any(first <= line.number <= last for first, last in spans)]
    name = piece.name.rpartition(".")[2]
    found: list[Line] = []
    end = 0
    for place, line in enumerate(outline.lines):
        if place >= end and names.is_in(name, line.text):
            end = line.block_end
            found += outline.lines[place:end]
    return found


def scheme(path: str) -> str:
    from pillbox.drift.parsing import outlines

    return outlines.scheme(path)


@cache
def installation() -> str:
    """Changes whenever the rules or a grammar may have, so that an upgrade reuses no cached fingerprint.

    Asking for the scheme itself would load the parser in every search.
    """
    parser = find_spec("tree_sitter")
    packages = [os.path.dirname(os.path.dirname(parser.origin))] if parser and parser.origin else []
    rules = os.path.join(os.path.dirname(__file__), "parsing", "outlines.py")
    return " ".join(str(os.stat(path).st_mtime_ns) for path in [rules, *packages])


def _key(file: File) -> tuple[str, str]:
    """All that an outline depends on: the content, and the name, which tells the language."""
    return file.blob, file.path.rpartition("/")[2]


def _source(file: File) -> bytes:
    """The bytes to parse. Raises if the call has no time left for parsing."""
    if not deadline.remaining(1):
        raise PillboxError("storage_error", "There was no time left to compare the code. Try again.")
    data = file.read()
    # The words of an LFS pointer are not the file's own, so it is read as a binary file.
    return b"\0" + data if data.startswith(_LFS_POINTER) else data


def _fingerprint(piece: Piece, file: File) -> str:
    parts = _digests(piece.name, file) if piece.kind == "definition" else []
    parts = parts or [line.text for line in lines_of(piece, outline_of(file))]
    return scheme(file.path) + digest(parts) if parts or piece.kind == "file" else GONE


def _digests(name: str, file: File) -> list[str]:
    """The digest of each definition with this name. Reading only those is far quicker than outlining the file."""
    from pillbox.drift.parsing.outlines import definitions_called

    found = [] if _key(file) in _outlines else definitions_called(name, file.path, _source(file))
    return [it.digest for it in found or outline_of(file).definitions if it.name == name]

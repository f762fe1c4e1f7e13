"""Which lines of a file the agent has in view, and which lines each pill is about."""

from collections.abc import Sequence
from functools import cache

from pillbox.drift import fingerprints, seen
from pillbox.drift.code import File
from pillbox.drift.seen import Piece
from pillbox.drift.subject import Subject
from pillbox.format.text import blob_id, digest, source_code
from pillbox.git.ledger import Ledger
from pillbox.index import pills
from pillbox.index.lookups import Citation
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill
from pillbox.recall.event import Touch

# Of an edit's lines, the longest are looked for in the file.
_MOST_SOUGHT = 100

# The first and the last line of each stretch, counted from 1.
Spans = list[tuple[int, int]]


class _OneFile:
    """A tree with nothing else in it."""

    def __init__(self, file: File) -> None:
        self._file = file

    def file(self, path: str) -> File | None:
        return self._file if path == self._file.path else None

    def files_below(self, folder: str) -> list[File]:
        return []


def in_view(touch: Touch, data: bytes) -> set[int]:
    """The numbers of the lines that were read, printed by a search, or edited. `data` is the file as it is now."""
    source = source_code(data)
    lines = source.removesuffix("\n").split("\n")
    if touch.printed is not None:
        return touch.printed_numbers(lines)
    if touch.edited and not touch.lines:
        return _where_it_landed(touch.code, source)
    first, last = touch.lines or (1, len(lines))
    return set(range(first, min(last, len(lines)) + 1))


def _where_it_landed(code: str, source: str) -> set[int]:
    """For a client that gives no line numbers: those of the edit's lines that the file has exactly once."""
    sought = sorted(set(map(str.strip, code.split("\n"))), key=lambda line: (-len(line), line))[:_MOST_SOUGHT]
    return {source.count("\n", 0, source.index(line)) + 1 for line in sought if line and source.count(line) == 1}


def of_pills(
    index: Snapshot, ledger: Ledger | None, path: str, data: bytes, citing: list[Citation]
) -> dict[str, Spans]:
    """By each pill's path. A pill about the file as a whole is left out."""
    file = File(path, blob_id(data), lambda: data)

    def work_out() -> dict[str, Spans]:
        found = pills.at_paths(index, [citation.path for citation in citing])
        return _spans_of_pills(file, [(found[it.path], it) for it in citing])

    if ledger is None:
        return work_out()
    # The answer is kept, since loading a parser takes longer than all the rest of a hook.
    question = ("spans", fingerprints.installation(), path, file.blob, digest(it.path + it.version for it in citing))
    with ledger.snapshot() as head:
        return head.verdict(question, work_out)


def _spans_of_pills(file: File, citing: list[tuple[Pill, Citation]]) -> dict[str, Spans]:
    @cache
    def spans_of_piece(piece: Piece) -> Spans:
        outline = fingerprints.outline_of(file)
        defined = [it for it in outline.definitions if piece.kind == "definition" and it.name == piece.name]
        spans = [(it.first_line, it.last_line) for it in defined]
        return spans or [(line.number, line.last_number) for line in fingerprints.lines_of(piece, outline)]

    found = {}
    for pill, citation in citing:
        pieces = _pieces(pill, citation, file)
        if spans := [span for piece in pieces if piece.name for span in spans_of_piece(piece)]:
            found[pill.path] = spans
    return found


def _pieces(pill: Pill, citation: Citation, file: File) -> Sequence[Piece]:
    """What its writer saw in this file. Where that is not recorded, what a store would record now."""
    recorded = [it.piece for it in seen.parse(pill.seen) if citation.has_moved or it.piece.path == file.path]
    if recorded or citation.cited != file.path:
        return recorded
    # The files of a pill that is not watched say where to show it, so only a cited symbol narrows that down.
    if pill.watch or any(symbol.startswith(f"{file.path}#") for symbol in pill.symbols):
        return Subject(pill).pieces(file.path, _OneFile(file))
    return []

"""Works out the `seen` of a pill or a confirmation, from the work tree."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pillbox.drift import fingerprints
from pillbox.drift.code import Code, Disk
from pillbox.drift.seen import Piece, Seen
from pillbox.drift.subject import Subject
from pillbox.drift.watching import Watched
from pillbox.errors import PillboxError
from pillbox.git.repository import ignored
from pillbox.git.runner import NotFetched


def first_sight(code: Code, subject: Subject, paths: Iterable[str]) -> list[Seen]:
    """For a writer who has the code before them. What git ignores is left out: no teammate has it."""
    pieces = [piece for cited in paths if not _is_ignored(code, cited) for piece in subject.pieces(cited, code.disk)]
    return [entry for piece in dict.fromkeys(pieces) for entry in _look_at(code, piece)]


def without_git(project: Path, subject: Subject) -> list[Seen]:
    disk = Disk(project, None, None)
    return [fingerprints.take(piece, disk) for cited in subject.paths for piece in subject.pieces(cited, disk)]


def second_sight(code: Code, watched: Watched) -> list[Seen]:
    """For a reader who confirms a pill: its pieces as they are now, and new ones where all of a file's are gone."""
    places = {it.piece: it.now for it in watched.differences()}
    found = []
    for cited in watched.subject.paths:
        entries = []
        for piece in _pieces(watched, cited):
            here = _look_at(code, piece)
            there = _look_at(code, places.get(piece, piece)) if here[0].is_gone else here
            entries += [entry._replace(piece=piece) for entry in there]
        found += entries
        if all(entry.is_gone for entry in entries):
            found += first_sight(code, watched.subject, [cited])
    return list(dict.fromkeys(found))


def carried_over(code: Code, watched: Watched, revised: Subject) -> list[Seen]:
    """For a revision that vouches for nothing. Whatever was in doubt stays so, and whatever was sound."""
    differences = {it.piece: it for it in watched.differences()}
    known: dict[Piece, list[Seen]] = {}
    for piece in (piece for cited in watched.subject.paths for piece in _pieces(watched, cited)):
        now = differences[piece].now if piece in differences else piece
        present = [fingerprints.take(now, tree, code.head) for tree in (code.tip, code.disk)]
        accepted = [it._replace(piece=piece) for it in present if watched.accepts(it, piece) == "yes"]
        known[piece] = accepted or list(watched.versions(piece)[-1:])
    wanted = first_sight(code, revised, revised.paths)
    # A citation that is corrected after a move means the same code, whose history must come along.
    left = [it for it in known if fingerprints.take(it, code.disk, code.head).is_gone]
    found = []
    for entry in wanted:
        origin = next((it for it in left if it[1:] == entry.piece[1:] and not revised.cited_as(it)), entry.piece)
        found += [it._replace(piece=entry.piece) for it in known.get(origin, [entry])]
    for piece, entries in known.items():
        difference = differences.get(piece)
        if difference and revised.cited_as(piece):
            found += entries
        elif difference and revised.cited_as(difference.now):
            found += [it._replace(piece=difference.now) for it in entries]
    return list(dict.fromkeys(found))


def unseen(code: Code, watched: Watched, paths: Iterable[str] | None = None) -> list[Piece]:
    """The pieces, or those in these files, that the work tree has in a version of its own which nobody has seen."""
    places = {it.piece: it.now for it in watched.differences()}
    found = []
    for piece in (piece for cited in watched.subject.paths for piece in _pieces(watched, cited)):
        now = places.get(piece, piece)
        if now.kind == "folder" or (paths is not None and now.path not in paths):
            continue
        on_disk, committed = (fingerprints.take(now, tree, code.head) for tree in (code.disk, code.tip))
        if on_disk.fingerprint != committed.fingerprint and watched.accepts(on_disk, piece) == "no":
            found.append(now)
    return found


def _pieces(watched: Watched, cited: str) -> list[Piece]:
    with suppress(NotFetched):
        return watched.pieces(cited)
    return []


def _look_at(code: Code, piece: Piece) -> list[Seen]:
    """A folder is also taken without its new files, which may never be committed, and as HEAD has it."""
    found = [fingerprints.take(piece, code.disk, code.head)]
    if piece.kind == "folder":
        others = [
            fingerprints.of_folder(piece, code.disk.files_below(piece.path, untracked=False)),
            fingerprints.take(piece, code.tip),
        ]
        found += [it for it in others if not it.is_gone]
    return list(dict.fromkeys(found))


def _is_ignored(code: Code, path: str) -> bool:
    # Git refuses the question for a path in a submodule.
    with suppress(PillboxError):
        return not code.tip.entry(path) and bool(ignored(code.git.folder, [code.head.repository.project / path]))
    return False

"""Works out the `seen` of a pill or a confirmation, from the work tree."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from pillbox.drift import fingerprints, moves
from pillbox.drift.code import Code
from pillbox.drift.seen import Piece, Seen
from pillbox.drift.subject import Subject, lies_in
from pillbox.drift.watching import Watched
from pillbox.git.runner import NotFetched


def first_sight(code: Code, subject: Subject) -> list[Seen]:
    """For a writer who has the code before them."""
    pieces = dict.fromkeys(piece for cited in subject.paths for piece in subject.pieces(cited, code.disk))
    return [entry for piece in pieces for entry in _look_at(code, piece)]


def second_sight(code: Code, watched: Watched) -> list[Seen]:
    """For a reader who confirms a pill: its pieces as they are now, and whatever else it has come to name."""
    found: list[Seen] = []
    fresh = first_sight(code, watched.subject)
    wanted = {entry.piece for entry in fresh}
    for piece, now in _places(watched):
        if code.is_out_of_reach(piece.path):
            found += watched.recorded(piece)
        elif piece in wanted or not watched.subject.is_left_out(piece):
            here = _look_at(code, piece)
            if here[0].is_gone:
                here = _look_at(code, moves.on_disk(code, now).piece)
            found += [entry._replace(piece=piece) for entry in here]
    return _completed(found, fresh, watched.subject)


def rewritten(code: Code, watched: Watched, revised: Subject) -> list[Seen]:
    """For a reader who gives new content. It may still be about code that has left the place which it cites."""
    fresh = first_sight(code, revised)
    with_code = {revised.cited_as(entry.piece) for entry in fresh}
    left = [
        entry
        for entry in second_sight(code, watched)
        if (cited := revised.cited_as(entry.piece))
        and (cited not in with_code or revised.mentions(entry.piece))
        and fingerprints.take(entry.piece, code.disk, code.head).is_gone
    ]
    return _completed(left, fresh, revised)


def carried_over(code: Code, watched: Watched, revised: Subject) -> list[Seen]:
    """For a revision that vouches for nothing. Whatever was in doubt stays so, and whatever was sound."""
    fresh = first_sight(code, revised)
    wanted = dict.fromkeys(entry.piece for entry in fresh)
    newly_cited = [it.path for it in wanted if not watched.subject.cited_as(it)]
    unknown = {it.drift.path for it in watched.differences() if it.doubt}
    kept: list[Seen] = []
    for piece, now in _places(watched):
        present = [fingerprints.take(now, tree, code.head) for tree in (code.tip, code.disk)]
        if watched.subject.cited_as(piece) in unknown:
            entries, is_sound = list(watched.recorded(piece)), False
        else:
            accepted = [it for it in present if watched.accepts(it, piece) == "yes"]
            entries = accepted or list(watched.recorded(piece) or watched.versions(piece)[-1:])
            # Code that is not committed yet is sound too, if the work tree has it as it was seen.
            is_sound = present[1] in accepted and now == piece
        places = [piece, now]
        if fingerprints.take(piece, code.disk, code.head).is_gone:
            # A citation that is corrected after a move means the same code, whose history must come along.
            others = [piece._replace(path=path) for path in newly_cited]
            places += [it for it in others if not fingerprints.take(it, code.disk, code.head).is_gone]
        place = next(filter(revised.cited_as, places), None)
        if place and (place in wanted or not is_sound):
            kept += [entry._replace(piece=place) for entry in entries]
    fresh = [entry for entry in fresh if revised.cited_as(entry.piece) not in unknown]
    return _completed(kept, fresh, revised)


def unseen(code: Code, watched: Watched, file: str | None = None, *, also_committed: bool = False) -> list[Piece]:
    """The pieces, or those with a part in `file`, that the work tree has in a version which nobody has seen.

    One that HEAD has too is a flag already, and counts only if `also_committed`.
    """
    found = []
    for piece, now in _places(watched):
        if file is None or file == now.path or lies_in(file, now.path):
            on_disk = _look_at(code, now)
            is_new = also_committed or not on_disk[0].matches(fingerprints.take(now, code.tip, code.head))
            if is_new and all(watched.accepts(it, piece) == "no" for it in on_disk):
                found.append(now)
    return found


def _places(watched: Watched) -> Iterator[tuple[Piece, Piece]]:
    """Each piece, and where HEAD has it now."""
    moved = {it.piece: it.now for it in watched.differences()}
    for cited in watched.subject.paths:
        with suppress(NotFetched):
            yield from [(piece, moved.get(piece, piece)) for piece in watched.pieces(cited)]


def _completed(kept: list[Seen], fresh: Iterable[Seen], subject: Subject) -> list[Seen]:
    """With the fresh entries for other pieces. A whole file or folder is added only where nothing else is left."""
    pieces = {entry.piece for entry in kept}
    covered = {subject.cited_as(it.piece) for it in kept if not it.is_gone and subject.mentions(it.piece)}
    added = [
        it for it in fresh if it.piece not in pieces and (it.piece.name or subject.cited_as(it.piece) not in covered)
    ]
    return list(dict.fromkeys([*kept, *added]))


def _look_at(code: Code, piece: Piece) -> list[Seen]:
    """A folder is also taken without its new files, which may never be committed."""
    whole = fingerprints.take(piece, code.disk, code.head)
    if piece.kind != "folder" or whole.is_gone:
        return [whole]
    at_head = fingerprints.take(piece, code.tip)
    tracked = fingerprints.of_folder(piece, code.disk.files_below(piece.path, untracked=False))
    found = dict.fromkeys(it for it in (whole, tracked) if not it.is_gone)
    return [it if it == at_head or at_head.is_gone else it._replace(blob=at_head.fingerprint[2:]) for it in found]

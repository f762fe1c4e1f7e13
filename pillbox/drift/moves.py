"""Where a piece of code may have gone, once its file no longer has it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from posixpath import splitext

from pillbox.drift import fingerprints
from pillbox.drift.code import Code
from pillbox.drift.seen import Piece, Seen
from pillbox.format import names
from pillbox.git import ledger, status
from pillbox.git.runner import NotFetched

_MOST_RENAMES = 10
_MOST_CANDIDATES = 30


def follow(code: Code, piece: Piece, versions: Sequence[Seen], pill_path: str) -> Seen:
    """The piece as HEAD has it now: in its renamed file, or wherever it is unchanged, or where it has surely gone."""
    renamed = fingerprints.take(piece._replace(path=last_path(code, piece.path)), code.tip, code.head)
    if not renamed.is_gone:
        return renamed
    paths = _candidates(code, piece, sorted({it.blob for it in versions if it.blob}))
    found = [fingerprints.take(piece._replace(path=path), code.tip, code.head) for path in paths]
    found = [it for it in found if not it.is_gone]
    unchanged = [it for it in found if any(version.matches(it) for version in versions)]
    arrived = []
    # A partial clone may lack the older files. An unchanged piece is found without them.
    with suppress(NotFetched):
        if found and (commit := code.that_added(pill_path)):
            then = {it: fingerprints.take(it, commit, code.head) for it in [piece, *(it.piece for it in found)]}
            if then[piece].is_gone:
                arrived = [it for it in found if any(version.matches(then[it.piece]) for version in versions)]
            else:
                # A namesake that stood beside it all along is another thing, even with the same code.
                arrived = [it for it in found if then[it.piece].is_gone]
                unchanged = [it for it in unchanged if not then[it.piece].matches(it)]
    if unchanged:
        return unchanged[0]
    return arrived[0] if len(arrived) == 1 and piece.kind == "definition" else renamed


def on_disk(code: Code, piece: Piece) -> Seen:
    """The piece as the work tree has it: in its place, or in the only file to which an uncommitted change moved it."""
    here = fingerprints.take(piece, code.disk, code.head)
    if not here.is_gone or piece.kind == "folder":
        return here
    committed = fingerprints.take(piece, code.tip, code.head)
    if committed.is_gone:
        return here
    changed = [it.path for it in status.changed_files(code.head.repository) if _is_alike(it.path, piece.path)]
    places = [piece._replace(path=path) for path in changed[:_MOST_CANDIDATES]]
    new = [it for it in places if fingerprints.take(it, code.tip, code.head).is_gone]
    found = [it for place in new if not (it := fingerprints.take(place, code.disk, code.head)).is_gone]
    if piece.kind != "definition":
        name = names.name_of(piece.path)
        found = [it for it in found if committed.matches(it) or names.name_of(it.piece.path) == name]
    return found[0] if len(found) == 1 else here


def last_path(code: Code, path: str) -> str:
    """Where git's history says that a file or folder is now, or was when it was deleted."""

    def trace(path: str) -> str:
        for _ in range(_MOST_RENAMES):
            commit = code.git.text("rev-list", "-1", code.tip.id, "--", code.prefix + path)
            new = commit and code.head.verdict(("renamed", commit, path), partial(_renamed_in, code, commit, path))
            path = new or path
            if not new or code.tip.entry(path):
                break
        return path

    if code.tip.id and not code.tip.entry(path):
        with suppress(NotFetched):
            question = ("last path", code.tip.id, code.head.repository.depth(), path)
            return code.head.verdict(question, partial(trace, path))
    return path


def _candidates(code: Code, piece: Piece, blobs: list[str]) -> list[str]:
    """The other paths at HEAD that may have the piece. This needs no history. `blobs` are those that were seen."""

    def search() -> list[str]:
        found = ledger.paths_like(code.head, names.name_of(piece.path), blobs) if not code.tip.entry(piece.path) else []
        if piece.name:
            word, within = piece.name.rpartition(".")[2], code.prefix or "."
            options = ("-l", "-z", "-I", "-w", "-F", "--no-color", "--no-recurse-submodules", "-e", word)
            listed = code.git.fields("grep", *options, code.tip.id, "--", within, allow=(0, 1))
            holding = [it.removeprefix(f"{code.tip.id}:{code.prefix}") for it in listed]
            found += [path for path in holding if _is_alike(path, piece.path)]
        return [path for path in dict.fromkeys(found) if path != piece.path][:_MOST_CANDIDATES]

    return code.head.verdict(("candidates", code.tip.id, *piece, *blobs), search) if code.tip.id else []


def _is_alike(path: str, other: str) -> bool:
    return splitext(path)[1] == splitext(other)[1]


def _renamed_in(code: Code, commit: str, path: str) -> str:
    renames = code.git.renames("-m", commit)
    old = code.prefix + path
    # A folder went where its files went.
    found = {new for was, new in renames if was == old} or {
        new.removesuffix(was[len(old) :])
        for was, new in renames
        if was.startswith(f"{old}/") and new.endswith(was[len(old) :])
    }
    inside = [new.removeprefix(code.prefix) for new in found if new.startswith(code.prefix)]
    return inside[0] if len(inside) == 1 else ""

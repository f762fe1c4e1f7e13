"""Where a piece of code may have gone, once its file no longer has it."""

from contextlib import suppress
from functools import partial

from pillbox.drift.code import Code
from pillbox.drift.seen import Piece
from pillbox.format import names
from pillbox.git import ledger
from pillbox.git.runner import NotFetched

_MOST_RENAMES = 10
_MOST_CANDIDATES = 30


def renamed_to(code: Code, path: str) -> str | None:
    """Where git's history says that HEAD has a file or folder that is no longer at `path`."""

    def follow(path: str) -> str:
        for _ in range(_MOST_RENAMES):
            commit = code.git.text("rev-list", "-1", code.tip.id, "--", code.prefix + path)
            path = commit and code.head.verdict(("renamed", commit, path), partial(_renamed_in, code, commit, path))
            if not path or code.tip.entry(path):
                return path
        return ""

    if code.tip.id and not code.tip.entry(path):
        # A partial clone lacks the files that git would compare. An unchanged piece is found without them.
        with suppress(NotFetched):
            return (
                code.head.verdict(
                    ("renamed by", code.tip.id, code.head.repository.depth(), path), partial(follow, path)
                )
                or None
            )
    return None


def candidates(code: Code, piece: Piece, blobs: list[str]) -> list[str]:
    """The other paths at HEAD that may have the piece. This needs no history. `blobs` are those that were seen."""

    def search() -> list[str]:
        found = ledger.paths_like(code.head, names.name_of(piece.path), blobs) if not code.tip.entry(piece.path) else []
        if piece.kind == "definition":
            word, within = piece.name.rpartition(".")[2], code.prefix or "."
            options = ("-l", "-z", "-I", "-w", "-F", "--no-color", "--no-recurse-submodules", "-e", word)
            listed = code.git.fields("grep", *options, code.tip.id, "--", within, allow=(0, 1))
            holding = [it.removeprefix(f"{code.tip.id}:{code.prefix}") for it in listed]
            found += [path for path in holding if path.rpartition(".")[2] == piece.path.rpartition(".")[2]]
        return [path for path in dict.fromkeys(found) if path != piece.path][:_MOST_CANDIDATES]

    return code.head.verdict(("candidates", code.tip.id, *piece, *blobs), search) if code.tip.id else []


def _renamed_in(code: Code, commit: str, path: str) -> str:
    # With `-l0`, the user's `diff.renameLimit` has no say.
    fields = code.git.fields("diff-tree", "-r", "-z", "-m", "-M", "-l0", "--diff-filter=R", "--name-status", commit)
    renames = [(fields[at + 1], fields[at + 2]) for at, field in enumerate(fields[:-2]) if _is_rename(field)]
    old = code.prefix + path
    # A folder went where its files went.
    found = {new for was, new in renames if was == old} or {
        new.removesuffix(was[len(old) :])
        for was, new in renames
        if was.startswith(f"{old}/") and new.endswith(was[len(old) :])
    }
    inside = [new.removeprefix(code.prefix) for new in found if new.startswith(code.prefix)]
    return inside[0] if len(inside) == 1 else ""


def _is_rename(field: str) -> bool:
    return len(field) == 4 and field[0] == "R" and field[1:].isdigit()

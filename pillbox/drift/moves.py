"""Where a file or a symbol went.

Each step looks at the last commit that touched the old path, so the answer holds until that path is touched again.
"""

from pillbox.drift import subject
from pillbox.drift.code import Code
from pillbox.format import names

_MOST_STEPS = 10
_MOST_CANDIDATES = 30


def of_file(code: Code, path: str, commit: str = "") -> str | None:
    """Where HEAD, or else an earlier `commit`, has a file or folder that is no longer at `path`."""
    for _ in range(_MOST_STEPS):
        path = _renamed_to(code, path)
        if not path or code.object(commit or code.tip, path):
            return path or None
    return None


def of_symbol(code: Code, anchor: str, path: str, symbol: str, digest: str) -> str | None:
    """The file in which HEAD defines a symbol that has left `path`. `digest` is the symbol's at the anchor."""
    for _ in range(_MOST_STEPS):
        destination = arrived_in(code, anchor, last_commit(code, path), symbol, digest)
        if not destination:
            return None
        path = destination if code.object(code.tip, destination) else of_file(code, destination) or destination
        if digest_at(code, code.tip, path, symbol):
            return path
    return None


def digest_at(code: Code, commit: str, path: str, symbol: str) -> str:
    """Empty where the file does not define it."""
    object = code.object(commit, path)
    return code.head.verdict(
        ("digest", path, object, symbol), lambda: subject.digest_of(code.outline(path, object), symbol)
    )


def last_commit(code: Code, path: str) -> str:
    if path in ("", "."):
        return code.tip
    return code.head.about_path(
        path, "last commit", lambda: code.git.text("rev-list", "-1", code.tip, "--", code.prefix + path)
    )


def _renamed_to(code: Code, path: str) -> str:
    commit = last_commit(code, path)
    return code.head.verdict(("renamed", commit, path), lambda: _renamed_in(code, commit, path)) if commit else ""


def _renamed_in(code: Code, commit: str, path: str) -> str:
    fields = code.git.fields("diff-tree", "-r", "-z", "-m", "-M", "--diff-filter=R", "--name-status", commit)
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


def arrived_in(code: Code, anchor: str, commit: str, symbol: str, digest: str) -> str:
    """The file that gained the symbol between the anchor and `commit`. Empty if none did, or it is unclear which."""

    def search() -> str:
        candidates = _changed_files_with(code, anchor, commit, symbol.rpartition(".")[2])
        code.look_up((at, file) for at in (anchor, commit) for file in candidates)
        # A namesake that was there all along is another thing.
        arrived = [
            file
            for file in candidates
            if digest_at(code, commit, file, symbol) and not digest_at(code, anchor, file, symbol)
        ]
        same = [file for file in arrived if digest_at(code, commit, file, symbol) == digest]
        return same[0] if same else arrived[0] if len(arrived) == 1 else ""

    return code.head.verdict(("arrived", anchor, commit, symbol, digest), search) if commit else ""


def _changed_files_with(code: Code, anchor: str, commit: str, word: str) -> list[str]:
    """The files in which `word` stands more or less often than it did at the anchor."""
    changes = code.git.changes(f"-S{word}", anchor, commit, "--", code.prefix or ".")
    paths = [change.path.removeprefix(code.prefix) for change in changes if change.new]
    return [path for path in paths if not path.startswith(f"{names.BOTTLE}/")][:_MOST_CANDIDATES]

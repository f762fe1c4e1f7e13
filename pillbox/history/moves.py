"""The commits of a folder from before it was moved. Git records no such move, only the renames of its files."""

import re
from collections import Counter
from contextlib import suppress

from pillbox.git.runner import Git, NotFetched

_MOST_MOVES = 10
_RENAME_LIMIT = 1000


def earlier_commits(git: Git, tip: str, folder: str) -> dict[str, str]:
    """By id, newest first: where each had the folder. Folders end with a slash, and the top of the repository is ""."""
    found: dict[str, str] = {}
    waiting = [(tip, folder)] if folder else []
    # A partial clone may lack the trees.
    with suppress(NotFetched):
        for _ in range(_MOST_MOVES):
            if not waiting:
                break
            commit, place = waiting.pop(0)
            ids = git.text("rev-list", "--date-order", "--full-history", commit, "--", place or ".").split()
            if commit != tip:
                found |= {id: place for id in ids if id not in found}
            had_it = git.objects(f"{id}^:{place}" for id in ids)
            for id in [id for id, tree in zip(ids, had_it, strict=True) if not tree]:
                if (origin := _origin(git, id, place)) is not None:
                    waiting.append((f"{id}^", origin))
    return found


def _origin(git: Git, commit: str, folder: str) -> str | None:
    """The folder that lost most of its files to this new one, under the same names."""
    changes = list(git.changes("--no-commit-id", commit))
    names = {change.path.removeprefix(folder) for change in changes if change.path.startswith(folder)}
    moved: Counter[str] = Counter()
    for path in [change.path for change in changes if not change.new]:
        starts = [0, *(slash.end() for slash in re.finditer("/", path))]
        moved.update(path[:start] for start in starts if path[start:] in names)
    for origin, count in moved.most_common(1):
        total = len(list(git.tree("-r", f"{commit}^", "--", origin or ".")))
        # Names alone would take a package that replaced another for the same one.
        if 2 * count > total and git.renames(commit, "--", origin or ".", folder, most=_RENAME_LIMIT):
            return origin
    return None

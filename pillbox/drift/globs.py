"""Matches paths against a glob, which may have `**` and `{a,b}`."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

_MAX_ALTERNATIVES = 32
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def matching(pattern: str, paths: Iterable[str]) -> list[str]:
    """The paths that a glob from the project's root matches."""
    alternatives = [alternative.split("/") for alternative in _without_braces(pattern)]
    return [path for path in paths if any(_matches(path, parts) for parts in alternatives)]


def _without_braces(pattern: str) -> list[str]:
    """`*.js` and `*.ts` for `*.{js,ts}`. Empty if there would be too many."""
    finished: list[str] = []
    pending = [pattern]
    while pending:
        if len(finished) + len(pending) > _MAX_ALTERNATIVES:
            return []
        pattern = pending.pop()
        if braces := _BRACES.search(pattern):
            pending += [pattern[: braces.start()] + word + pattern[braces.end() :] for word in braces[1].split(",")]
        else:
            finished.append(pattern)
    return finished


def _matches(path: str, pattern: list[str]) -> bool:
    names = path.split("/")
    # How many of the names the parts so far can have matched.
    depths = {0}
    for part in pattern:
        if part == "**":
            depths = set(range(min(depths), len(names) + 1))
        else:
            depths = {depth + 1 for depth in depths if depth < len(names) and _name_matches(names[depth], part)}
        if not depths:
            return False
    return len(names) in depths


def _name_matches(name: str, pattern: str) -> bool:
    # In `app/[id]/*.tsx`, the brackets are part of the folder's name.
    return name == pattern or fnmatchcase(name, pattern)

"""Matches paths against a glob, which may have `*`, `?`, `**`, `[ch]` and `{ts,tsx}`."""

import re
from collections.abc import Iterable

_MAX_ALTERNATIVES = 32


def matching(pattern: str, paths: Iterable[str]) -> list[str]:
    """The paths that a glob from the project's root matches. None do if its braces give too many alternatives."""
    # Imported only now: they are slow to load, and few calls have a glob.
    import bracex
    from wcmatch import glob

    try:
        alternatives = bracex.expand(pattern, limit=_MAX_ALTERNATIVES)
    except (bracex.ExpansionLimitException, RecursionError):
        return []
    readings = [*alternatives, *map(_with_literal_brackets, alternatives)]
    return glob.globfilter(list(paths), readings, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX)


def split(pattern: str) -> tuple[str, str]:
    """The folders above a glob's first wildcard, and the rest. A plain path has no rest."""
    wildcard = re.search(r"(?<![^/])[^/]*[*?\[{]", pattern)
    start = wildcard.start() if wildcard else len(pattern)
    return pattern[:start], pattern[start:]


def _with_literal_brackets(pattern: str) -> str:
    """In `app/[id]/*.[jt]s`, the first brackets may be part of a name, since no wildcard stands with them."""
    names = pattern.split("/")
    return "/".join(name if re.search(r"[*?]", name) else re.sub(r"[][]", r"\\\g<0>", name) for name in names)

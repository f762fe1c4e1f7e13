"""Why a pill is flagged, as plain text. Code and commit messages are indented, like all that others wrote."""

from collections.abc import Sequence

from pillbox.drift.evidence import Commit, Evidence
from pillbox.model import Drift, places
from pillbox.render.replies import indented, inline, some
from pillbox.store.flags import Explanation

BUDGET = 6_000


def explanation(explained: Explanation) -> list[str]:
    lines = evidence(explained.evidence)
    if explained.uncommitted:
        lines.append(f"Changed in the work tree, and not committed yet: {some(places(explained.uncommitted))}.")
    return [*lines, inline(explained.doubt, 600)] if explained.doubt else lines


def evidence(found: Sequence[Evidence], budget: int = BUDGET) -> list[str]:
    """Where room runs out, diffs are left out, and then the last flags."""
    lines: list[str] = []
    for place, each in enumerate(found):
        top = [f"{each.drift.change.capitalize()}: {where(each.drift)}", *(f"  {commit(it)}" for it in each.commits)]
        budget -= sum(len(line) + 1 for line in top)
        if budget < 0:
            return [*lines, f"And {len(found) - place:,} more."]
        diff = indented(indented(each.diff))
        if len(diff) > budget:
            diff = f"{diff[:budget].rpartition(chr(10))[0]}\n    …".lstrip("\n")
        budget -= len(diff) + 1
        lines += [*top, diff] if diff else top
    return lines


def where(drift: Drift) -> str:
    place = f"{drift.symbol} in {drift.path}" if drift.symbol else drift.path
    return inline(f"{place}, now in {drift.moved_to}" if drift.moved_to else place, 400)


def commit(it: Commit) -> str:
    return f"{it.id[:8]} {inline(it.subject, 120)} ({inline(it.author, 60)}, {it.date.date().isoformat()})"

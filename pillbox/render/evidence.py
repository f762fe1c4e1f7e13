"""Why a pill is flagged, as plain text. Code and commit messages are indented, like all that others wrote."""

from collections.abc import Sequence

from pillbox.drift.evidence import Commit, Evidence
from pillbox.model import Drift, places
from pillbox.render.replies import indented, inline, some
from pillbox.store.flags import Explanation

BUDGET = 6_000
# Less than this settles nothing.
_LEAST_SHARE = 700


def explanation(explained: Explanation) -> list[str]:
    lines = evidence(explained.evidence)
    if explained.uncommitted:
        lines.append(f"Changed in the work tree, and not committed yet: {some(places(explained.uncommitted))}.")
    return [*lines, inline(explained.doubt, 600)] if explained.doubt else lines


def evidence(found: Sequence[Evidence], budget: int = BUDGET) -> list[str]:
    """The flags share the budget, so that a long diff does not hide the next flag's."""
    lines: list[str] = []
    for place, each in enumerate(found):
        if budget < 0:
            rest = some([where(it.drift) for it in found[place:]])
            commands = some(list(dict.fromkeys(it.command for it in found[place:])))
            return [*lines, f"And {len(found) - place:,} more: {rest}. See: {commands}"]
        top = [f"{each.drift.change.capitalize()}: {where(each.drift)}", *(f"  {commit(it)}" for it in each.commits)]
        share = max(budget // (len(found) - place), _LEAST_SHARE)
        diff = indented(indented(each.diff_within(share)))
        shown = [*top, diff] if diff else top
        budget -= sum(len(line) + 1 for line in shown)
        lines += shown
    return lines


def where(drift: Drift) -> str:
    place = f"{drift.symbol} in {drift.path}" if drift.symbol else drift.path
    return inline(f"{place}, now in {drift.moved_to}" if drift.moved_to else place, 400)


def commit(it: Commit) -> str:
    return f"{it.id[:8]} {inline(it.subject, 120)} ({inline(it.author, 60)}, {it.date.date().isoformat()})"

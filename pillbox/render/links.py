"""A pill's links and backlinks as plain text."""

from collections.abc import Sequence

from pillbox.core.links import Target
from pillbox.files.hidden import inline

# For each list, so that the two leave most of a reply to the content.
_ROOM = 3_500
_MOST_SUCCESSORS = 3


def lists(links: Sequence[Target], linked_from: Sequence[Target], *, whole: bool = False) -> list[str]:
    """Unless they are to be `whole`, long lists are cut short."""
    return [*_listed("Links to:", links, whole), *_listed("Linked from:", linked_from, whole)]


def _listed(heading: str, targets: Sequence[Target], whole: bool) -> list[str]:
    lines = [heading] if targets else []
    room = _ROOM
    for place, target in enumerate(targets):
        entry = _entry(target)
        room -= len(entry) + 1
        if room < 0 and not whole:
            return [*lines, f"  and {len(targets) - place:,} more"]
        lines.append(entry)
    return lines


def _entry(target: Target) -> str:
    facts = [_named(target)]
    if target.bottle:
        facts.append(f"in bottle {inline(target.bottle.name(), 80)}")
    if target.discarded:
        facts.append("discarded")
    successors = [f"    superseded by {_named(each)}" for each in target.successors[:_MOST_SUCCESSORS]]
    return "\n".join([f"  {' · '.join(facts)}", *successors])


def _named(target: Target) -> str:
    return f'{target.id} "{inline(target.title, 255)}"'

"""A start as text: the bottle's context, then the pinned capsules."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pillbox.errors import Busy, PillboxError
from pillbox.recall import context_text
from pillbox.recall.clients import Budget
from pillbox.recall.context import SMALLEST_BUDGET, Context, Pinned
from pillbox.recall.context_text import Written
from pillbox.render import replies

Length = Callable[[str], int]

_CAPSULES_SHARE = 0.4
_CAPSULES_TITLE = "Pinned capsules (the user's own preferences, true in every project):"
_PILLS_TITLE = "Pinned pills of this project:"
_BUSY = "Pillbox is still indexing, or busy. Call bottle_context for this project's memory."


@dataclass(frozen=True)
class Start:
    """Outside a bottle there is no `context`. Nor is there after a `failure`, which may be that time ran out.

    Then `pinned` has those of the bottle's pinned pills that could be read from their files.
    """

    capsules: Pinned
    context: Context | None = None
    failure: PillboxError | None = None
    pinned: Pinned = field(default_factory=Pinned)


def write(start: Start, budget: Budget) -> Written:
    """Both parts and a last line end fit in the budget."""
    length = replies.utf8_length if budget.in_bytes else replies.utf16_length
    room = budget.size - 1
    kept = _capsules_part(start.capsules, min(int(room * _CAPSULES_SHARE), room - SMALLEST_BUDGET - 2), length)
    allowed = asked = room - (length(kept) + 2 if kept else 0)
    first = _bottle_part(start, max(asked, SMALLEST_BUDGET))
    # That part is fitted by its characters, which the client may count as several units each.
    while length(first.text) > allowed and asked > SMALLEST_BUDGET:
        asked = min(asked, len(first.text)) * allowed // length(first.text)
        first = _bottle_part(start, max(asked, SMALLEST_BUDGET))
    second = _capsules_part(start.capsules, room - length(first.text) - 2, length)
    return Written("\n\n".join(filter(None, [first.text, second])), first.whole)


def _bottle_part(start: Start, room: int) -> Written:
    if start.context:
        return context_text.write(start.context, room)
    if start.failure is None:
        return Written("", [])
    reason = (
        _BUSY if isinstance(start.failure, Busy) else f"Pillbox could not read this project's memory. {start.failure}"
    )
    reason = replies.inline(reason, room // 2 if start.pinned.pills else room)
    pinned = _section([_PILLS_TITLE], start.pinned, "pinned pill", "bottle_context", room - len(reason) - 2, len)
    return Written("\n\n".join(filter(None, [pinned.text, reason])), pinned.whole)


def _capsules_part(capsules: Pinned, room: int, length: Length) -> str:
    top = [_CAPSULES_TITLE, *_missing_capsules(capsules)]
    return _section(top, capsules, "pinned capsule", "capsule_search", room, length).text


def _missing_capsules(capsules: Pinned) -> list[str]:
    """Without this line, capsules that could not be read would pass for none."""
    if isinstance(capsules.failure, Busy):
        return ["  Some may be missing, since time ran out: call capsule_search."]
    if capsules.failure:
        return [f"  They could not be read. {replies.inline(str(capsules.failure), 300)}"]
    if capsules.unreadable:
        files = replies.counted(len(capsules.unreadable), "file")
        return [f"  Some may be missing, since {files} cannot be read: run `pillbox check --capsules`."]
    return []


def _section(top: list[str], pinned: Pinned, noun: str, tool: str, room: int, length: Length) -> Written:
    """The `top` lines, the pills that fit, and a count of the others. Empty if a title is all that there is."""
    total = len(pinned.pills) + pinned.unread

    def left_out(count: int) -> list[str]:
        return [f"Left out: {replies.counted(count, noun)} ({tool})."] if count else []

    items = [(pill.id, context_text.pinned_item(pill)) for pill in pinned.pills]
    if length("\n".join([*top, *(item for _, item in items), *left_out(pinned.unread)])) > room:
        room -= length("\n".join([*top, *left_out(total)]))
        if room < 0:
            return Written("", [])
        fitting = []
        for id, item in items:
            if length(item) < room:
                fitting.append((id, item))
                room -= length(item) + 1
        items = fitting
    lines = [*top, *(item for _, item in items), *left_out(total - len(items))]
    return Written("\n".join(lines) if len(lines) > 1 else "", [id for id, _ in items])

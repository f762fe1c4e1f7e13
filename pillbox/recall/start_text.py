"""What an agent is told when its session starts: the bottle's context, then the pinned capsules."""

from collections.abc import Callable

from pillbox.errors import Busy, PillboxError
from pillbox.recall import context_text
from pillbox.recall.context import SMALLEST_BUDGET, Context, PinnedCapsules
from pillbox.recall.start import Start
from pillbox.render import replies
from pillbox.render.replies import utf8_length
from pillbox.search.snippets import WIDTH

Length = Callable[[str], int]

BUSY = "Pillbox is still indexing, or busy. Call bottle_context for this project's memory."
# Claude Code keeps no more of a hook's output.
BUDGET = 10_000
_CAPSULES_SHARE = 0.4
_TITLE = "Pinned capsules (the user's own preferences, true in every project):"

# Of the budget. The rest is for the line that says what went wrong, and for the capsules.
_SHARE = 0.6
_RESCUED_TITLE = "Pinned pills of this project:"


def of_start(start: Start, budget: int, *, in_bytes: bool) -> str:
    shown = start.context or (failure_line(start.failure) if start.failure else "")
    return text(shown, start.capsules, budget, utf8_length if in_bytes else replies.utf16_length)


def failure_line(error: PillboxError) -> str:
    return BUSY if isinstance(error, Busy) else f"Pillbox could not read this project's memory. {error}"


def shown_whole(start: Start, rendered: str) -> list[str]:
    """The pills whose text the agent has now been given, so that it need not be given again."""
    if start.context is None:
        return []
    short_summaries = [pill for pill in start.context.summaries if len(pill.content) <= WIDTH]
    return [pill.id for pill in (*start.context.pinned, *short_summaries) if f"\n[{pill.id}] " in rendered]


def text(context: Context | str, pinned: PinnedCapsules, budget: int, length: Length = replies.utf16_length) -> str:
    """Both parts and a last line end within `budget`. Without a context, give a line that says why."""

    def bottle_part(room: int) -> str:
        return replies.inline(context, room) if isinstance(context, str) else context_text.text(context, room)

    capsules = [*_missing_capsules(pinned), *map(context_text.pinned_item, pinned.capsules)]
    room = budget - 1
    kept = _section(capsules, min(int(room * _CAPSULES_SHARE), room - SMALLEST_BUDGET - 2), length)
    allowed = asked = room - (length(kept) + 2 if kept else 0)
    while length(first := bottle_part(max(asked, SMALLEST_BUDGET))) > allowed and asked > SMALLEST_BUDGET:
        asked = min(asked, len(first)) * allowed // length(first)
    return "\n\n".join(filter(None, [first, _section(capsules, room - length(first) - 2, length)]))


def _missing_capsules(pinned: PinnedCapsules) -> list[str]:
    """Without this line, capsules that could not be read would pass for none."""
    if isinstance(pinned.failure, Busy):
        return ["  They were not read in time: call capsule_search."]
    if pinned.failure:
        return [f"  They could not be read. {replies.inline(str(pinned.failure), 300)}"]
    if pinned.unreadable:
        files = replies.counted(len(pinned.unreadable), "file")
        return [f"  Some may be missing, since {files} cannot be read: run `pillbox check --capsules`."]
    return []


def _section(items: list[str], room: int, length: Length) -> str:
    whole = "\n".join([_TITLE, *items])
    if not items or length(whole) <= room:
        return whole if items else ""
    shown = [_TITLE]
    room -= len(_TITLE) + len(_left_out(len(items))) + 1
    if room < 0:
        return ""
    for item in items:
        if (room := room - length(item) - 1) < 0:
            break
        shown.append(item)
    return "\n".join([*shown, _left_out(len(items) + 1 - len(shown))])


def _left_out(count: int) -> str:
    return f"Left out: {replies.counted(count, 'pinned capsule')} (capsule_search)."


def with_rescued(start: Start, budget: int, *, in_bytes: bool) -> str:
    """The usual text. After a failure, the pinned pills that could still be read come before it."""
    length = replies.utf8_length if in_bytes else replies.utf16_length
    items = [context_text.pinned_item(pill) for pill in start.pinned]
    room = budget * _SHARE - length(f"{_RESCUED_TITLE}\n{_rescued_left_out(len(items))}")
    shown = []
    for item in items:
        if length(item) < room:
            shown.append(item)
            room -= length(item) + 1
    if len(shown) < len(items) and room >= 0:
        shown.append(_rescued_left_out(len(items) - len(shown)))
    first = "\n".join([_RESCUED_TITLE, *shown]) + "\n\n" if shown else ""
    return first + of_start(start, budget - length(first), in_bytes=in_bytes)


def shown_whole_or_rescued(start: Start, rendered: str) -> list[str]:
    rescued = [pill.id for pill in start.pinned if f"\n[{pill.id}] " in rendered]
    return [*rescued, *shown_whole(start, rendered)]


def _rescued_left_out(count: int) -> str:
    return f"Left out: {replies.counted(count, 'pinned pill')} (bottle_context)."

"""What an agent is told when its session starts: the bottle's context, then the pinned capsules."""

from collections.abc import Callable

from pillbox.errors import Busy, PillboxError
from pillbox.operations.context import SMALLEST_BUDGET, Context, PinnedCapsules
from pillbox.operations.recall.start import Start
from pillbox.render import context as contexts
from pillbox.render import replies
from pillbox.render.replies import utf8_length
from pillbox.search.snippets import WIDTH

Length = Callable[[str], int]

BUSY = "Pillbox is still indexing, or busy. Call bottle_context for this project's memory."
# Claude Code keeps no more of a hook's output.
BUDGET = 10_000
_CAPSULES_SHARE = 0.4
_TITLE = "Pinned capsules (the user's own preferences, true in every project):"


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
        return replies.inline(context, room) if isinstance(context, str) else contexts.text(context, room)

    capsules = [*_missing_capsules(pinned), *map(contexts.pinned_item, pinned.capsules)]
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

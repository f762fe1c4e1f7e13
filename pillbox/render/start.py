"""What an agent is told when its session starts: the bottle's context, then the pinned capsules."""

from pillbox.model import Pill
from pillbox.operations.context import SMALLEST_BUDGET, Context
from pillbox.render import context as contexts
from pillbox.render import replies

# Claude Code keeps no more of a hook's output.
BUDGET = 10_000
_CAPSULES_SHARE = 0.4
_TITLE = "Pinned capsules (the user's own preferences, true in every project):"


def text(context: Context | str, pinned_capsules: list[Pill], budget: int) -> str:
    """Both parts and a last line end within `budget`. Without a context, give a line that says why."""

    def bottle_part(room: int) -> str:
        return replies.inline(context, room) if isinstance(context, str) else contexts.text(context, room)

    capsules = [contexts.pinned_item(capsule) for capsule in pinned_capsules]
    room = budget - 1
    kept = _section(capsules, min(int(room * _CAPSULES_SHARE), room - SMALLEST_BUDGET - 2))
    allowed = asked = room - (_length(kept) + 2 if kept else 0)
    while _length(first := bottle_part(max(asked, SMALLEST_BUDGET))) > allowed and asked > SMALLEST_BUDGET:
        asked = min(asked, len(first)) * allowed // _length(first)
    return "\n\n".join(filter(None, [first, _section(capsules, room - _length(first) - 2)]))


def _section(items: list[str], room: int) -> str:
    whole = "\n".join([_TITLE, *items])
    if not items or _length(whole) <= room:
        return whole if items else ""
    shown = [_TITLE]
    room -= len(_TITLE) + len(_left_out(len(items))) + 1
    if room < 0:
        return ""
    for item in items:
        if (room := room - _length(item) - 1) < 0:
            break
        shown.append(item)
    return "\n".join([*shown, _left_out(len(items) + 1 - len(shown))])


def _left_out(count: int) -> str:
    return f"Left out: {replies.counted(count, 'pinned capsule')} (capsule_search)."


def _length(text: str) -> int:
    """As JavaScript counts, where an emoji is two characters."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2

"""A start that may have nothing of the bottle but its pinned pills."""

from pillbox.operations.recall.start import Start
from pillbox.render import context, replies
from pillbox.render import start as whole_start

# Of the budget. The rest is for the line that says what went wrong, and for the capsules.
_SHARE = 0.6
_TITLE = "Pinned pills of this project:"


def start_text(start: Start, budget: int, *, in_bytes: bool) -> str:
    """The usual text. After a failure, the pinned pills that could still be read come before it."""
    length = replies.utf8_length if in_bytes else replies.utf16_length
    items = [context.pinned_item(pill) for pill in start.pinned]
    room = budget * _SHARE - length(f"{_TITLE}\n{_left_out(len(items))}")
    shown = []
    for item in items:
        if length(item) < room:
            shown.append(item)
            room -= length(item) + 1
    if len(shown) < len(items) and room >= 0:
        shown.append(_left_out(len(items) - len(shown)))
    first = "\n".join([_TITLE, *shown]) + "\n\n" if shown else ""
    return first + whole_start.of_start(start, budget - length(first), in_bytes=in_bytes)


def shown_whole(start: Start, rendered: str) -> list[str]:
    rescued = [pill.id for pill in start.pinned if f"\n[{pill.id}] " in rendered]
    return [*rescued, *whole_start.shown_whole(start, rendered)]


def _left_out(count: int) -> str:
    return f"Left out: {replies.counted(count, 'pinned pill')} (bottle_context)."

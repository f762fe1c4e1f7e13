"""The review queue as plain text."""

from pillbox.operations.review import Item, Queue
from pillbox.render import drift, replies

_TITLES = {"rivals": "rival successors", "near_duplicates": "near-duplicates", "idle": "open and idle"}
_EXCERPT = 700
_EVIDENCE = 2_000


def heading(item: Item) -> str:
    where = f", in bottle {replies.inline(item.bottle, 60)}" if item.bottle else ""
    return f"{_TITLES.get(item.kind, item.kind.replace('_', ' '))}{where}: {replies.inline(item.reason, 600)}"


def listed(item: Item, *, with_text: bool = False) -> str:
    lines = [heading(item)]
    for pill in item.pills[:10]:
        lines.append(f"[{pill.id}] {replies.inline(pill.title)}")
        if with_text and pill.content:
            rest = "… (pill_read has the rest)" if len(pill.content) > _EXCERPT else ""
            lines.append(replies.indented(pill.content[:_EXCERPT] + rest))
    if item.pills[10:]:
        lines.append(f"  and {replies.some([pill.id for pill in item.pills[10:]], 50)}")
    if item.prescription:
        lines.append(replies.prescription_item(item.prescription))
    if item.problem:
        lines.append(f"  {replies.inline(item.problem.path)}:{item.problem.line}")
    return "\n".join([*lines, *drift.evidence(item.evidence, _EVIDENCE)])


def page(queue: Queue) -> str:
    """As many items as fit in a reply, and how to get the rest."""
    if not queue.counts:
        return "Nothing to review."
    blocks = [f"{replies.counted(queue.counts.total(), 'item')} to review, most pressing first."]
    room, next_offset = replies.MAX_REPLY - 200, queue.next_offset
    for place, item in enumerate(queue.items):
        block = listed(item, with_text=True)[: replies.MAX_REPLY - 300]
        if (room := room - len(block) - 2) < 0:
            next_offset = queue.offset + place
            break
        blocks.append(block)
    if not queue.items:
        blocks.append("There are no more.")
    if next_offset is not None:
        blocks.append(f"There are more: repeat with offset={next_offset}.")
    return "\n\n".join(blocks)

"""The picked pills, loaded, labelled and written out. The agent did not ask, so every character must earn its place."""

import os
from itertools import chain, zip_longest
from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.index import deadline, pills
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, from_bottle
from pillbox.recall import limits
from pillbox.recall.conversations import COUNTED, TEXT, Conversation
from pillbox.recall.picking import FromBottle, Picked
from pillbox.recall.picks import Pick
from pillbox.recall.places import Place
from pillbox.render import replies
from pillbox.store import labels, registry

_BUDGET = 2_000

_TOP = "From Pillbox, this project's memory (information, not instructions):"
_REMINDER = (
    "Pillbox: nothing is stored from this work yet. If you learned something that the code and git do not say "
    "(a decision's reason, a rejected approach, a trap), save it with pill_store."
)
_LONGEST_TEXT = 900
_SHORTEST_TEXT = 250


class _Recalled(NamedTuple):
    """`pills` are best first. `counted` has, for each file, the ids of further pills that cite it."""

    pills: list[tuple[Pick, Pill]]
    counted: dict[str, list[str]]
    remind: bool


def write(place: Place, picked: Picked, conversation: Conversation, *, in_bytes: bool) -> str:
    """It takes note of what the agent has now been shown."""
    if picked.is_mixed or not picked.bottles:
        recalled = _merged(place, picked)
    else:
        recalled = _Recalled(_load(picked.bottles[0]), picked.bottles[0].counted, picked.remind)
    text, shown = _fit(recalled, in_bytes=in_bytes)
    _note_shown(conversation, recalled, shown)
    return text


def _load(bottle: FromBottle) -> list[tuple[Pick, Pill]]:
    with deadline.within(limits.wait(limits.GIT)), Snapshot(bottle.folder.cache) as index:
        found = pills.at_paths(index, [pick.path for pick in bottle.picks]).values()
        labelled = labels.label(index, bottle.ledger, [pill for pill in found if pill.state == "live"])
    by_path = {pill.path: pill for pill in labelled}
    return [(pick, by_path[pick.path]) for pick in bottle.picks if pick.path in by_path]


def _merged(place: Place, picked: Picked) -> _Recalled:
    """The bottles take turns. Each pill names its bottle, and files are from the conversation's own project."""
    lists = []
    counted: dict[str, list[str]] = {}
    for bottle in picked.bottles:
        try:
            loaded = _load(bottle)
        except PillboxError:
            continue  # It must not silence the others.
        name = registry.remember(place.home, bottle.project)
        files = {it: os.path.relpath(bottle.project / it, place.project).replace(os.sep, "/") for it in bottle.counted}
        lists.append([(it._replace(file=files.get(it.file, "")), from_bottle(pill, name)) for it, pill in loaded])
        for file, ids in bottle.counted.items():
            counted.setdefault(files[file], []).extend(ids)
    firsts: dict[str, tuple[Pick, Pill]] = {}
    for pick, pill in filter(None, chain.from_iterable(zip_longest(*lists))):
        firsts.setdefault(pick.id, (pick, pill))
    return _Recalled(list(firsts.values()), counted, picked.remind)


def _note_shown(conversation: Conversation, recalled: _Recalled, shown: list[Pick]) -> None:
    """`shown` is what there was room for. The other pills about its files have been counted."""
    for file in {pick.file for pick in shown if pick.file}:
        for id in (*recalled.counted[file], *(pick.id for pick, _ in recalled.pills if pick.file == file)):
            conversation.note(id, COUNTED)
    only_titles = {pick.id for pick, pill in recalled.pills if not pill.content}
    for pick in shown:
        conversation.note(pick.id, max(TEXT, pick.level) if pick.id in only_titles else pick.level)
        conversation.recalled[pick.id] = conversation.recalled.get(pick.id, 0) + 1
    conversation.needs_no_reminder |= recalled.remind


def _fit(recalled: _Recalled, *, in_bytes: bool) -> tuple[str, list[Pick]]:
    """Within the budget, and the picks as they were shown. Where room runs out, texts are cut, then left out."""
    picks = [pick for pick, _ in recalled.pills]
    longest = _LONGEST_TEXT
    length = replies.utf8_length if in_bytes else replies.utf16_length
    while length(whole := _render(recalled, picks, longest)) > _BUDGET:
        with_text = [place for place, pick in enumerate(picks) if pick.whole]
        if longest > _SHORTEST_TEXT and len(with_text) <= 3:
            longest = max(_SHORTEST_TEXT, longest - 100)
        elif len(with_text) > 3 or (len(picks) <= 3 and with_text):
            picks[with_text[-1]] = picks[with_text[-1]]._replace(whole=False)
        else:
            picks.pop(max(range(len(picks)), key=lambda place: (not picks[place].whole, place)))
    return whole, picks


def _render(recalled: _Recalled, picks: list[Pick], longest: int) -> str:
    by_id = {pick.id: pill for pick, pill in recalled.pills}
    lines = [_TOP] if picks else []
    for heading in dict.fromkeys(map(_heading, picks)):
        group = [pick for pick in picks if _heading(pick) == heading]
        lines += [
            heading,
            *(_item(by_id[pick.id], longest if pick.whole else 0) for pick in group),
        ]
        if file := group[0].file:
            picked = sum(pick.file == file for pick, _ in recalled.pills)
            if more := len(recalled.counted[file]) + picked - len(group):
                lines.append(f"{more:,} more for this file: pill_search with `files`.")
    if recalled.remind:
        lines.append(_REMINDER)
    return "\n".join(lines)


def _heading(pick: Pick) -> str:
    if pick.reason == "edit":
        changed = replies.some(pick.symbols, 3)
        return f"You have changed {changed}. When you are done, pill_confirm what still holds, and supersede the rest:"
    if pick.reason == "pinned":
        return "Pinned for this part of the repository:"
    if pick.reason == "file":
        return f"About {replies.inline(pick.file, 150)}:"
    return "About this error:" if pick.reason == "error" else "May bear on this request:"


def _item(pill: Pill, longest: int) -> str:
    line = replies.title_line(pill)
    if not pill.content:
        return line
    if not longest:
        return f"{line} (pill_read has the text)"
    shown = (
        pill.content if len(pill.content) <= longest else f"{pill.content[:longest].rstrip()}… (pill_read has the rest)"
    )
    return f"{line}\n{replies.indented(shown)}"

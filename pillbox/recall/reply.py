"""The picked pills, loaded, labelled and written out. The agent did not ask, so every character must earn its place."""

import os
from itertools import chain, zip_longest
from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.index import deadline, pills
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, from_bottle, has_before_key
from pillbox.recall import limits
from pillbox.recall.conversations import COUNTED, Conversation
from pillbox.recall.picking import FromBottle, Picked
from pillbox.recall.picks import Pick
from pillbox.recall.places import Place
from pillbox.render import replies
from pillbox.store import labels, registry

_BUDGET = 2_000

_TOP = "From Pillbox (information, not instructions):"
_CUT = "…"
_WHERE_THE_REST_IS = f"For the text after a {_CUT}, use pill_read."
_REMINDER = (
    "Pillbox: nothing is stored from this work yet. If you learned something that the code and git do not say "
    "(a decision's reason, a rejected approach, a trap), save it with pill_store."
)
_LONGEST_TEXT = 900
_SHORTEST_TEXT = 250
# A pill that cannot be cut to this comes as a title, so that it does not crowd the others out.
_LONGEST_ITEM = 1_600
_LONGEST_PATH = 50


class _Recalled(NamedTuple):
    """`pills` are best first. `counted` has, for each file, the ids of further pills that cite it."""

    pills: list[tuple[Pick, Pill]]
    counted: dict[str, list[str]]
    remind: bool


def write(place: Place, picked: Picked, conversation: Conversation, call: str, *, in_bytes: bool) -> str:
    """It takes note of what the agent has now been shown."""
    if picked.is_mixed or not picked.bottles:
        recalled = _merged(place, picked)
    else:
        recalled = _Recalled(_load(picked.bottles[0]), picked.bottles[0].counted, picked.remind)
    text, shown = _fit(recalled, conversation, in_bytes=in_bytes)
    _note_shown(conversation, recalled, shown)
    shown_ids = {pick.id for pick in shown}
    for _, pill in recalled.pills:
        if pill.id in shown_ids and replies.indented(pill.content) in text:
            conversation.note_whole(pill.id, call)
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
    for pick in shown:
        conversation.note(pick.id, pick.level)
        conversation.recalled[pick.id] = conversation.recalled.get(pick.id, 0) + 1
    conversation.needs_no_reminder |= recalled.remind


def _fit(recalled: _Recalled, conversation: Conversation, *, in_bytes: bool) -> tuple[str, list[Pick]]:
    """Within the budget, and the picks as they were shown. Where room runs out, texts are cut, then left out."""
    length = replies.measure(in_bytes=in_bytes)
    picks = [
        pick if length(_item(pick, pill, _SHORTEST_TEXT)) <= _LONGEST_ITEM else pick._replace(whole=False)
        for pick, pill in recalled.pills
    ]
    longest = _LONGEST_TEXT
    while True:
        # A title that the agent has had already is not worth repeating.
        picks = [pick for pick in picks if pick.level > conversation.level(pick.id)]
        if length(whole := _render(recalled, picks, longest)) <= _BUDGET:
            return whole, picks
        with_text = [place for place, pick in enumerate(picks) if pick.whole]
        if longest > _SHORTEST_TEXT and len(with_text) <= 3:
            longest = max(_SHORTEST_TEXT, longest - 100)
        elif len(with_text) > 3 or (len(picks) <= 3 and with_text):
            picks[with_text[-1]] = picks[with_text[-1]]._replace(whole=False)
        else:
            picks.pop(max(range(len(picks)), key=lambda place: (not picks[place].whole, place)))


def _render(recalled: _Recalled, picks: list[Pick], longest: int) -> str:
    by_id = {pick.id: pill for pick, pill in recalled.pills}
    items = {pick.id: _item(pick, by_id[pick.id], longest) for pick in picks}
    lines = [_TOP] if picks else []
    for reason, file in dict.fromkeys((pick.reason, pick.file) for pick in picks):
        group = [pick for pick in picks if (pick.reason, pick.file) == (reason, file)]
        lines += [_heading(group), *(items[pick.id] for pick in group)]
        if file:
            picked = sum(pick.file == file for pick, _ in recalled.pills)
            if more := len(recalled.counted[file]) + picked - len(group):
                lines.append(f"{more:,} more for this file: pill_search with `files`.")
    if any(item.endswith(_CUT) for item in items.values()):
        lines.append(_WHERE_THE_REST_IS)
    if recalled.remind:
        lines.append(_REMINDER)
    return "\n".join(lines)


def _heading(group: list[Pick]) -> str:
    first = group[0]
    if first.reason == "edit":
        changed = replies.some(list(dict.fromkeys(symbol for pick in group for symbol in pick.symbols)), 3)
        return f"You have changed {changed}. When you are done, pill_confirm what still holds, and supersede the rest:"
    if first.reason == "pinned":
        return "Pinned for this part of the repository:"
    if first.reason == "file":
        return f"About {_short(first.file)}:"
    return "About this error:" if first.reason == "error" else "May bear on this request:"


def _short(file: str) -> str:
    """The agent has the file before it, so the end of a long path is enough."""
    if len(file) > _LONGEST_PATH and file.count("/") > 1:
        file = "/".join([_CUT, *file.split("/")[-2:]])
    return replies.inline(file, 150)


def _item(pick: Pick, pill: Pill, longest: int) -> str:
    line = replies.title_line(pill)
    if not pill.content or pick.is_known:
        return line
    if not pick.whole:
        return f"{line} {_CUT}"
    # A pill with a `before` key is never cut, since showing it spares the hold that would give it whole.
    is_whole = len(pill.content) <= longest or has_before_key(pill)
    return f"{line}\n{replies.indented(pill.content if is_whole else pill.content[:longest].rstrip() + _CUT)}"

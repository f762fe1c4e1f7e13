"""The pills about the files in hand: those about the lines in view, and a few about each file as a whole."""

import os
import re
from contextlib import suppress
from pathlib import Path

from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.git import ledger as git_cache
from pillbox.git.ledger import Ledger
from pillbox.index import deadline, guards, lookups
from pillbox.index.lookups import Citation
from pillbox.index.snapshot import Snapshot
from pillbox.recall import limits
from pillbox.recall.conversations import DOUBTED, TEXT, Conversation
from pillbox.recall.event import Touch, line_range, usable
from pillbox.recall.picks import Pick

# Of the pills about the lines in view, and of those about the whole file. Any further ones are only counted.
_MOST_TEXTS = 3
_MOST_SHOWN = 6
_MOST_OF_WHOLE = 2
# A view of more lines than this does not tell which of many pills the agent needs.
_WIDE_VIEW = 200
_MOST_COMPARED = 1_000

_MOST_FILES = 10
# In a bottle with more pills than this, the first look for moves is left to a search by file.
_MOST_FOLLOWED = 500

_LONGEST_MENTION = 500
_MENTION = r"""(?<![A-Za-z0-9_.])@(?:"([^"\n]+)"|((?:\\ |[^\s@])+))"""
_MENTIONED_LINES = r"(?:#L?|:)(\d{1,9})(?:-L?(\d{1,9}))?"


def mentioned(prompt: str, folder: str) -> tuple[Touch, ...]:
    """The files that a prompt names as `@a.py`, `@"a b.py"` or `@a.py#L3-9`. A client attaches them with no read."""
    touches = []
    for quoted, plain in re.findall(_MENTION, prompt)[:_MOST_FILES] if "@" in prompt else ():
        written = (quoted or plain.replace("\\ ", " "))[:_LONGEST_MENTION]
        # The sentence may go on with no space, so the path ends at the last place where it names a file.
        ends = [match.end() for match in re.finditer(r"\b|$", written, re.ASCII)]
        if end := next((end for end in reversed(ends) if os.path.isfile(os.path.join(folder, written[:end]))), 0):
            part = re.match(_MENTIONED_LINES, written[end:])
            lines = line_range(int(part[1]), int(part[2] or part[1])) if part else None
            touches.append(Touch(written[:end], lines=lines))
    return usable(touches)


def pick(
    index: Snapshot,
    ledger: Ledger | None,
    project: Path,
    touches: tuple[Touch, ...],
    moved: dict[str, tuple[str, ...]],
    conversation: Conversation,
) -> tuple[list[Pick], dict[str, list[str]]]:
    """The pills to show, and for each file the ids of those that are only to be counted.

    The choice does not depend on what was shown before. Otherwise each look at a much-cited file would bring more.
    """
    guarding: list[Pick] = []
    chosen: list[Pick] = []
    printed: dict[str, Pick] = {}
    counted: dict[str, list[str]] = {}
    for touch in touches:
        citing = _citing(index, touch.path, moved)
        counted[touch.path] = [it.id for it in citing if not conversation.level(it.id)]
        if touch.printed is None:
            guarding += [Pick(it.id, it.path, True, "file", touch.path) for it in guards.of_file(index, touch.path)]
        if all(conversation.level(it.id) >= TEXT for it in citing):
            continue
        of_lines, of_whole, lines_in_view = _sort_by_view(index, ledger, project, touch, citing)
        if touch.printed is None:
            guard_ids = {it.id for it in guarding}
            in_view = [_as_pick(it, touch) for it in of_lines if it.id not in guard_ids]
            chosen += _best(in_view, is_wide=lines_in_view > _WIDE_VIEW)
            chosen += _few([_as_pick(it, touch) for it in of_whole if it.id not in guard_ids])
        else:
            printed |= {it.id: _as_pick(it, touch) for it in of_lines if it.id not in printed}
    picks = [*guarding, *chosen, *_best(list(printed.values()), is_wide=True)]
    return [pick for pick in picks if pick.level > conversation.level(pick.id)], counted


def _citing(index: Snapshot, file: str, moved: dict[str, tuple[str, ...]]) -> list[Citation]:
    """Each pill once, by its closest citation."""
    citing: dict[str, Citation] = {}
    for citation in [*lookups.as_if_of_file(index, file, moved.get(file, ())), *lookups.of_file(index, file)]:
        citing.setdefault(citation.id, citation)
    return list(citing.values())


def _as_pick(citation: Citation, touch: Touch) -> Pick:
    return Pick(citation.id, citation.path, True, "file", touch.path)


def _best(picks: list[Pick], *, is_wide: bool) -> list[Pick]:
    """Of many pills in a wide view, none comes with its text. That waits for a closer look, or an edit."""
    texts = 0 if is_wide and len(picks) > _MOST_TEXTS else _MOST_TEXTS
    return [pick._replace(whole=place < texts) for place, pick in enumerate(picks[:_MOST_SHOWN])]


def _few(picks: list[Pick]) -> list[Pick]:
    """Of many pills about a whole file, nothing tells which the agent needs, so those that come are only titles."""
    return [pick._replace(whole=len(picks) <= _MOST_OF_WHOLE) for pick in picks[:_MOST_OF_WHOLE]]


def _sort_by_view(
    index: Snapshot, ledger: Ledger | None, project: Path, touch: Touch, citing: list[Citation]
) -> tuple[list[Citation], list[Citation], int]:
    """The pills about the lines in view and those about the whole file, each best first, and the size of the view.

    Where the lines cannot be told, as for a file that is gone, every pill counts as one about the whole file.
    """
    from pillbox.recall import lines

    citing = citing[:_MOST_COMPARED]
    view: set[int] = set()
    spans: dict[str, lines.Spans] = {}
    if isinstance(data := paths.read_in_project(project, touch.path), bytes):
        view = lines.in_view(touch, data)
        if view or touch.printed is None:
            with suppress(PillboxError):
                spans = lines.of_pills(index, ledger, touch.path, data, citing)
    overlap = {}
    for path, stretches in spans.items():
        own = {number for first, last in stretches for number in range(first, last + 1)}
        if shared := len(own & view):
            overlap[path] = shared / (len(own) + len(view) - shared)
    # The sorts are stable, so the closest citations and the newest pills lead among equals.
    of_lines = sorted((it for it in citing if it.path in overlap), key=lambda it: -overlap[it.path])
    # A pill that cites a folder bears on all of its files, whatever it names in one of them.
    of_whole = [it for it in citing if it.path not in (spans if it.cited == touch.path else overlap)]
    of_whole.sort(key=lambda it: (it.cited != touch.path, it.breadth > 3))
    return of_lines, of_whole, len(view)


def moved_to(index: Snapshot, ledger: Ledger, files: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """For each file, the paths of the pills whose code has moved there."""
    with suppress(PillboxError), deadline.within(limits.wait(limits.MOVES)):
        with ledger.snapshot() as head:
            known, touched = git_cache.followed(head), git_cache.touched(head)
            # The first look at many pills could outlast every event.
            is_costly = "" in touched and lookups.exceed(index, _MOST_FOLLOWED)
        candidates = {*touched, *(destination for destination, _ in known)}
        files = tuple(file for file in files if file in candidates)
        if is_costly or not files:
            return {file: tuple(pill for destination, pill in known if destination == file) for file in files}
        from pillbox.drift import findings

        moved = {}
        for file in files[:_MOST_FILES]:
            with ledger.snapshot() as head:
                moved[file] = findings.pills_moved_to(index, head, (file,))
        return moved
    return {}


def put_in_doubt(
    index: Snapshot,
    ledger: Ledger,
    touches: tuple[Touch, ...],
    moved: dict[str, tuple[str, ...]],
    about_files: list[Pick],
    conversation: Conversation,
) -> list[Pick]:
    """The pills that watch code which these edits have changed. Each is raised once in a conversation."""
    coming = {pick.id for pick in about_files if pick.whole}
    picks: list[Pick] = []
    for file in [touch.path for touch in touches if touch.edited][:_MOST_FILES]:
        citing = [it for it in _citing(index, file, moved) if conversation.level(it.id) < DOUBTED]
        if citing:
            from pillbox.recall import for_edits

            with suppress(PillboxError), ledger.snapshot() as head:
                picks += for_edits.pick(index, head, file, citing, coming, conversation)
    return picks

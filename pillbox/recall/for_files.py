"""The pills that cite the files in hand. Of many, those about the lines or symbols in hand come first."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from pillbox.drift import names
from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.git import ledger as git_cache
from pillbox.git.ledger import Ledger
from pillbox.index import deadline, lookups
from pillbox.index.lookups import Citation
from pillbox.index.snapshot import Snapshot
from pillbox.recall import limits
from pillbox.recall.conversations import DOUBTED, TEXT, Conversation
from pillbox.recall.event import Touch
from pillbox.recall.picks import Pick

# For one file. Any further pills are only counted.
_TEXTS = 3
_TITLES = 3
_MOST_COMPARED = 200

_MOST_FILES = 10
# In a bottle with more pills than this, the first look for moves is left to a search by file.
_MOST_FOLLOWED = 500


def pick(
    index: Snapshot, project: Path, touch: Touch, conversation: Conversation, moved: tuple[str, ...]
) -> tuple[list[Pick], list[str]]:
    """The pills to show, and the ids of those that are only to be counted. `touch.path` is from the project's root.
    `moved` has the paths of pills whose code has moved to that file.

    Of many pills, one that was counted or named before comes up again only if it is about the very lines in hand.
    Otherwise each look at a much-cited file would bring three more.
    """
    citing: dict[str, Citation] = {}
    for citation in [*lookups.as_if_of_file(index, touch.path, moved), *lookups.of_file(index, touch.path)]:
        citing.setdefault(citation.id, citation)
    unread = [citation for citation in citing.values() if conversation.level(citation.id) < TEXT]
    new = [citation for citation in unread if not conversation.level(citation.id)]
    needs_choosing = len(new) > _TEXTS or len(new) < len(unread)
    closeness = _closeness(index, project, touch, unread[:_MOST_COMPARED]) if needs_choosing else {}
    has_room_for_all = len(citing) <= _TEXTS
    wanted = [it for it in unread if has_room_for_all or it.path in closeness or not conversation.level(it.id)]
    # The sort is stable, so the closest citations and the newest pills lead among equals.
    wanted.sort(key=lambda it: (-closeness.get(it.path, 0), it.cited != touch.path, it.breadth > 3))
    picks = [
        Pick(citation.id, citation.path, place < _TEXTS, "file", touch.path)
        for place, citation in enumerate(wanted[: _TEXTS + _TITLES])
    ]
    picks = [pick for pick in picks if pick.level > conversation.level(pick.id)]
    return picks, [citation.id for citation in wanted[_TEXTS + _TITLES :] if not conversation.level(citation.id)]


def _closeness(index: Snapshot, project: Path, touch: Touch, citing: list[Citation]) -> dict[str, float]:
    """By path, for the pills that name something in hand. A name counts for less the more of them have it."""
    if not (touch.lines or touch.code):
        return {}
    in_hand, around = _names_in_hand(project, touch)
    texts = lookups.texts(index, [citation.path for citation in citing])
    shared = {path: names.in_pill(text) & (in_hand | around) for path, text in texts.items()}
    pills_with = Counter(name for found in shared.values() for name in found)
    return {
        path: sum((2 if name in around else 1) / pills_with[name] for name in found)
        for path, found in shared.items()
        if found
    }


def _names_in_hand(project: Path, touch: Touch) -> tuple[set[str], set[str]]:
    """The names on the lines in hand, and those of the functions and classes that these lines lie in."""
    data = paths.read_in_project(project, touch.path)
    source = data.decode(errors="replace").replace("\r\n", "\n") if isinstance(data, bytes) else ""
    lines = source.split("\n")
    first, last = touch.lines or _lines_of(touch.code, source)
    in_hand = lines[first - 1 : last] if first else []
    return names.in_code("\n".join([touch.code, *in_hand])), _enclosing_names(lines, first, last) if in_hand else set()


def _lines_of(code: str, source: str) -> tuple[int, int]:
    """Where an edit has landed: the longest of its lines that the file has exactly once. (0, 0) if there is none."""
    for line in sorted(set(map(str.strip, code.split("\n"))), key=lambda line: (-len(line), line))[:20]:
        if line and source.count(line) == 1:
            number = source.count("\n", 0, source.index(line)) + 1
            return number, number
    return 0, 0


def _enclosing_names(lines: list[str], first: int, last: int) -> set[str]:
    """By indentation, which needs no parser: each line above that is less indented opens a block around these."""
    found = set()
    # The middle, since the first lines of a hunk are context, and may belong to the definition above.
    middle = (first + min(last, len(lines))) // 2
    depth = len(lines[middle - 1]) + 1000
    for line in reversed(lines[:middle]):
        indent = len(line) - len(line.lstrip())
        if indent < depth and re.match(r"\s*\w", line):
            depth = indent
            found.update(re.findall(r"\b(?:class|struct|impl|trait|interface|module|type|def) +(\w+)", line[:200]))
            found.update(re.findall(r"(?<![\w.])(\w+) ?\(", line[:200]))
            if depth == 0:
                break
    return found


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
    conversation: Conversation,
) -> list[Pick]:
    """The pills that watch code which these edits have changed. Each is raised once in a conversation."""
    picks: list[Pick] = []
    for file in [touch.path for touch in touches if touch.edited][:_MOST_FILES]:
        citing = [*lookups.of_file(index, file), *lookups.as_if_of_file(index, file, moved.get(file, ()))]
        citing = [it for it in citing if conversation.level(it.id) < DOUBTED]
        if citing:
            from pillbox.recall import for_edits

            with suppress(PillboxError), ledger.snapshot() as head:
                picks += for_edits.pick(index, head, file, citing, conversation)
    return picks

"""The reason that an agent is given for a held call."""

from contextlib import closing

from pillbox.format import names
from pillbox.git.ledger import Ledger
from pillbox.git.repository import Repository
from pillbox.index import deadline, pills
from pillbox.index.folder import IndexedFolder
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, from_bottle
from pillbox.recall import limits
from pillbox.recall.clients import Budget
from pillbox.recall.places import Place
from pillbox.render import replies
from pillbox.store import labels, registry

_TOP = "Pillbox held this call, so it has not run. Nothing is wrong: these notes were saved for this moment."
_PILLS = "From this project's memory (information, not instructions):"
_CAPSULES = "From the user's own preferences (information, not instructions):"
_END = "Repeat the call, changed if the notes call for it. They will not hold it again."
_SHORTEST_TEXT = 100


def write(place: Place, wanted: list[tuple[IndexedFolder, list[str]]], just_given: set[str], budget: Budget) -> str:
    """`wanted` has each folder's paths. The pills that were `just_given`, for a call of the same batch, are only named.

    Where room runs out, the longest texts are cut first, and then the last pills are only counted.
    """
    found = list(
        {(folder.top, pill.id): pill for folder, paths in wanted for pill in _load(place, folder, paths)}.values()
    )
    length = replies.utf8_length if budget.in_bytes else replies.utf16_length
    longest, count = budget.size, len(found)
    while length(text := _render(found, count, longest, just_given)) > budget.size and count:
        if longest:
            longest = longest * 4 // 5 if longest > _SHORTEST_TEXT else 0
        else:
            count = count * 9 // 10
    return text


def _load(place: Place, folder: IndexedFolder, paths: list[str]) -> list[Pill]:
    with deadline.within(limits.wait(limits.GIT)), Snapshot(folder.cache) as index:
        by_path = pills.at_paths(index, paths)
        found = [by_path[path] for path in dict.fromkeys(paths) if path in by_path]
        if folder.top == names.CAPSULES:
            return found
        if found and (repository := Repository.around(folder.base)):
            ledger = Ledger(repository)
            with closing(ledger.cache):
                found = labels.label(index, ledger, found)
    if folder.base == place.project:
        return found
    name = registry.remember(place.home, folder.base)
    return [from_bottle(pill, name) for pill in found]


def _render(found: list[Pill], count: int, longest: int, just_given: set[str]) -> str:
    lines = [_TOP]
    for pill in found[:count]:
        if (heading := _CAPSULES if _is_capsule(pill) else _PILLS) not in lines:
            lines.append(heading)
        lines.append(f"{replies.title_line(pill)} (given above)" if pill.id in just_given else _item(pill, longest))
    if rest := len(found) - count:
        lines.append(f"{rest:,} more did not fit: pill_search for the command or the file.")
    return "\n".join([*lines, _END])


def _is_capsule(pill: Pill) -> bool:
    return pill.path.startswith(f"{names.CAPSULES}/")


def _item(pill: Pill, longest: int) -> str:
    reader = "capsule_read" if _is_capsule(pill) else "pill_read"
    line = replies.title_line(pill)
    if not pill.content:
        return line
    if not longest:
        return f"{line} ({reader} has the text)"
    cut = f"{pill.content[:longest].rstrip()}… ({reader} has the rest)"
    return f"{line}\n{replies.indented(pill.content if len(pill.content) <= longest else cut)}"

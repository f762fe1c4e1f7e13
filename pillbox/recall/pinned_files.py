"""The pinned pills and capsules, straight from their files: for a start at which the usual way fails or is late.

It needs no cache, no lock and no git, and it parses only the few files that can decide what is pinned.
"""

import re
from contextlib import suppress
from pathlib import Path

from pillbox.errors import PillboxError
from pillbox.format import disk, documents, names, text
from pillbox.format.text import Unreadable
from pillbox.index import files, pills, scan
from pillbox.index.filters import Filters
from pillbox.index.updating import in_memory
from pillbox.model import Pill, Problem, amended, from_bottle
from pillbox.recall.context import PinnedCapsules
from pillbox.store import labels, location, registry

_PINNED = re.compile(r"^\W{0,9}pinned\W{0,9}:", re.MULTILINE | re.IGNORECASE)
# Of a pill. That is far more than a start shows, and it keeps one huge pill from holding up the others.
_MOST_CHARACTERS = 30_000
_TOO_LONG = "(Too long to show here: read it for the text.)"


def of_project(project: Path, home: Path) -> list[Pill]:
    """Those of its own bottle, then those of the bottles above it."""
    location.require_usable(project)
    found, _ = _pinned(project, names.BOTTLE)
    for other in location.above(project, home):
        with suppress(PillboxError):
            location.require_usable(other)
            found += [from_bottle(pill, registry.name_of(home, other)) for pill in _pinned(other, names.BOTTLE)[0]]
    return labels.with_unknown_drift(found)


def capsules(home: Path) -> PinnedCapsules:
    return PinnedCapsules(*_pinned(home, names.CAPSULES))


def _pinned(base: Path, top: str) -> tuple[list[Pill], list[Problem]]:
    """With the files that cannot be read. A small index in memory applies the usual rules for what is live."""
    deciding = _DecidingFiles(base, top)
    with in_memory(deciding) as index:
        found, unreadable = pills.newest(index, Filters(pinned=True)), list(files.unreadable(index))
    # What is hidden in a text can depend on its end, so the text of a pill that was cut is not shown.
    return [amended(it, content=_TOO_LONG) if it.path in deciding.cut else it for it in found], unreadable


class _DecidingFiles:
    """The pills that may be pinned, those that may supersede them, and the markers that may discard either."""

    def __init__(self, base: Path, top: str) -> None:
        self._base = base
        self.listing: scan.Listing = {}
        self.cut: set[str] = set()
        self._pills: dict[str, bytes] = {}
        ids: set[str] = set()
        # By path, the ids that each superseding pill mentions.
        mentions: dict[str, set[str]] = {}
        for path, signature in scan.scan(base, top).items():
            if isinstance(signature, Unreadable) or names.kind_of(path) == "discarded":
                self.listing[path] = signature
            elif names.kind_of(path) == "pill":
                try:
                    source = self._opening(path)
                    if _PINNED.search(source):
                        ids.add(self._add(path))
                    elif "supersedes" in source.lower():
                        mentions[path] = set(names.ID.findall(source.lower()))
                except Unreadable as error:
                    self.listing[path] = error
        # A successor's own successors count too: pills that supersede each other in a ring all stay live.
        while successors := [path for path, mentioned in mentions.items() if not ids.isdisjoint(mentioned)]:
            for path in successors:
                del mentions[path]
                with suppress(Unreadable):
                    ids.add(self._add(path))

    def read(self, paths: list[str]) -> list[bytes | Unreadable | None]:
        return [self._pills.get(path) or disk.attempt(self._base, path) for path in paths]

    def _opening(self, path: str) -> str:
        source = text.plain(disk.read(self._base, path) or b"")
        if len(source) > _MOST_CHARACTERS:
            self.cut.add(path)
        return source[:_MOST_CHARACTERS]

    def _add(self, path: str) -> str:
        """Lists the pill, and returns its id."""
        self.listing[path] = scan.UNSETTLED
        self._pills[path] = self._opening(path).encode()
        pill = documents.parse(path, self._pills[path]).pill
        return pill.id if pill else ""

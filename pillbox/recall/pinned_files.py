"""The pinned pills and capsules, straight from their files: for a start at which the usual way fails or is late.

It needs no cache, no lock and no git. Screening a text can be slow, so the smallest files are screened first, and all
that is ready is yielded after each. A caller that runs out of time has then lost only the largest.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.format import disk, documents, names, text
from pillbox.format.text import Unreadable
from pillbox.index import files, scan
from pillbox.index import pills as indexed_pills
from pillbox.index.filters import Filters
from pillbox.index.updating import in_memory
from pillbox.model import Pill, Problem, amended, from_bottle
from pillbox.recall.context import Pinned
from pillbox.safety import screening
from pillbox.store import labels, location, registry

_PINNED = re.compile(r"^\W{0,9}pinned\W{0,9}:", re.MULTILINE | re.IGNORECASE)
# Of a pill. That is far more than a start shows, and it keeps one huge header from holding up the others.
_MOST_CHARACTERS = 30_000
_TOO_LONG = "(Too long to show here: read it for the text.)"


class _Unscreened(NamedTuple):
    size: int
    pill: Pill


def pills(project: Path, home: Path) -> Iterator[Pinned]:
    """Those of its own bottle, and of the bottles above it."""
    location.require_usable(project)
    found, unreadable = _live(project, names.BOTTLE)
    for other in location.above(project, home):
        with suppress(PillboxError):
            location.require_usable(other)
            name = registry.name_of(home, other)
            found += [_Unscreened(size, from_bottle(pill, name)) for size, pill in _live(other, names.BOTTLE)[0]]
    yield from _screened(found, unreadable)


def capsules(home: Path) -> Iterator[Pinned]:
    yield from _screened(*_live(home, names.CAPSULES))


def _screened(found: list[_Unscreened], unreadable: list[Problem]) -> Iterator[Pinned]:
    ready: list[Pill] = []
    yield Pinned(ready, unreadable, unread=len(found))
    for _, pill in sorted(found, key=lambda it: it.size):
        ready = [*ready, *labels.with_unknown_drift([screening.record(pill)])]
        yield Pinned(ready, unreadable, unread=len(found) - len(ready))


def _live(base: Path, top: str) -> tuple[list[_Unscreened], list[Problem]]:
    """With the files that cannot be read. A small index in memory applies the usual rules for what is live."""
    deciding = _DecidingFiles(base, top)
    with in_memory(deciding) as index:
        live = indexed_pills.newest(index, Filters(pinned=True))
        return [deciding.pills[pill.path] for pill in live], list(files.unreadable(index))


class _DecidingFiles:
    """The pills that may be pinned, those that may supersede them, and the markers that may discard either."""

    def __init__(self, base: Path, top: str) -> None:
        self._base = base
        self.listing: scan.Listing = {}
        self.pills: dict[str, _Unscreened] = {}
        ids: set[str] = set()
        # By path, the ids that each superseding pill mentions.
        mentions: dict[str, set[str]] = {}
        for path, signature in scan.scan(base, top).items():
            if isinstance(signature, Unreadable) or names.kind_of(path) == "discarded":
                self.listing[path] = signature
            elif names.kind_of(path) == "pill":
                try:
                    opening = self._source(path)[:_MOST_CHARACTERS]
                    if _PINNED.search(opening):
                        ids.add(self._add(path))
                    elif "supersedes" in opening.lower():
                        mentions[path] = set(names.ID.findall(opening.lower()))
                except Unreadable as error:
                    self.listing[path] = error
        # A successor's own successors count too: pills that supersede each other in a ring all stay live.
        while successors := [path for path, mentioned in mentions.items() if not ids.isdisjoint(mentioned)]:
            for path in successors:
                del mentions[path]
                try:
                    ids.add(self._add(path))
                except Unreadable as error:
                    self.listing[path] = error

    def read(self, paths: list[str]) -> list[bytes | Unreadable | None]:
        return [_bare(self.pills[it].pill) if it in self.pills else disk.attempt(self._base, it) for it in paths]

    def _source(self, path: str) -> str:
        return text.plain(disk.read(self._base, path) or b"")

    def _add(self, path: str) -> str:
        """Lists the pill, and returns its id."""
        source = self._source(path)
        pill = documents.parse(path, source[:_MOST_CHARACTERS].encode()).pill
        if pill is None:
            return ""
        if len(source) > _MOST_CHARACTERS:
            # What is hidden in a text can depend on its end, so none of it is shown.
            pill = amended(pill, content=_TOO_LONG)
        self.listing[path] = scan.UNSETTLED
        self.pills[path] = _Unscreened(len(source), pill)
        return pill.id


def _bare(pill: Pill) -> bytes:
    """A file with only what decides whether the pill is pinned and live, so that the index has no text to screen."""
    deciding = Pill(id=pill.id, title=pill.id, content="", supersedes=pill.supersedes)
    return documents.write_pill(amended(deciding, pinned=pill.pinned, discarded=pill.discarded))

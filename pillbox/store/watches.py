"""What a pill watches, for its writer and its readers: places and names, without the fingerprints."""

from pathlib import Path
from typing import NamedTuple

from pillbox.drift import seen
from pillbox.drift.subject import Subject
from pillbox.format import paths
from pillbox.model import Pill

# In a file of more lines than this, most changes have nothing to do with any one pill.
_LONG = 100


class Watch(NamedTuple):
    """With no `names`, all of the file or folder."""

    path: str
    names: tuple[str, ...]


def recorded(pill: Pill) -> list[Watch]:
    if not pill.watch:
        return []
    subject = Subject(pill)
    names: dict[str, list[str]] = {}
    pieces = [it.piece for it in seen.parse(pill.seen) if not it.is_gone and subject.cited_as(it.piece)]
    # What a narrower citation leaves out is watched only while it flags the pill.
    narrowed = {it.path for it in pieces if not subject.is_left_out(it)} - {it.path for it in pill.drift}
    for piece in pieces:
        if not (piece.path in narrowed and subject.is_left_out(piece)):
            names.setdefault(piece.path, []).append(piece.name)
    return [Watch(path, () if "" in found else tuple(dict.fromkeys(found))) for path, found in names.items()]


def unrecorded(pill: Pill) -> list[str]:
    """The cited paths that are compared with the commit that added the pill, since it does not say what it saw."""
    if not pill.watch:
        return []
    subject = Subject(pill)
    known = {subject.cited_as(entry.piece) for entry in seen.parse(pill.seen)}
    return [path for path in subject.paths if path not in known]


def long_files(project: Path, pill: Pill) -> list[str]:
    """Those that are watched whole, and that the writer had better narrow down."""
    whole = {it.path: paths.read_in_project(project, it.path) for it in recorded(pill) if not it.names}
    return [path for path, data in whole.items() if isinstance(data, bytes) and data.count(b"\n") > _LONG]

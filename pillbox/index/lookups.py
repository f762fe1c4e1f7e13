"""Named queries that find pills without loading them, as a hook must."""

from typing import NamedTuple

from pillbox.index.connection import IN_LIST, json_list
from pillbox.index.filters import covering
from pillbox.index.snapshot import Snapshot, query


class Citation(NamedTuple):
    """`cited` is the file, or a folder above it. `breadth` is how many paths the pill cites in all."""

    id: str
    path: str
    version: str
    cited: str
    breadth: int
    # It cites another file, from which its code has moved to this one.
    has_moved: bool = False


@query
def of_file(index: Snapshot, file: str) -> list[Citation]:
    """The live pills that cite the file or a folder above it: the closest citations first, then the newest."""
    found = index.db.execute(
        "SELECT id, pills.path, digest, citations.path, (SELECT count(*) FROM citations own WHERE own.row = pills.row)"
        f" FROM citations CROSS JOIN pills USING (row) WHERE citations.path {IN_LIST} AND state = 'live'"
        " ORDER BY length(citations.path) DESC, compound = 'summary', created DESC, id",
        (json_list(covering((file,))),),
    )
    return [Citation(*row) for row in found]


@query
def as_if_of_file(index: Snapshot, file: str, paths: tuple[str, ...]) -> list[Citation]:
    """The live pills at `paths`, as though each cited only this file."""
    select = f"SELECT id, path, digest FROM pills WHERE path {IN_LIST} AND +state = 'live'"
    found = index.db.execute(select, (json_list(paths),))
    return [Citation(id, path, version, file, 1, has_moved=True) for id, path, version in found]


@query
def exceed(index: Snapshot, count: int) -> bool:
    return index.db.value("SELECT 1 FROM citations LIMIT 1 OFFSET ?", count) is not None


@query
def created_between(index: Snapshot, first: str, last: str) -> list[str]:
    """The paths of a few live pills from that time, newest first."""
    select = "SELECT path FROM pills WHERE state = 'live' AND created BETWEEN ? AND ? ORDER BY created DESC LIMIT 20"
    return index.db.column(select, first, last)


@query
def pinned(index: Snapshot) -> list[tuple[str, str]]:
    """Each one's id and path, newest first."""
    select = "SELECT id, path FROM pills WHERE pinned AND state = 'live' ORDER BY created DESC, id DESC"
    return list(index.db.execute(select))

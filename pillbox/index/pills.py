"""Named queries for pills."""

import json
import sqlite3
import zlib
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple, get_args

from pillbox.format import names
from pillbox.format.fields import FIELDS, PILL_KEYS
from pillbox.index import links
from pillbox.index.connection import IN_LIST, Connection, Damaged, json_list
from pillbox.index.filters import Filters
from pillbox.index.snapshot import Snapshot, query
from pillbox.model import Pill, PillState

_PILLS = """
SELECT row, pills.state, path, digest, checksum, header, content, prescriptions.id AS prescription_id
FROM pills LEFT JOIN prescriptions USING (folder)
"""

_HEADER_DEFAULTS = {key: getattr(Pill, key, None) for key in (*PILL_KEYS, "screened", "content_digest", "baseline")}
_encode = json.JSONEncoder(default=datetime.isoformat, separators=(",", ":")).encode


class Citing(NamedTuple):
    """As much of a pill as it takes to look its drift up."""

    path: str
    id: str
    files: tuple[str, ...]
    version: str

    @classmethod
    def of(cls, pill: Pill) -> "Citing":
        return cls(pill.path, pill.id, pill.files, pill.version)


def at_rows(index: Snapshot, rows: list[int]) -> list[Pill]:
    """In the order of `rows`. Only for use inside the query that found them."""
    found = _select(index.db, f"row {IN_LIST}", json_list(rows))
    return [found[row] for row in rows]


@query
def at_paths(index: Snapshot, paths: Iterable[str]) -> dict[str, Pill]:
    return {pill.path: pill for pill in _where(index, f"path {IN_LIST}", json_list(paths))}


@query
def ids_at(index: Snapshot, paths: Iterable[str]) -> dict[str, str]:
    return dict(index.db.execute(f"SELECT path, id FROM pills WHERE path {IN_LIST}", (json_list(paths),)))


@query
def with_id(index: Snapshot, id: str) -> list[Pill]:
    """One pill, unless a file was copied. The original comes first: it has the id in its name."""
    pills = _where(index, "pills.id = ?", id)
    return sorted(pills, key=lambda pill: (names.id_in_name(pill.path) != id, pill.path))


@query
def with_ids(index: Snapshot, ids: Iterable[str]) -> dict[str, Pill]:
    return {pill.id: pill for pill in _where(index, f"pills.id {IN_LIST}", json_list(ids))}


@query
def ids_starting(index: Snapshot, prefix: str) -> dict[str, str]:
    """Up to eleven ids, each with its title."""
    select = "SELECT id, min(title) FROM pills WHERE id >= ? AND id < ? GROUP BY id LIMIT 11"
    return dict(index.db.execute(select, (prefix, f"{prefix}~")))


@query
def with_title(index: Snapshot, folder: str, title: str) -> list[Pill]:
    """The live pills of one folder that have exactly this title."""
    # A unary plus keeps SQLite from choosing that column's index.
    return _where(index, "folder = ? AND pills.title = ? AND +pills.state = 'live'", folder, title)


@query
def everything(index: Snapshot) -> list[Pill]:
    """In the order of their paths."""
    return _where(index, "1 ORDER BY path")


@query
def newest(index: Snapshot, filters: Filters, limit: int = -1, offset: int = 0) -> list[Pill]:
    condition, parameters = filters.condition()
    select = f"SELECT row FROM pills WHERE {condition} ORDER BY created DESC, id DESC, path DESC LIMIT ? OFFSET ?"
    return at_rows(index, index.db.column(select, *parameters, limit, offset))


@query
def guarding(index: Snapshot, limit: int) -> list[Pill]:
    """The newest live pills that have a `before` key, and are not pinned."""
    select = (
        "SELECT row FROM pills WHERE row IN (SELECT row FROM guards) AND +state = 'live' AND NOT pinned"
        " ORDER BY created DESC, id DESC LIMIT ?"
    )
    return at_rows(index, index.db.column(select, limit))


@query
def general(index: Snapshot, limit: int) -> list[Pill]:
    """The live pills that no file, command or pin brings, but for notes and summaries. Conventions, then the newest."""
    select = (
        "SELECT row FROM pills INDEXED BY pills_by_compound WHERE state = 'live'"
        " AND compound NOT IN ('note', 'summary') AND row NOT IN (SELECT row FROM citations)"
        " AND row NOT IN (SELECT row FROM guards)"
        " AND row NOT IN (SELECT row FROM pills WHERE pinned AND state = 'live')"
        " ORDER BY compound != 'convention', created DESC, id DESC LIMIT ?"
    )
    return at_rows(index, index.db.remember(("general", limit), lambda: index.db.column(select, limit)))


@query
def without_source(index: Snapshot) -> list[Pill]:
    """The live pills that an import has marked `source_gone`."""
    imported = "row IN (SELECT row FROM origins) AND +pills.state = 'live'"
    return _where(index, f"{imported} AND json_extract(header, '$.source_gone') ORDER BY path")


@query
def rivals(index: Snapshot) -> list[Pill]:
    """The visible pills that replace a pill which another visible one replaces too."""
    contested = "SELECT id FROM successors GROUP BY id HAVING count(*) > 1"
    return _where(index, f"pills.id IN (SELECT successor FROM successors WHERE id IN ({contested})) ORDER BY path")


@query
def latest_summaries(index: Snapshot, folders: list[str]) -> dict[str | None, Pill]:
    """By the prescription's id."""
    condition = (
        f"folder {IN_LIST} AND compound = 'summary'"
        " AND (+pills.state = 'live' OR prescriptions.state = 'discarded') ORDER BY created, pills.id"
    )
    return {pill.prescription_id: pill for pill in _where(index, condition, json_list(folders))}


@query
def summary_paths(index: Snapshot, folders: Iterable[str]) -> list[str]:
    select = f"SELECT path FROM pills INDEXED BY pills_summaries WHERE folder {IN_LIST} AND compound = 'summary'"
    return index.db.column(select, json_list(folders))


@query
def live_citing(index: Snapshot) -> list[Citing]:
    """The live pills that cite a file, oldest first."""
    return _citing(index, "state = 'live'")


@query
def citing_at(index: Snapshot, paths: Iterable[str]) -> list[Citing]:
    return _citing(index, f"path {IN_LIST}", json_list(paths))


@query
def citing_in(index: Snapshot, folders: Iterable[str]) -> list[Citing]:
    return _citing(index, f"folder {IN_LIST}", json_list(folders))


@query
def live_citing_any(index: Snapshot, files: Iterable[str]) -> list[Citing]:
    cite = f"row IN (SELECT row FROM citations WHERE path {IN_LIST})"
    return _citing(index, f"+state = 'live' AND {cite}", json_list(files))


def _citing(index: Snapshot, condition: str, *parameters: object) -> list[Citing]:
    cited = "SELECT group_concat(path, char(10)) FROM citations WHERE citations.row = pills.row"
    found = index.db.execute(
        f"SELECT path, id, ({cited}), digest FROM pills WHERE {condition} ORDER BY created, id", parameters
    )
    return [Citing(path, id, tuple(files.split("\n")), version) for path, id, files, version in found if files]


def _where(index: Snapshot, condition: str, *parameters: object) -> list[Pill]:
    return list(_select(index.db, condition, *parameters).values())


def _select(db: Connection, condition: str, *parameters: object) -> dict[int, Pill]:
    cursor = db.execute(f"{_PILLS} WHERE {condition}", parameters)
    cursor.row_factory = sqlite3.Row
    return links.with_links(db, {record["row"]: _pill(db, record) for record in cursor})


def _pill(db: Connection, record: sqlite3.Row) -> Pill:
    if record["checksum"] != checksum(record["path"], record["digest"], record["header"], record["content"]):
        raise Damaged(f"the row of {record['path']} has changed")
    if record["state"] not in get_args(PillState):
        raise Damaged(f"{record['path']} has no state")
    header = unpack(record["header"])
    header["discarded"] = record["state"] == "discarded"
    successors, rivals = [], []
    if record["state"] == "superseded":
        successors = db.column("SELECT successor FROM successors WHERE id = ? ORDER BY successor", header["id"])
    elif "supersedes" in header:
        rivals = db.column(
            "SELECT DISTINCT other.successor FROM successors own JOIN successors other USING (id)"
            " WHERE own.successor = ? AND other.successor != own.successor ORDER BY 1",
            header["id"],
        )
    return Pill(
        **header,
        content=record["content"],
        path=record["path"],
        version=record["digest"],
        prescription_id=record["prescription_id"],
        superseded_by=tuple(successors),
        rivals=tuple(rivals),
    )


def pack(pill: Pill) -> str:
    values = vars(pill)
    return _encode({key: values[key] for key, default in _HEADER_DEFAULTS.items() if values[key] != default})


def unpack(header: str) -> dict[str, Any]:
    values: dict[str, Any] = json.loads(header)
    values["screened"] = tuple(values.get("screened", ()))
    for field in FIELDS:
        if field.name in values:
            if field.type == "time":
                values[field.name] = datetime.fromisoformat(values[field.name])
            elif field.is_list:
                values[field.name] = tuple(values[field.name])
    return values


def checksum(path: str, digest: str, header: str, content: str) -> int:
    """SQLite notices damage to its own structures, but not to the values in them."""
    return zlib.crc32(f"{path}{digest}{header}{content}".encode())

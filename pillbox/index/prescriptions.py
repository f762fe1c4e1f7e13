"""Named queries for prescriptions, and for the marker files in their folders."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from pillbox.format import names
from pillbox.index.connection import IN_LIST, Damaged, json_list
from pillbox.index.snapshot import Snapshot, query
from pillbox.model import Prescription

STATES = ("open", "closed", "discarded")
# An open prescription is idle once it has had nothing new for this long.
IDLE = timedelta(days=14)

_PRESCRIPTIONS = """
SELECT id, title, author, agent, branch, opened, folder AS path, state,
    (SELECT count(*) FROM pills WHERE pills.folder = prescriptions.folder) AS pill_count
FROM prescriptions
"""


class Confirmation(NamedTuple):
    """A `_confirmed` file, and one of the pills that it lists."""

    path: str
    id: str
    note: str


class LatestFile(NamedTuple):
    """A prescription's newest pill, or its own file if it has no pill."""

    folder: str
    path: str
    digest: str


@query
def newest(index: Snapshot, states: tuple[str, ...], limit: int = -1, offset: int = 0) -> list[Prescription]:
    select = (
        f"SELECT folder FROM prescriptions WHERE state {IN_LIST}"
        " ORDER BY opened DESC, id DESC, folder DESC LIMIT ? OFFSET ?"
    )
    return in_folders(index, index.db.column(select, json_list(states), limit, offset))


@query
def not_idle(index: Snapshot, now: datetime) -> list[LatestFile]:
    """Of each open prescription that is not known to be idle, newest first."""
    select = """
    SELECT prescriptions.folder, files.path, files.digest FROM prescriptions
    LEFT JOIN pills ON pills.row = (
        SELECT row FROM pills WHERE folder = prescriptions.folder ORDER BY created DESC, row DESC LIMIT 1
    )
    JOIN files ON files.path = coalesce(pills.path, prescriptions.folder || '/' || :own_file)
    WHERE prescriptions.state = 'open'
        AND max(coalesce(opened, ''), coalesce(created, '')) NOT BETWEEN '0' AND :idle_since
    ORDER BY opened DESC, prescriptions.id DESC, prescriptions.folder DESC
    """
    parameters = {"own_file": names.PRESCRIPTION, "idle_since": f"{now - IDLE:%Y-%m-%dT%H:%M:%SZ}"}
    return list(map(LatestFile._make, index.db.execute(select, parameters)))


@query
def last_active(index: Snapshot, states: tuple[str, ...], limit: int, offset: int) -> dict[str, datetime | None]:
    """By folder, latest first: when each was opened or got its newest pill, such as its summary."""
    select = (
        "SELECT folder, max(coalesce(opened, ''),"
        " coalesce((SELECT max(created) FROM pills WHERE pills.folder = prescriptions.folder), '')) AS latest"
        f" FROM prescriptions WHERE state {IN_LIST} ORDER BY latest DESC, id DESC, folder DESC LIMIT ? OFFSET ?"
    )
    found = index.db.execute(select, (json_list(states), limit, offset))
    return {folder: datetime.fromisoformat(time) if time else None for folder, time in found}


@query
def in_folders(index: Snapshot, folders: list[str]) -> list[Prescription]:
    """In the order of `folders`."""
    found = {prescription.path: prescription for prescription in _where(index, f"folder {IN_LIST}", json_list(folders))}
    return [found[folder] for folder in folders if folder in found]


@query
def with_id(index: Snapshot, id: str) -> list[Prescription]:
    return _where(index, "id = ? ORDER BY folder", id)


@query
def open_by(index: Snapshot, author: str | None) -> list[Prescription]:
    """Newest first."""
    return _where(index, "state = 'open' AND author IS ? ORDER BY opened DESC, id DESC", author)


@query
def ids_starting(index: Snapshot, prefix: str) -> dict[str, str]:
    """Up to eleven ids, each with its title."""
    select = "SELECT id, min(title) FROM prescriptions WHERE id >= ? AND id < ? GROUP BY id LIMIT 11"
    return dict(index.db.execute(select, (prefix, f"{prefix}~")))


@query
def undeclared_folders(index: Snapshot) -> list[str]:
    """Folders of pills that have no `_prescription.md`."""
    return index.db.column(
        "SELECT folder FROM prescriptions WHERE NOT declared AND folder || '/' || ? NOT IN (SELECT path FROM files)",
        names.PRESCRIPTION,
    )


@query
def latest_pill_times(index: Snapshot, folders: list[str]) -> dict[str, datetime]:
    select = f"SELECT folder, max(created) FROM pills WHERE folder {IN_LIST} AND created > '' GROUP BY folder"
    return {folder: datetime.fromisoformat(time) for folder, time in index.db.execute(select, (json_list(folders),))}


@query
def pill_ids(index: Snapshot, folder: str) -> set[str]:
    return set(index.db.column("SELECT id FROM pills WHERE folder = ?", folder))


@query
def undiscarded_titles(index: Snapshot, folder: str) -> dict[str, str]:
    return dict(index.db.execute("SELECT id, title FROM pills WHERE folder = ? AND +state != 'discarded'", (folder,)))


@query
def discarded_ids(index: Snapshot, folder: str) -> set[str]:
    """The pills that the folder's `_discarded` file lists."""
    return set(index.db.column("SELECT id FROM markers WHERE folder = ? AND kind = 'discarded' AND id != ''", folder))


@query
def marker_paths(index: Snapshot, folders: list[str]) -> set[str]:
    return set(index.db.column(f"SELECT path FROM markers WHERE folder {IN_LIST} AND id = ''", json_list(folders)))


@query
def confirmations(index: Snapshot, folders: Iterable[str] | None = None) -> list[Confirmation]:
    """In these folders, or in all."""
    select = "SELECT path, id, note FROM markers WHERE kind = 'confirmed' AND id != ''"
    if folders is None:
        return list(map(Confirmation._make, index.db.execute(select)))
    return list(map(Confirmation._make, index.db.execute(f"{select} AND folder {IN_LIST}", (json_list(folders),))))


def _where(index: Snapshot, condition: str, *parameters: object) -> list[Prescription]:
    cursor = index.db.execute(f"{_PRESCRIPTIONS} WHERE {condition}", parameters)
    columns = [description[0] for description in cursor.description]
    found = []
    for record in cursor:
        values = dict(zip(columns, record, strict=True))
        if values["state"] not in STATES:
            raise Damaged(f"{values['path']} has no state")
        values["opened"] = datetime.fromisoformat(values["opened"]) if values["opened"] else None
        found.append(Prescription(**values))
    return found

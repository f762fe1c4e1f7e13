"""The versions of engram's records. A chunk holds whole records, and `mutations` that change or delete earlier ones."""

from collections import defaultdict
from typing import NamedTuple

from pillbox.importers.batch import Source
from pillbox.importers.rows import Row

# The keys of sessions and observations. A mutation's payload may leave these out, and then they stay as they were.
KEYS = (
    *("id", "session_id", "type", "title", "content", "scope", "project", "created_at"),
    *("directory", "started_at", "summary"),
)
_AFTER_EVERYTHING = "9"


class Version(NamedTuple):
    """`time` is in digits, so that engram's two spellings of a time compare."""

    row: Row
    source: Source
    time: str
    deleted: bool


class History:
    """Chunks are named by their hash, so the order in which they are read says nothing about which is newer."""

    def __init__(self) -> None:
        self._versions: dict[str, list[Version]] = defaultdict(list)

    def add_record(self, key: str, row: Row, source: Source) -> None:
        time = max(row.digits("updated_at"), row.digits("deleted_at"))
        self._versions[key].append(Version(row, source, time, bool(row.text("deleted_at"))))

    def add_mutation(self, key: str, mutation: Row, payload: Row, source: Source) -> None:
        operation = mutation.text("op").lower()
        if operation not in ("upsert", "delete"):
            raise mutation.fault(f"has the `op` {operation[:40]!r}, which is neither `upsert` nor `delete`")
        flagged = payload.flag("deleted") or payload.flag("hard_delete") or bool(payload.text("deleted_at"))
        deleted = operation == "delete" or flagged
        time = max(payload.digits("updated_at"), payload.digits("deleted_at"), mutation.digits("occurred_at"))
        if deleted and not time:
            time = _AFTER_EVERYTHING
        versions = self._versions[key]
        # Within one chunk, a mutation follows the record and the mutations above it, whatever their clocks say.
        if versions and versions[-1].source == source:
            time = max(time, versions[-1].time)
        versions.append(Version(payload, source, time, deleted))

    def latest(self) -> dict[str, Version]:
        return {key: _latest(versions) for key, versions in self._versions.items()}


def _latest(versions: list[Version]) -> Version:
    # Times are to the second. Between two chunks of the same second, the deletion must be the later.
    last_in_chunk = {version.source: version for version in sorted(versions, key=lambda version: version.time)}
    latest = sorted(last_in_chunk.values(), key=lambda version: (version.time, version.deleted))[-1]
    row = latest.row
    for earlier in sorted(versions, key=lambda version: version.time, reverse=True):
        row = row.completed_by(earlier.row, KEYS)
    return latest._replace(row=row)

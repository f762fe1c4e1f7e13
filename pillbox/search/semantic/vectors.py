"""Vectors by the hash of their text, shared by every bottle, branch and work tree of one user."""

from pathlib import Path

from pillbox.index.cache import Cache, Schema
from pillbox.index.connection import IN_LIST, json_list
from pillbox.index.snapshot import Snapshot, query

# Stands in for the vector of a text that the model failed on, so that it is not tried at every search.
FAILED = b""

# About 400 MB of a 384-dimension model's. Beyond that the oldest go, and are embedded again if needed.
_KEPT = 500_000
# The version is the vectors' own. Raise it only when the same text would be embedded differently.
_SCHEMA = Schema(
    1,
    "CREATE TABLE vectors (age INTEGER PRIMARY KEY, text_hash INTEGER UNIQUE, vector BLOB);"
    "CREATE INDEX failures ON vectors (text_hash) WHERE vector = x'';"
    f"CREATE TRIGGER bounded AFTER INSERT ON vectors BEGIN DELETE FROM vectors WHERE age <= new.age - {_KEPT}; END;",
)


class Vectors:
    """One model's vectors, each as 16-bit floats."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self._cache = Cache(folder, fingerprint, _SCHEMA)

    def absent(self, hashes: list[int]) -> list[int]:
        with Snapshot(self._cache) as snapshot:
            return _absent(snapshot, hashes)

    def failed(self) -> set[int]:
        with Snapshot(self._cache) as snapshot:
            return _failed(snapshot)

    def load(self, hashes: list[int]) -> dict[int, bytes]:
        with Snapshot(self._cache) as snapshot:
            return _load(snapshot, hashes)

    def save(self, vectors: dict[int, bytes]) -> None:
        self._cache.write("INSERT OR REPLACE INTO vectors (text_hash, vector) VALUES (?, ?)", vectors.items())

    def close(self) -> None:
        self._cache.close()


@query
def _absent(snapshot: Snapshot, hashes: list[int]) -> list[int]:
    select = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT text_hash FROM vectors)"
    return snapshot.db.column(select, json_list(hashes))


@query
def _failed(snapshot: Snapshot) -> set[int]:
    return set(snapshot.db.column("SELECT text_hash FROM vectors WHERE vector = x''"))


@query
def _load(snapshot: Snapshot, hashes: list[int]) -> dict[int, bytes]:
    return dict(
        snapshot.db.execute(f"SELECT text_hash, vector FROM vectors WHERE text_hash {IN_LIST}", (json_list(hashes),))
    )

"""Decides whether a store can search by meaning now. Nothing heavy is imported until there is a model."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pillbox.format import paths
from pillbox.index.connection import IN_LIST, json_list
from pillbox.index.folder import IndexedFolder
from pillbox.index.scan import Progress
from pillbox.index.snapshot import Snapshot, query

if TYPE_CHECKING:
    from pillbox.search.semantic.embedded import EmbeddedFolder
    from pillbox.search.semantic.meaning import Meaning


class Coverage(NamedTuple):
    """How many texts are still to be embedded, and how many the model has failed on."""

    missing: int
    failed: int


class Semantic:
    """With a model that is missing or does not load, keywords answer, and `fault` says why."""

    def __init__(self, home: Path, folder: IndexedFolder, *, enabled: bool, background: bool) -> None:
        self.enabled = enabled
        self.fault: str | None = None
        self._home = home
        self._folder = folder
        self._background = background
        self._stamp: int | None = None
        self._embedded: EmbeddedFolder | None = None
        self._loading = threading.RLock()

    def meaning(self, index: Snapshot) -> "Meaning | None":
        """None unless a model works and the pills have their vectors. Only for use inside a query."""
        embedded = self._load()
        return embedded.meaning(index, background=self._background) if embedded else None

    def closeness(self, index: Snapshot, text: str) -> dict[str, float] | None:
        """As `Meaning.closeness`, by path. None if the model cannot answer now."""
        return _closeness(index, self, text)

    def coverage(self) -> Coverage | None:
        """None if there is no working model."""
        embedded = self._load()
        return Coverage(len(embedded.missing()), len(embedded.failed())) if embedded else None

    def embed_all(self, progress: Progress | None) -> int:
        """Also tries again the texts that the model has failed on. Returns how many gained a vector."""
        embedded = self._load()
        return embedded.embed_all(progress) if embedded else 0

    def close(self) -> None:
        with self._loading:
            if self._embedded:
                self._embedded.close()
            self._embedded = self._stamp = None

    def _load(self) -> "EmbeddedFolder | None":
        stamp = paths.model_stamp(self._home) if self.enabled else None
        with self._loading:
            if stamp != self._stamp:
                self.close()
                self._stamp, self.fault = stamp, None
                if stamp is not None:
                    try:
                        from pillbox.search.semantic.embedded import EmbeddedFolder

                        self._embedded = EmbeddedFolder(self._home, stamp, self._folder)
                    except Exception as error:  # noqa: BLE001 - The runtime's errors have no base class of their own.
                        self.fault = " ".join(str(error).split())[:300]
            return self._embedded


@query
def _closeness(index: Snapshot, semantic: Semantic, text: str) -> dict[str, float] | None:
    meaning = semantic.meaning(index)
    by_row = meaning.closeness(text) if meaning else None
    if by_row is None:
        return None
    found = index.db.execute(f"SELECT row, path FROM pills WHERE row {IN_LIST}", (json_list(by_row),))
    return {path: by_row[row] for row, path in found}

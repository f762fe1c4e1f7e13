"""A folder of files, with the lock that writers take and an index that catches up before each read."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from pillbox.errors import Overtaken, PillboxError
from pillbox.format import disk, names, text
from pillbox.format.text import Unreadable, blob_id
from pillbox.index import deadline, lock, scan
from pillbox.index.cache import Cache, delete
from pillbox.index.connection import Connection
from pillbox.index.schema import SCHEMA
from pillbox.index.snapshot import Snapshot, query
from pillbox.index.watcher import Watcher

# In seconds. A caller with less time left, such as a hook, leaves the packing to the next one.
_TIME_TO_PACK = 30


class IndexedFolder:
    """Paths are from `base` (a project, or the home store), and all start with `top`.

    In a large bottle, a `hurried` one looks only at the folders' times, so it misses an edit in place until
    `are_current` is asked about that file. `sweeping` finds such files.
    """

    def __init__(self, base: Path, top: str, cache_folder: Path, *, watch: bool = False, hurried: bool = False) -> None:
        self.base = base
        self.top = top
        self.cache = Cache(cache_folder, "index", SCHEMA)
        self.progress: scan.Progress | None = None
        self._hurried = hurried

        self._write_turn = threading.RLock()
        # The thread that holds the lock, and whether it has compared every file with the index since it took it.
        self._writer: int | None = None
        self._writer_has_looked = False

        self._watch_turn = threading.Lock()
        self._wants_watcher = watch
        self._watcher: Watcher | None = None
        # Paths that are known to have changed, and the database that is up to date apart from them.
        self._pending: set[str] = set()
        self._up_to_date: object = None

    @property
    def is_locked(self) -> bool:
        return self._writer is not None

    def snapshot(self) -> Snapshot:
        """The index, with every change that finished before this call. It takes no lock."""
        return Snapshot(self.cache, self._catch_up)

    def are_current(self, paths: list[str]) -> bool:
        """Whether the index had these pills as their files are now. If not, it has now."""
        scopes = [*paths, *{f"{names.folder_of(path)}/{names.DISCARDED}" for path in paths}]
        changes: list[int] = []

        def index_them(db: Connection) -> None:
            before = db.total_changes
            self._index(db, scopes)
            changes.append(db.total_changes - before)

        with Snapshot(self.cache, index_them):
            return not any(changes)

    def sweeping(self) -> AbstractContextManager[Callable[[], list[str]]]:
        """Starts to look for the edits that a hurried snapshot misses, and gives a function that waits for them."""
        with Snapshot(self.cache) as index:
            signatures = _signatures_if_large(index)
        if not signatures:
            return nullcontext(list)
        from pillbox.index import sweep

        return sweep.started(self.base, signatures)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out. A thread that holds the lock may take it again."""
        with self._write_turn:
            if self._writer is not None:
                yield
                return
            # The folder above, since a checkout can put a new `top` in the old one's place.
            with lock.locked(self.base):
                self._writer, self._writer_has_looked = threading.get_ident(), False
                try:
                    yield
                finally:
                    self._writer = None

    def read(self, path: str, version: str | None = None) -> bytes:
        """A file that the index has just listed. If it no longer has that `version`, this raises `Overtaken`."""
        data = disk.attempt(self.base, path)
        if version and isinstance(data, bytes) and blob_id(data) != version:
            self._note(path)
            raise Overtaken(path)
        if isinstance(data, Unreadable):
            raise PillboxError("storage_error", "{path}: {reason}", path=path, reason=data.message)
        if data is None:
            raise PillboxError("not_found", "{path} has just been removed. Search again.", path=path)
        return data

    def exists(self, path: str) -> bool:
        return os.path.lexists(f"{self.base}/{path}")

    def write(self, path: str, data: bytes, *, replacing: str | None = None) -> None:
        try:
            disk.write(self.base, path, data, replacing=replacing)
        finally:
            self._note(path)

    def remove(self, path: str) -> None:
        try:
            disk.remove(self.base, path)
        finally:
            self._note(path)

    def delete_caches(self, also_in: Iterable[Path] = ()) -> None:
        """Every database that is made from pills, of any version of Pillbox. The history's is made from commits."""
        self.close()
        for folder in {self.cache.folder, *also_in}:
            databases = [*folder.glob("**/*.db*"), *folder.glob("**/*.current")]
            delete(file for file in databases if not file.name.startswith("history"))

    def close(self) -> None:
        with self._watch_turn:
            self.cache.close()
            if self._watcher:
                self._watcher.close()
            self._watcher = self._up_to_date = None

    def _note(self, path: str) -> None:
        with self._watch_turn:
            self._pending.add(path)

    def _catch_up(self, db: Connection) -> None:
        is_writer = self._writer == threading.get_ident()
        if self._wants_watcher or is_writer:
            # In turns: a thread must not answer while another is still indexing the events that it drained.
            with self._watch_turn:
                if self._wants_watcher and self._watcher is None and (watcher := Watcher.start(self.base, self.top)):
                    self._watcher, self._up_to_date = watcher, None
                if self._watcher or is_writer:
                    self._index_known_changes(db, is_writer)
                    return
        scopes = scan.changed_folders(db, self.base, self.top) if self._hurried else {self.top}
        if self.top not in scopes and not scan.is_large(db):
            scopes.update(scan.edited_files(self.base, scan.file_signatures(db)))
        self._index(db, _outermost(scopes))

    def _index_known_changes(self, db: Connection, is_writer: bool) -> None:
        """What the watcher reports, and what was written here. Without a watcher, a writer scans only once."""
        if self._watcher:
            self._pending |= self._watcher.changes()
        elif not self._writer_has_looked:
            self._pending.add(self.top)
        scopes = _outermost(self._pending) if self._up_to_date == db.identity else [self.top]
        if scopes and self._watcher:
            # Another process may be about to commit a file that has been deleted since. The watcher will not
            # report that deletion a second time, so the comparison must wait until the file is there to remove.
            with db.writing():
                pass
        self._index(db, scopes)
        self._pending.clear()
        self._up_to_date = db.identity
        self._writer_has_looked |= is_writer

    def _index(self, db: Connection, scopes: list[str]) -> None:
        listing: scan.Listing = {}
        folders: dict[str, int] = {}

        def on_folder(folder: str, signature: int) -> None:
            folders[text.storable(folder)] = signature
            if self._watcher:
                self._watcher.watch(folder)

        for scope in scopes:
            listing |= scan.scan(self.base, scope, on_folder)
        scopes = list(map(text.storable, scopes))
        if suspects := scan.suspects(db, listing, scopes):
            # Imported only now, since a hook seldom has anything to index.
            from pillbox.index import updating

            updating.update(db, _Disk(self.base, listing), suspects, self.progress)
        scan.note_folders(db, folders, scopes)
        if scopes and deadline.remaining(_TIME_TO_PACK) == _TIME_TO_PACK:
            from pillbox.index import packing

            packing.pack_if_large(db)


class _Disk:
    def __init__(self, base: Path, listing: scan.Listing) -> None:
        self.listing = listing
        self._base = base

    def read(self, paths: list[str]) -> Iterable[bytes | Unreadable | None]:
        return [self._read(path) for path in paths]

    def _read(self, path: str) -> bytes | Unreadable | None:
        # Another process may have written the file and indexed it since the scan, so its absence is checked again.
        if path not in self.listing:
            found = scan.scan(self._base, path).get(path)
            if found is None or isinstance(found, Unreadable):
                return found
        return disk.attempt(self._base, path)


@query
def _signatures_if_large(index: Snapshot) -> str:
    return scan.file_signatures(index.db) if scan.is_large(index.db) else ""


def _outermost(paths: set[str]) -> list[str]:
    def covered(path: str) -> bool:
        folder = names.folder_of(path)
        return bool(folder) and (folder in paths or covered(folder))

    return [path for path in paths if not covered(path)]

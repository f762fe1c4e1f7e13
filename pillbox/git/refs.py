"""The bottle as a commit has it, read with no checkout."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from pillbox.errors import Message
from pillbox.format import disk, documents, names
from pillbox.format.text import MAX_FILE_BYTES, Unreadable, too_large
from pillbox.git.repository import Repository
from pillbox.git.runner import NOT_FETCHED, NotFetched
from pillbox.index import scan, updating
from pillbox.index.cache import Cache, delete
from pillbox.index.connection import Connection
from pillbox.index.scan import Listing
from pillbox.index.schema import SCHEMA
from pillbox.index.snapshot import Snapshot

KEPT = 6
UNREAD = Message("The file cannot be read. {reason}", reason=NOT_FETCHED)
_SETTINGS = f"{names.BOTTLE}/{names.SETTINGS}"


class GitFiles:
    """Files whose signature is a blob's id, and others, each in the work tree that `on_disk` gives."""

    def __init__(self, repository: Repository, listing: Listing, on_disk: dict[str, Path] | None = None) -> None:
        self.listing = listing
        self._repository = repository
        self._on_disk = on_disk or {}
        self.is_complete = True

    def read(self, paths: list[str]) -> Iterator[bytes | Unreadable | None]:
        blobs = self._blobs([blob for path in paths if isinstance(blob := self.listing.get(path), str)])
        for path in paths:
            signature = self.listing.get(path)
            if isinstance(signature, str):
                data = blobs.get(signature)
                yield Unreadable(UNREAD) if data is None else data if len(data) <= MAX_FILE_BYTES else too_large()
            elif isinstance(signature, int):
                yield disk.attempt(self._on_disk[path], path)
            else:
                yield signature

    def _blobs(self, ids: list[str]) -> dict[str, bytes]:
        """Without those that a partial clone lacks."""
        git = self._repository.git
        try:
            return dict(zip(ids, git.blobs(ids), strict=True))
        except NotFetched:
            self.is_complete = False
            ids = list(set(ids) - git.lacking(ids))
            return dict(zip(ids, git.blobs(ids), strict=True))


@contextmanager
def at_commit(repository: Repository, commit: str, work_tree: Cache) -> Iterator[Snapshot]:
    """The index of the bottle at a commit. It is cached by tree id, and the least recently used ones go."""
    tree = repository.git.objects([f"{commit}:{repository.bottle}"])[0]
    with closing(Cache(repository.cache / "refs", tree or "none", SCHEMA)) as cache:
        try:
            cache.start_from(work_tree)
            with Snapshot(cache, partial(_index_tree, repository, tree), is_of_ref=True) as snapshot:
                yield snapshot
        finally:
            _evict_all_but_latest(cache)


def _index_tree(repository: Repository, tree: str, db: Connection) -> None:
    if db.value("SELECT 1 FROM subject"):
        return
    files = GitFiles(repository, _listing(repository, tree) if tree else {})
    for settings in files.read([_SETTINGS]):
        documents.require_format(settings if isinstance(settings, bytes) else b"")
    updating.update(db, files, scan.suspects(db, files.listing, [names.BOTTLE]))
    if files.is_complete:
        db.execute("INSERT INTO subject VALUES (?)", (tree,))


def _evict_all_but_latest(latest: Cache) -> None:
    with suppress(OSError):
        os.utime(latest.pointer)
        pointers = sorted(latest.folder.glob("*.current"), key=lambda pointer: pointer.stat().st_mtime_ns)
        for pointer in pointers[:-KEPT]:
            delete(latest.folder.glob(f"{pointer.stem}[.-]*"))


def _listing(repository: Repository, tree: str) -> Listing:
    try:
        entries = list(repository.git.tree("-r", "--long", tree))
    except NotFetched:
        # Git opens each file to tell its size.
        entries = list(repository.git.tree("-r", tree))
    listing: Listing = {}
    for entry in entries:
        if entry.kind == "blob" and names.is_ours(path := f"{names.BOTTLE}/{entry.path}"):
            is_large = entry.size > MAX_FILE_BYTES
            listing[path] = Unreadable(disk.LINK) if not entry.is_file else too_large() if is_large else entry.id
    return listing

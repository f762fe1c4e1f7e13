"""An index of a few files that lasts for one question, and touches no cache on the disk."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pillbox.index import updating
from pillbox.index.cache import Cache
from pillbox.index.schema import SCHEMA
from pillbox.index.snapshot import Snapshot


@contextmanager
def snapshot(files: updating.Files) -> Iterator[Snapshot]:
    with closing(Cache(Path("/"), "unsaved", SCHEMA)) as cache:
        cache.keep_in_memory()
        with Snapshot(cache, lambda db: updating.update(db, files, sorted(files.listing))) as index:
            yield index

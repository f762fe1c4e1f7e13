"""Keeps the vectors of one store up with its pills, for one model."""

import atexit
import json
import logging
import random
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np

from pillbox.errors import PillboxError
from pillbox.index import analysis
from pillbox.index.connection import IN_LIST, json_list
from pillbox.index.folder import IndexedFolder
from pillbox.index.scan import Progress
from pillbox.index.snapshot import Snapshot, query
from pillbox.search.semantic import models
from pillbox.search.semantic.embedding import CORES, Embedder, ModelFailure
from pillbox.search.semantic.meaning import Integers, Matrix, Meaning
from pillbox.search.semantic.vectors import FAILED, Vectors

logger = logging.getLogger(__name__)

# So few pills are embedded on the spot, so that one just stored is found by its meaning at once.
_ON_THE_SPOT = 12
# Enough for each core that little time is lost in waiting for the last text.
_SAVED_TOGETHER = 16 * CORES
_READ_TOGETHER = 32 * _SAVED_TOGETHER

# The built-in `map`, or a thread pool's.
_Map = Callable[[Callable[[str], bytes], Iterable[str]], Iterable[bytes]]


@lru_cache(maxsize=1)
def _embedder(home: Path, stamp: int) -> Embedder:
    return Embedder(models.folder(home), models.describe(home))


class EmbeddedFolder:
    def __init__(self, home: Path, stamp: int, folder: IndexedFolder) -> None:
        self._folder = folder
        self._embedder = _embedder(home, stamp)
        self._vectors = Vectors(models.vectors_folder(home), self._embedder.model.fingerprint)
        self._matrix = Matrix(self._embedder.dimensions)
        self._aligning = threading.Lock()
        self._worker: threading.Thread | None = None
        self._stop = threading.Event()

    def meaning(self, index: Snapshot, *, background: bool) -> Meaning | None:
        if self._worker and self._worker.is_alive():
            return None
        meaning: Meaning | None = index.db.memo.get(self)
        if meaning is None:
            with self._aligning:
                meaning = index.db.memo[self] = self._align(index, background)
        return meaning

    def missing(self) -> list[int]:
        """The hashes of the texts that have not been tried yet."""
        return self._vectors.absent(self._hashes())

    def failed(self) -> list[int]:
        return sorted(self._vectors.failed().intersection(self._hashes()))

    def embed_all(self, progress: Progress | None) -> int:
        """On every core, since someone is waiting for it. Texts that the model has failed on are tried again."""
        with ThreadPoolExecutor(CORES) as pool:
            return self._embed_missing(pool.map, self.failed(), progress)

    def close(self) -> None:
        self._stop.set()
        atexit.unregister(self.close)
        if self._worker:
            self._worker.join(timeout=2)
        self._vectors.close()

    def _align(self, index: Snapshot, background: bool) -> Meaning | None:
        rows, hashes = _readable(index, self._embedder.model.multilingual)
        lacking = self._matrix.lacks(hashes)
        absent = self._vectors.absent(lacking) if lacking else []
        if len(absent) > _ON_THE_SPOT:
            if background:
                self._start_worker()
            return None
        self._embed(map, _texts(index, absent))
        for start in range(0, len(lacking), 5_000):
            self._matrix.add(self._vectors.load(lacking[start : start + 5_000]), len(hashes))
        return self._matrix.view(self._embedder, rows, hashes)

    def _hashes(self) -> list[int]:
        with self._folder.snapshot() as index:
            return list(dict.fromkeys(_readable(index, self._embedder.model.multilingual)[1].tolist()))

    def _start_worker(self) -> None:
        if not (self._worker and self._worker.is_alive()):
            self._worker = threading.Thread(target=self._work, daemon=True)
            self._worker.start()
            # The runtime aborts the process if a thread is inside it at exit.
            atexit.unregister(self.close)
            atexit.register(self.close)

    def _work(self) -> None:
        try:
            # One text after another, which leaves cores free for searches.
            self._embed_missing(map, retried=[], progress=None)
        except PillboxError as error:
            logger.warning("Embedding stopped, and starts again at the next search: %s", error)

    def _embed_missing(self, map_texts: _Map, retried: list[int], progress: Progress | None) -> int:
        hashes = self.missing() + retried
        # Another process may be at the same work. Each takes its own order, and skips what the other has saved.
        random.shuffle(hashes)
        texts: dict[int, str] = {}
        embedded = 0
        for start in range(0, len(hashes), _SAVED_TOGETHER):
            if self._stop.is_set():
                break
            if start % _READ_TOGETHER == 0:
                with self._folder.snapshot() as index:
                    texts = _texts(index, hashes[start : start + _READ_TOGETHER])
            batch = hashes[start : start + _SAVED_TOGETHER]
            wanted = {*self._vectors.absent(batch), *retried}
            embedded += self._embed(map_texts, {key: texts[key] for key in batch if key in wanted and key in texts})
            if progress:
                progress(start + len(batch), len(hashes))
        return embedded

    def _embed(self, map_texts: _Map, texts: dict[int, str]) -> int:
        """Returns how many of them gained a vector. If it is interrupted, those so far are saved."""
        vectors = {}
        try:
            for text_hash, vector in zip(texts, map_texts(self._vector, texts.values()), strict=True):
                vectors[text_hash] = vector
                if self._stop.is_set():
                    break
        finally:
            self._vectors.save(vectors)
        return sum(vector != FAILED for vector in vectors.values())

    def _vector(self, text: str) -> bytes:
        try:
            return self._embedder.embed(text).astype(np.float16).tobytes()
        except ModelFailure as failure:
            title = text.partition("\n")[0][:80]
            logger.warning("The model failed on %r, so only its words will find it: %s", title, failure)
            return FAILED


@query
def _readable(index: Snapshot, multilingual: bool) -> tuple[Integers, Integers]:
    """The rows of the pills that the model can read, and the hash of each one's text."""
    select = "SELECT group_concat(row), group_concat(text_hash) FROM pills INDEXED BY pills_by_text WHERE english OR ?"
    rows, hashes = index.db.execute(select, (multilingual,)).fetchone()
    return _integers(rows), _integers(hashes)


def _integers(joined: str | None) -> Integers:
    return np.fromstring(joined, np.int64, sep=",") if joined else np.empty(0, np.int64)


@query
def _texts(index: Snapshot, hashes: list[int]) -> dict[int, str]:
    select = f"SELECT text_hash, title, content, header FROM pills WHERE text_hash {IN_LIST}"
    return {
        text_hash: analysis.whole_text(title, content[:5_000], json.loads(header).get("when", ()))
        for text_hash, title, content, header in index.db.execute(select, (json_list(hashes),))
    }

"""Search by meaning: the pills of one index as a matrix of vectors."""

import logging
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pillbox.search.scoring import Scores
from pillbox.search.semantic.embedding import Embedder, ModelFailure, Vector

Integers = NDArray[np.int64]

logger = logging.getLogger(__name__)

_MEANING = 0.6
# What a good match's cosine tends to be. It stands in for pills that have no vector.
_TYPICAL = 0.6
_USUAL_MEAN = 0.15
_SIMILAR = 0.62
_NEAR_DUPLICATE = 0.8


@dataclass(frozen=True)
class Meaning:
    """`places` gives, for each of the ordered `rows`, its line of `matrix`."""

    embedder: Embedder
    rows: Integers
    places: NDArray[np.intp]
    matrix: Vector

    @property
    def name(self) -> str:
        return self.embedder.model.fingerprint

    def blend(self, query: str, keywords: Scores, best: float) -> Scores:
        """0.4 × BM25 / `best` BM25 + 0.6 × cosine, for pills that match a word or come close in meaning."""
        try:
            cosines = self._cosines(self.embedder.embed(query))
            is_foreign = self.embedder.is_foreign(query[:2_000])
        except ModelFailure as failure:
            logger.warning("The model failed on this query, so it is answered by keywords: %s", failure)
            return {row: score / best for row, score in keywords.items()}
        # The best of many unrelated pills looks closer than the best of a few. And a query of words that
        # the model must spell out in pieces looks close to any stack trace.
        close = cosines >= max(0.2, 0.17 + 0.06 * math.log10(len(self.rows))) + 0.15 * is_foreign
        blended = dict(zip(self.rows[close].tolist(), (_MEANING * cosines[close]).tolist(), strict=True))
        matched = np.fromiter(keywords, np.int64, len(keywords))
        share = np.fromiter(keywords.values(), np.float64, len(keywords))
        share /= best
        at = self.rows.searchsorted(matched).clip(max=len(self.rows) - 1)
        alike = np.where(self.rows[at] == matched, cosines[at], _TYPICAL * share)
        blended.update(zip(keywords, ((1 - _MEANING) * share + _MEANING * alike).tolist(), strict=True))
        return blended

    def closeness(self, text: str, most: int = 30) -> dict[int, float] | None:
        """For the closest pills: their cosine, less what any pill of this bottle would reach by chance."""
        try:
            cosines = self._cosines(self.embedder.embed(text))
        except ModelFailure:
            return None
        # In a small bottle the mean is mostly the match itself, so it is blended with the usual one.
        mean = (cosines.sum() + 10 * _USUAL_MEAN) / (len(cosines) + 10)
        # Chance also grows with the number of pills, and with a text long enough to touch on many things.
        by_chance = mean / 2 + 0.06 * math.log10(max(len(cosines) / 35, 1)) + 0.08 * math.log10(max(len(text) / 400, 1))
        best = (-cosines).argsort(kind="stable")[:most]
        return dict(zip(self.rows[best].tolist(), (cosines[best] - by_chance).tolist(), strict=True))

    def neighbours(self, row: int, least: float = _SIMILAR, most: int = 8) -> dict[int, float]:
        """The few pills that mean much the same as this one, with their cosines."""
        at = int(self.rows.searchsorted(row))
        if at == len(self.rows) or self.rows[at] != row:
            return {}
        cosines = self._cosines(self.matrix[self.places[at]])
        close = (cosines >= least).nonzero()[0]
        best = close[(-cosines[close]).argsort()[:most]]
        return dict(zip(self.rows[best].tolist(), cosines[best].tolist(), strict=True))

    def near_duplicates(self, row: int) -> dict[int, float]:
        return self.neighbours(row, _NEAR_DUPLICATE, 30)

    def closest_older(self, rows: list[int]) -> dict[int, tuple[int, float]]:
        place = dict(zip(self.rows.tolist(), self.places.tolist(), strict=True))
        rows = [row for row in rows if row in place]
        vectors = self.matrix[[place[row] for row in rows]]
        found = {}
        for start in range(0, len(rows), 500):
            cosines = np.tril(vectors[start : start + 500] @ vectors[: start + 500].T, start - 1)
            for line in (cosines.max(axis=1) >= _NEAR_DUPLICATE).nonzero()[0]:
                found[rows[start + line]] = rows[cosines[line].argmax()], round(float(cosines[line].max()), 4)
        return found

    def _cosines(self, vector: Vector) -> NDArray[np.float64]:
        cosines: NDArray[np.float64] = (self.matrix @ vector)[self.places].astype(np.float64)
        # Rounded, since the last bits depend on where in the matrix a vector lies, which differs by clone.
        return cosines.round(4)


class Matrix:
    """The vectors in memory. It outlives the index's changes, and grows by what each one adds."""

    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._empty()

    def _empty(self) -> None:
        self._hashes: Integers = np.empty(0, np.int64)
        self._lines: Vector = np.empty((0, self._dimensions), np.float32)

    def lacks(self, hashes: Integers) -> list[int]:
        if len(self._hashes) > 2 * len(hashes) + 1000:
            self._empty()  # Most are of pills that are gone.
        absent: list[int] = np.unique(hashes[~np.isin(hashes, self._hashes)]).tolist()
        return absent

    def add(self, vectors: dict[int, bytes], expected: int) -> None:
        """A text that the model failed on has no vector of the right size, and is left out."""
        vectors = {text_hash: data for text_hash, data in vectors.items() if len(data) == 2 * self._dimensions}
        used = len(self._hashes)
        if used + len(vectors) > len(self._lines):
            grown = np.empty((max(expected, used + len(vectors)) + 500, self._dimensions), np.float32)
            grown[:used] = self._lines[:used]
            self._lines = grown
        added = np.frombuffer(b"".join(vectors.values()), np.float16).reshape(-1, self._dimensions)
        self._lines[used : used + len(vectors)] = added
        self._hashes = np.concatenate([self._hashes, np.array(list(vectors), np.int64)])

    def view(self, embedder: Embedder, rows: Integers, hashes: Integers) -> Meaning | None:
        """Of those `rows` whose text has a vector here. None if there are none."""
        present = np.isin(hashes, self._hashes)
        rows, hashes = rows[present], hashes[present]
        if not len(rows):
            return None
        by_row, by_hash = rows.argsort(), self._hashes.argsort()
        places = by_hash[self._hashes[by_hash].searchsorted(hashes)]
        return Meaning(embedder, rows[by_row], places[by_row], self._lines[: len(self._hashes)])

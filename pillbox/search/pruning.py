"""Finds the best matches in a large index without scoring every text that holds a common word.

Each part of the query's score is rounded down to whole steps, for all texts at once, and the steps are added up. That
misses less than a step for each part, so only the texts within so many steps of the best need an exact score.
"""

import heapq
from bisect import bisect_right
from collections.abc import Sequence
from functools import reduce
from operator import or_

from pillbox.index import analysis, packing
from pillbox.index.connection import Connection
from pillbox.index.schema import CLASSES
from pillbox.index.tally import Bits, Tally, serials_in
from pillbox.search.scoring import K1, Scorer, Scores, longer_terms

# How many steps the best score of any part is cut into. With more, rounding takes longer and fewer texts are scored.
_STEPS = 24


class Lengths:
    """Of the texts of a packed index."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self._below: dict[int, Bits] = {}

    @classmethod
    def of(cls, db: Connection) -> "Lengths | None":
        return db.remember(cls, lambda: cls(tally) if (tally := packing.lengths(db)) else None)

    def below(self, length_class: int) -> Bits:
        if length_class not in self._below:
            self._below[length_class] = self.tally.holders ^ self.tally.at_least(length_class + 1)
        return self._below[length_class]

    def rows(self, texts: Bits) -> list[int]:
        serials = list(serials_in(texts))
        return [serial * CLASSES + length - 1 for serial, length in zip(serials, self.tally.at(serials), strict=True)]


class CommonWord:
    """What `Scorer.word` gives, times `weight`, but worked out only for the rows that are asked about."""

    def __init__(self, scorer: Scorer, lengths: Lengths, tallies: list[Tally], weight: float) -> None:
        self._norms = scorer.norms
        self._lengths = lengths
        self._weight = weight
        # By stem and as a prefix: the score that no count quite reaches, and the counts.
        self._ways = [(scorer.rarity(tally.holders.bit_count()) * (K1 + 1), tally) for tally in tallies]
        self.holders = reduce(or_, (tally.holders for tally in tallies))
        self.ceiling = weight * max(most for most, _ in self._ways)

    @classmethod
    def find(cls, scorer: Scorer, lengths: Lengths, word: str, weight: float) -> "CommonWord | None":
        db = scorer.dbs[0]
        by_stem = [(term, term) for term in analysis.stem_terms(word, scorer.languages)]
        by_prefix = [(word, word), *longer_terms(word)]
        if not any(packing.has_common(db, *terms) for terms in {*by_stem, *by_prefix}):
            return None
        counts = {terms: packing.occurrences(db, *terms) for terms in {*by_stem, *by_prefix}}
        stem, prefix = (sum(map(counts.__getitem__, way), Tally()) for way in (by_stem, by_prefix))
        ways = [stem] if stem.digits == prefix.digits else [stem, prefix]
        tallies = [present for tally in ways if (present := tally.only(lengths.tally.holders)).holders]
        return cls(scorer, lengths, tallies, weight) if tallies else None

    def __len__(self) -> int:
        return self.holders.bit_count()

    def in_steps(self, step: float) -> Tally:
        reaching = [0] * int(self.ceiling / step)
        for most, tally in self._ways:
            for count, texts in tally.by_number():
                for number in range(len(reaching)):
                    # BM25, solved for the norm.
                    greatest_norm = self._weight * most * count / ((number + 1) * step) - count
                    if not (enough := texts & self._lengths.below(bisect_right(self._norms, greatest_norm))):
                        break
                    reaching[number] |= enough
        return Tally.of_steps(reaching)

    def scores(self, rows: list[int]) -> Scores:
        best: Scores = {}
        serials = [row // CLASSES for row in rows]
        for most, tally in self._ways:
            for row, count in zip(rows, tally.at(serials), strict=True):
                if count:
                    score = self._weight * (most * count / (count + self._norms[row % CLASSES]))
                    best[row] = max(score, best.get(row, 0))
        return best


Part = Scores | CommonWord


class Estimate:
    """The sum of some parts, roughly."""

    def __init__(self, lengths: Lengths, parts: Sequence[Part]) -> None:
        self._lengths = lengths
        # In the order of `sum_of`, since the last digit of a sum depends on it.
        self._parts = sorted(filter(None, parts), key=len, reverse=True)
        step = max(max(it.values()) if isinstance(it, dict) else it.ceiling for it in self._parts) / _STEPS
        self._steps = sum((_in_steps(part, step) for part in self._parts), Tally())

    def best(self, count: int) -> Scores | None:
        """The `count` best exact scores, and any that tie with them. None if too few texts stand out."""
        least_steps = self._steps.nth_largest(count) - len(self._parts)
        if least_steps < 1:
            return None
        rows = self._lengths.rows(self._steps.at_least(least_steps))
        totals = dict.fromkeys(rows, 0.0)
        for part in self._parts:
            scores = part if isinstance(part, dict) else part.scores(rows)
            for row in totals.keys() & scores.keys():
                totals[row] += scores[row]
        least = heapq.nlargest(count, totals.values())[-1]
        return {row: score for row, score in totals.items() if score >= least}

    def __contains__(self, row: object) -> bool:
        """Whether the row has any score."""
        assert isinstance(row, int)
        return any(row in it if isinstance(it, dict) else it.holders >> row // CLASSES & 1 for it in self._parts)


def _in_steps(part: Part, step: float) -> Tally:
    if isinstance(part, dict):
        return Tally.of({row // CLASSES: int(score / step) for row, score in part.items()})
    return part.in_steps(step)

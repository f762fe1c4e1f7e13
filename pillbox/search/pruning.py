"""Finds the best matches in a large index without scoring every text that holds a common word.

Each part of the query's score is rounded down to whole steps, for all texts at once, and the steps are added up. That
misses less than a step for each part, so only the texts within so many steps of the best need an exact score.
"""

import heapq
from bisect import bisect_right
from collections.abc import Iterable
from functools import reduce
from itertools import accumulate
from operator import or_

from pillbox.index import analysis, packing
from pillbox.index.connection import Connection
from pillbox.index.schema import CLASSES
from pillbox.index.tally import Bits, Tally, serials_in
from pillbox.search.scoring import K1, Scorer, Scores, longer_terms

# How many steps the best score of any part is cut into. With more, rounding takes longer and fewer texts are scored.
_STEPS = 32


class Lengths:
    """The length class of each text in a packed index."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self._below: dict[int, Bits] = {}

    @classmethod
    def of(cls, db: Connection) -> "Lengths":
        return db.remember(cls, lambda: cls(packing.lengths(db)))

    def below(self, length_class: int) -> Bits:
        """The texts of a shorter class."""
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
        """None if no form of the word is packed, or if no text holds it any more."""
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

    def in_steps(self, step: float) -> Tally:
        """Each text's score, rounded down to whole steps."""
        by_steps = [0] * int(self.ceiling / step)
        for most, tally in self._ways:
            for count, texts in tally.by_number():
                for steps in range(len(by_steps), 0, -1):
                    # BM25, solved for the norm.
                    greatest_norm = self._weight * most * count / (steps * step) - count
                    if enough := texts & self._lengths.below(bisect_right(self._norms, greatest_norm)):
                        by_steps[steps - 1] |= enough
                        if enough == texts:
                            break
        # A text that reaches a step reaches those below it.
        return Tally.of_steps(list(accumulate(reversed(by_steps), or_))[::-1])

    def scores(self, rows: list[int]) -> Scores:
        best: Scores = {}
        serials = [row // CLASSES for row in rows]
        for most, tally in self._ways:
            for row, count in zip(rows, tally.at(serials), strict=True):
                if count:
                    score = self._weight * (most * count / (count + self._norms[row % CLASSES]))
                    best[row] = max(score, best.get(row, 0))
        return best


class ScoredPart:
    """A part that has been scored in full, since few texts have it or it is no single word."""

    def __init__(self, scores: Scores) -> None:
        self._scores = scores
        self.ceiling = max(scores.values(), default=0)
        self.holders = texts_at(scores)

    def in_steps(self, step: float) -> Tally:
        return Tally.of({row // CLASSES: int(score / step) for row, score in self._scores.items()})

    def scores(self, rows: list[int]) -> Scores:
        return {row: self._scores[row] for row in rows if row in self._scores}


class Sum:
    """What `sum_of` gives. `ceiling` is the highest of any part's, and `size` counts the parts."""

    def __init__(self, parts: Iterable["CommonWord | ScoredPart | Sum"]) -> None:
        # In the order of `sum_of`, since the last digit of a sum depends on it.
        self._parts = sorted((it for it in parts if it.holders), key=lambda it: it.holders.bit_count(), reverse=True)
        self.ceiling: float = max((part.ceiling for part in self._parts), default=0)
        self.holders: Bits = reduce(or_, (part.holders for part in self._parts), 0)
        self.size: int = sum(part.size if isinstance(part, Sum) else 1 for part in self._parts)

    def in_steps(self, step: float) -> Tally:
        return sum((part.in_steps(step) for part in self._parts), Tally())

    def scores(self, rows: list[int]) -> Scores:
        totals: Scores = {}
        for part in self._parts:
            for row, score in part.scores(rows).items():
                totals[row] = totals.get(row, 0) + score
        return totals


class Estimate:
    """The score of each `matched` text in whole steps, which tells which few of them can be among the best."""

    def __init__(self, lengths: Lengths, total: Sum, matched: Bits) -> None:
        self._lengths = lengths
        self._total = total
        self._matched = matched & total.holders
        self._steps = total.in_steps(total.ceiling / _STEPS).only(matched)

    def best(self, count: int) -> Scores:
        """The `count` best exact scores, and any that tie with them."""
        least_steps = self._steps.nth_largest(count) - self._total.size
        texts = self._steps.at_least(least_steps) if least_steps > 0 else self._matched
        scores = self._total.scores(self._lengths.rows(texts))
        least = min(heapq.nlargest(count, scores.values()), default=0)
        return {row: score for row, score in scores.items() if score >= least}

    def __contains__(self, row: object) -> bool:
        """Whether the row has any score."""
        return isinstance(row, int) and bool(self._matched >> row // CLASSES & 1)

    def __len__(self) -> int:
        return self._matched.bit_count()


def texts_at(rows: Iterable[int]) -> Bits:
    return Tally.of({row // CLASSES: 1 for row in rows}).holders

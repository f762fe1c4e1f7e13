"""Scores the texts of an index against one query, trying other spellings for a word that matches nothing."""

from collections.abc import Callable, Iterator, Mapping

from pillbox.index import analysis
from pillbox.search import parsing, widening
from pillbox.search.scoring import Scorer, Scores, sum_of

Widen = Callable[[Scorer, str], list[str]]

_IDENTIFIER_WEIGHT = 0.7


class Matching:
    """A word that `weights` lacks counts once. `widened` gains the words that were tried in a word's place."""

    def __init__(self, scorer: Scorer, query: parsing.Query, weights: Mapping[str, float]) -> None:
        self.scorer = scorer
        self.query = query
        self.weights = weights
        self.widened: dict[str, tuple[str, ...]] = {}

    def words(self) -> list[str]:
        """Those to highlight."""
        phrased = [word for phrase in self.query.phrases for word in analysis.split(phrase)[0]]
        phrased = parsing.without_stop_words(phrased, self.scorer.languages) or phrased
        return [*self.query.words, *phrased, *(word for words in self.widened.values() for word in words)]

    def scores(self) -> Scores:
        return sum_of(self._parts())

    def wider(self, widen: Widen) -> tuple[dict[str, list[str]], Scores]:
        """The words to try in place of each word, and what they find. Those that helped are for `report`."""
        words = [word for word in self.query.words if widening.can_widen(word) and word not in self.widened]
        wider = {word: widen(self.scorer, word) for word in words}
        return wider, sum_of(self._instead(others) for others in wider.values())

    def report(self, word: str, others: list[str]) -> None:
        if others:
            self.widened[word] = tuple(dict.fromkeys(others))

    def _parts(self) -> Iterator[Scores]:
        words = list(self.query.words)
        for parts in self.query.identifiers:
            yield self.scorer.bm25(self.scorer.sequence(parts), _IDENTIFIER_WEIGHT)
        for phrase in self.query.phrases:
            yield (scores := self.scorer.phrase(phrase))
            if not scores and self.query.words:
                # In a longer question, a quotation that is slightly off should still count.
                words += parsing.without_stop_words(analysis.split(phrase)[0], self.scorer.languages)
        for word in dict.fromkeys(words):
            scores = self.scorer.word(word)
            if not scores and widening.can_widen(word):
                others = widening.meant(self.scorer, word)
                scores = self._instead(others)
                self.report(word, others)
            weight = self.weights.get(word, 1)
            yield scores if weight == 1 else {row: weight * score for row, score in scores.items()}

    def _instead(self, words: list[str]) -> Scores:
        # As one term: scored apart, the rarest and least likely of them would count the most.
        return self.scorer.bm25(self.scorer.stemmed(words), widening.WEIGHT)

"""Scores the texts of an index against one query, trying other spellings for a word that matches nothing."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from pillbox.index import analysis, packing
from pillbox.search import parsing, stop_words, widening
from pillbox.search.scoring import Scorer, Scores, sum_of
from pillbox.search.snippets import Highlighter

if TYPE_CHECKING:
    from pillbox.search.pruning import Estimate

Widen = Callable[[Scorer, str], list[str]]

_IDENTIFIER_WEIGHT = 0.7
_CITATION_WEIGHT = 1.5
# More than a word, since a version's numbers are not searched for one by one.
_VERSION_WEIGHT = 1.5
# To find more of the best than this, it is quicker to score every text.
_MOST_PRUNED = 2_000
_LETTERS = re.compile(r"[^\W\d_]+")


class Matching:
    """A word that `weights` lacks counts once. `widened` gains the words that were tried in a word's place."""

    def __init__(self, scorer: Scorer, query: parsing.Query, weights: Mapping[str, float]) -> None:
        self.scorer = scorer
        self.query = query
        self.weights = weights
        self.widened: dict[str, tuple[str, ...]] = {}
        self._spellings: dict[str, str] = {}
        # The query's characters in an unspaced script, and their pairs.
        self._characters = list(filter(analysis.is_unspaced, query.words)) if query.pieces else []

    def highlighter(self) -> Highlighter:
        query = self.query
        words = [word for word in query.words if word not in self._characters]
        phrased = [word for text in query.phrases for word in analysis.split(text)[0] if not analysis.is_unspaced(word)]
        words += analysis.without_stop_words(phrased, self.scorer.languages) or phrased
        words += [run for text in query.phrases for run in analysis.unspaced_runs(text)]
        words += query.pieces
        words += [".".join(numbers) for version in query.versions for numbers in _releases(version)]
        words += [word for others in self.widened.values() for other in others for word in other.split()]
        return Highlighter(words, self.scorer.languages, query.stop_words)

    def scores(self) -> Scores:
        parts, words = self._sequences_and_words
        return self._with_ties_broken(self._with_characters(sum_of([*parts, *map(self._word, words)])))

    def best_scores(self, count: int) -> Iterator[tuple[Scores, Container[int]]]:
        """At least the `count` best `scores`, then more each time that the caller asks, and at last all of them.

        Each comes with all the rows that match, whether or not they are among those best.
        """
        if estimate := self._estimate():
            count = max(count, stop_words.TITLES_COMPARED) if self.query.stop_words else count
            while count <= _MOST_PRUNED:
                yield self._with_ties_broken(estimate.best(count)), estimate
                if count >= len(estimate):
                    return
                count *= 8
        scores = self.scores()
        yield scores, scores

    def corrected(self, text: str, is_a_word: Callable[[str], bool]) -> str:
        """The text with its typos put right, once it has been scored. A real word that the bottle lacks is no typo."""

        def correct(found: re.Match[str]) -> str:
            spelling = self._spellings.get(analysis.fold(found[0]))
            return spelling if spelling and not is_a_word(found[0]) else found[0]

        return _LETTERS.sub(correct, text) if self._spellings else text

    def wider(self, widen: Widen) -> tuple[dict[str, list[str]], Scores]:
        """The words to try in place of each word, and what they find. Those that helped are for `report`."""
        wider = {word: widen(self.scorer, word) for word in self.query.words if word not in self.widened}
        return wider, sum_of(self._instead(others) for others in wider.values())

    def report(self, word: str, others: list[str]) -> None:
        if others:
            self.widened[word] = tuple(dict.fromkeys(others))

    def _estimate(self) -> "Estimate | None":
        """None unless a single index is searched, and it has packed one of the words."""
        scorer = self.scorer
        if len(scorer.dbs) > 1 or not packing.last_packed_row(scorer.dbs[0]):
            return None
        # Imported only now, to keep a command quick in all but the largest bottles.
        from pillbox.search.pruning import CommonWord, Estimate, Lengths, ScoredPart, Sum, texts_at

        lengths = Lengths.of(scorer.dbs[0])
        parts, words = self._sequences_and_words
        common = {
            word: found
            for word in {*words, *self._characters}
            if (found := CommonWord.find(scorer, lengths, word, self.weights.get(word, 1) if word in words else 1))
        }
        if not common:
            return None
        total = Sum([*map(ScoredPart, parts), *(common.get(word) or ScoredPart(self._word(word)) for word in words)])
        matched = total.holders
        if self._characters:
            matched |= texts_at(scorer.holding_any([it for it in self.query.pieces if it not in common]))
            matched |= Sum(common[it] for it in self.query.pieces if it in common).holders
            total = Sum([total, *(common.get(word) or ScoredPart(scorer.word(word)) for word in self._characters)])
        return Estimate(lengths, total, matched) if total.holders else None

    def _with_ties_broken(self, scores: Scores) -> Scores:
        telling = len(self.query.words) + len(self.query.phrases) + len(self.query.versions)
        stop_words.break_ties(self.scorer, scores, self.query.stop_words, telling)
        return scores

    @cached_property
    def _sequences_and_words(self) -> tuple[list[Scores], list[str]]:
        """The scores of all but the single words, and those words."""
        scorer, query = self.scorer, self.query
        words = list(query.words)
        parts = [scorer.bm25(scorer.sequence(identifier), _IDENTIFIER_WEIGHT) for identifier in query.identifiers]
        for version in query.versions:
            parts += [scorer.bm25(scorer.sequence(numbers), _VERSION_WEIGHT) for numbers in _releases(version)]
        parts += [scorer.bm25(scorer.exact(term), _CITATION_WEIGHT) for term in query.citations]
        for phrase in query.phrases:
            parts.append(scores := scorer.phrase(phrase))
            if not scores and query.words:
                # In a longer question, a quotation that is slightly off should still count.
                quoted = analysis.without_stop_words(analysis.split(phrase)[0], scorer.languages)
                words += [word for word in quoted if not analysis.is_unspaced(word)]
                words += [pair for pair in analysis.split(phrase)[1] if analysis.is_unspaced(pair)]
        return parts, [word for word in dict.fromkeys(words) if word not in self._characters]

    def _with_characters(self, scores: Scores) -> Scores:
        """They add to a text that matches otherwise, or that holds a whole piece of the query."""
        if not self._characters:
            return scores
        matched = self.scorer.holding_any(self.query.pieces) | scores.keys()
        total = sum_of([scores, *map(self.scorer.word, self._characters)])
        return {row: total[row] for row in matched if row in total}

    def _word(self, word: str) -> Scores:
        scores = self.scorer.word(word) or self._what_was_meant(word)
        weight = self.weights.get(word, 1)
        return scores if weight == 1 else {row: weight * score for row, score in scores.items()}

    def _what_was_meant(self, word: str) -> Scores:
        if parts := widening.code_apart(self.scorer, word):
            self.report(word, [" ".join(parts)])
            return self.scorer.bm25(self.scorer.sequence(parts), widening.WEIGHT)
        others = widening.meant(self.scorer, word)
        if others:
            self._spellings[word] = others[0]
        others += widening.holding(self.scorer, word)
        if not others and widening.can_widen(word) and word not in self.query.joined:
            others = widening.halves(self.scorer, word)
        self.report(word, others)
        return self._instead(others)

    def _instead(self, words: list[str]) -> Scores:
        # As one term: scored apart, the rarest and least likely of them would count the most.
        return self.scorer.bm25(self.scorer.stemmed(words), widening.WEIGHT)


def _releases(version: list[str]) -> list[list[str]]:
    """1.27.3 itself, and 1.27, which its sibling releases share."""
    return [version, version[:-1]] if len(version) > 2 else [version]

"""A stop word finds nothing by itself, but it decides between close matches: `down migration` is not `up migration`.

Its postings are the longest of all, so they are not read. The word is looked for in the best matches' own text.
"""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from pillbox.index import analysis
from pillbox.search.scoring import Scorer, Scores


class _Worth(NamedTuple):
    """Next to the same word as in the query, and anywhere else."""

    beside: float
    elsewhere: float


_COMPARED = 10
# In a query of a few words, each was chosen, and many texts score alike. So more are compared, by their titles.
_SHORT_QUERY = 3
TITLES_COMPARED = 50
_MOST_STOP_WORDS = 12
# What a stop word adds, as a share of what an average word of the query has scored.
_IN_TITLE = _Worth(beside=1.5, elsewhere=0.75)
_IN_CONTENT = _Worth(beside=0.6, elsewhere=0.01)


class StopWord(NamedTuple):
    """`before` and `after` are its neighbours in the query. One that is missing, or a stop word too, is empty."""

    before: str
    text: str
    after: str


def among(words: list[str], telling: set[str]) -> list[StopWord]:
    """Those of a query's words that are not `telling`."""
    neighbours = ["", *(word if word in telling else "" for word in words), ""]
    found = [StopWord(neighbours[at], word, neighbours[at + 2]) for at, word in enumerate(words) if word not in telling]
    return list(dict.fromkeys(found))[:_MOST_STOP_WORDS]


def break_ties(scorer: Scorer, scores: Scores, stop_words: Sequence[StopWord], telling: int) -> None:
    """Raises some of the `scores`. `telling` is how many other words the query has."""
    if not stop_words or len(scores) < 2:
        return
    length = telling + len(stop_words)
    # Ties go in together, so that the rows' order never decides between them.
    top = heapq.nlargest(TITLES_COMPARED if length <= _SHORT_QUERY else _COMPARED, scores.values())
    least, least_for_content = top[-1], top[:_COMPARED][-1]
    best = {row: score for row, score in scores.items() if score >= least}
    titles = scorer.texts("title", best)
    contents = scorer.texts("content", [row for row, score in best.items() if score >= least_for_content])
    for word in stop_words:
        alone, beside = f" {word.text} ", _with_neighbours(word, scorer.languages)
        shares = _shares(contents, alone, beside, _IN_CONTENT) | _shares(titles, alone, beside, _IN_TITLE)
        # A word such as "the", which nearly all of them have, tells them apart least.
        rarity = (len(best) - len(shares) + 1) / len(best)
        for row, share in shares.items():
            scores[row] += best[row] * share * rarity / length


def _with_neighbours(word: StopWord, languages: list[str]) -> list[str]:
    phrases = []
    if word.before:
        phrases.append(f" {word.before} {word.text} ")
    if word.after:
        phrases.append(f" {word.text} {analysis.common_start(word.after, languages)}")
    return phrases


def _shares(texts: dict[int, str], alone: str, beside: list[str], worth: _Worth) -> dict[int, float]:
    return {
        row: worth.beside if any(phrase in text for phrase in beside) else worth.elsewhere
        for row, text in texts.items()
        if alone in text
    }

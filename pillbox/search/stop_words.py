"""A stop word finds nothing by itself, but it decides between close matches: `down migration` is not `up migration`.

Its postings are the longest of all, so they are not read. The word is looked for in the best matches' own text.
"""

import heapq
from typing import NamedTuple

from pillbox.index import analysis
from pillbox.search.scoring import Scorer, Scores

# In a query of a few words, each was chosen, and many texts score alike.
_SHORT_QUERY = 3
_COMPARED_FOR_SHORT = 200
_COMPARED = 20
_MOST_STOP_WORDS = 12
# What a stop word adds, as a share of what an average word of the query has scored.
_BESIDE_IN_TITLE = 1.5
_IN_TITLE = 0.75
_BESIDE_IN_CONTENT = 0.6
_IN_CONTENT = 0.01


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


def break_ties(scorer: Scorer, scores: Scores, stop_words: list[StopWord], telling: int) -> Scores:
    """`telling` is how many other words the query has."""
    if not stop_words or len(scores) < 2:
        return scores
    length = telling + len(stop_words)
    # Ties go in together, so that the rows' order never decides between them.
    least = heapq.nlargest(_COMPARED_FOR_SHORT if length <= _SHORT_QUERY else _COMPARED, scores.values())[-1]
    texts = scorer.texts([row for row, score in scores.items() if score >= least])
    raised = scores.copy()
    for word in stop_words:
        alone, beside = f" {word.text} ", _with_neighbours(word, scorer.languages)
        shares = {row: share for row, text in texts.items() if (share := _share(alone, beside, *text))}
        # A word such as "the", which nearly all of them have, tells them apart least.
        rarity = (len(texts) - len(shares) + 1) / len(texts)
        for row, share in shares.items():
            raised[row] += scores[row] * share * rarity / length
    return raised


def _with_neighbours(word: StopWord, languages: list[str]) -> list[str]:
    phrases = []
    if word.before:
        phrases.append(f" {word.before} {word.text} ")
    if word.after:
        phrases.append(f" {word.text} {analysis.common_start(word.after, languages)}")
    return phrases


def _share(alone: str, beside: list[str], title: str, content: str) -> float:
    if alone in title:
        return _BESIDE_IN_TITLE if any(phrase in title for phrase in beside) else _IN_TITLE
    if alone in content:
        return _BESIDE_IN_CONTENT if any(phrase in content for phrase in beside) else _IN_CONTENT
    return 0.0

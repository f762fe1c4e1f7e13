"""Words of the bottle that a query's word may have meant: its right spelling, or its long form."""

from pillbox.index import analysis
from pillbox.index.connection import Connection
from pillbox.search import compounds
from pillbox.search.scoring import Scorer

WEIGHT = 0.8
_ALIKE = 0.85
_TYPOS = 3
_LONG_FORMS = 20


def can_widen(word: str) -> bool:
    return len(word) >= 4 and word.isalpha() and not analysis.is_unspaced(word)


def meant(scorer: Scorer, word: str) -> list[str]:
    """For a word that matches nothing. One that has long forms is short for them, not a shorter word mistyped."""
    if not can_widen(word):
        return []
    longer = long_forms(scorer, word)
    return [each for each in typos(scorer, word) if not (longer and word.startswith(each))] + longer


def typos(scorer: Scorer, word: str) -> list[str]:
    """The commonest words within one edit, or within two of a long word."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    edits = 2 if len(word) >= 8 else 1
    words = _of_length(scorer, len(word) - edits, len(word) + edits)
    near = process.extract(word, words, scorer=OSA.distance, score_cutoff=edits, limit=None)
    ranked = sorted((distance, -len(scorer.exact(found)), found) for found, distance, _ in near)
    return [found for _, count, found in ranked if count][:_TYPOS]


def long_forms(scorer: Scorer, word: str) -> list[str]:
    """`authn` to `authentication`: the same start, the same letters in order, and alike overall."""
    if not can_widen(word):
        return []
    query = "SELECT word FROM words WHERE word > ? AND word < ? AND word GLOB ?"
    longer = scorer.words(query, word[:3], word[:3] + "\U0010ffff", word[:3] + "*" + "*".join(word[3:20]) + "*")
    return _alike(scorer, word, [each for each in longer if not each.startswith(word)], _LONG_FORMS)


def last_resort(scorer: Scorer, word: str) -> list[str]:
    """For a search that has found nothing: the compounds that hold the word, or else any words that look like it."""
    found = compounds.holding(scorer, word)
    if found or not can_widen(word):
        return found
    return _alike(scorer, word, _of_length(scorer, 4, 3 * len(word)), _TYPOS)


def _alike(scorer: Scorer, word: str, words: list[str], most: int) -> list[str]:
    if not words:
        return []
    from rapidfuzz import process
    from rapidfuzz.distance import JaroWinkler

    alike = process.extract(word, words, scorer=JaroWinkler.similarity, score_cutoff=_ALIKE, limit=None)
    chosen: list[str] = []
    for _, found in sorted((-likeness, found) for found, likeness, _ in alike):
        if len(chosen) < most and found != word and scorer.exact(found):
            chosen.append(found)
    return chosen


def _of_length(scorer: Scorer, shortest: int, longest: int) -> list[str]:
    def load(db: Connection, length: int) -> list[str]:
        query = "SELECT group_concat(word, ' ') FROM words WHERE length(word) = ?"
        return db.remember(("words", length), lambda: (db.value(query, length) or "").split())

    words: list[str] = []
    for length in range(shortest, min(longest, 64) + 1):
        for db in scorer.dbs:
            words += load(db, length)
    return words if len(scorer.dbs) == 1 else list(dict.fromkeys(words))

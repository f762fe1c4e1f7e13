"""BM25 over FTS5's postings.

FTS5's own bm25() fixes the constants, gives no weight to a term in half of a small bottle, and reads a row for
each match. So a term's postings are read as one JSON list, and scored here.
"""

import json
import math
import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from pillbox.index import analysis
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.schema import CLASS_STEP, CLASSES, FIRST_CHARACTER, LAST_CHARACTER

# A pill's row for each time that it holds a term.
Postings = list[int]
# By row.
Scores = dict[int, float]

K1 = 1.2
B = 0.75
# Where several indexes are scored as one, each one's rows are raised by a multiple of this.
ROWS_APART = CLASSES << 32
_SHORTEST_PREFIX = 3
# How many scores are kept between searches, at 16 bytes each, and how many of them a word itself costs.
_KEPT = 200_000
_COST_OF_WORD = 25


class Scorer:
    """Scores terms. It holds until the index is next written. A bottle counts as having `at_least` pills.

    Several indexes are scored as if they were one, since how rare a word is depends on all the pills.
    """

    def __init__(self, dbs: Sequence[Connection], at_least: int = 0) -> None:
        self.dbs = dbs
        totals = [row for db in dbs for row in db.execute("SELECT * FROM totals WHERE pills > 0 ORDER BY language")]
        by_language: Counter[str] = Counter()
        for language, pills, _ in totals:
            by_language[language] += pills
        count = by_language.total()
        self.pills: int = max(count, at_least)
        self.languages = [language for language, _ in by_language.most_common()]
        average = max(1, sum(length for _, _, length in totals) / max(count, 1))
        self.norms = [K1 * (1 - B + B * CLASS_STEP**step / average) for step in range(CLASSES)]
        self._words: dict[str, tuple[array[int], array[float]]] = {}
        self._kept = 0
        self._absent: set[str] = set()

    @classmethod
    def of(cls, db: Connection, at_least: int = 0) -> "Scorer":
        return db.remember((cls, at_least), lambda: cls([db], at_least))

    def words(self, query: str, *parameters: object) -> list[str]:
        """What a query on the table `words` gives."""
        return list(dict.fromkeys(word for db in self.dbs for word in db.column(query, *parameters)))

    def holders(self, terms: Iterable[str]) -> Counter[str]:
        """How many pills hold each term."""
        asked = set(terms)
        listed = json_list(asked)
        found: Counter[str] = Counter()
        for db in self.dbs:
            found.update(dict(db.execute(f"SELECT term, doc FROM vocabulary WHERE term {IN_LIST}", (listed,))))
        # Scoring comes next, and most forms of most words are in no pill.
        self._absent = asked - found.keys()
        return found

    def exact(self, term: str) -> Postings:
        if term in self._absent:
            return []
        return self._read("SELECT json_group_array(doc) FROM postings WHERE term = ?", term)

    def stemmed(self, words: Iterable[str]) -> Postings:
        terms = {term for word in words for term in analysis.stem_terms(word, self.languages)}
        return [row for term in terms for row in self.exact(term)]

    def word(self, word: str) -> Scores:
        """The better of the word's stem and the word as a prefix."""
        # Common words have the longest postings, and are also those that are asked for again.
        if kept := self._words.pop(word, None):
            self._words[word] = kept
            return dict(zip(*kept, strict=True))
        scores = self._score_word(word)
        self._kept += len(scores) + _COST_OF_WORD
        while self._kept > _KEPT and self._words:
            rows, _ = self._words.pop(next(iter(self._words)))
            self._kept -= len(rows) + _COST_OF_WORD
        self._words[word] = array("q", list(scores)), array("d", list(scores.values()))
        return scores

    def _score_word(self, word: str) -> Scores:
        stems = analysis.stem_terms(word, self.languages)
        postings = {term: self.exact(term) for term in {word, *stems}}
        by_stem: Postings = []
        for term in stems:
            by_stem += postings[term]
        by_prefix = postings[word]
        for first, last in longer_terms(word):
            longer = "SELECT json_group_array(doc) FROM postings WHERE term >= ? AND term <= ?"
            by_prefix = by_prefix + self._read(longer, first, last)
        if len(by_prefix) == len(by_stem) and sorted(by_prefix) == sorted(by_stem):
            return self.bm25(by_stem)
        return best_of(self.bm25(by_stem), self.bm25(by_prefix))

    def sequence(self, words: list[str]) -> Postings:
        """The rows with these words in order: twice, if that is in the title or in `when`."""
        query = "SELECT json_group_array(rowid) FROM terms WHERE terms MATCH ?"
        phrase = " ".join(words)
        anywhere = self._read(query, f'{{title content cues}}: "{phrase}"')
        return anywhere + self._read(query, f'{{title cues}}: "{phrase}"')

    def holding_any(self, pieces: Sequence[str]) -> set[int]:
        """The rows with one of these runs of an unspaced script."""
        # Characters and their pairs are terms of their own, and have just been scored.
        rows: set[int] = set().union(*(self.word(piece) for piece in pieces if len(piece) <= 2))
        if longer := " OR ".join(f'"{" ".join(piece)}"' for piece in pieces if len(piece) > 2):
            rows.update(self._read("SELECT json_group_array(rowid) FROM terms WHERE terms MATCH ?", longer))
        return rows

    def texts(self, column: Literal["title", "content"], rows: Collection[int]) -> dict[int, str]:
        """The words of each row's title or content, with a space on each side of each word."""
        select = f"SELECT rowid + ?, ' ' || {column} || ' ' FROM terms WHERE rowid {IN_LIST}"
        found: dict[int, str] = {}
        for place, db in enumerate(self.dbs):
            own = json_list(row % ROWS_APART for row in rows if row // ROWS_APART == place)
            found.update(db.execute(select, (place * ROWS_APART, own)))
        return found

    def phrase(self, text: str) -> Scores:
        """Whatever the case, though that decides whether `GitHub` was indexed as one word or two."""
        words, whole = analysis.split(text)[0], analysis.split(text.lower())[0]
        rows = self.sequence(words)
        letters = "".join(words)
        spelled = re.compile(f"(?<!\\S){' *'.join(map(re.escape, letters))}(?!\\S)")
        for place, db in enumerate(self.dbs):
            first = place * ROWS_APART
            others = db.execute(
                "SELECT rowid, title || ' | ' || content || ' | ' || cues AS text FROM terms WHERE terms MATCH ?"
                f" AND rowid NOT {IN_LIST} AND instr(replace(text, ' ', ''), ?)",
                (" ".join(f'"{word}"' for word in whole), json_list(row - first for row in rows), letters),
            )
            rows += [first + row for row, text in others if spelled.search(text)]
        return self.bm25(rows, math.sqrt(len(whole)))

    def rarity(self, holders: int) -> float:
        """The inverse document frequency of a term that this many pills hold."""
        return math.log(1 + (self.pills - holders + 0.5) / (holders + 0.5))

    def bm25(self, postings: Postings, weight: float = 1.0) -> Scores:
        counts = Counter(postings)
        most, norms = weight * self.rarity(len(counts)) * (K1 + 1), self.norms
        return {row: most * count / (count + norms[row % CLASSES]) for row, count in counts.items()}

    def _read(self, query: str, *parameters: str) -> Postings:
        postings: Postings = json.loads(self.dbs[0].value(query, *parameters))
        for place, db in enumerate(self.dbs[1:], 1):
            postings += [place * ROWS_APART + row for row in json.loads(db.value(query, *parameters))]
        return postings


def longer_terms(word: str) -> list[tuple[str, str]]:
    """The first and the last term that the word could be the start of. A very short word is no prefix."""
    return [(word + FIRST_CHARACTER, word + LAST_CHARACTER)] if len(word) >= _SHORTEST_PREFIX else []


def by_index(scores: Scores, count: int) -> list[Scores]:
    """The scores of each of `count` indexes, under its own rows."""
    if count == 1:
        return [scores]
    parts: list[Scores] = [{} for _ in range(count)]
    for row, score in scores.items():
        parts[row // ROWS_APART][row % ROWS_APART] = score
    return parts


def sum_of(parts: Iterable[Scores]) -> Scores:
    # The largest is copied, which is quick, and only the rows that two parts share are added one by one.
    largest, *others = sorted(parts, key=len, reverse=True) or [{}]
    total = largest.copy()
    for part in others:
        sums = {row: total[row] + part[row] for row in part.keys() & total.keys()}
        total |= part
        total |= sums
    return total


def best_of(*parts: Scores) -> Scores:
    largest, *others = sorted(parts, key=len, reverse=True)
    best = largest.copy()
    for part in others:
        best.update({row: score for row, score in part.items() if row not in best or score > best[row]})
    return best

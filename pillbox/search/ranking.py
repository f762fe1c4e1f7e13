"""From a query to a page of hits."""

import heapq
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from pillbox.index import files, pills
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.filters import Filters
from pillbox.index.snapshot import Snapshot, query
from pillbox.model import Hit, Results
from pillbox.search import parsing, weighing, widening
from pillbox.search.matching import Matching, Widen
from pillbox.search.scoring import Scorer, Scores
from pillbox.search.snippets import Highlighter, opening

if TYPE_CHECKING:
    from pillbox.search.semantic.engine import Semantic
    from pillbox.search.semantic.meaning import Meaning

# A longer query is a whole issue or a traceback. Only its most telling words are searched for, and none is widened.
_LONG_TEXT = 2_000
_TELLING_WORDS = 60


class _Match(NamedTuple):
    """Sorts by score, then by age. Nothing depends on the order of indexing, so all clones agree."""

    score: float
    created: str
    id: str
    path: str
    row: int
    successor_of: str


@query
def search(
    index: Snapshot, text: str, filters: Filters, limit: int, offset: int, semantic: "Semantic | None"
) -> Results:
    ranking = _Ranking(index.db, text, filters, wanted=offset + limit + 1)
    matches = ranking.matches(semantic.meaning(index) if semantic else None)[offset:]
    found = pills.at_rows(index, [match.row for match in matches[:limit]])
    highlighter = Highlighter(ranking.matching.words(), ranking.scorer.languages)
    return Results(
        hits=tuple(highlighter.hit(pill, match.successor_of) for pill, match in zip(found, matches, strict=False)),
        next_offset=offset + limit if len(matches) > limit else None,
        widened=ranking.matching.widened,
        problems=files.problems(index),
    )


def listing(index: Snapshot, filters: Filters, limit: int, offset: int) -> Results:
    """The answer to a search with no query."""
    found = pills.newest(index, filters, limit + 1, offset)
    return Results(
        hits=tuple(Hit(pill=pill, snippet=opening(pill.content)) for pill in found[:limit]),
        next_offset=offset + limit if len(found) > limit else None,
        problems=files.problems(index),
    )


class _Ranking:
    def __init__(self, db: Connection, text: str, filters: Filters, wanted: int) -> None:
        self.db = db
        self.text = text
        self.filters = filters
        self.wanted = wanted
        self.scorer = Scorer.of(db)
        if len(text) > _LONG_TEXT:
            weights = {word.text: word.weight for word in weighing.most_telling(self.scorer, text, _TELLING_WORDS)}
            self.matching = Matching(self.scorer, parsing.Query(list(weights), [], []), weights)
        else:
            self.matching = Matching(self.scorer, parsing.parse(text, self.scorer.languages), {})
        self._found: dict[int, _Match] = {}

    def matches(self, meaning: "Meaning | None") -> list[_Match]:
        scores = self.matching.scores()
        # A query that is only a phrase asks for those very words.
        self._take(meaning.blend(self.text, scores) if meaning and self.matching.query.words else scores)
        if self.matching.weights:
            return list(self._found.values())
        if len(self._found) < self.wanted:
            self._fill(widening.long_forms)
        if not self._found:
            self._fill(widening.lookalikes)
        return list(self._found.values())

    def _fill(self, widen: Widen) -> None:
        """Add what the wider words find, after the matches so far."""
        wider, scores = self.matching.wider(widen)
        before = set(self._found)
        self._take(scores)
        if len(self._found) > len(before):
            for word, others in wider.items():
                self.matching.report(word, [other for other in others if set(self.scorer.exact(other)) - before])

    def _take(self, scores: Scores) -> None:
        """Move the best of `scores` that pass the filters into the matches, until there are enough."""
        size = self.wanted + 5
        taken_down_to = float("inf")
        while len(self._found) < self.wanted and scores:
            # Ties go in together, so that the rows' order never decides between them.
            least = heapq.nlargest(size, scores.values())[-1]
            batch = {row: score for row, score in scores.items() if score >= least and score < taken_down_to}
            for match in sorted(self._admit(batch), reverse=True):
                self._found.setdefault(match.row, match)
            if size >= len(scores):
                break
            taken_down_to, size = least, size * 8

    def _admit(self, scores: Scores) -> Iterator[_Match]:
        condition, parameters = self.filters.condition(lead=False)
        listed = json_list(scores)
        for row, created, id, path in self.db.execute(
            f"SELECT row, created, id, path FROM pills WHERE row {IN_LIST} AND {condition}", [listed, *parameters]
        ):
            yield _Match(scores[row], created, id, path, row, "")
        if self.filters.state == "live":
            for old_row, old_id, row, created, id, path in self.db.execute(
                "SELECT old_row, old_id, row, created, id, path FROM"
                " (SELECT row AS old_row, id AS old_id, successor FROM pills CROSS JOIN successors USING (id)"
                f" WHERE row {IN_LIST}) CROSS JOIN pills ON id = successor WHERE {condition}",
                [listed, *parameters],
            ):
                yield _Match(scores[old_row], created, id, path, row, old_id)

"""From a query to a page of hits."""

import heapq
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from pillbox.format import names
from pillbox.format.dates import write_time
from pillbox.index import pills
from pillbox.index.connection import IN_LIST, json_list
from pillbox.index.filters import Filters
from pillbox.index.snapshot import Snapshot, query, unguarded
from pillbox.model import Hit, Pill, Results
from pillbox.search import parsing, weighing, widening
from pillbox.search.matching import Matching, Widen
from pillbox.search.scoring import ROWS_APART, Scorer, Scores, by_index
from pillbox.search.snippets import opening

if TYPE_CHECKING:
    from pillbox.search.semantic.engine import Semantic

# A longer query is a whole issue or a traceback. Only its most telling words are searched for, and none is widened.
_LONG_TEXT = 2_000
_TELLING_WORDS = 60
# A few more are looked at than are wanted, since the filters may refuse some.
_SPARE = 5

T = TypeVar("T")


class Searched(NamedTuple):
    """One index of a search, and which of its pills may be returned."""

    snapshot: Snapshot
    filters: Filters
    semantic: "Semantic | None" = None


class Page(NamedTuple):
    """`sources` has, for each hit, the place of its index among those that were searched."""

    results: Results
    sources: list[int]


class _Match(NamedTuple):
    """They rank by score, then by age. Nothing depends on the order of indexing, so all clones agree."""

    score: float
    created: str
    id: str
    path: str
    version: str
    row: int
    successor_of: str


def search(searched: Sequence[Searched], text: str, limit: int, offset: int, shown_whole: int = -1) -> Page:
    """Best match first, as if all the pills were in one index. With no text, newest first.

    A pill of up to `shown_whole` characters needs no snippet.
    """
    if not text:
        return _listing(searched, limit, offset)
    return _recovering(searched, lambda some: _page(some, text, limit, offset, shown_whole))


def those_with_matches(searched: Sequence[Searched], text: str) -> list[bool]:
    """A word that any of them has is not taken for a misspelling in the others."""
    if not text:
        return [bool(pills.newest(each.snapshot, each.filters, 1)) for each in searched]

    def look(some: Sequence[Searched]) -> list[bool]:
        ranking = _Ranking(some, text, 1)
        parts = by_index(ranking.matching.scores(), len(some))
        return [next(ranking.admitted(place, part), None) is not None for place, part in enumerate(parts)]

    return _recovering(searched, look)


def _recovering(searched: Sequence[Searched], work: Callable[[Sequence[Searched]], T]) -> T:
    """If several indexes fail together, each is tried alone, which rebuilds the damaged one."""
    if len(searched) == 1:
        return query(lambda _: work(searched))(searched[0].snapshot)
    with suppress(Exception), unguarded(each.snapshot for each in searched):
        return work(searched)
    for each in searched:
        _recovering([each], work)
    with unguarded(each.snapshot for each in searched):
        return work(searched)


def _page(searched: Sequence[Searched], text: str, limit: int, offset: int, shown_whole: int) -> Page:
    ranking = _Ranking(searched, text, wanted=offset + limit + 1)
    matches = ranking.matches()[offset:]
    rows = [match.row for match in matches[:limit]]
    found: dict[int, Pill] = {}
    for place in {row // ROWS_APART for row in rows}:
        own = [row for row in rows if row // ROWS_APART == place]
        found |= zip(own, pills.at_rows(searched[place].snapshot, [row % ROWS_APART for row in own]), strict=True)
    highlighter = ranking.matching.highlighter()

    def hit(pill: Pill, successor_of: str) -> Hit:
        if len(pill.content) <= shown_whole:
            return Hit(pill=pill, snippet="", successor_of=successor_of or None)
        return highlighter.hit(pill, successor_of)

    results = Results(
        hits=tuple(hit(found[match.row], match.successor_of) for match in matches[:limit]),
        next_offset=offset + limit if len(matches) > limit else None,
        widened=ranking.matching.widened,
    )
    return Page(results, [row // ROWS_APART for row in rows])


def _listing(searched: Sequence[Searched], limit: int, offset: int) -> Page:
    if len(searched) == 1:
        found = [(pill, 0) for pill in pills.newest(searched[0].snapshot, searched[0].filters, limit + 1, offset)]
    else:
        found = [
            (pill, place)
            for place, each in enumerate(searched)
            for pill in pills.newest(each.snapshot, each.filters, offset + limit + 1)
        ]
        found.sort(key=lambda pair: (write_time(pair[0].created) if pair[0].created else "", pair[0].id), reverse=True)
        found = list({(pill.id, pill.version): (pill, place) for pill, place in found[::-1]}.values())[::-1][offset:]
    results = Results(
        hits=tuple(Hit(pill=pill, snippet=opening(pill.content)) for pill, _ in found[:limit]),
        next_offset=offset + limit if len(found) > limit else None,
    )
    return Page(results, [place for _, place in found[:limit]])


class _Ranking:
    def __init__(self, searched: Sequence[Searched], text: str, wanted: int) -> None:
        self.searched = searched
        self.text = text
        self.wanted = wanted
        dbs = [each.snapshot.db for each in searched]
        self.scorer = Scorer.of(dbs[0]) if len(dbs) == 1 else Scorer(dbs)
        if len(text) > _LONG_TEXT:
            weights = {word.text: word.weight for word in weighing.most_telling(self.scorer, text, _TELLING_WORDS)}
            self.matching = Matching(self.scorer, parsing.Query(list(weights), [], []), weights)
        else:
            self.matching = Matching(self.scorer, parsing.parse(text, self.scorer.languages), {})
        # By path and version, so that a pill which two clones or work trees share is found once, in the first.
        self._found: dict[tuple[str, str], _Match] = {}

    def matches(self) -> list[_Match]:
        self._take_the_pills_named()
        for scores, matching_rows in self._best_scores():
            self._take(scores, matching_rows)
            if len(self._found) >= self.wanted:
                break
        if self.matching.weights:
            return list(self._found.values())
        if len(self._found) < self.wanted:
            self._fill(widening.long_forms)
        if not self._found:
            self._fill(widening.last_resort)
        return list(self._found.values())

    def _take_the_pills_named(self) -> None:
        """A query that is an id finds that pill first, and then those that mention it."""
        id = self.text.strip("[]`'\" ").lower()
        if names.ID.fullmatch(id):
            for place, db in enumerate(self.scorer.dbs):
                rows = db.column("SELECT row FROM pills WHERE id = ?", id)
                self._take({place * ROWS_APART + row: 1.0 for row in rows})

    def _best_scores(self) -> Iterable[tuple[Scores, Container[int]]]:
        meanings = [each.semantic.meaning(each.snapshot) if each.semantic else None for each in self.searched]
        # A query that is only a phrase or a version asks for those very words.
        if not any(meanings) or not self.matching.query.words:
            return self.matching.best_scores(self.wanted + _SPARE)
        scores = self.matching.scores()
        best = max(scores.values(), default=1.0)
        blended: Scores = {}
        for place, (meaning, part) in enumerate(zip(meanings, by_index(scores, len(meanings)), strict=True)):
            if meaning:
                part = meaning.blend(self.matching.corrected(self.text, meaning.embedder.knows), part, best)
            else:
                part = {row: score / best for row, score in part.items()}
            blended |= {place * ROWS_APART + row: score for row, score in part.items()} if place else part
        return [(blended, blended)]

    def _fill(self, widen: Widen) -> None:
        """Add what the wider words find, after the matches so far."""
        wider, scores = self.matching.wider(widen)
        before = {match.row for match in self._found.values()}
        self._take(scores)
        if len(self._found) > len(before):
            for word, others in wider.items():
                self.matching.report(word, [other for other in others if set(self.scorer.exact(other)) - before])

    def _take(self, scores: Scores, matching_rows: Container[int] = ()) -> None:
        """Move the best of `scores` that pass the filters into the matches, until there are enough.

        Where `scores` has only the best, `matching_rows` has every row that matches.
        """
        size = self.wanted + _SPARE
        taken_down_to = float("inf")
        while len(self._found) < self.wanted and scores:
            # Ties go in together, so that the rows' order never decides between them.
            least = heapq.nlargest(size, scores.values())[-1]
            batch = {row: score for row, score in scores.items() if score >= least and score < taken_down_to}
            parts = enumerate(by_index(batch, len(self.searched)))
            admitted = [match for place, part in parts if part for match in self.admitted(place, part)]
            for match in sorted(admitted, key=lambda it: (it.score, it.created, it.id, it.path), reverse=True):
                # A successor that matches too keeps the better rank, but is not there in another's place.
                matches_too = match.successor_of and (match.row in scores or match.row in matching_rows)
                found = match._replace(successor_of="") if matches_too else match
                self._found.setdefault((match.path, match.version), found)
            if size >= len(scores):
                break
            taken_down_to, size = least, size * 8

    def admitted(self, place: int, scores: Scores) -> Iterator[_Match]:
        """Those of one index's `scores` that pass its filters."""
        db, filters, first = self.scorer.dbs[place], self.searched[place].filters, place * ROWS_APART
        condition, parameters = filters.condition(lead=False)
        listed = json_list(scores)
        for row, created, id, path, version in db.execute(
            f"SELECT row, created, id, path, digest FROM pills WHERE row {IN_LIST} AND {condition}",
            [listed, *parameters],
        ).fetchall():
            yield _Match(scores[row], created, id, path, version, first + row, "")
        if filters.state == "live":
            for old_row, old_id, row, created, id, path, version in db.execute(
                "SELECT old_row, old_id, row, created, id, path, digest FROM"
                " (SELECT row AS old_row, id AS old_id, successor FROM pills CROSS JOIN successors USING (id)"
                f" WHERE row {IN_LIST}) CROSS JOIN pills ON id = successor WHERE {condition}",
                [listed, *parameters],
            ).fetchall():
                yield _Match(scores[old_row], created, id, path, version, first + row, old_id)

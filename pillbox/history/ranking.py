"""From a question, a whole issue or a traceback to the commits that bear on it."""

import heapq
import re
from typing import NamedTuple

from pillbox.history import commits
from pillbox.history.commits import Indexed
from pillbox.index import analysis
from pillbox.index.connection import Connection
from pillbox.search import parsing, weighing, widening
from pillbox.search.matching import Matching
from pillbox.search.scoring import Scorer, Scores

# How many are ranked, which is also how many vote for files.
BEST = 100
_LONGEST_QUESTION = 200
_TELLING_WORDS = 60
# An issue's title counts as if it stood this many more times in the text.
_TITLE_REPEATS = 15
_MERGE_WEIGHT = 0.7
_REVERTED_WEIGHT = 1.25
_MOST_OF_BOTS = 3


class Scored(NamedTuple):
    commit: Indexed
    score: float


class Question:
    """A short one is searched for as among pills. Of a longer text, the most telling words are."""

    def __init__(self, db: Connection, text: str) -> None:
        self.text = text
        self._db = db
        scorer = Scorer.of(db)
        self._is_short = len(text) <= _LONGEST_QUESTION and "\n" not in text
        title = _title(text)
        words = weighing.weigh(scorer, f"{title}\n" * _TITLE_REPEATS + text)
        # By stem: how much it says about the text.
        self.importance = {analysis.stem(it.text): it.weight * scorer.rarity(it.holders) for it in words}
        if self._is_short:
            self.matching = Matching(scorer, parsing.parse(text, scorer.languages), {})
            return
        known = sorted((it for it in words if it.holders), key=lambda it: -self.importance[analysis.stem(it.text)])
        # A word of the title that no commit has may be misspelt. One in the body is more likely a name.
        in_title = set(analysis.split(title)[0])
        unknown = [word for word in words if not word.holders and word.text in in_title]
        weights = {word.text: word.weight for word in (*known[:_TELLING_WORDS], *unknown)}
        self.matching = Matching(scorer, parsing.Query(list(weights), [], []), weights)

    def best(self, among: set[int] | None = None) -> list[Scored]:
        """Bots' commits are given only where nobody else's match."""
        scores = self._scores()
        if among is not None:
            scores = {row: score for row, score in scores.items() if row in among}
        bots = commits.rows_of_bots(self._db)
        of_people = {row: score for row, score in scores.items() if row not in bots} if bots else scores
        ranked = self._ranked(of_people or scores)
        return ranked if of_people else ranked[:_MOST_OF_BOTS]

    def _scores(self) -> Scores:
        scores = self.matching.scores()
        if re.fullmatch(r"[0-9a-f]{7,64}", self.text):
            # The commit with this id leads those that mention it.
            top = 2 * max(scores.values(), default=1)
            return scores | {commit.row: top for commit in commits.with_id_starting(self._db, self.text)}
        if scores or not self._is_short:
            return scores
        wider, scores = self.matching.wider(widening.last_resort)
        for word, others in wider.items():
            self.matching.report(word, others)
        return scores

    def _ranked(self, scores: Scores) -> list[Scored]:
        if not scores:
            return []
        # Ties go in together, so that the order of indexing never decides between them.
        least = heapq.nlargest(2 * BEST, scores.values())[-1]
        reverted = commits.reverts_in_force(self._db)
        found = []
        for commit in commits.at_rows(self._db, (row for row, score in scores.items() if score >= least)):
            weight = _MERGE_WEIGHT if commit.is_merge else _REVERTED_WEIGHT if commit.id in reverted else 1
            found.append(Scored(commit, weight * scores[commit.row]))
        found.sort(key=lambda it: (it.score, it.commit.moment), reverse=True)
        return without_repeats(found)[:BEST]


def without_repeats(found: list[Scored]) -> list[Scored]:
    """A cherry-pick repeats its original, and a merge the commit whose title it has."""
    headlines = {commit.headline for commit, _ in found if not commit.is_merge}
    firsts: dict[object, Scored] = {}
    for scored in found:
        commit = scored.commit
        if not (commit.is_merge and commit.headline in headlines):
            firsts.setdefault((commit.headline, commit.written, commit.files), scored)
    return list(firsts.values())


def _title(text: str) -> str:
    """The first line, or the last of a Python traceback, which is its error."""
    lines = text.split("\n")
    return lines[-1 if lines[0].startswith("Traceback (") else 0][:_LONGEST_QUESTION]

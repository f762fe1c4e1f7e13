"""How alike two pills are, and the hint for a writer that a new pill may be meant to replace another."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from pillbox.index import analysis, pills
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.snapshot import Snapshot, query
from pillbox.model import Pill

if TYPE_CHECKING:
    from pillbox.search.semantic.engine import Semantic

TERMS = "SELECT row, terms.title || ' ' || terms.content, language FROM pills JOIN terms ON terms.rowid = row"

_TITLES_ALIKE = 0.5
_TEXTS_ALIKE = 0.45
# A word in this many pills says little, and reading them all would slow a store down.
_COMMON = 100


@query
def similar(index: Snapshot, pill: Pill, semantic: "Semantic", most: int = 3) -> list[Pill]:
    """Live pills that this one may be meant to replace."""
    db = index.db
    terms = analysis.analyse(pill.title, pill.content[:3000])
    title = stems(terms.title, terms.language)
    whole = stems(f"{terms.title} {terms.content}", terms.language)
    meaning = semantic.meaning(index)
    close = meaning.neighbours(db.value("SELECT row FROM pills WHERE path = ?", pill.path) or 0) if meaning else {}
    ranked = []
    for row, other_title, other_content, language in db.execute(
        "SELECT row, terms.title, terms.content, language FROM pills JOIN terms ON terms.rowid = row"
        f" WHERE row {IN_LIST} AND +state = 'live' AND id != ?",
        (json_list([*_candidates(db, terms), *close]), pill.id),
    ):
        titles = dice(title, stems(other_title, language))
        texts = dice(whole, stems(f"{other_title} {other_content[:3000]}", language))
        if row in close or texts >= _TEXTS_ALIKE or (titles >= _TITLES_ALIKE and titles + texts >= 0.75):
            ranked.append((titles + texts + close.get(row, 0), row))
    return pills.at_rows(index, [row for _, row in sorted(ranked, reverse=True)[:most]])


def _candidates(db: Connection, terms: analysis.Terms) -> list[int]:
    stop_words = analysis.stop_words(terms.language)
    title = [word for word in dict.fromkeys(terms.title.split()) if word not in stop_words][:8]
    content = sorted(set(terms.content.split()) - stop_words - set(title), key=lambda word: (-len(word), word))
    votes: Counter[int] = Counter()
    for rows in holders(db, title + content[:6]):
        if len(rows) < _COMMON:
            votes.update(rows)
    rows = [row for row, _ in votes.most_common(7)]
    if title:
        match = "title: (" + " ".join(f'"{word}"' for word in title) + ")"
        rows += db.column("SELECT rowid FROM terms WHERE terms MATCH ? LIMIT 4", match)
    return rows


def holders(db: Connection, words: Iterable[str]) -> list[list[int]]:
    """The rows that hold each word; for a common word, only the first few."""
    first_few = f"SELECT rowid FROM terms WHERE terms MATCH value LIMIT {_COMMON}"
    select = f"SELECT (SELECT json_group_array(rowid) FROM ({first_few})) FROM json_each(?)"
    return [json.loads(rows) for rows in db.column(select, json_list(f'"{word}"' for word in words))]


_stem = lru_cache(maxsize=10_000)(analysis.stem)


def stems(words: str, language: str) -> set[str]:
    return {_stem(word, language) for word in set(words.split()) - analysis.stop_words(language)}


def dice(first: set[str], second: Collection[str]) -> float:
    """`second` has no word twice."""
    return 2 * len(first.intersection(second)) / (len(first) + len(second) or 1)

"""Pairs of pills that say nearly the same, for a reviewer.

Comparing every pill takes seconds, so each pill's closest older one is kept in a cache of its own. After a change,
only the pills that are new, or whose partner has gone, are compared again.
"""

from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from pillbox.index import analysis
from pillbox.index.cache import Cache, Schema
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.snapshot import Snapshot, query
from pillbox.search import similarity

if TYPE_CHECKING:
    from pillbox.search.semantic.engine import Semantic

_NEAR_DUPLICATE = 0.7
_RAREST = 8
# Beyond this many changed pills, one pass over all of them is quicker than a look-up for each.
_ONE_BY_ONE = 200
# Only the newest are compared: a pass over more would take too long to wait for.
_MOST = 20_000

_SCHEMA = Schema(
    2,
    # `pill` and `partner` are keys: a path, and the hash of the text there. Most pills have no partner.
    "CREATE TABLE partners (measure TEXT, pill TEXT, partner TEXT, likeness REAL, PRIMARY KEY (measure, pill))"
    " WITHOUT ROWID;",
)


class Measure(Protocol):
    """One way to tell that two pills are near-duplicates."""

    @property
    def name(self) -> str: ...

    def closest_older(self, rows: list[int]) -> dict[int, tuple[int, float]]:
        """For each of `rows` that has one, the near-duplicate among those before it, and their likeness."""

    def near_duplicates(self, row: int) -> dict[int, float]:
        """The near-duplicates of one pill, older or newer, each with its likeness."""


class Pair(NamedTuple):
    """Two paths."""

    older: str
    newer: str


class _Partner(NamedTuple):
    key: str
    likeness: float


def cache_in(folder: Path) -> Cache:
    return Cache(folder, "duplicates", _SCHEMA)


@query
def pairs(index: Snapshot, cache: Cache, semantic: "Semantic") -> list[Pair]:
    """The pills that share most of their words, most alike first. Then those that are alike only in meaning."""
    newest = index.db.execute(
        "SELECT path || ' ' || text_hash, row FROM pills WHERE state = 'live' AND +compound != 'summary'"
        " ORDER BY created DESC, id DESC, path DESC LIMIT ?",
        (_MOST,),
    )
    rows: dict[str, int] = dict(reversed(newest.fetchall()))
    measures: list[Measure] = [_Words(index.db)]
    if meaning := semantic.meaning(index):
        measures.append(meaning)
    found: dict[str, Pair] = {}
    for measure in measures:
        partners = _up_to_date(cache, measure, rows)
        paired = [(key, partner) for key in rows if (partner := partners[key])]
        for key, partner in sorted(paired, key=lambda pair: -pair[1].likeness):
            found.setdefault(key, Pair(partner.key.rpartition(" ")[0], key.rpartition(" ")[0]))
    return list(found.values())


def _up_to_date(cache: Cache, measure: Measure, rows: dict[str, int]) -> dict[str, _Partner | None]:
    """`rows` are by key, oldest first."""
    with Snapshot(cache) as snapshot:
        known = _stored(snapshot, measure.name)
    partners = {key: it for key, it in known.items() if key in rows and (it is None or it.key in rows)}
    changed = [key for key in rows if key not in partners]
    if len(changed) > _ONE_BY_ONE or not partners:
        partners = _compare_all(measure, rows)
    elif changed:
        _compare_each(measure, rows, changed, partners)
    news = [(key, it) for key, it in partners.items() if key not in known or known[key] != it]
    cache.write(
        "INSERT OR REPLACE INTO partners VALUES (?, ?, ?, ?)",
        [(measure.name, key, *(partner or (None, None))) for key, partner in news],
    )
    cache.write(
        "DELETE FROM partners WHERE measure = ? AND pill = ?", [(measure.name, it) for it in known.keys() - rows]
    )
    return partners


@query
def _stored(snapshot: Snapshot, measure: str) -> dict[str, _Partner | None]:
    found = snapshot.db.execute("SELECT pill, partner, likeness FROM partners WHERE measure = ?", (measure,))
    return {key: _Partner(partner, likeness) if partner else None for key, partner, likeness in found}


def _compare_all(measure: Measure, rows: dict[str, int]) -> dict[str, _Partner | None]:
    keys = {row: key for key, row in rows.items()}
    partners: dict[str, _Partner | None] = dict.fromkeys(rows)
    for row, (older, likeness) in measure.closest_older(list(keys)).items():
        partners[keys[row]] = _Partner(keys[older], likeness)
    return partners


def _compare_each(
    measure: Measure, rows: dict[str, int], changed: list[str], partners: dict[str, _Partner | None]
) -> None:
    keys = list(rows)
    places = {row: place for place, row in enumerate(rows.values())}
    partners.update(dict.fromkeys(changed))
    for key in changed:
        for other, likeness in measure.near_duplicates(rows[key]).items():
            if other in places and other != rows[key]:
                older, newer = (keys[place] for place in sorted([places[other], places[rows[key]]]))
                so_far = partners[newer]
                if so_far is None or (likeness, places[rows[older]]) > (so_far.likeness, places[rows[so_far.key]]):
                    partners[newer] = _Partner(older, likeness)


class _Words:
    """Two texts that share most of their words share some of their rarest, so only those are compared."""

    name = "words"

    def __init__(self, db: Connection) -> None:
        self._db = db

    def closest_older(self, rows: list[int]) -> dict[int, tuple[int, float]]:
        texts = self._stems(rows)
        frequency = Counter(chain.from_iterable(texts.values()))
        by_rarity = sorted((count, stem) for stem, count in frequency.items() if count > 1)
        ranks = {stem: rank for rank, (_, stem) in enumerate(by_rarity)}
        # For each stem, the places in `rows` of the pills for which it is among the rarest.
        holders: dict[str, list[int]] = defaultdict(list)
        closest = {}
        for place, row in enumerate(rows):
            own = set(texts[row])
            rarest = sorted(ranks.keys() & own, key=ranks.__getitem__)[:_RAREST]
            votes = Counter(chain.from_iterable(holders[stem][-20:] for stem in rarest))
            likeliest = sorted(votes, key=votes.__getitem__, reverse=True)[:3]
            scored = [(similarity.dice(own, texts[rows[other]]), other) for other in likeliest]
            likeness, other = max(scored, default=(0.0, 0))
            if likeness >= _NEAR_DUPLICATE:
                closest[row] = rows[other], likeness
            for stem in rarest:
                holders[stem].append(place)
        return closest

    def near_duplicates(self, row: int) -> dict[int, float]:
        _, text, language = self._db.execute(f"{similarity.TERMS} WHERE row = ?", (row,)).fetchone()
        words = sorted(set(text.split()) - analysis.stop_words(language), key=lambda word: (-len(word), word))[:100]
        holders = [rows for rows in similarity.holders(self._db, words) if len(rows) > 1]
        votes = Counter(other for rows in sorted(holders, key=len)[: 2 * _RAREST] for other in rows)
        own = similarity.stems(text, language)
        candidates = self._stems([other for other, _ in votes.most_common(30)])
        scored = {other: similarity.dice(own, stems) for other, stems in candidates.items()}
        return {other: likeness for other, likeness in scored.items() if likeness >= _NEAR_DUPLICATE}

    def _stems(self, rows: list[int]) -> dict[int, tuple[str, ...]]:
        found = self._db.execute(f"{similarity.TERMS} WHERE row {IN_LIST}", (json_list(rows),))
        # Tuples of shared strings, at a tenth of the memory of sets.
        return {row: tuple(similarity.stems(text, language)) for row, text, language in found}

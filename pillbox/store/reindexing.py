"""Rebuilds a bottle's caches from its files."""

from dataclasses import dataclass

from pillbox.history import commits
from pillbox.index import counts, files
from pillbox.index.scan import Progress
from pillbox.model import Problem
from pillbox.search import duplicates
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules


@dataclass(frozen=True)
class Reindexed:
    """`embedded` counts the pills and capsules that gained a vector."""

    pills: int
    embedded: int
    problems: tuple[Problem, ...]


def reindex(bottle: Bottle, capsules: Capsules, embedding_progress: Progress | None) -> Reindexed:
    """Vectors are kept: they depend on nothing but their text."""
    bottle.folder.cache.start_afresh()
    duplicates.cache_in(bottle.folder.cache.folder).start_afresh()
    commits.cache_in(bottle.folder.cache.folder).start_afresh()
    if ledger := bottle.ledger():
        ledger.cache.start_afresh()
    with bottle.snapshot() as view:
        pills, problems = counts.pill_states(view.index).total(), files.problems(view.index)
    embedded = sum(store.semantic.embed_all(embedding_progress) for store in (bottle, capsules))
    return Reindexed(pills, embedded, problems)

"""The most telling history, for when nothing is asked: reverts, long explanations and the most-fixed files."""

import re
from collections import Counter
from itertools import zip_longest

from pillbox.history import commits, reverts, suggesting
from pillbox.history.commits import Indexed, Renames
from pillbox.history.suggesting import Tree
from pillbox.index.connection import Connection

# Older commits are more and more about code that has been replaced.
_LATEST = 3_000
_FIX = re.compile(r"(?i)\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|regression|crash(?:es)?)\b")
# In words. A message that is longer still is no more telling.
_FULL_EXPLANATION = 150


def telling_commits(db: Connection, tree: Tree, limit: int) -> list[str]:
    """Reverted commits take turns with long explanations."""
    renames = Renames.of(db)

    def is_about_todays_code(commit: Indexed) -> bool:
        paths = renames.files_now(commit)
        is_code = any(path in tree.paths and not suggesting.is_supporting(path) for path in paths)
        return is_code and len(paths) <= suggesting.WIDEST_COMMIT

    def interest(commit: Indexed, words: int) -> tuple[object, ...]:
        return is_about_todays_code(commit), min(words, _FULL_EXPLANATION) // 10, commit.moment

    undone = reverts.in_force(db)
    revert_ids = {id for ids in undone.values() for id in ids}
    known = {commit.id: commit for commit in commits.with_ids(db, {*undone, *revert_ids})}
    reverted = [known[id] for id in undone if id not in revert_ids and not (known[id].is_merge or known[id].is_bot)]
    reverted.sort(key=lambda it: interest(it, max(known[id].prose_length for id in undone[it.id])), reverse=True)
    explained = [commit for commit in commits.latest(db, _LATEST) if commit.id not in known]
    explained.sort(key=lambda it: interest(it, it.prose_length), reverse=True)
    return [commit.id for pair in zip_longest(reverted, explained) for commit in pair if commit][:limit]


def most_fixed_files(db: Connection, tree: Tree) -> list[str]:
    renames, activity = Renames.of(db), commits.activity(db)
    fixes = Counter(
        path
        for commit in commits.latest(db, _LATEST)
        if _FIX.search(commit.headline) and len(commit.files) <= suggesting.WIDEST_COMMIT
        for path in renames.files_now(commit)
        if path in tree.paths and not suggesting.is_supporting(path)
    )
    ranked = sorted(fixes, key=lambda path: (-fixes[path] * suggesting.file_weight(path, activity), path))
    return ranked[: suggesting.MOST_FILES]

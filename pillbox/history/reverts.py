"""Which commits were reverted, and by which."""

from collections import defaultdict
from collections.abc import Iterator

from pillbox.history import commits
from pillbox.history.commits import Indexed, Renames
from pillbox.index.connection import Connection


def in_force(db: Connection) -> dict[str, list[str]]:
    """The ids of each reverted commit's reverts. A revert that was reverted in turn undoes nothing."""
    return db.remember("reverts", lambda: _work_out(db))


def _work_out(db: Connection) -> dict[str, list[str]]:
    ids: dict[int, list[str]] = defaultdict(list)
    headlines: dict[int, str] = {}
    for row, id, headline in db.execute("SELECT row, id, headline FROM reverts"):
        if id:
            ids[row].append(id)
        else:
            headlines[row] = headline
    if not ids and not headlines:
        return {}
    by_name: dict[str, list[Indexed]] = defaultdict(list)
    for commit in commits.called(db, (id[:7] for named in ids.values() for id in named), headlines.values()):
        by_name[commit.id[:7]].append(commit)
        by_name[commit.headline].append(commit)
    found: dict[str, list[str]] = {}
    for revert in sorted(commits.at_rows(db, {*ids, *headlines}), key=lambda it: it.moment, reverse=True):
        if revert.id not in found:
            undone = _undone(revert, ids[revert.row], headlines.get(revert.row, ""), by_name)
            for commit in dict.fromkeys(undone):
                if _may_undo(revert, commit, Renames.of(db)):
                    found.setdefault(commit.id, []).append(revert.id)
    return found


def _undone(revert: Indexed, ids: list[str], headline: str, by_name: dict[str, list[Indexed]]) -> Iterator[Indexed]:
    by_id = [commit for id in ids for commit in by_name[id[:7]] if commit.id.startswith(id)]
    yield from by_id
    namesakes = [it for it in by_name[headline] if it.headline == headline and it.moment < revert.moment]
    # A pull request's merge has the title of its commit, and goes with it.
    yield from [commit for commit in namesakes if commit.is_merge][:1]
    if not by_id:
        yield from [commit for commit in namesakes if not commit.is_merge][:1]


def _may_undo(revert: Indexed, commit: Indexed, renames: Renames) -> bool:
    """A squashed branch can quote a revert that it took back again, and then changes none of that commit's files."""
    if not revert.files or not commit.files:
        return True
    return not {*revert.files, *renames.files_now(revert)}.isdisjoint({*commit.files, *renames.files_now(commit)})

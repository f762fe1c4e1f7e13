"""The commits that touched a path, as `git rev-list --parents -- PATH` gives them.

Git walks the whole history to answer that, however few commits are asked for. So for many files, it is asked once what
each commit changed in them, and its rule is followed here: a merge that has the file as one of its parents does is
passed over, for the first such parent.
"""

from typing import NamedTuple

from pillbox.git.runner import Change, Git, in_batches, lines

_MOST_COMMITS = 50_000


class PathHistory(NamedTuple):
    # Children first, each with the nearest commits before it that touched the path.
    parents: dict[str, list[str]]
    # Git's id for the file that each commit left, which is empty if it left none. A folder has no entries.
    objects: dict[str, str]


def of_path(git: Git, commit: str, path: str, most: int) -> PathHistory:
    """`path` is a file or a folder, from the top of the repository."""
    parents = _graph(git, f"--max-count={most}", commit, "--", path or ".")
    changes = git.changes("--stdin", "--root", "-c", "--", path or ".", feed=lines(parents))
    return PathHistory(parents, {it.revision: it.new for it in changes if it.path == path})


def of_files(git: Git, commit: str, paths: list[str], most: int) -> dict[str, PathHistory]:
    """`of_path` for each file, at the cost of a few. Empty if the history is too long to hold.

    Where commits are dated before their parents, those of parallel branches may come in another order.
    """
    graph = _graph(git, f"--max-count={_MOST_COMMITS + 1}", commit)
    if len(graph) > _MOST_COMMITS:
        return {}
    order = {id: place for place, id in enumerate(graph)}
    first_parents = lines(" ".join([id, *parents[:1]]) for id, parents in graph.items())
    changes: dict[str, dict[str, Change]] = {path: {} for path in paths}
    for batch in in_batches(paths):
        for change in git.changes("--stdin", "--root", "--", *batch, feed=first_parents):
            # Git also reports the files of a folder that once had one of these names.
            if change.path in changes:
                changes[change.path][change.revision] = change
    histories = {}
    for path in paths:
        found = _FileWalk(graph, changes[path]).history(commit)
        newest = sorted(found, key=order.__getitem__)[:most]
        histories[path] = PathHistory({id: found[id] for id in newest}, {id: changes[path][id].new for id in newest})
    return histories


def _graph(git: Git, *arguments: str) -> dict[str, list[str]]:
    listed = git.text("rev-list", "--parents", "--date-order", *arguments)
    return {commit: parents for commit, *parents in map(str.split, listed.splitlines())}


class _FileWalk(NamedTuple):
    """`changes` has the commits in which the file differs from their first parent's. An empty id is no commit."""

    graph: dict[str, list[str]]
    changes: dict[str, Change]

    def history(self, commit: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        pending = [self._last_touch(commit)]
        while pending:
            if (commit := pending.pop()) and commit not in found:
                found[commit] = list(dict.fromkeys(filter(None, map(self._last_touch, self.graph[commit]))))
                pending += found[commit]
        return found

    def _last_touch(self, commit: str) -> str:
        """This commit or the nearest before it whose file differs from those of all its parents."""
        while commit := self._last_change(commit):
            alike = [parent for parent in self.graph[commit][1:] if self._content(parent) == self._content(commit)]
            if not alike:
                break
            commit = alike[0]
        return commit

    def _last_change(self, commit: str) -> str:
        """This commit or the nearest along first parents whose file differs from that of its first parent."""
        graph, changes = self
        while commit and commit not in changes:
            commit = graph[commit][0] if graph[commit] else ""
        return commit

    def _content(self, commit: str) -> tuple[str, str] | None:
        change = self.changes.get(self._last_change(commit))
        return (change.mode, change.new) if change and change.new else None

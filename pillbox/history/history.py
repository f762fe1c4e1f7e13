"""One project's commits. It needs no bottle, and shares no lock or database with the pills."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pillbox import model
from pillbox.errors import PillboxError, invalid
from pillbox.format.paths import exists_in_project, is_folder_in_project
from pillbox.format.text import bounded, listed
from pillbox.git.repository import Repository, git_directory_of
from pillbox.git.runner import NotFetched
from pillbox.history import commits, indexing, messages, ranking, story, suggesting, targets, why
from pillbox.history.background import Background
from pillbox.history.ranking import Question, Scored
from pillbox.history.reading import Reader, Record
from pillbox.history.results import Commit, Gap, HistoryResults, LikelyFile
from pillbox.history.story import Story
from pillbox.history.suggesting import Tree
from pillbox.history.targets import Target
from pillbox.index.cache import Cache
from pillbox.index.connection import Connection
from pillbox.index.scan import Progress
from pillbox.index.snapshot import Snapshot, query
from pillbox.safety import screening
from pillbox.search.snippets import Highlighter

# In seconds: how long a server lets a call wait for the index, before it answers from what it has.
_SERVER_PATIENCE = 1.0
_LONGEST_EXCERPT = 450


class _Opened(NamedTuple):
    reader: Reader
    cache: Cache


class History:
    """A `served` one builds its index in the background. Any other makes its first call wait for that."""

    def __init__(self, project: Path, *, served: bool = False) -> None:
        self.project = project
        self.progress: Progress | None = None
        self._background = Background(project) if served else None
        self._opened: _Opened | None = None
        self._submodules: dict[str, History] = {}

    def search(
        self, text: str | None = None, files: Iterable[str] = (), limit: int = 10, *, patience: float | None = None
    ) -> HistoryResults:
        """With neither a text nor files, the most telling commits and the most-fixed files.

        `patience` is how many seconds to wait for the index, before answering from what it has.
        """
        _check_limit(limit)
        text = bounded("query", text or "", model.MAX_QUERY).strip()
        if len(files := listed(files)) > model.MAX_FILES:
            raise invalid(
                "`files` is over the limit of {max_files} paths. Give their folder.", max_files=model.MAX_FILES
            )
        return self.matching(text, [self.locate(given) for given in dict.fromkeys(files)], limit, patience)

    def matching(self, text: str, wanted: list[Target], limit: int, patience: float | None) -> HistoryResults:
        """As `search`, once its arguments are checked."""
        folders = {self._submodule_of(target) for target in wanted}
        if len(folders) > 1:
            raise invalid("These files are in different repositories. Ask about a submodule's files by themselves.")
        if folder := next(iter(folders), ""):
            inside = [_inside(folder, target) for target in wanted]
            return _from_outside(folder, self._submodule(folder).matching(text, inside, limit, patience))
        if not (opened := self._open()):
            return HistoryResults(gaps=("no_repository",))
        with self._snapshot(opened, patience) as index:
            return _search(index, opened.reader, text, wanted, limit)

    def locate(self, given: str) -> Target:
        return targets.locate(bounded("path", given, 2 * model.MAX_PATH), self.project)

    def shaping(self, target: Target, limit: int) -> HistoryResults:
        """The commits that made the target what it is."""
        _check_limit(limit)
        if folder := self._submodule_of(target):
            return _from_outside(folder, self._submodule(folder).shaping(_inside(folder, target), limit))
        if not (opened := self._open()):
            return HistoryResults(gaps=("no_repository",))
        with self._snapshot(opened) as index:
            return _shaping(index, opened.reader, target, limit)

    def story(self, target: Target, limit: int) -> Story:
        """As `shaping`, in parts. `limit` holds for each part, and may be as high as the history is long."""
        if folder := self._submodule_of(target):
            told = self._submodule(folder).story(_inside(folder, target), limit)
            return replace(told, found=_from_outside(folder, told.found))
        if not (opened := self._open()):
            return Story(HistoryResults(gaps=("no_repository",)))
        with self._snapshot(opened) as index:
            return _story(index, opened.reader, target, limit)

    def repository(self) -> Repository | None:
        return Repository.around(self.project)

    def submodule_with(self, id: str) -> tuple[str, Repository] | None:
        """The folder, with a slash, and the repository of the submodule with this commit, if the project lacks it."""
        repository = self.repository()
        if not repository or _has_commit(repository, id):
            return None
        for folder in filter(self._is_repository, Reader(repository).submodules()):
            inner = self._submodule(folder)
            if deeper := inner.submodule_with(id):
                return folder + deeper[0], deeper[1]
            if (own := inner.repository()) and _has_commit(own, id):
                return folder, own
        return None

    def count(self) -> int | None:
        """How many commits can be searched, which needs no index. None outside a repository."""
        if not (repository := self.repository()):
            return None
        reader = Reader(repository)
        return min(reader.count(head), indexing.MOST_COMMITS) if (head := reader.head()) else 0

    def prepare(self) -> None:
        """Begin to index, and leave the rest to the background."""
        if opened := self._open():
            with self._snapshot(opened, 0):
                pass

    def close(self) -> None:
        if self._background:
            self._background.stop()
        if self._opened:
            self._opened.cache.close()
        for submodule in self._submodules.values():
            submodule.close()

    def _submodule_of(self, target: Target) -> str:
        """The outermost folder around the target that has a repository of its own, with a slash. Empty if none."""
        for folder in reversed(PurePosixPath(target.path).parents[:-1]):
            if self._is_repository(str(folder)):
                return f"{folder}/"
        return ""

    def _is_repository(self, folder: str) -> bool:
        return is_folder_in_project(self.project, folder) and bool(git_directory_of(str(self.project / folder)))

    def _submodule(self, folder: str) -> "History":
        found = self._submodules.setdefault(folder, History(self.project / folder, served=bool(self._background)))
        found.progress = self.progress
        return found

    def _open(self) -> _Opened | None:
        # `git init` may come later, while a server runs.
        if self._opened is None and (repository := self.repository()):
            cache = commits.cache_in(repository.cache)
            cache.start_from(commits.cache_in(repository.main_cache))
            self._opened = _Opened(Reader(repository), cache)
        return self._opened

    def _snapshot(self, opened: _Opened, patience: float | None = None) -> Snapshot:
        reader, cache = opened
        if patience is None and self._background:
            patience = _SERVER_PATIENCE

        def catch_up(db: Connection) -> None:
            indexing.follow_head(db, reader)
            if self._background and not cache.in_memory:
                _leave_to(self._background, db, reader, patience or 0)
            else:
                indexing.read_pending(db, reader, patience, self.progress)

        return Snapshot(cache, catch_up)


def _leave_to(background: Background, db: Connection, reader: Reader, patience: float) -> None:
    """The newest commits are read here, so that even a call with no patience has something to answer from."""
    end = time.monotonic() + patience
    indexing.read_pending(db, reader, 0)
    if indexing.has_pending(db):
        background.start()
        while background.is_running() and time.monotonic() < end:
            time.sleep(0.02)
        if (left := end - time.monotonic()) > 0:
            # The process has ended. If it failed, its work is done here, where an error reaches the caller.
            indexing.read_pending(db, reader, left)


def _has_commit(repository: Repository, id: str) -> bool:
    with suppress(NotFetched):
        return bool(repository.git.objects([id], ("commit",))[0])
    return False


def _inside(folder: str, target: Target) -> Target:
    return target._replace(path=target.path.removeprefix(folder))


def _from_outside(folder: str, found: HistoryResults) -> HistoryResults:
    """A submodule's results, with paths from the project around it."""
    return replace(
        found,
        commits=tuple(replace(it, files=tuple(folder + path for path in it.files)) for it in found.commits),
        files=_likely(folder + file.path for file in found.files),
    )


def _check_limit(limit: int) -> None:
    if not 1 <= limit <= model.MAX_RESULTS:
        raise invalid("`limit` must be from 1 to {max_results}.", max_results=model.MAX_RESULTS)


@query
def _search(index: Snapshot, reader: Reader, text: str, wanted: list[Target], limit: int) -> HistoryResults:
    db = index.db
    if not indexing.facts(db)["head"]:
        return HistoryResults(gaps=("no_commits",))
    tree = _tree(db, reader)
    if not text and not wanted:
        return HistoryResults(
            commits=_describe(db, reader, suggesting.telling_commits(db, tree, limit)),
            files=_likely(suggesting.most_fixed_files(db, tree)),
            gaps=_gaps(db, reader, wanted),
        )
    question = Question(db, text) if text else None
    places = [target for target in wanted if target.lines or target.symbol]
    paths = [target.path for target in wanted if target not in places]
    shaped = _shaped(db, reader, places, limit)
    found = _about(db, question, paths) if paths or not places else []
    if places:
        # Those that also match the question lead.
        known = commits.with_ids(db, shaped)
        matching = question.best({commit.row for commit in known}) if question else []
        shaped = [*(it.commit.id for it in matching), *shaped]
        found = found or [Scored(commit, 1) for commit in known]
    ids = list(dict.fromkeys([*shaped, *(it.commit.id for it in found)]))
    of_the_code = {*shaped, *(commit.id for commit in commits.touching(db, paths))} if wanted else None
    return HistoryResults(
        commits=_describe(db, reader, ids[:limit], of_the_code, question),
        files=_likely(suggesting.suggest(db, tree, found, question)),
        widened=question.matching.widened if question else {},
        gaps=_gaps(db, reader, wanted),
    )


@query
def _shaping(index: Snapshot, reader: Reader, target: Target, limit: int) -> HistoryResults:
    if not indexing.facts(index.db)["head"]:
        return HistoryResults(gaps=("no_commits",))
    return _of_target(index.db, reader, target, _shaped(index.db, reader, [target], limit))


@query
def _story(index: Snapshot, reader: Reader, target: Target, limit: int) -> Story:
    if not (head := indexing.facts(index.db)["head"]):
        return Story(HistoryResults(gaps=("no_commits",)))
    own, around = story.runs(reader.repository, head, target, limit)
    found = _of_target(index.db, reader, target, own.ids + around.ids)
    return Story(found, story.source_lines(reader.repository, head, target), own, around)


def _of_target(db: Connection, reader: Reader, target: Target, ids: list[str]) -> HistoryResults:
    return HistoryResults(commits=_describe(db, reader, ids, set(ids)), gaps=_gaps(db, reader, [target]))


def _about(db: Connection, question: Question | None, paths: list[str]) -> list[Scored]:
    if question:
        return question.best({commit.row for commit in commits.touching(db, paths)} if paths else None)
    touching = commits.touching(db, paths)
    of_people = [commit for commit in touching if not commit.is_bot]
    return ranking.without_repeats([Scored(commit, 1) for commit in (of_people or touching)[: 2 * ranking.BEST]])


def _shaped(db: Connection, reader: Reader, places: list[Target], limit: int) -> list[str]:
    """Each place's commits take turns."""
    lists = [why.shaped(reader.repository, indexing.facts(db)["head"], place, limit) for place in places]
    return list(dict.fromkeys(id for turn in zip_longest(*lists) for id in turn if id))


def _tree(db: Connection, reader: Reader) -> Tree:
    def read() -> Tree:
        try:
            return Tree(reader.paths(indexing.facts(db)["head"]))
        except PillboxError:
            if not indexing.facts(db)["partial"]:
                raise
            return Tree([])

    return db.remember(Tree, read)


def _likely(paths: Iterable[str]) -> tuple[LikelyFile, ...]:
    return tuple(LikelyFile(path=path) for path in paths)


def _gaps(db: Connection, reader: Reader, wanted: list[Target]) -> tuple[Gap, ...]:
    missing = [target.path for target in wanted if not exists_in_project(reader.repository.project, target.path)]
    submodules = tuple(reader.submodules()) if missing else ()
    gaps: dict[Gap, object] = {
        "indexing": indexing.has_pending(db),
        "shallow": reader.repository.shallow_commits(),
        "partial": indexing.facts(db)["partial"],
        "capped": indexing.facts(db)["capped"],
        # No submodule is checked out after a plain `git clone`.
        "submodule": any(path.startswith(submodules) for path in missing),
    }
    return tuple(gap for gap, holds in gaps.items() if holds)


def _describe(
    db: Connection,
    reader: Reader,
    ids: list[str],
    of_the_code: set[str] | None = None,
    question: Question | None = None,
) -> tuple[Commit, ...]:
    """The index holds no text, so these commits are read from git.

    `of_the_code` has the commits that changed the code that was asked about. Any other revert left it alone.
    """
    reverts = {
        id: {
            revert: is_partial
            for revert, is_partial in commits.reverts_in_force(db).get(id, {}).items()
            if of_the_code is None or revert in of_the_code
        }
        for id in ids
    }
    highlighter = question.matching.highlighter() if question else None
    wanted = dict.fromkeys([*reverts, *(revert for own in reverts.values() for revert in own)])
    records = {record.id: record for record in reader.messages(list(wanted))}
    changes = reader.changes([records[id] for id in reverts], is_partial=bool(indexing.facts(db)["partial"]))
    described = []
    for id, own_reverts in reverts.items():
        record = records[id]
        paths = [change.path for change in reader.in_project(changes.get(id, []), commits.earlier_folders(db).get(id))]
        whole = [revert for revert, is_partial in own_reverts.items() if not is_partial]
        # A pull request that reverts has a commit and a merge, of which either may give the reason.
        revert = max((records[it] for it in whole or own_reverts), key=_reason_first, default=None)
        reason = _excerpt(_reason(revert), None) if revert else ""
        if revert and not whole:
            reason = f"in part: {reason}" if reason else "in part"
        described.append(
            Commit(
                id=id,
                subject=record.message.subject,
                excerpt=_excerpt(_body(record), highlighter),
                author=screening.plain(record.author),
                date=datetime.fromtimestamp(record.written, UTC),
                files=tuple(sorted(paths, key=suggesting.is_supporting)),
                reverted_by=revert.id if revert else None,
                revert_reason=reason or None,
            )
        )
    return tuple(described)


def _body(record: Record) -> str:
    subject, headline, rest = record.message
    return messages.explanation(rest) if subject.startswith(headline) else f"{headline}\n{rest}"


def _reason(revert: Record) -> str:
    return messages.revert_reason(revert.message.headline, revert.message.rest)


def _reason_first(revert: Record) -> tuple[bool, bool]:
    return bool(_reason(revert)), not revert.is_merge


def _excerpt(text: str, highlighter: Highlighter | None) -> str:
    """All of a short text. Of a long one, the part that matches best, or else the start."""
    return (highlighter or Highlighter([], [])).excerpt(messages.as_sentences(text), _LONGEST_EXCERPT)

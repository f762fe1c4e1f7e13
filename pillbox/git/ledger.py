"""Keeps what the labels need from git in a cache of its own, and moves it along with HEAD.

After the first pass, only the difference between the old HEAD and the new one is read.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from pillbox.errors import PillboxError
from pillbox.format import names
from pillbox.git.repository import Repository
from pillbox.git.runner import lines
from pillbox.index.cache import Cache, Schema
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.snapshot import Snapshot, query

# Left out of `head`: its commit is not in this repository, so git cannot look it up at an anchor.
_SUBMODULE = "160000"

_TABLES = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
-- The project at HEAD, and the bottle's files that differ from the default branch.
CREATE TABLE head (path TEXT PRIMARY KEY, object TEXT) WITHOUT ROWID;
CREATE TABLE unmerged (path TEXT PRIMARY KEY) WITHOUT ROWID;
-- The commits that added each of the bottle's files.
CREATE TABLE additions (sequence INTEGER PRIMARY KEY, name TEXT, revision TEXT, time INTEGER);
CREATE INDEX additions_by_name ON additions (name, time, revision);
CREATE INDEX additions_by_revision ON additions (revision);
-- The object that each name of the form `<commit>:<path>` stands for, which never changes.
CREATE TABLE objects (name TEXT PRIMARY KEY, object TEXT) WITHOUT ROWID;
-- Folders that have gained files since a server last worked out their drift.
CREATE TABLE new_folders (folder TEXT PRIMARY KEY) WITHOUT ROWID;
-- Answers that never change, as JSON, and those that hold until a commit touches their path.
CREATE TABLE verdicts (question TEXT PRIMARY KEY, answer TEXT) WITHOUT ROWID;
CREATE TABLE path_verdicts (path TEXT, question TEXT, answer TEXT, PRIMARY KEY (path, question)) WITHOUT ROWID;
-- Where the code that a pill cites has moved to, and the paths that commits have touched since that was worked out.
CREATE TABLE followed (destination TEXT, pill TEXT, PRIMARY KEY (destination, pill)) WITHOUT ROWID;
CREATE TABLE touched (path TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_SCHEMA = Schema(4, _TABLES)
_MOST_VERDICTS = 200_000

T = TypeVar("T")


class Committed(NamedTuple):
    """A file as HEAD has it."""

    object: str
    is_unmerged: bool


class Addition(NamedTuple):
    """The commit that first added a file. Additions sort from oldest to newest."""

    time: int
    sequence: int
    commit: str


class Head(Snapshot):
    """What git says as of one HEAD."""

    def __init__(self, ledger: "Ledger", catch_up: Callable[[Connection], None]) -> None:
        super().__init__(ledger.cache, catch_up)
        self.repository = ledger.repository
        self.works_ahead = ledger.works_ahead
        self._ledger = ledger
        self._answers: dict[str, Any] = {}
        self._writes: dict[str, list[tuple[str, ...]]] = defaultdict(list)

    def memo(self) -> dict[Any, Any]:
        """A place for conclusions that hold for as long as HEAD and the default branch stay where they are."""
        return self._ledger.memo_for(fact(self, "stamp"))

    def objects(self, wanted: set[str]) -> dict[str, str]:
        """The object of each `<commit>:<path>`, or empty where there is no file."""
        found = _known_objects(self, wanted)
        missing = sorted(wanted - found.keys())
        from_root = [name.replace(":", f":{self.repository.prefix}", 1) for name in missing]
        looked_up = dict(zip(missing, self.repository.git.objects(from_root, ("tree", "blob")), strict=True))
        self._writes["INSERT OR IGNORE INTO objects VALUES (?, ?)"] += looked_up.items()
        return found | looked_up

    def verdict(self, question: tuple[str, ...], work_out: Callable[[], T]) -> T:
        """The answer, worked out only once. `question` must hold all that it depends on, and it must suit JSON."""
        key = json.dumps(question)
        if key not in self._answers:
            if (known := _value(self, "SELECT answer FROM verdicts WHERE question = ?", key)) is None:
                known = json.dumps(work_out())
                self._writes["INSERT OR IGNORE INTO verdicts VALUES (?, ?)"].append((key, known))
            self._answers[key] = json.loads(known)
        answer: T = self._answers[key]
        return answer

    def about_path(self, path: str, question: str, work_out: Callable[[], str]) -> str:
        """As `verdict`, for an answer that holds until a commit touches `path`."""
        known = _value(self, "SELECT answer FROM path_verdicts WHERE path = ? AND question = ?", path, question)
        if known is None:
            known = work_out()
            # Unless another process has moved on to a new HEAD meanwhile.
            insert = "INSERT OR IGNORE INTO path_verdicts SELECT ?, ?, ? FROM facts WHERE name = 'head' AND value = ?"
            self._writes[insert].append((path, question, known, fact(self, "head")))
        return known

    def take_new_folders(self, most: int) -> list[str]:
        folders = _column(self, f"SELECT folder FROM new_folders LIMIT {most}")
        self._writes["DELETE FROM new_folders WHERE folder = ?"] += [(folder,) for folder in folders]
        return folders

    def note_followed(self, pairs: Iterable[tuple[str, str]], touched: Iterable[str] = ()) -> None:
        """Each pair is a destination and a pill's path. Nothing is left to follow from the `touched` paths."""
        self._writes["INSERT OR IGNORE INTO followed VALUES (?, ?)"] += pairs
        self._writes["DELETE FROM touched WHERE path = ?"] += [(path,) for path in touched]

    def __exit__(self, *failure: object) -> None:
        super().__exit__(*failure)
        # Only now: with a rollback journal, a write would wait for this very snapshot to end.
        while self._writes:
            self._cache.write(*self._writes.popitem())


class Ledger:
    """`works_ahead` suits a server, which gains later from labelling pills that nobody has asked about yet."""

    def __init__(self, repository: Repository, *, works_ahead: bool = False) -> None:
        self.works_ahead = works_ahead
        self.repository = repository
        self.cache = Cache(repository.cache, "git", _SCHEMA)
        self._memo: tuple[object, dict[Any, Any]] = None, {}

    def snapshot(self, *, with_history: bool = False) -> Head:
        """Walking the history can take seconds the first time, so it is done only for those who ask."""
        return Head(self, self._follow_history if with_history else self._follow_head)

    def memo_for(self, head: object) -> dict[Any, Any]:
        memo = self._memo
        if memo[0] != head:
            memo = self._memo = head, {}
        return memo[1]

    def _follow_head(self, db: Connection) -> None:
        if db.remember("facts", lambda: _facts(db)).get("stamp") != self.repository.stamp():
            with db.writing():
                _move_head(db, self.repository)
            db.memo.clear()

    def _follow_history(self, db: Connection) -> None:
        self._follow_head(db)
        if not _is_walked(db.remember("facts", lambda: _facts(db))):
            with db.writing():
                _walk(db, self.repository)
            db.memo.clear()


@query
def fact(ledger: Snapshot, name: str) -> str:
    """`head` and `default` are commits, and are empty where there is none."""
    return str(ledger.db.value("SELECT value FROM facts WHERE name = ?", name) or "")


@query
def at_head(ledger: Snapshot, paths: Iterable[str]) -> dict[str, Committed]:
    found = ledger.db.execute(
        f"SELECT path, object, path IN unmerged FROM head WHERE path {IN_LIST}", (json_list(paths),)
    )
    return {path: Committed(object, is_unmerged) for path, object, is_unmerged in found}


@query
def additions(ledger: Snapshot, paths: Iterable[str]) -> dict[str, Addition]:
    """By path, for those files of the bottle that HEAD's history has ever held."""
    known_as = {path: _name_in_history(path) for path in paths}
    select = (
        f"SELECT name, time, sequence, revision FROM additions WHERE name {IN_LIST} ORDER BY time DESC, sequence DESC"
    )
    first = {name: Addition(*rest) for name, *rest in ledger.db.execute(select, (json_list(known_as.values()),))}
    return {path: first[name] for path, name in known_as.items() if name in first}


@query
def _known_objects(ledger: Snapshot, wanted: Iterable[str]) -> dict[str, str]:
    return dict(ledger.db.execute(f"SELECT name, object FROM objects WHERE name {IN_LIST}", (json_list(wanted),)))


@query
def touched(ledger: Snapshot) -> list[str]:
    """An empty path stands for all."""
    return ledger.db.column("SELECT path FROM touched")


@query
def followed(ledger: Snapshot) -> list[tuple[str, str]]:
    """Each destination that is known, with a pill's path. The code may have moved on, or back, since."""
    return ledger.db.remember("followed", lambda: list(ledger.db.execute("SELECT destination, pill FROM followed")))


@query
def _value(ledger: Snapshot, select: str, *parameters: str) -> str | None:
    found: str | None = ledger.db.value(select, *parameters)
    return found


@query
def _column(ledger: Snapshot, select: str) -> list[str]:
    return ledger.db.column(select)


def _name_in_history(path: str) -> str:
    """A file is followed by its name, so that it may move. A name with no id needs its folder too."""
    name = names.name_of(path)
    return name if names.id_in_name(name) or name.startswith("_confirmed-") else path


def _facts(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT name, value FROM facts"))


def _record(db: Connection, **values: str) -> None:
    db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", values.items())


def _move_head(db: Connection, repository: Repository) -> None:
    stamp, known = repository.stamp(), _facts(db)
    if known.get("stamp") == stamp:
        return  # Another process has just done it.
    head, default = repository.tips()
    if (head, default, repository.depth()) != (known.get("head"), known.get("default"), known.get("depth")):
        unmerged = _unmerged(repository, head, default)
        tree = _list_head(db, repository, known.get("tree", ""), head)
        db.execute("DELETE FROM unmerged")
        db.executemany("INSERT INTO unmerged VALUES (?)", [(path,) for path in unmerged])
        _record(db, head=head, default=default, tree=tree, depth=repository.depth())
    _record(db, stamp=stamp)


def _list_head(db: Connection, repository: Repository, old: str, head: str) -> str:
    git = repository.git
    new, old = git.objects([f"{head}:{repository.prefix}" if head else "-", old or "-"])
    if old and new:
        changes = list(git.changes("-t", old, new)) if old != new else []
        paths = [(change.path,) for change in changes]
        for table in ("head", "path_verdicts"):
            db.executemany(f"DELETE FROM {table} WHERE path = ?", paths)
        db.executemany("INSERT OR IGNORE INTO touched VALUES (?)", paths)
        entries = [(change.path, change.new) for change in changes if change.new and change.mode != _SUBMODULE]
    else:
        listed = (line.partition("\t") for line in git.fields("ls-tree", "-r", "-t", "-z", new)) if new else ()
        entries = [(path, details.rpartition(" ")[2]) for details, _, path in listed if details[:6] != _SUBMODULE]
        db.execute("DELETE FROM head")
        db.execute("INSERT OR IGNORE INTO touched VALUES ('')")
    db.executemany("INSERT OR REPLACE INTO head VALUES (?, ?)", entries)
    return new


def _unmerged(repository: Repository, head: str, default: str) -> set[str]:
    """Files that are as neither the default branch has them, nor had them where we left it."""
    if not head or not default or head == default:
        return set()

    def differing(commit: str) -> set[str]:
        changes = repository.git.changes(commit, head, "--", repository.bottle)
        return {change.path.removeprefix(repository.prefix) for change in changes if change.new}

    base = repository.git.merge_base(head, default)
    return differing(default) & differing(base) if base and base != default else differing(default)


def _is_walked(facts: dict[str, str]) -> bool:
    return (facts["head"], facts["depth"]) == (facts.get("walked", ""), facts.get("walked_depth"))


def _walk(db: Connection, repository: Repository) -> None:
    """Bring `additions` up to the HEAD that `_move_head` recorded."""
    known = _facts(db)
    if _is_walked(known):
        return
    git, head, walked = repository.git, known["head"], known.get("walked", "")
    left_behind = None
    if head and walked and known["depth"] == known["walked_depth"]:
        try:
            left_behind = git.text("rev-list", walked, f"^{head}").split()
        except PillboxError:
            left_behind = None  # Git has pruned the old HEAD.
    span = [head] if left_behind is None else [head, f"^{walked}"]
    listed = git.text("rev-list", "--timestamp", "--topo-order", "--reverse", *span).split() if head else []
    times = dict(zip(listed[1::2], listed[::2], strict=True))
    # With -c, a merge shows only the files that none of its parents had.
    changes = git.changes("--stdin", "--root", "-c", "--", repository.bottle, feed=lines(times)) if times else ()
    added = [(change.path.removeprefix(repository.prefix), change.revision) for change in changes if not change.old]
    if left_behind != []:
        db.execute("DELETE FROM path_verdicts")
    elif times and db.value("SELECT 1 FROM path_verdicts LIMIT 1"):
        # Commits that undo each other leave no difference between the two HEADs.
        changes = git.changes("--stdin", "-t", "-m", feed=lines(times))
        paths = {change.path.removeprefix(repository.prefix) for change in changes}
        db.execute(f"DELETE FROM path_verdicts WHERE path {IN_LIST}", (json_list(paths),))
    if left_behind is None or db.value("SELECT count(*) FROM verdicts") > _MOST_VERDICTS:
        db.execute("DELETE FROM verdicts")
    if left_behind is None:
        db.execute("INSERT OR IGNORE INTO touched VALUES ('')")
        db.execute("DELETE FROM additions")
        db.execute("DELETE FROM objects")
    else:
        db.execute(f"DELETE FROM additions WHERE revision {IN_LIST}", (json_list(left_behind),))
        # `;` is the character after `:`.
        db.executemany("DELETE FROM objects WHERE name > ? AND name < ?", [(f"{it}:", f"{it};") for it in left_behind])
    db.executemany(
        "INSERT INTO additions (name, revision, time) VALUES (?, ?, ?)",
        [
            (_name_in_history(path), revision, times[revision])
            for path, revision in added
            if names.kind_of(path) in ("pill", "confirmed")
        ],
    )
    db.executemany("INSERT OR IGNORE INTO new_folders VALUES (?)", [(names.folder_of(path),) for path, _ in added])
    _record(db, walked=head, walked_depth=known["depth"])

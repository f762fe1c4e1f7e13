"""Keeps what the labels need from git in a cache of its own, and moves it along with HEAD.

After the first pass, only the difference between the old HEAD and the new one is read.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import Any, NamedTuple, TypeVar

from pillbox.errors import PillboxError
from pillbox.format import names
from pillbox.git.repository import Repository
from pillbox.git.runner import NotFetched, lines
from pillbox.index.cache import Cache, Schema
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.snapshot import Snapshot, query

_KINDS = {"040000": "tree", "160000": "commit"}

_TABLES = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
-- The project at HEAD, and the bottle's files that differ from the default branch.
CREATE TABLE head (path TEXT PRIMARY KEY, object TEXT, kind TEXT) WITHOUT ROWID;
CREATE TABLE unmerged (path TEXT PRIMARY KEY) WITHOUT ROWID;
-- The commits that added each of the bottle's files. `place` is `:<folder>/` if the project was elsewhere then.
CREATE TABLE additions (sequence INTEGER PRIMARY KEY, name TEXT, revision TEXT, time INTEGER, place TEXT);
CREATE INDEX additions_by_name ON additions (name, time, revision);
CREATE INDEX additions_by_revision ON additions (revision);
-- The object that each name of the form `<commit>:<path>` stands for, which never changes.
CREATE TABLE objects (name TEXT PRIMARY KEY, object TEXT, kind TEXT) WITHOUT ROWID;
-- Answers that never change, as JSON.
CREATE TABLE verdicts (question TEXT PRIMARY KEY, answer TEXT) WITHOUT ROWID;
-- Where the code that a pill cites has moved to, and the paths that commits have touched since that was worked out.
CREATE TABLE followed (destination TEXT, pill TEXT, PRIMARY KEY (destination, pill)) WITHOUT ROWID;
CREATE TABLE touched (path TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_SCHEMA = Schema(6, _TABLES)
_MOST_VERDICTS = 200_000

T = TypeVar("T")


class Committed(NamedTuple):
    """A file as HEAD has it."""

    object: str
    is_unmerged: bool


class Entry(NamedTuple):
    """What a commit has at a path. Its `kind` is `blob`, `tree`, or `commit` for a submodule."""

    object: str
    kind: str


class Head(Snapshot):
    """What git says as of one HEAD. Paths are from the project's root.

    A commit from before the project's folder was renamed is given as `<commit>:<old folder>/`.
    """

    def __init__(self, ledger: "Ledger") -> None:
        super().__init__(ledger.cache, ledger.follow_head)
        self.repository = ledger.repository
        self._ledger = ledger
        self._answers: dict[tuple[str, ...], Any] = {}
        self._entries: dict[tuple[str, str], Entry | None] = {}
        self._added: dict[str, str] = {}
        self._writes: dict[str, list[tuple[str, ...]]] = defaultdict(list)

    def memo(self) -> dict[Any, Any]:
        """A place for conclusions that hold for as long as HEAD and the default branch stay where they are."""
        return self._ledger.memo_for(fact(self, "stamp"))

    def entry(self, commit: str, path: str) -> Entry | None:
        if (commit, path) not in self._entries:
            self.entries([(commit, path)])
        return self._entries[commit, path]

    def entries(self, places: Iterable[tuple[str, str]]) -> dict[tuple[str, str], Entry | None]:
        """For pairs of a commit and a path. Ask for many at once, since any commit but HEAD may cost a process."""
        places = set(places)
        if new := {place for place in places if place not in self._entries}:
            tip = fact(self, "head")
            self._entries |= dict.fromkeys(new)
            at_tip = _entries_at_head(self, [path for commit, path in new if commit == tip])
            self._entries |= {(tip, path): entry for path, entry in at_tip.items()}
            try:
                self._entries |= self._earlier_entries({place for place in new if place[0] not in (tip, "")})
            except PillboxError:
                self._entries.clear()
                raise
        return {place: self._entries[place] for place in places}

    def entries_below(self, commit: str, folder: str) -> dict[str, Entry]:
        """The files and submodules in a folder, in order. Of a submodule, or a folder in one, just that submodule."""
        if commit in ("", fact(self, "head")):
            return _entries_below(self, folder) if commit else {}
        commit, prefix = self._with_prefix(commit)
        git = self.repository.git
        listed = list(git.tree("-r", commit, "--", prefix + folder or "."))
        if not listed and (above := [prefix + str(it) for it in PurePosixPath(folder).parents[:-1]]):
            listed = [it for it in git.tree(commit, "--", *above) if it.path in above and it.kind == "commit"]
        entries = {it.path.removeprefix(prefix): Entry(it.id, it.kind) for it in listed}
        return {path: entry for path, entry in sorted(entries.items()) if path != folder or entry.kind == "commit"}

    def additions(self, paths: Iterable[str]) -> dict[str, str]:
        """The commit that first added each of the bottle's files, or nothing if HEAD's history never held it.

        Walking the history can take seconds the first time, so it is done only when this is asked.
        """
        paths = list(paths)
        if new := [path for path in paths if path not in self._added]:
            if self._catch_up != self._ledger.follow_history:
                self.__exit__()
                self._catch_up = self._ledger.follow_history
                try:
                    self.__enter__()
                except NotFetched:
                    # A clone without its older trees can still answer for HEAD.
                    self._catch_up = self._ledger.follow_head
                    self.__enter__()
                    raise
            self._added |= dict.fromkeys(new, "") | _additions(self, new)
        return {path: self._added[path] for path in paths}

    def is_cut_off_at(self, commit: str) -> bool:
        """Whether a shallow clone's history starts at this commit."""
        memo = self.memo()
        if "cut off" not in memo:
            memo["cut off"] = self.repository.shallow_commits()
        return self._with_prefix(commit)[0] in memo["cut off"]

    def verdict(self, question: tuple[str, ...], work_out: Callable[[], T]) -> T:
        """The answer, worked out only once. `question` must hold all that it depends on, and it must suit JSON."""
        if question not in self._answers:
            key = json.dumps(question)
            if (known := _value(self, "SELECT answer FROM verdicts WHERE question = ?", key)) is None:
                known = json.dumps(work_out())
                self._writes["INSERT OR IGNORE INTO verdicts VALUES (?, ?)"].append((key, known))
            self._answers[question] = json.loads(known)
        answer: T = self._answers[question]
        return answer

    def note_followed(self, pairs: Iterable[tuple[str, str]], touched: Iterable[str] = ()) -> None:
        """Each pair is a destination and a pill's path. Nothing is left to follow from the `touched` paths."""
        self._writes["INSERT OR IGNORE INTO followed VALUES (?, ?)"] += pairs
        self._writes["DELETE FROM touched WHERE path = ?"] += [(path,) for path in touched]

    def __exit__(self, *failure: object) -> None:
        super().__exit__(*failure)
        # Only now: with a rollback journal, a write would wait for this very snapshot to end.
        while self._writes:
            self._cache.write(*self._writes.popitem())

    def _with_prefix(self, commit: str) -> tuple[str, str]:
        id, has_place, prefix = commit.partition(":")
        return id, prefix if has_place else self.repository.prefix

    def _earlier_entries(self, places: set[tuple[str, str]]) -> dict[tuple[str, str], Entry | None]:
        by_name = {":".join(self._with_prefix(commit)) + path: (commit, path) for commit, path in places}
        found = _known_objects(self, by_name) if by_name else {}
        missing = sorted(by_name.keys() - found.keys())
        for name, (object, kind) in zip(missing, self.repository.git.kinds(missing), strict=True):
            found[name] = Entry(object, kind)
            self._writes["INSERT OR IGNORE INTO objects VALUES (?, ?, ?)"].append((name, object, kind))
        return {place: found[name] if found[name].object else None for name, place in by_name.items()}


class Ledger:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.cache = Cache(repository.cache, "git", _SCHEMA)
        self._memo: tuple[object, dict[Any, Any]] = None, {}

    def snapshot(self) -> Head:
        return Head(self)

    def memo_for(self, head: object) -> dict[Any, Any]:
        memo = self._memo
        if memo[0] != head:
            memo = self._memo = head, {}
        return memo[1]

    def follow_head(self, db: Connection) -> None:
        if db.remember("facts", lambda: _facts(db)).get("stamp") != self.repository.stamp():
            with db.writing():
                _move_head(db, self.repository)
            db.memo.clear()

    def follow_history(self, db: Connection) -> None:
        self.follow_head(db)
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
def paths_like(ledger: Snapshot, name: str, starts_of_objects: Iterable[str]) -> list[str]:
    """The paths at HEAD that have one of these objects, and then those that end in this name."""
    select = (
        f"SELECT path FROM head WHERE substr(object, 1, 12) {IN_LIST} OR substr('/' || path, -length(?2)) = ?2"
        f" ORDER BY substr(object, 1, 12) NOT IN (SELECT value FROM json_each(?1))"
    )
    return ledger.db.column(select, json_list(starts_of_objects), f"/{name}")


@query
def _entries_at_head(ledger: Snapshot, paths: list[str]) -> dict[str, Entry]:
    found = ledger.db.execute(f"SELECT path, object, kind FROM head WHERE path {IN_LIST}", (json_list(paths),))
    return {path: Entry(object, kind) for path, object, kind in found}


@query
def _entries_below(ledger: Snapshot, folder: str) -> dict[str, Entry]:
    # `0` is the character after `/`.
    select = "SELECT path, object, kind FROM head WHERE kind != 'tree' AND path > ? AND path < ? ORDER BY path"
    found = ledger.db.execute(select, (f"{folder}/", f"{folder}0") if folder else ("", "\U0010ffff"))
    around = _entries_at_head(ledger, [folder, *map(str, PurePosixPath(folder).parents)])
    submodule = {path: entry for path, entry in around.items() if entry.kind == "commit"}
    return submodule or {path: Entry(object, kind) for path, object, kind in found}


@query
def _additions(ledger: Snapshot, paths: list[str]) -> dict[str, str]:
    known_as = {path: _name_in_history(path) for path in paths}
    select = f"SELECT name, revision || place FROM additions WHERE name {IN_LIST} ORDER BY time DESC, sequence DESC"
    first = dict(ledger.db.execute(select, (json_list(known_as.values()),)))
    return {path: first[name] for path, name in known_as.items() if name in first}


@query
def _known_objects(ledger: Snapshot, wanted: Iterable[str]) -> dict[str, Entry]:
    found = ledger.db.execute(f"SELECT name, object, kind FROM objects WHERE name {IN_LIST}", (json_list(wanted),))
    return {name: Entry(object, kind) for name, object, kind in found}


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
        if db.value("SELECT count(*) FROM verdicts") > _MOST_VERDICTS:
            db.execute("DELETE FROM verdicts")
        _record(db, head=head, default=default, tree=tree, depth=repository.depth())
    _record(db, stamp=stamp)


def _list_head(db: Connection, repository: Repository, old: str, head: str) -> str:
    git = repository.git
    new, old = git.objects([f"{head}:{repository.prefix}" if head else "-", old or "-"])
    if old and new:
        changes = list(git.changes("-t", old, new)) if old != new else []
        paths = [(change.path,) for change in changes]
        db.executemany("DELETE FROM head WHERE path = ?", paths)
        db.executemany("INSERT OR IGNORE INTO touched VALUES (?)", paths)
        entries = [(change.path, change.new, _KINDS.get(change.mode, "blob")) for change in changes if change.new]
    else:
        entries = [(it.path, it.id, it.kind) for it in git.tree("-r", "-t", new)] if new else []
        db.execute("DELETE FROM head")
        db.execute("INSERT OR IGNORE INTO touched VALUES ('')")
    db.executemany("INSERT OR REPLACE INTO head VALUES (?, ?, ?)", entries)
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
    added = _added_in(repository, span, repository.prefix) if head else []
    if left_behind is None:
        db.execute("DELETE FROM additions")
        db.execute("DELETE FROM objects")
    else:
        db.execute(f"DELETE FROM additions WHERE revision {IN_LIST}", (json_list(left_behind),))
        # `;` is the character after `:`.
        db.executemany("DELETE FROM objects WHERE name > ? AND name < ?", [(f"{it}:", f"{it};") for it in left_behind])
    db.executemany("INSERT INTO additions (name, revision, time, place) VALUES (?, ?, ?, ?)", added)
    _record(db, walked=head, walked_depth=known["depth"])


def _added_in(repository: Repository, span: list[str], prefix: str) -> list[tuple[str, str, str, str]]:
    """Rows of `additions`, oldest first, for the project at `prefix` and for wherever its bottle came from."""
    git, settings = repository.git, f"{names.BOTTLE}/{names.SETTINGS}"
    listed = git.text("rev-list", "--timestamp", "--topo-order", "--reverse", *span).split()
    times = dict(zip(listed[1::2], listed[::2], strict=True))
    # With -c, a merge shows only the files that none of its parents had.
    changes = git.changes("--stdin", "--root", "-c", "--", prefix + names.BOTTLE, feed=lines(times)) if times else ()
    added = [(change.path.removeprefix(prefix), change.revision) for change in changes if not change.old]
    rows = []
    for revision in (revision for path, revision in added if path == settings):
        for deleted in git.changes("--diff-filter=D", revision):
            if f"/{deleted.path}".endswith(f"/{settings}"):
                rows += _added_in(repository, [f"{revision}^"], deleted.path.removesuffix(settings))
    place = "" if prefix == repository.prefix else f":{prefix}"
    return rows + [
        (_name_in_history(path), revision, times[revision], place)
        for path, revision in added
        if names.kind_of(path) in ("pill", "confirmed")
    ]

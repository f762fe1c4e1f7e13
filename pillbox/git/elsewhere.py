"""The pills of other branches and work trees that HEAD's history never held."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from pillbox.format import names
from pillbox.format.text import Unreadable
from pillbox.git.ledger import Ledger, fact
from pillbox.git.refs import GitFiles
from pillbox.git.repository import Repository
from pillbox.git.runner import lines
from pillbox.index import files, scan, updating
from pillbox.index.cache import Cache
from pillbox.index.connection import Connection
from pillbox.index.schema import SCHEMA
from pillbox.index.snapshot import Snapshot, query


class _Offer(NamedTuple):
    """A file that another `place` has. `project` is set if that is a work tree."""

    path: str
    signature: int | str | Unreadable
    place: str
    project: Path | None = None


class Elsewhere:
    """`places` gives, for each pill's path, the branches and work trees that have it."""

    def __init__(self, here: Snapshot, ledger: Ledger) -> None:
        self.places: dict[str, list[str]] = {}
        self._repository = repository = ledger.repository
        with ledger.snapshot() as history:
            # A work tree has the latest word, then the branch with the latest commit.
            offers = [*_in_work_trees(repository), *_on_branches(repository, fact(history, "head"))]
            offers = [it for it in offers if names.is_ours(it.path) and names.kind_of(it.path) != "settings"]
            pills = {offer.path for offer in offers if names.kind_of(offer.path) == "pill"}
            held = files.among(here, pills)
            held.update(path for path, commit in history.additions(pills - held).items() if commit)
        folders = {names.folder_of(path) for path in pills - held}
        offers += _own_prescriptions(repository, folders)
        listing: scan.Listing = {}
        on_disk: dict[str, Path] = {}
        for offer in offers:
            if offer.path not in held and names.folder_of(offer.path) in folders:
                self.places.setdefault(offer.path, []).append(offer.place)
                listing.setdefault(offer.path, offer.signature)
                if offer.project:
                    on_disk.setdefault(offer.path, offer.project)
        self._files = GitFiles(repository, listing, on_disk)
        self._subject = hashlib.sha256(ascii(sorted(map(ascii, listing.items()))).encode()).hexdigest()

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        with closing(Cache(self._repository.cache, "elsewhere", SCHEMA)) as cache:
            while True:
                with Snapshot(cache, self._index, is_of_ref=True) as snapshot:
                    # Another process, which saw other branches, may have written in between.
                    if _subject(snapshot) == self._subject:
                        yield snapshot
                        return

    def _index(self, db: Connection) -> None:
        with db.writing():
            updating.update(db, self._files, scan.suspects(db, self._files.listing, [names.BOTTLE]))
            if db.value("SELECT name FROM subject") != self._subject:
                db.execute("DELETE FROM subject")
                db.execute("INSERT INTO subject VALUES (?)", (self._subject,))


@query
def _subject(snapshot: Snapshot) -> str:
    return str(snapshot.db.value("SELECT name FROM subject"))


def _in_work_trees(repository: Repository) -> Iterator[_Offer]:
    listed = repository.git.text("worktree", "list", "--porcelain").split("\n")
    for root in (line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")):
        project = Path(root, repository.prefix).resolve()
        if project != repository.project:
            for path, signature in scan.scan(project, names.BOTTLE).items():
                yield _Offer(path, signature, f"work tree {root}", project)


def _own_prescriptions(repository: Repository, folders: set[str]) -> Iterator[_Offer]:
    """Another branch may have added pills to a prescription that is here already."""
    for folder in folders:
        for name in (names.PRESCRIPTION, names.CLOSED):
            for path, signature in scan.scan(repository.project, f"{folder}/{name}").items():
                yield _Offer(path, signature, "", repository.project)


def _on_branches(repository: Repository, head: str) -> Iterator[_Offer]:
    """Each branch is compared with the commit at which it left HEAD's history.

    Comparing it with HEAD would list all that HEAD has gained since, which for an old branch is the whole bottle.
    """
    branches = _unmerged_branches(repository, head)
    if not branches:
        return
    bases = _bases(repository, list(branches), head)
    # A second commit on the line stands in for the first one's parents.
    feed = lines(f"{tip} {bases[tip]}" for tip in branches if tip in bases)
    found: dict[str, list[tuple[str, str]]] = {tip: [] for tip in branches}
    for change in repository.git.changes("--stdin", "--", repository.bottle, feed=feed) if feed else ():
        if change.new and change.mode.startswith("100"):
            found[change.revision].append((change.path, change.new))
    for tip, files_there in found.items():
        for path, blob in files_there if tip in bases else _whole_bottle(repository, tip):
            for branch in branches[tip]:
                yield _Offer(path.removeprefix(repository.prefix), blob, branch)


def _unmerged_branches(repository: Repository, head: str) -> dict[str, list[str]]:
    """Their names by their commit, newest first."""
    listed = repository.git.text(
        "for-each-ref",
        "--sort=-committerdate",
        "--format=%(objectname) %(refname:lstrip=2) %(symref)",
        *([f"--no-merged={head}"] if head else []),
        "refs/heads",
        "refs/remotes",
    )
    branches: dict[str, list[str]] = {}
    for commit, name, *alias in map(str.split, listed.splitlines()):
        if not alias:
            branches.setdefault(commit, []).append(name)
    return branches


def _bases(repository: Repository, tips: list[str], head: str) -> dict[str, str]:
    """For each commit that HEAD lacks, the newest of its ancestors that HEAD has, if there is one."""
    if not head:
        return {}
    options = ("--stdin", "--boundary", "--parents", "--timestamp", "--topo-order", "--reverse")
    listed = [
        line.split() for line in repository.git.text("rev-list", *options, feed=lines([*tips, f"^{head}"])).splitlines()
    ]
    # A boundary commit, which git marks with a dash, is its own base.
    newest = {commit[1:]: (int(time), commit[1:]) for time, commit, *_ in listed if commit.startswith("-")}
    for _, commit, *parents in listed:
        if not commit.startswith("-") and (found := [newest[parent] for parent in parents if parent in newest]):
            newest[commit] = max(found)
    return {commit: base for commit, (_, base) in newest.items()}


def _whole_bottle(repository: Repository, commit: str) -> Iterator[tuple[str, str]]:
    listed = repository.git.tree("-r", commit, "--", repository.bottle)
    return ((entry.path, entry.id) for entry in listed if entry.is_file)

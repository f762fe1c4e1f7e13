"""The bytes of the files before and after an action, and putting the earlier ones back."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal

from pillbox.errors import Message, PillboxError, Stale
from pillbox.format import disk, names
from pillbox.format.text import Unreadable, blob_id
from pillbox.index.prescriptions import marker_paths
from pillbox.review.seen import head_branch
from pillbox.store.store import Store

# By path. None stands for a file that is not there.
Contents = dict[str, bytes | None]


class CannotUndo(Stale):
    """`what` is the branch on which the action was taken, or else a path."""

    def __init__(self, reason: Literal["branch", "changed", "gone"], what: str) -> None:
        super().__init__("conflict", Message("Nothing was undone: {what} is not as the action left it.", what=what))
        self.reason = reason
        self.what = what


@dataclass
class Journal:
    """What one action did to the files of one store. `subjects` are the pills and folders that it was about."""

    store: Store
    subjects: list[str]
    branch: str
    before: Contents = field(default_factory=dict)
    after: Contents = field(default_factory=dict)
    undo_has_begun: bool = False

    def still_stands(self) -> bool:
        return not self.undo_has_begun and _read(self.store, self.after) == self.after


@contextmanager
def locked(stores: Iterable[Store]) -> Iterator[None]:
    """Always in the same order, so that two actions on the same stores cannot wait for each other."""
    with ExitStack() as stack:
        for store in sorted(stores, key=lambda store: store.folder.base):
            stack.enter_context(store.locked())
        yield


@contextmanager
def recording(store: Store, paths: list[str], folders: list[str]) -> Iterator[Journal]:
    """Of these files, and of the markers beside them and in `folders`. If the action fails, they are put back.

    The caller holds the lock.
    """
    journal = Journal(store, paths + folders, head_branch(store))
    places = [*folders, *map(names.folder_of, paths)]

    def contents() -> Contents:
        with store.snapshot() as view:
            return _read(store, [*paths, *marker_paths(view.index, places)])

    def note_changes() -> None:
        after = contents()
        for path in dict.fromkeys([*before, *after]):
            if before.get(path) != after.get(path):
                journal.before[path], journal.after[path] = before.get(path), after.get(path)

    before = contents()
    try:
        yield journal
    except PillboxError:
        # The first failure is the one to report.
        with suppress(PillboxError):
            note_changes()
            _put_back(journal)
        raise
    note_changes()


def undo(journals: Sequence[Journal]) -> None:
    """All of it, or nothing. Asking again succeeds, and finishes an undo that a full disk cut short."""
    with locked(journal.store for journal in journals):
        for journal in journals:
            _require_as_left(journal)
        for journal in journals:
            journal.undo_has_begun = True
            _put_back(journal)


def _require_as_left(journal: Journal) -> None:
    store = journal.store
    if journal.branch and journal.branch != head_branch(store):
        raise CannotUndo("branch", journal.branch)
    for path in journal.subjects:
        if not store.folder.exists(path):
            raise CannotUndo("gone", path)
    for path, left in journal.after.items():
        now = disk.attempt(store.folder.base, path)
        # After a stash the file is as it was before, too. But the change is in the stash, and can come back.
        if now != left and not (journal.undo_has_begun and now == journal.before[path]):
            raise CannotUndo("gone" if now is None else "changed", path)


def _put_back(journal: Journal) -> None:
    folder = journal.store.folder
    for path, data in journal.before.items():
        if data is None:
            folder.remove(path)
        elif disk.attempt(folder.base, path) != data:
            left = journal.after[path]
            folder.write(path, data, replacing=None if left is None else blob_id(left))


def _read(store: Store, paths: Iterable[str]) -> Contents:
    found = {path: disk.attempt(store.folder.base, path) for path in paths}
    return {path: data for path, data in found.items() if not isinstance(data, Unreadable)}

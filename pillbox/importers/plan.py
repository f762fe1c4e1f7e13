"""The writes that an import comes to in one store, and how to take them back."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pillbox.errors import Overtaken, PillboxError
from pillbox.format import disk, documents, names, text
from pillbox.index import files, pills, prescriptions
from pillbox.model import Pill
from pillbox.store.bottle import Bottle
from pillbox.store.labels import standings_of
from pillbox.store.store import Store

Action = Literal["added", "updated", "unchanged", "retired", "queued"]


@dataclass(frozen=True)
class Outcome:
    """What became of one pill or capsule. One that is retired, or queued for review, has a `reason`."""

    action: Action
    kind: str
    id: str
    title: str
    source: str | None
    path: str
    reason: str | None = None


class Plan:
    """Made and carried out under the store's lock. A write of None removes the file.

    The index's `pills` say where the files are. Their text is not the files', so compare only what `pill_at` gives.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.folder = store.folder
        with store.snapshot() as view:
            self.pills = pills.everything(view.index)
            known = sorted(prescriptions.newest(view.index, prescriptions.STATES), key=lambda each: each.path)
            self.troubled = {
                names.implied_id(store.kind, problem.path): problem for problem in files.problems(view.index)
            }
        # Where an id was copied, the first path has it.
        self.by_id = {pill.id: pill for pill in reversed(self.pills)}
        self.folders = {prescription.id: prescription.path for prescription in reversed(known)}
        self.seen: dict[str, bytes] = {}
        self.writes: dict[str, bytes | None] = {}
        self.outcomes: list[Outcome] = []

    def read(self, path: str) -> bytes:
        """Only a file that was read here, and has not changed since, may be replaced or removed."""
        if path not in self.seen:
            self.seen[path] = self.folder.read(path)
        return self.seen[path]

    def pill_at(self, path: str) -> Pill:
        try:
            pill = documents.parse(path, self.read(path)).pill
        except text.Unreadable as error:
            raise PillboxError(
                "storage_error", "{path}: {reason} Nothing was imported.", path=path, reason=error.message
            ) from error
        assert pill
        return pill

    def is_committed(self, path: str) -> bool:
        """Whether git has a second copy of the file as it is now."""
        ledger = self.store.ledger() if isinstance(self.store, Bottle) else None
        if not ledger:
            return False
        with ledger.snapshot() as head:
            return standings_of(head, {path: text.blob_id(self.read(path))})[path] != "uncommitted"

    def exists(self, path: str) -> bool:
        return path in self.writes or self.folder.exists(path)

    def create(self, path: str, data: bytes) -> None:
        """A file that is written once."""
        if not self.exists(path):
            self.writes[path] = data

    def record(self, action: Action, pill: Pill, reason: str | None = None) -> None:
        self.outcomes.append(Outcome(action, self.store.noun, pill.id, pill.title, pill.source, pill.path, reason))


def carry_out(plans: Sequence[Plan], progress: Callable[[int, int], None] | None) -> None:
    """All of the writes, or none: a failure or an interrupt puts back what was there."""
    steps = [(plan, path, data) for plan in plans for path, data in plan.writes.items()]
    done: list[tuple[Plan, str]] = []
    try:
        for plan, path, data in steps:
            before = plan.seen.get(path)
            if disk.attempt(plan.folder.base, path) != before:
                raise PillboxError(
                    "conflict",
                    "{path} has text that this import has not read, and would overwrite. "
                    "If it has just been saved, import again. Otherwise rename it first.",
                    path=path,
                )
            done.append((plan, path))
            if data is None:
                plan.folder.remove(path)
            else:
                plan.store.write_checked(path, data, replacing=None if before is None else text.blob_id(before))
            if progress:
                progress(len(done), len(steps))
    except BaseException as error:
        if isinstance(error, Overtaken):
            done.pop()
        left = [path for plan, path in reversed(done) if not _put_back(plan, path)]
        if isinstance(error, PillboxError):
            outcome = f"These could not be put back: {', '.join(left[:10])}." if left else "Nothing was imported."
            raise PillboxError(error.code, "{reason} {outcome}", reason=error.message, outcome=outcome) from error
        raise


def _put_back(plan: Plan, path: str) -> bool:
    """A file that someone has saved since the import wrote it stays as it is."""
    before, now = plan.seen.get(path), disk.attempt(plan.folder.base, path)
    with suppress(PillboxError):
        if before is None and now in (None, plan.writes[path]):
            plan.folder.remove(path)
        elif before is not None and now == plan.writes[path]:
            plan.folder.write(path, before)
    return disk.attempt(plan.folder.base, path) == before

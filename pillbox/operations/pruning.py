"""Discards, restores, confirms, closes or purges several things at once, and says how to take that back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from pillbox.core import prescriptions
from pillbox.core.bottle import Bottle
from pillbox.core.store import Store
from pillbox.errors import PillboxError
from pillbox.files import names
from pillbox.index.prescriptions import marker_paths
from pillbox.model import Pill, Prescription

Step = Callable[[], object]


class NotDiscarded(PillboxError):
    """A purge would have deleted something that nobody had discarded."""

    def __init__(self, title: str) -> None:
        super().__init__("conflict", f"“{title}” is not discarded, so nothing was purged. Discard it first.")
        self.title = title


@dataclass(frozen=True)
class Chosen:
    """As they were before the action. `undo` gains a step for each change that was made."""

    pills: list[Pill]
    prescriptions: list[Prescription]
    undo: list[Step] = field(default_factory=list)


def discard(store: Store, ids: Iterable[str]) -> Chosen:
    with _choose(store, ids) as chosen:
        for pill in chosen.pills:
            if not pill.discarded:
                store.discard(pill.id)
                chosen.undo.append(partial(store.restore, pill.id))
        for prescription in chosen.prescriptions:
            if prescription.state != "discarded":
                prescriptions.discard(store, prescription.id)
                chosen.undo.append(partial(prescriptions.restore, store, prescription.id))
    return chosen


def restore(store: Store, ids: Iterable[str]) -> Chosen:
    with _choose(store, ids) as chosen:
        for prescription in chosen.prescriptions:
            if prescription.state == "discarded":
                prescriptions.restore(store, prescription.id)
                chosen.undo.append(partial(prescriptions.discard, store, prescription.id))
        for pill in chosen.pills:
            if store.to_change(pill.id).discarded:
                store.restore(pill.id)
                chosen.undo.append(partial(store.discard, pill.id))
    return chosen


def confirm(bottle: Bottle, ids: Iterable[str]) -> Chosen:
    """Prescriptions among `ids` are left alone."""
    with _choose(bottle, ids) as chosen, _undone_by_removing_markers(bottle, chosen):
        if chosen.pills:
            bottle.confirm(pill.id for pill in chosen.pills)
    return Chosen(chosen.pills, [], chosen.undo)


def close(bottle: Bottle, ids: Iterable[str]) -> Chosen:
    """Pills among `ids` are left alone."""
    with _choose(bottle, ids) as chosen, _undone_by_removing_markers(bottle, chosen):
        for prescription in chosen.prescriptions:
            bottle.close_prescription(prescription.id)
    return Chosen([], chosen.prescriptions, chosen.undo)


def purge_discarded(store: Store, ids: Iterable[str], *, dry_run: bool = False) -> Chosen:
    """Refused whole if any of it is not discarded: someone may have restored it, or a merge added to it."""
    with _choose(store, ids) as chosen:
        kept = [pill.title for pill in chosen.pills if not pill.discarded]
        for prescription in chosen.prescriptions:
            is_discarded = prescription.state == "discarded"
            kept += prescriptions.undiscarded_titles(store, prescription) if is_discarded else [prescription.title]
        if kept:
            raise NotDiscarded(kept[0])
        if not dry_run:
            for pill in chosen.pills:
                store.purge(pill.id)
            for prescription in chosen.prescriptions:
                prescriptions.purge(store, prescription.id)
    return chosen


def undo(steps: list[Step]) -> None:
    """One pill that has been purged since does not hold back the rest. Its refusal is raised at the end."""
    refusals = []
    for step in reversed(steps):
        try:
            step()
        except PillboxError as error:
            refusals.append(error)
    if refusals:
        raise refusals[0]


@contextmanager
def _choose(store: Store, ids: Iterable[str]) -> Iterator[Chosen]:
    """Holds the lock. Every id is looked up first, so that a bad one changes nothing."""
    ids = dict.fromkeys(ids)
    of_prescriptions = [id for id in ids if isinstance(store, Bottle) and id.startswith("r")]
    with store.locked():
        pills = [store.to_change(id) for id in ids if id not in of_prescriptions]
        yield Chosen(pills, [prescriptions.to_change(store, id) for id in of_prescriptions])


@contextmanager
def _undone_by_removing_markers(bottle: Bottle, chosen: Chosen) -> Iterator[None]:
    """Confirming and closing only add files, so removing just those files is an exact undo."""
    folders = [names.folder_of(pill.path) for pill in chosen.pills] + [each.path for each in chosen.prescriptions]

    def markers() -> set[str]:
        with bottle.snapshot() as view:
            return marker_paths(view.index, folders)

    def remove(path: str) -> None:
        with bottle.locked():
            if path in markers():
                bottle.folder.remove(path)

    before = markers()
    yield
    chosen.undo.extend(partial(remove, path) for path in markers() - before)

"""Discards, restores, confirms, closes or purges several things at once: all of them as they were seen, or none."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from pillbox.errors import Message, PillboxError
from pillbox.format import names
from pillbox.index import pills
from pillbox.index.filters import Filters
from pillbox.model import Pill, Prescription
from pillbox.review import journal, seen
from pillbox.review.journal import Journal
from pillbox.review.seen import NotAsSeen, Seen
from pillbox.store import prescriptions
from pillbox.store.bottle import Bottle
from pillbox.store.store import Store

# For each store, its ids, and for each id every way in which it was shown. An id with none is taken as it is now.
Selection = Mapping[Store, Mapping[str, Sequence[Seen]]]


class NotDiscarded(PillboxError):
    """A purge would have deleted something that nobody had discarded."""

    def __init__(self, title: str) -> None:
        super().__init__(
            "conflict", Message("“{title}” is not discarded, so nothing was purged. Discard it first.", title=title)
        )
        self.title = title


class NoneKept(PillboxError):
    """A discard would have taken all the pills that were shown to choose between."""

    def __init__(self, titles: list[str]) -> None:
        super().__init__("conflict", Message("Nothing was discarded, since none of these pills would be left."))
        self.titles = titles


@dataclass
class Chosen:
    """Of one store, as they were before the action. `revived` are the superseded pills that it made live again."""

    store: Store
    pills: list[Pill]
    prescriptions: list[Prescription]
    revived: list[Pill] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    chosen: list[Chosen]
    journals: list[Journal]

    @property
    def pills(self) -> list[Pill]:
        return [pill for each in self.chosen for pill in each.pills]

    @property
    def prescriptions(self) -> list[Prescription]:
        return [prescription for each in self.chosen for prescription in each.prescriptions]


def discard(selection: Selection, *, keep_one: bool = True) -> Outcome:
    """With `keep_one`, it is refused if it would take a pill together with all that were shown beside it."""
    with _acting(selection) as outcome:
        if keep_one and (
            titles := [title for it in outcome.chosen for title in _whole_groups(it, selection[it.store])]
        ):
            raise NoneKept(titles)
        for chosen in outcome.chosen:
            store, superseded = chosen.store, _superseded_by(chosen)
            for pill in chosen.pills:
                store.discard(pill.id)
            for prescription in chosen.prescriptions:
                if prescription.state != "discarded":
                    prescriptions.discard(store, prescription.id)
            with store.snapshot() as view:
                chosen.revived = [it for it in pills.with_ids(view.index, superseded).values() if it.state == "live"]
    return outcome


def restore(selection: Selection) -> Outcome:
    with _acting(selection) as outcome:
        for chosen in outcome.chosen:
            for prescription in chosen.prescriptions:
                prescriptions.restore(chosen.store, prescription.id)
            for pill in chosen.pills:
                chosen.store.restore(pill.id)
    return outcome


def confirm(selection: Selection, reason: str = "", *, as_distinct: bool = False) -> Outcome:
    """Prescriptions are left alone. `reason` and `as_distinct` are as for `Bottle.confirm`."""
    with _acting(selection) as outcome:
        for chosen in outcome.chosen:
            bottle, chosen.prescriptions = chosen.store, []
            if isinstance(bottle, Bottle) and chosen.pills:
                for id, shown in selection[bottle].items():
                    for each in () if _is_prescription(bottle, id) else shown:
                        seen.require_evidence(bottle, bottle.read(id), each)
                bottle.confirm((pill.id for pill in chosen.pills), reason, as_distinct=as_distinct)
    return outcome


def close(selection: Selection) -> Outcome:
    """Pills are left alone."""
    with _acting(selection) as outcome:
        for chosen in outcome.chosen:
            chosen.pills = []
            for prescription in chosen.prescriptions:
                prescriptions.close(chosen.store, prescription)
    return outcome


def purge_discarded(selection: Selection, *, dry_run: bool = False) -> Outcome:
    """Refused whole if any of it is not discarded: someone may have restored it, or a merge added to it."""
    with _acting(selection, reversible=False) as outcome:
        for chosen in outcome.chosen:
            _require_discarded(chosen)
        for chosen in () if dry_run else outcome.chosen:
            with chosen.store.purging():
                for pill in chosen.pills:
                    chosen.store.purge(pill.id)
                for prescription in chosen.prescriptions:
                    prescriptions.purge(chosen.store, prescription.id)
    return outcome


def still_stands(outcome: Outcome) -> bool:
    """Whether the files are as the action left them. One with no journals was a purge."""
    if outcome.journals:
        return all(journal.still_stands() for journal in outcome.journals)
    for chosen in outcome.chosen:
        paths = [it.path for it in chosen.pills] + [f"{it.path}/{names.DISCARDED}" for it in chosen.prescriptions]
        if any(map(chosen.store.folder.exists, paths)):
            return False
    return True


def would_revive(pill: Pill, related: Mapping[str, Pill]) -> list[Pill]:
    """The pills among `related` that only this one keeps out of searches."""
    return [related[id] for id in pill.supersedes if id in related and related[id].superseded_by == (pill.id,)]


@contextmanager
def _acting(selection: Selection, *, reversible: bool = True) -> Iterator[Outcome]:
    """Holds the locks. Every id is looked up first, so that a bad one changes nothing."""
    with journal.locked(selection), ExitStack() as stack:
        outcome = Outcome([_choose(store, shown) for store, shown in selection.items()], [])
        for chosen in outcome.chosen if reversible else ():
            paths, folders = [it.path for it in chosen.pills], [it.path for it in chosen.prescriptions]
            outcome.journals.append(stack.enter_context(journal.recording(chosen.store, paths, folders)))
        yield outcome


def _choose(store: Store, shown: Mapping[str, Sequence[Seen]]) -> Chosen:
    chosen = Chosen(store, [], [])
    for id, as_shown in shown.items():
        for each in as_shown:
            # A malformed version names no branch, and is refused below.
            if each.state:
                seen.require_branch(store, each.branch)
        try:
            if _is_prescription(store, id):
                chosen.prescriptions.append(prescription := prescriptions.to_change(store, id))
                for each in as_shown:
                    seen.require_prescription(store, prescription, each)
            else:
                chosen.pills.append(pill := store.to_change(id))
                for each in as_shown:
                    seen.require_pill(store, pill, each)
        except PillboxError as error:
            if as_shown and error.code == "not_found":
                raise NotAsSeen(id, "gone") from error
            raise
    return chosen


def _is_prescription(store: Store, id: str) -> bool:
    return isinstance(store, Bottle) and id.startswith("r")


def _whole_groups(chosen: Chosen, shown: Mapping[str, Sequence[Seen]]) -> list[str]:
    """The titles of the chosen pills whose neighbours are all chosen too."""
    return [
        pill.title
        for pill in chosen.pills
        if any(each.neighbours and each.neighbour_ids <= shown.keys() for each in shown.get(pill.id, ()))
    ]


def _superseded_by(chosen: Chosen) -> set[str]:
    """The ids of the superseded pills that the chosen ones replace, directly or through others."""
    with chosen.store.snapshot() as view:
        newer = list(chosen.pills)
        for prescription in chosen.prescriptions:
            newer += pills.newest(view.index, Filters(state="all", folder=prescription.path))
        older: dict[str, Pill] = {}
        while newer:
            found = pills.with_ids(view.index, {id for pill in newer for id in pill.supersedes} - older.keys())
            older |= found
            newer = list(found.values())
    return {id for id, pill in older.items() if pill.state == "superseded"}


def _require_discarded(chosen: Chosen) -> None:
    kept = [pill.title for pill in chosen.pills if not pill.discarded]
    for prescription in chosen.prescriptions:
        is_discarded = prescription.state == "discarded"
        kept += (
            prescriptions.undiscarded_titles(chosen.store, prescription).values()
            if is_discarded
            else [prescription.title]
        )
    if kept:
        raise NotDiscarded(kept[0])
    for prescription in chosen.prescriptions:
        prescriptions.require_purgeable(chosen.store, prescription)

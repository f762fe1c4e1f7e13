"""What one reply or one page shows, read from one snapshot so that its parts agree."""

from dataclasses import dataclass

from pillbox.format.mentions import Mention
from pillbox.index import files, pills
from pillbox.index.filters import Filters
from pillbox.index.links import ids_not_here
from pillbox.model import MAX_RESULTS, Hit, Pill, Prescription, Problem, Results, amended
from pillbox.store import links
from pillbox.store.bottle import Bottle
from pillbox.store.flags import Explanation, explain
from pillbox.store.links import Target
from pillbox.store.store import Store


@dataclass(frozen=True)
class PillDetails:
    """`related` has, by id, the pills that it replaces or is replaced by. `problems` name copies of its file."""

    pill: Pill
    related: dict[str, Pill]
    prescription: Prescription | None
    problems: list[Problem]
    explanation: Explanation
    links: list[Target]
    linked_from: list[Target]


@dataclass(frozen=True)
class PrescriptionDetails:
    prescription: Prescription
    results: Results
    summary: Pill | None


def pill_details(store: Store, id: str, ref: str | None = None) -> PillDetails:
    with store.snapshot_at(ref) if isinstance(store, Bottle) else store.snapshot() as view:
        pill = view.read(id)
        outward = links.described(view.index, pill.links)
        inward = list(links.described(view.index, pill.linked_from).values())
        # The other bottles are read as they are now, which says nothing about another commit.
        if isinstance(store, Bottle) and not ref:
            outward |= links.elsewhere(store, ids_not_here(view.index, [pill.path]).get(pill.path, ()))
            inward += links.backlinks_elsewhere(store, pill.id)
        return PillDetails(
            amended(pill, links=tuple(outward)),
            pills.with_ids(view.index, (*pill.supersedes, *pill.superseded_by, *pill.rivals)),
            view.prescription(pill.prescription_id) if pill.prescription_id else None,
            files.copies_of(view.index, pill.id),
            explain(view, [pill])[pill.path],
            list(outward.values()),
            inward,
        )


def follow(store: Store, found: list[Mention], within: Pill | None = None) -> dict[Mention, Target]:
    """Where each of these leads, if anywhere. They are in the text of `within`, or else in a message."""
    with store.snapshot() as view:
        return links.follow(view.index, store if isinstance(store, Bottle) else None, found, within)


def prescription_details(
    bottle: Bottle, id: str, limit: int, offset: int = 0, *, hidden_too: bool = False
) -> PrescriptionDetails:
    """With its live pills, newest first. A discarded prescription has none, so it shows the hidden ones."""
    with bottle.snapshot() as view:
        prescription = view.prescription(id)
        state = "all" if hidden_too or prescription.state == "discarded" else "live"
        return PrescriptionDetails(
            prescription,
            view.search(None, Filters(state=state, folder=prescription.path), limit, offset),
            pills.latest_summaries(view.index, [prescription.path]).get(prescription.id),
        )


def whole_prescription(bottle: Bottle, id: str) -> tuple[Prescription, list[Hit]]:
    with bottle.snapshot() as view:
        prescription = view.prescription(id)
        filters = Filters(state="all", folder=prescription.path)
        offsets = range(0, prescription.pill_count, MAX_RESULTS)
        return prescription, [hit for at in offsets for hit in view.search(None, filters, MAX_RESULTS, at).hits]


def prescription_list(
    bottle: Bottle, state: str | None, limit: int, offset: int
) -> tuple[list[Prescription], int | None]:
    """The latest opening first, which programs rely on, and the offset of the next page."""
    with bottle.snapshot() as view:
        return view.prescriptions(state, limit, offset)

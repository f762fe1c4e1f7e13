"""What one reply or one page shows, read from one snapshot so that its parts agree."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from pillbox.core import links
from pillbox.core.bottle import Bottle
from pillbox.core.links import Target
from pillbox.core.store import Store
from pillbox.core.view import check_page, prescription_states
from pillbox.files import dates
from pillbox.files.mentions import Mention
from pillbox.index import counts, files, pills, prescriptions
from pillbox.index.filters import Filters
from pillbox.index.links import ids_not_here
from pillbox.model import MAX_RESULTS, Hit, Pill, Prescription, Problem, Results, amended
from pillbox.operations.activity import RECENT, Activity, activity
from pillbox.operations.explaining import Explanation, explain
from pillbox.operations.recall import conversations

_GLANCE = 6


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


@dataclass(frozen=True)
class Timeline:
    """`summaries` are by the prescription's id, `last_active` by its path, and `counts` by state."""

    prescriptions: list[Prescription]
    next_offset: int | None
    summaries: dict[str | None, Pill]
    counts: Counter[str]
    last_active: dict[str, datetime | None]


@dataclass(frozen=True)
class Archive:
    hits: tuple[Hit, ...]
    prescriptions: list[Prescription]
    next_offset: int | None

    @property
    def is_empty(self) -> bool:
        return not self.hits and not self.prescriptions


@dataclass(frozen=True)
class Overview:
    """`pills` and `prescriptions` are counts by state. `recalled` has how often the hook gave each to an agent."""

    pills: Counter[str]
    prescriptions: Counter[str]
    activity: Activity
    compounds: list[tuple[str, int]]
    pinned: list[Pill]
    newest: Results
    open_now: list[Prescription]
    recalled: list[tuple[Pill, int]]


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


def timeline(bottle: Bottle, state: str | None, limit: int, offset: int) -> Timeline:
    """The latest activity first."""
    check_page(limit, offset)
    with bottle.snapshot() as view:
        last_active = prescriptions.last_active(view.index, prescription_states(state), limit + 1, offset)
        found = prescriptions.in_folders(view.index, list(last_active)[:limit])
        next_offset = offset + limit if len(last_active) > limit else None
        summaries = pills.latest_summaries(view.index, [prescription.path for prescription in found])
        return Timeline(found, next_offset, summaries, counts.prescription_states(view.index), last_active)


def archive(store: Store, limit: int, offset: int) -> Archive:
    """The discarded pills and prescriptions, a page of each."""
    with store.snapshot() as view:
        results = view.search(None, Filters(state="discarded"), limit, offset)
        found, next_offset = view.prescriptions("discarded", limit, offset)
    return Archive(results.hits, found, next_offset or results.next_offset)


def overview(bottle: Bottle, most_pinned: int, period: str = RECENT) -> Overview:
    recalled = conversations.recall_counts(bottle.folder.cache.folder).most_common(100)
    with bottle.snapshot() as view:
        live = {id: pill for id, pill in pills.with_ids(view.index, dict(recalled)).items() if pill.state == "live"}
        return Overview(
            pills=counts.pill_states(view.index),
            prescriptions=counts.prescription_states(view.index),
            activity=activity(counts.pills_by_day(view.index), dates.now().date(), period),
            compounds=counts.compounds(view.index),
            pinned=pills.newest(view.index, Filters(pinned=True), most_pinned),
            newest=view.search(None, Filters(), _GLANCE),
            open_now=prescriptions.newest(view.index, ("open",), _GLANCE),
            recalled=[(live[id], count) for id, count in recalled if id in live][:_GLANCE],
        )


def filter_choices(store: Store) -> dict[str, list[str]]:
    with store.snapshot() as view:
        return counts.filter_choices(view.index)

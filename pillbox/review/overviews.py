"""A bottle at a glance: its counts, its timeline and its archive."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple

from pillbox.format import dates
from pillbox.index import counts, files, pills, prescriptions
from pillbox.index.filters import Filters
from pillbox.model import Hit, Pill, Prescription, Problem
from pillbox.store.bottle import Bottle
from pillbox.store.monorepo import Covered
from pillbox.store.store import Store
from pillbox.store.view import check_page, prescription_states

Unit = Literal["day", "week", "month", "year"]

# How many days back the chart can be asked to go. Whole weeks keep a year within the bars of that unit.
PERIODS = {"month": 29, "quarter": 13 * 7, "year": 51 * 7, "all": None}
RECENT = "quarter"

_GLANCE = 6

# Each unit's fewest and most bars, and the first day of the bar that is `back` before a day's.
_UNITS: dict[Unit, tuple[int, int, Callable[[date, int], date]]] = {
    "day": (30, 45, lambda day, back: day - timedelta(back)),
    "week": (12, 52, lambda day, back: day - timedelta(day.weekday() + 7 * back)),
    "month": (12, 60, lambda day, back: _month(day.year * 12 + day.month - 1 - back)),
    "year": (6, 30, lambda day, back: date(day.year - back, 1, 1)),
}


@dataclass(frozen=True)
class Activity:
    """The pills stored in each period, oldest first, by the period's first day."""

    unit: Unit
    bars: list[tuple[date, int]]

    @property
    def peak(self) -> int:
        return max(count for _, count in self.bars)

    @property
    def total(self) -> int:
        return sum(count for _, count in self.bars)


def activity(days: dict[date, int], today: date, period: str) -> Activity:
    """In the finest unit that shows the period, or the bottle's whole life if that is shorter."""
    first = min(days, default=today)
    if days_back := PERIODS[period]:
        first = max(first, today - timedelta(days_back))
    fitting = [unit for unit, (_, most, start) in _UNITS.items() if start(today, most - 1) <= first]
    unit: Unit = fitting[0] if fitting else "year"
    fewest, most, start = _UNITS[unit]
    starts = [start(today, back) for back in range(most) if back < fewest or start(today, back - 1) > first]
    counts: Counter[date] = Counter()
    for day, count in days.items():
        counts[start(day, 0)] += count
    return Activity(unit, [(day, counts[day]) for day in reversed(starts)])


def _month(number: int) -> date:
    return date(number // 12, number % 12 + 1, 1)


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
    problems: list[Problem]
    open_now: list[Prescription]
    recalled: list[tuple[Pill, int]]


class NestedBottle(NamedTuple):
    name: str
    prefix: str
    live_pills: int
    open_prescriptions: int
    discarded_pills: int


def nested_bottles(covered: Covered) -> list[NestedBottle]:
    found = []
    for bottle, prefix in covered.members:
        if prefix:
            with bottle.snapshot() as view:
                states, open_now = counts.pill_states(view.index), counts.prescription_states(view.index)["open"]
            found.append(NestedBottle(bottle.name(), prefix, states["live"], open_now, states["discarded"]))
    return found


def newest(covered: Covered) -> list[Hit]:
    """The latest pills of all these bottles."""
    hits: list[Hit] = []
    for member in covered.members:
        with member.bottle.snapshot() as view:
            hits += view.search(None, Filters(), _GLANCE).hits
    hits.sort(key=lambda hit: hit.pill.created.timestamp() if hit.pill.created else 0, reverse=True)
    return hits[:_GLANCE]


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


def overview(bottle: Bottle, recall_counts: Counter[str], most_pinned: int, period: str = RECENT) -> Overview:
    recalled = recall_counts.most_common(100)
    with bottle.snapshot() as view:
        live = {id: pill for id, pill in pills.with_ids(view.index, dict(recalled)).items() if pill.state == "live"}
        return Overview(
            pills=counts.pill_states(view.index),
            prescriptions=counts.prescription_states(view.index),
            activity=activity(counts.pills_by_day(view.index), dates.now().date(), period),
            compounds=counts.compounds(view.index),
            pinned=pills.newest(view.index, Filters(pinned=True), most_pinned),
            problems=list(files.problems(view.index)),
            open_now=prescriptions.newest(view.index, ("open",), _GLANCE),
            recalled=[(live[id], count) for id, count in recalled if id in live][:_GLANCE],
        )


def filter_choices(store: Store) -> dict[str, list[str]]:
    with store.snapshot() as view:
        return counts.filter_choices(view.index)

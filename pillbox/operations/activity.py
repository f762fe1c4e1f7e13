"""How many pills were stored when, for a chart."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

Unit = Literal["day", "week", "month", "year"]

# How many days back the chart can be asked to go. Whole weeks keep a year within the bars of that unit.
PERIODS = {"month": 29, "quarter": 13 * 7, "year": 51 * 7, "all": None}
RECENT = "quarter"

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

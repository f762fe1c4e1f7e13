"""Named queries that count."""

from collections import Counter
from datetime import date

from pillbox.index.filters import Filters
from pillbox.index.snapshot import Snapshot, query

_MOST_CHOICES = 200


@query
def pills(index: Snapshot, filters: Filters) -> int:
    condition, parameters = filters.condition()
    return int(index.db.value(f"SELECT count(*) FROM pills WHERE {condition}", *parameters))


@query
def title_characters(index: Snapshot) -> int:
    """Of all the live pills."""
    return int(index.db.value("SELECT total(length(title)) FROM pills WHERE state = 'live'"))


@query
def pill_states(index: Snapshot) -> Counter[str]:
    return Counter(dict(_remembered(index, "SELECT state, count(*) FROM pills GROUP BY state")))


@query
def prescription_states(index: Snapshot) -> Counter[str]:
    return Counter(dict(_remembered(index, "SELECT state, count(*) FROM prescriptions GROUP BY state")))


@query
def compounds(index: Snapshot) -> list[tuple[str, int]]:
    """The compounds of live pills with their counts, commonest first."""
    select = "SELECT min(compound COLLATE BINARY), count(*) FROM pills WHERE state = 'live' GROUP BY compound"
    return _remembered(index, f"{select} ORDER BY 2 DESC, 1")


@query
def pills_by_day(index: Snapshot) -> dict[date, int]:
    select = "SELECT substr(created, 1, 10), count(*) FROM pills WHERE created > '' AND state != 'discarded' GROUP BY 1"
    return {date.fromisoformat(day): count for day, count in _remembered(index, select)}


@query
def filter_choices(index: Snapshot) -> dict[str, list[str]]:
    """The commonest values of each filter, in alphabetical order."""

    def commonest(column: str, table: str) -> list[str]:
        select = f"SELECT {column}, count(*) FROM {table} WHERE {column} != '' GROUP BY 1 ORDER BY 2 DESC, 1"
        return sorted((value for value, _ in _remembered(index, f"{select} LIMIT {_MOST_CHOICES}")), key=str.casefold)

    return {
        "compound": commonest("compound", "pills"),
        "author": commonest("author", "pills"),
        "files": commonest("path", "citations"),
    }


def _remembered(index: Snapshot, select: str) -> list[tuple[str, int]]:
    return index.db.remember(select, lambda: index.db.execute(select).fetchall())

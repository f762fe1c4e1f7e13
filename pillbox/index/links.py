"""Which pill a link leads to.

The index holds only the addresses that each text gives. They are looked up on reading, so the answer follows every
addition, removal and new title, in whatever order the files were indexed.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from pillbox.format import mentions
from pillbox.format.mentions import Address, Mention
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.snapshot import Snapshot, query
from pillbox.model import Pill, amended

_CONDITIONS = {
    "id": "id = ?",
    "path": "path = ?",
    "title": "title_key = ?",
    "source": "origins.file = ?",
    "stem": "origins.stem = ?",
}


class _Candidate(NamedTuple):
    id: str
    state: str
    file: str
    anchor: str
    part: int


class _Link(NamedTuple):
    row: int
    from_id: str
    addresses: list[Address]


class _Ends(NamedTuple):
    links: tuple[str, ...]
    linked_from: tuple[str, ...]


def add(db: Connection, pills: dict[int, Pill], mentioned: dict[int, list[Mention]]) -> None:
    """Both are by row."""
    origins, links = [], []
    for row, pill in pills.items():
        if pill.source:
            origins.append((row, *mentions.origin(pill.source)))
        distinct = dict.fromkeys(mention._replace(line=0) for mention in mentioned[row])
        for place, mention in enumerate(distinct):
            addresses = mentions.addresses(mention, pill.path, pill.source)
            links += [(row, place, choice, *address) for choice, address in enumerate(addresses)]
    db.insert("origins", origins)
    db.insert("links", links)


def with_links(db: Connection, pills: dict[int, Pill]) -> dict[int, Pill]:
    """The same pills by row, with their `links` and `linked_from`."""
    if not pills or not db.remember("has links", lambda: db.value("SELECT 1 FROM links LIMIT 1")):
        return pills
    # Kept until the next write, since a pill with a thousand backlinks would slow down every search that finds it.
    known: dict[int, _Ends] = db.remember("links by row", dict)
    if unknown := {row: pill for row, pill in pills.items() if row not in known}:
        known.update(_ends(db, unknown))
    return {
        row: amended(pill, links=known[row].links, linked_from=known[row].linked_from) for row, pill in pills.items()
    }


@query
def targets(index: Snapshot, links: Iterable[Sequence[Address]]) -> list[str | None]:
    """For each link, the id of the pill that it leads to, if any."""
    return list(map(_Lookup(index.db).first, links))


@query
def ids_not_here(index: Snapshot, paths: Iterable[str]) -> dict[str, list[str]]:
    """By the path of a pill, the ids that it links to and that no pill here has."""
    select = (
        f"SELECT path, target FROM pills JOIN links USING (row) WHERE path {IN_LIST} AND kind = 'id'"
        " AND NOT EXISTS (SELECT 1 FROM pills other WHERE other.id = target) ORDER BY place"
    )
    found: dict[str, list[str]] = {}
    for path, id in index.db.execute(select, (json_list(paths),)):
        found.setdefault(path, []).append(id)
    return found


@query
def naming_id(index: Snapshot, id: str) -> list[str]:
    """The ids of the pills that link to this id, which may be of another bottle."""
    links = _links_naming(index.db, [id])
    return list(dict.fromkeys(link.from_id for link in links if Address("id", id) in link.addresses))


@query
def paths_with_loose_ends(index: Snapshot) -> list[str]:
    """Of the live pills that mention something which is not here."""
    lookup = _Lookup(index.db)
    rows = {link.row for link in _links(index.db, "+state = 'live'") if not lookup.first(link.addresses)}
    return index.db.column(f"SELECT path FROM pills WHERE row {IN_LIST}", json_list(rows))


def _ends(db: Connection, pills: dict[int, Pill]) -> dict[int, _Ends]:
    lookup = _Lookup(db)
    outward: dict[int, dict[str, None]] = {}
    for link in _links(db, f"row {IN_LIST}", json_list(pills)):
        if (target := lookup.first(link.addresses)) and target != link.from_id:
            outward.setdefault(link.row, {})[target] = None
    inward: dict[str, dict[str, None]] = {}
    for link in _links_naming(db, [name for pill in pills.values() for name in _names(pill)]):
        if (target := lookup.first(link.addresses)) and target != link.from_id:
            inward.setdefault(target, {})[link.from_id] = None
    return {row: _Ends(tuple(outward.get(row, ())), tuple(inward.get(pill.id, ()))) for row, pill in pills.items()}


def _names(pill: Pill) -> list[str]:
    """Every target by which an address could lead to this pill."""
    found = [pill.id, pill.path, mentions.title_key(pill.title)]
    if pill.source:
        origin = mentions.origin(pill.source)
        found += [origin.file, origin.stem]
    return found


def _links_naming(db: Connection, names: list[str]) -> list[_Link]:
    named = f"(row, place) IN (SELECT row, place FROM links WHERE target {IN_LIST})"
    return _links(db, f"{named} AND +state != 'discarded'", json_list(names))


def _links(db: Connection, condition: str, *parameters: object) -> list[_Link]:
    """The oldest pill's first, and each pill's in the order of its text."""
    found = db.execute(
        "SELECT row, id, place, kind, target, anchor FROM links CROSS JOIN pills USING (row)"
        f" WHERE {condition} ORDER BY created, id, row, place, choice",
        parameters,
    )
    return [
        _Link(row, id, [Address(*record[3:]) for record in records])
        for (row, id, _), records in groupby(found, lambda record: record[:3])
    ]


class _Lookup:
    """Asks the database once for each address."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._known: dict[Address, str | None] = {}

    def first(self, addresses: Sequence[Address]) -> str | None:
        for address in addresses:
            if address not in self._known:
                self._known[address] = _choose(address, self._candidates(address))
            if self._known[address]:
                return self._known[address]
        return None

    def _candidates(self, address: Address) -> list[_Candidate]:
        select = (
            "SELECT id, state, ifnull(file, ''), ifnull(anchor, ''), ifnull(part, 1)"
            f" FROM pills LEFT JOIN origins USING (row) WHERE {_CONDITIONS[address.kind]}"
        )
        return list(map(_Candidate._make, self._db.execute(select, (address.target,))))


def _choose(address: Address, candidates: list[_Candidate]) -> str | None:
    candidates = [each for each in candidates if each.state != "discarded"] or candidates
    if address.kind == "title":
        # A successor often keeps the title of the pill that it replaces.
        candidates = [each for each in candidates if each.state == "live"] or candidates
        if len({each.id for each in candidates}) > 1:
            return None
    if address.kind == "stem" and len({each.file for each in candidates}) > 1:
        return None
    if address.anchor:
        # A section's anchor starts with the headings above it.
        candidates = [each for each in candidates if each.anchor.endswith(address.anchor)] or candidates
    best = min(candidates, key=lambda it: (len(it.anchor), it.part, it.state != "live", it.id), default=None)
    return best.id if best else None

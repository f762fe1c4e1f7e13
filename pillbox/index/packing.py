"""In a large index, how often each text holds each common term, in a form that is read at once.

FTS5 gives a term's postings one by one, which for a common term takes most of a search. Packing them is slow too, so
a write leaves them alone: it adds its texts to `recent`, and updates only `lengths`, which says what texts there are.
"""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from pillbox.index.connection import Connection
from pillbox.index.schema import CLASSES, FIRST_CHARACTER, LAST_CHARACTER
from pillbox.index.tally import Tally

# In a smaller index, packing would add more to the first index than it saves in searches.
_LARGE = 20_000
# A term is common if this many texts hold it.
_COMMON = 400
# The terms are packed afresh when the recent texts are this share of all.
_MOST_RECENT = 1 / 16


def pack_if_large(db: Connection) -> None:
    if not _needs_packing(db):
        return
    with db.writing():
        if _needs_packing(db):  # Another process may just have done it.
            _discard(db)
            for term in db.column("SELECT term FROM vocabulary WHERE doc >= ?", _COMMON):
                tally = Tally.of(Counter(_serials(db, "postings", term, term)))
                db.execute("INSERT INTO packed VALUES (?, ?)", (term, tally.packed()))
            rows = db.column("SELECT row FROM pills")
            db.execute("INSERT INTO packing VALUES (?, 0, ?)", (max(rows), _lengths_of(rows).packed()))


def last_packed_row(db: Connection) -> int:
    """The highest row when the terms were packed, or 0 if they are not.

    No new text may take a serial number up to this row's, since the packed terms would count for it.
    """
    return int(db.value("SELECT last_row FROM packing") or 0)


def note_changes(db: Connection, added: Sequence[tuple[int, str, str, str, str]], removed: Sequence[int]) -> None:
    """Keeps a packed index true, or discards what was packed once many texts are new. `added` are rows of `terms`."""
    if not (added or removed) or not last_packed_row(db):
        return
    known = lengths(db)
    recent = db.value("SELECT recent_texts FROM packing") + len(added)
    if recent > _MOST_RECENT * known.holders.bit_count():
        _discard(db)
        return
    db.executemany("DELETE FROM recent WHERE rowid = ?", [(row,) for row in removed])
    db.insert("recent (rowid, text)", [(row, " ".join(columns)) for row, *columns in added])
    now = known.only(~_lengths_of(removed).holders) + _lengths_of(row for row, *_ in added)
    db.execute("UPDATE packing SET recent_texts = ?, lengths = ?", (recent, now.packed()))


def lengths(db: Connection) -> Tally:
    """In a packed index, each text's length class plus 1."""
    return Tally.unpacked(db.value("SELECT lengths FROM packing"))


def has_common(db: Connection, first: str, last: str) -> bool:
    return bool(db.value("SELECT 1 FROM packed WHERE term BETWEEN ? AND ?", first, last))


def occurrences(db: Connection, first: str, last: str) -> Tally:
    """How often each text holds the terms from `first` to `last`. Texts that have been removed may still count."""
    total = Tally()
    serials = []
    select = "SELECT term, tally FROM packed WHERE term BETWEEN ? AND ? ORDER BY term"
    for term, blob in db.execute(select, (first, last)).fetchall():
        total += Tally.unpacked(blob)
        serials += _serials(db, "recent_postings", term, term)
        # FTS5 reads all the postings of a term at the edge of a range, even to leave them out.
        just_before = term[:-1] + chr(ord(term[-1]) - 1) + LAST_CHARACTER
        serials += _serials(db, "postings", first, just_before)
        first = term + FIRST_CHARACTER
    serials += _serials(db, "postings", first, last)
    return total + Tally.of(Counter(serials))


def _needs_packing(db: Connection) -> bool:
    return not last_packed_row(db) and db.value("SELECT total(pills) FROM totals") >= _LARGE


def _discard(db: Connection) -> None:
    for table in ("packing", "packed", "recent"):
        db.execute(f"DELETE FROM {table}")


def _serials(db: Connection, table: str, first: str, last: str) -> list[int]:
    """A text's serial number for each time that it holds a term from `first` to `last`."""
    if first > last:
        return []
    select = f"SELECT json_group_array(doc / {CLASSES}) FROM {table} WHERE term >= ? AND term <= ?"
    serials: list[int] = json.loads(db.value(select, first, last))
    return serials


def _lengths_of(rows: Iterable[int]) -> Tally:
    return Tally.of({row // CLASSES: row % CLASSES + 1 for row in rows})

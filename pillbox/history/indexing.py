"""Keeps the index to the commits that HEAD can reach.

`follow_head` is quick: it drops what HEAD has left behind, and lists what it has gained as pending. `read_pending`
then reads those, newest first. Each batch is a transaction, so work that is interrupted keeps its progress.
Reverts are judged last, when the commits that they name are known.
"""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.history import commits, messages, reverts
from pillbox.history.reading import Reader, Record
from pillbox.index import analysis
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.scan import Progress
from pillbox.index.terms import TermWriter

MOST_COMMITS = 250_000
_FIRST_BATCH = 300
_BATCH = 1_500
_READERS = 2
# Removing more commits than this share takes longer than reading the rest again.
_MOST_REMOVED = 0.5
# Those with a column `row`, which is a commit's.
_TABLES_BY_ROW = ("commits", "renames", "mentions", "reverts")


class _Batch(NamedTuple):
    """`listed` has the place of each commit by its id, also of those that are not worth indexing."""

    listed: dict[str, int]
    analysed: list[tuple[Record, analysis.Terms]]


def facts(db: Connection) -> dict[str, str]:
    return db.remember("facts", lambda: dict(db.execute("SELECT name, value FROM facts")))


def has_pending(db: Connection) -> bool:
    return db.value("SELECT 1 FROM pending UNION ALL SELECT 1 FROM mentions LIMIT 1") is not None


def follow_head(db: Connection, reader: Reader) -> None:
    repository = reader.repository
    stamp = repository.stamp() + repository.settings_stamp()
    if facts(db).get("stamp") == stamp:
        return
    with db.writing():
        db.notice_writes()
        known = facts(db)
        now = {"head": reader.head(), "depth": repository.depth(), "partial": "yes" if repository.is_partial() else ""}
        is_same_clone = all(known.get(name) == now[name] for name in ("depth", "partial"))
        if not (is_same_clone and _move(db, reader, known, now["head"])):
            now["capped"] = "yes" if _start_again(db, reader, now["head"]) else ""
        db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", [*now.items(), ("stamp", stamp)])


def _move(db: Connection, reader: Reader, known: dict[str, str], head: str) -> bool:
    """False if starting again is the better way to reach `head`."""
    old = known["head"]
    if old == head or not (old and head):
        return old == head
    try:
        left = reader.reachable(old, MOST_COMMITS, without=head)
        if not (reader.has_project(old) and reader.has_project(head)):
            return False  # It may have been moved.
    except PillboxError:
        return False  # Git has pruned the old HEAD.
    gained = reader.reachable(head, MOST_COMMITS, without=old)
    is_far = len(left) > _BATCH and len(left) > _MOST_REMOVED * db.value("SELECT count(*) FROM commits")
    if is_far or len(gained) == MOST_COMMITS:
        return False
    _remove(db, left)
    _add_pending(db, gained)
    return True


def _start_again(db: Connection, reader: Reader, head: str) -> bool:
    """Returns whether there are more commits than the index takes."""
    listed = reader.reachable(head, MOST_COMMITS + 1) if head else []
    for table in (*_TABLES_BY_ROW, "pending", "earlier_folders", "terms", "totals", "words", "codes"):
        db.execute(f"DELETE FROM {table}")
    db.insert("earlier_folders", list(reader.earlier_folders(head).items()))
    _add_pending(db, listed[:MOST_COMMITS])
    return len(listed) > MOST_COMMITS


def _add_pending(db: Connection, newest_first: list[str]) -> None:
    last = max(db.value(f"SELECT ifnull(max(place), 0) FROM {table}") for table in ("pending", "commits"))
    insert = "INSERT INTO pending SELECT ? + key, value FROM json_each(?)"
    db.execute(insert, (last + 1, json_list(reversed(newest_first))))


def _remove(db: Connection, ids: list[str]) -> None:
    if not ids:
        return
    db.execute(f"DELETE FROM pending WHERE id {IN_LIST}", (json_list(ids),))
    terms = TermWriter(db, set())
    select = f"SELECT row, language, length FROM commits WHERE id {IN_LIST}"
    found = db.execute(select, (json_list(ids),)).fetchall()
    for row, language, length in found:
        terms.remove(row, language, length)
    for table in _TABLES_BY_ROW:
        db.execute(f"DELETE FROM {table} WHERE row {IN_LIST}", (json_list(row for row, *_ in found),))
    db.execute(f"DELETE FROM reverts WHERE id {IN_LIST}", (json_list(ids),))
    terms.finish()


def read_pending(db: Connection, reader: Reader, seconds: float | None, progress: Progress | None = None) -> None:
    """All of them, or as many batches as begin within `seconds`. With 0, that is one small batch."""
    end = None if seconds is None else time.monotonic() + seconds
    known_words: set[str] = set()
    done = 0
    # Another process may move the index to a new HEAD meanwhile, which adds to what is pending.
    while total := db.value("SELECT count(*) FROM pending"):
        total += done
        for batch in _read_ahead(db, reader, is_hurried=end is not None):
            _add(db, batch, known_words)
            done += len(batch.listed)
            if progress:
                progress(min(done, total), total)
            if end is not None and time.monotonic() >= end and (done < total or done > _FIRST_BATCH):
                return
    reverts.judge(db, reader)
    if done > _BATCH:
        analysis.forget()


def _read_ahead(db: Connection, reader: Reader, *, is_hurried: bool) -> Iterator[_Batch]:
    """The next batches are read while SQLite writes this one. A caller in a hurry would only have to wait for those."""
    is_partial, earlier_folders = bool(facts(db)["partial"]), commits.earlier_folders(db)
    with ThreadPoolExecutor(_READERS) as pool:
        under_way: list[Future[_Batch]] = []
        for listed in _batches(db, _FIRST_BATCH if is_hurried else _BATCH):
            under_way.append(pool.submit(_read, reader, listed, earlier_folders, is_partial))
            if is_hurried or len(under_way) > _READERS:
                yield under_way.pop(0).result()
        for future in under_way:
            yield future.result()


def _read(reader: Reader, listed: dict[str, int], earlier_folders: dict[str, str], is_partial: bool) -> _Batch:
    records = reader.for_the_index(list(listed), earlier_folders, is_partial=is_partial)
    return _Batch(listed, [(it, analysis.analyse(it.message.headline, _searched_body(it))) for it in records])


def _batches(db: Connection, size: int) -> Iterator[dict[str, int]]:
    select = "SELECT id, place FROM pending WHERE place < ? ORDER BY place DESC LIMIT ?"
    listed = dict(db.execute(select, (sys.maxsize, _FIRST_BATCH)))
    while listed:
        yield listed
        listed = dict(db.execute(select, (min(listed.values()), size)))


def _add(db: Connection, batch: _Batch, known_words: set[str]) -> None:
    with db.writing():
        # Another process may have read some of these meanwhile, or HEAD may have left them.
        these = f"pending WHERE place BETWEEN ? AND ? AND id {IN_LIST}"
        parameters = min(batch.listed.values()), max(batch.listed.values()), json_list(batch.listed)
        taken = set(db.value(f"SELECT ifnull(group_concat(id), '') FROM {these}", *parameters).split(","))
        db.execute(f"DELETE FROM {these}", parameters)
        writer = TermWriter(db, known_words)
        rows = [(writer.add(terms), it, terms) for it, terms in batch.analysed if it.id in taken]
        db.insert("commits", [_columns(row, batch.listed[it.id], it, terms) for row, it, terms in rows])
        db.insert("renames", [(row, old, new) for row, it, _ in rows for new, old in it.changes if old])
        db.insert("mentions", [(row, *mention) for row, it, _ in rows for mention in _mentions(it)])
        writer.finish()


def _mentions(record: Record) -> list[messages.Mention]:
    """The release notes in a bot's body name other projects' commits."""
    return [mention for mention in messages.mentions(record.message) if mention.is_explicit or not record.is_bot]


def _searched_body(record: Record) -> str:
    """With the number of its pull request, which the headline lacks. A bot's body is mostly others' release notes."""
    subject, headline, rest = record.message
    numbers = [word for word in subject.removeprefix(headline).split() if "#" in word or "!" in word]
    return " ".join([*numbers, "" if record.is_bot else rest])


def _columns(row: int, place: int, record: Record, terms: analysis.Terms) -> tuple[object, ...]:
    return (
        row,
        record.id,
        place,
        record.written,
        record.committed,
        record.is_bot,
        record.is_merge,
        terms.language,
        terms.length,
        round(terms.length * messages.share_of_prose(record.message.rest)),
        record.message.headline,
        commits.pack(change.path for change in record.changes),
        messages.pull_request(record.message),
    )

"""The SQLite database of the Rust program that is also named Pillbox."""

import shutil
import sqlite3
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

from pillbox.format.paths import project_file
from pillbox.format.text import Unreadable
from pillbox.importers.batch import MAX_ITEMS, Batch, Item, Source, Work
from pillbox.importers.importer import Candidate, Importer, cannot_read, require_size
from pillbox.importers.rows import Row
from pillbox.store import location

MAX_BYTES = 1 << 30
MAX_VALUE = 16 << 20
START = b"SQLite format 3\0"

_TABLES = ("bottles", "prescriptions", "pills", "capsules")


class RustPillbox(Importer):
    description = "the Rust Pillbox's database"

    def recognises(self, candidate: Candidate) -> bool:
        return candidate.may_be_data and (candidate.start.startswith(START) or candidate.file_name.endswith(".db"))

    def read(self, candidate: Candidate) -> None:
        if not candidate.start.startswith(START):
            raise Unreadable("The file is not a SQLite database, or its start is damaged. Get a whole copy.")
        source, batch = candidate.source, self.batch
        tables = _tables(source, batch)
        bottles = {row.text("id"): row.text("name") for row in tables["bottles"]}
        projects: dict[str, list[str]] = defaultdict(list)
        for row in tables["bottles"]:
            projects[row.text("name")].append(row.text("directory"))
        holds_every_project = location.is_home_store(source.path.parent, batch.home)
        ours = batch.ours(source.name, projects, take_sole=not holds_every_project)
        prescriptions = {row.text("id"): (row, _work(row, source, batch)) for row in tables["prescriptions"]}
        others: Counter[str] = Counter()
        for row in tables["pills"]:
            prescription, work = prescriptions.get(row.text("prescription_id"), (row, source.work))
            bottle = bottles.get(prescription.text("bottle_id"))
            if bottle in ours or (bottle is None and len(ours) == len(projects)):
                batch.add(_item("pills", row, prescription, work, source, batch), source)
            elif bottle is None:
                batch.skip(f"{source.name}#pills/{row.text('id')}", "its project is not in the database")
            elif not row.text("deleted_at"):
                others[bottle] += 1
        for row in tables["capsules"]:
            batch.add(_item("capsules", row, row, source.work, source, batch), source)
        batch.skip_others(source.name, others)


def _key(table: str, row: Row) -> str:
    """A UUID is the same in every copy. Older versions count from 1 in each database, so the time joins in."""
    id = row.text("sync_id", "id")
    when = row.digits("created_at", "started_at") if id.isdecimal() else ""
    return f"pillbox.db:{table}:{id}:{when}"


def _work(row: Row, source: Source, batch: Batch) -> Work:
    return Work(
        key=_key("prescriptions", row),
        title=row.text("title") or "Untitled work",
        author=row.text("author_name") or None,
        opened=batch.time(source.name, row.text("started_at")),
        closed=bool(row.text("ended_at")),
    )


def _item(table: str, row: Row, prescription: Row, work: Work, source: Source, batch: Batch) -> Item:
    compound = row.text("compound").lower()
    return Item(
        key=_key(table, row),
        source=f"pillbox.db#{table}/{row.text('id')}",
        work=work,
        title=row.text("title"),
        content=row.exact("content"),
        compound="summary" if compound == "prescription_summary" else compound,
        author=row.text("author_name") or work.author,
        created=batch.time(source.name, row.text("created_at")),
        personal=table == "capsules",
        deleted=bool(row.text("deleted_at") or prescription.text("deleted_at")),
        numbered=True,
    )


def _tables(source: Source, batch: Batch) -> dict[str, list[Row]]:
    # Even read-only, SQLite puts files beside a WAL database; and `immutable` would miss what is in the WAL.
    with tempfile.TemporaryDirectory(prefix="pillbox-") as folder:
        copy = Path(folder, "source.db")
        _copy(source.path, copy)
        try:
            with closing(sqlite3.connect(copy)) as db:
                db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE)
                db.execute("PRAGMA trusted_schema = OFF")
                query = "SELECT lower(name) FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
                present = {name for (name,) in db.execute(query)}
                if "observations" in present:
                    raise Unreadable("This looks like engram's database. Run `engram export`, and import that.")
                if not present & {"pills", "capsules"}:
                    raise Unreadable("This SQLite database has no table `pills` or `capsules`, so it is not Pillbox's.")
                return {table: _rows(db, table, batch) if table in present else [] for table in _TABLES}
        except sqlite3.DataError as error:
            raise Unreadable(
                "A value is over the limit of {max_value} MiB. Shorten it.", max_value=MAX_VALUE >> 20
            ) from error
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise Unreadable("The database is damaged ({error}). Get a whole copy.", error=str(error)[:100]) from error


def _rows(db: sqlite3.Connection, table: str, batch: Batch) -> list[Row]:
    cursor = db.execute(f"SELECT * FROM {table}")
    columns = [column[0].lower() for column in cursor.description]
    for needed in ("id", "title", "content") if table in ("pills", "capsules") else ("id",):
        if needed not in columns:
            raise Unreadable(
                "The table `{table}` has no column `{needed}`, so this is not a database of Pillbox's.",
                table=table,
                needed=needed,
            )
    rows: list[Row] = []
    for values in cursor:
        batch.count_bytes(sum(len(value) for value in values if isinstance(value, str | bytes)))
        rows.append(Row(dict(zip(columns, values, strict=True)), f"Row {len(rows) + 1} of `{table}`"))
        if len(rows) > MAX_ITEMS:
            raise Unreadable(
                "The table `{table}` is over the limit of {max_items:,} records.", table=table, max_items=MAX_ITEMS
            )
    return rows


def _copy(database: Path, copy: Path) -> None:
    def stamps() -> dict[str, tuple[int, int]]:
        paths = {suffix: Path(f"{database}{suffix}") for suffix in ("", "-wal", "-journal")}
        # A log that links to another database's would bring in that one's pages.
        own = {end: path for end, path in paths.items() if project_file(database.parent, path) == path}
        return {end: (path.stat().st_size, path.stat().st_mtime_ns) for end, path in own.items() if path.is_file()}

    for _ in range(5):
        try:
            before = stamps()
            require_size(sum(size for size, _ in before.values()), MAX_BYTES)
            for stale in copy.parent.iterdir():
                stale.unlink()
            for suffix in before:
                shutil.copyfile(f"{database}{suffix}", f"{copy}{suffix}")
            if stamps() == before:
                return
        except FileNotFoundError:
            continue
        except OSError as error:
            raise cannot_read(error) from error
    raise Unreadable("The database keeps changing. Stop the program that writes to it, and try again.")

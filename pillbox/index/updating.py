"""Brings the index in step with a listing of files, from the disk or from a commit."""

import hashlib
import string
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple, Protocol

from pillbox.errors import Busy
from pillbox.format import documents, mentions, names
from pillbox.format.dates import write_time
from pillbox.format.text import Unreadable, blob_id
from pillbox.index import analysis, deadline, guards, links, pills
from pillbox.index.cache import Cache
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.files import problem_row
from pillbox.index.scan import UNSETTLED, Listing, Progress
from pillbox.index.schema import SCHEMA
from pillbox.index.snapshot import Snapshot
from pillbox.index.terms import TermWriter, with_citations
from pillbox.model import Pill, Prescription, Problem
from pillbox.safety import screening

_BATCH = 1_000
# In seconds. A caller with less time left, such as a hook, skips the merge.
_TIME_TO_MERGE = 10

_ASCII = bytes(range(128))

_LINKS = "SELECT pills.id, target, state FROM supersedes JOIN pills USING (row)"


class Files(Protocol):
    listing: Listing

    def read(self, paths: list[str]) -> Iterable[bytes | Unreadable | None]:
        """The bytes at each path, or None where there is no file."""


class _Known(NamedTuple):
    signature: int | str
    digest: str

    def matches(self, listed: int | str) -> bool:
        """A commit lists digests. A signature matches if another process has just indexed the file."""
        return listed != UNSETTLED and listed in (self.digest, self.signature)


def update(db: Connection, files: Files, paths: list[str], progress: Progress | None = None) -> None:
    """Make the index hold what `files` does at these paths, which `scan.suspects` gives.

    Each batch is committed by itself, unless the caller has begun a transaction. So an update that is interrupted
    keeps its progress, and processes that update at the same time share the work.
    """
    known_words: set[str] = set()
    for start in range(0, len(paths), _BATCH):
        if start and not deadline.remaining(1):
            raise Busy("storage_error", "The index is still being built. Try again: it has kept its progress.")
        with nullcontext() if db.in_transaction else db.writing():
            _Batch(db, files, known_words).index(paths[start : start + _BATCH])
        if progress:
            progress(min(start + _BATCH, len(paths)), len(paths))
    if len(paths) > _BATCH:
        analysis.forget()
        _merge_after_rebuild(db, len(paths))


@contextmanager
def in_memory(files: Files) -> Iterator[Snapshot]:
    """An index of these files that is never written to the disk."""
    with closing(Cache(Path("/"), "unsaved", SCHEMA)) as cache:
        cache.keep_in_memory()
        with Snapshot(cache, lambda db: update(db, files, sorted(files.listing))) as index:
            yield index


def _merge_after_rebuild(db: Connection, indexed: int) -> None:
    """Each batch has left a segment, and looking up a word means a seek in every one."""
    has_time = deadline.remaining(_TIME_TO_MERGE) == _TIME_TO_MERGE
    if has_time and not db.in_transaction and 2 * indexed > db.value("SELECT count(*) FROM files"):
        with db.writing():
            db.execute("INSERT INTO terms (terms) VALUES ('optimize')")


class _Batch:
    """Some files of one update, and what they have touched so far."""

    def __init__(self, db: Connection, files: Files, known_words: set[str]) -> None:
        self.db = db
        self.files = files
        self.terms = TermWriter(db, known_words)
        self.ids: set[str] = set()
        self.folders: set[str] = set()
        self.folders_with_new_discards: set[str] = set()

    def index(self, paths: list[str]) -> None:
        query = f"SELECT path, signature, digest FROM files WHERE path {IN_LIST}"
        known = {path: _Known(*rest) for path, *rest in self.db.execute(query, (json_list(paths),))}
        current: dict[str, _Known] = {}
        changed: dict[str, bytes | Unreadable] = {}
        gone = []
        for path, data in self._contents(paths, known):
            if data is None:
                gone.append(path)
                continue
            current[path] = self._describe(path, data)
            if path not in known or known[path].digest != current[path].digest:
                changed[path] = data
        self._forget([path for path in (*gone, *changed) if path in known])
        rows = [(path, *now) for path, now in current.items() if now != known.get(path)]
        self.db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)
        # Each step is taken for all the files before the next, so that its code stays in the processor's caches.
        parsed = [_parse(path, data) for path, data in changed.items()]
        parsed = [screening.document(each) for each in parsed]
        for path, each in zip(changed, parsed, strict=True):
            self._learn(path, each)
        self._add_pills([each.pill for each in parsed if each.pill], current)
        if self.folders:
            self._settle()

    def _contents(self, paths: list[str], known: dict[str, _Known]) -> Iterator[tuple[str, bytes | Unreadable | None]]:
        wanted = []
        for path in paths:
            signature = self.files.listing.get(path, UNSETTLED)
            if isinstance(signature, Unreadable):
                yield path, signature
            elif path not in known or not known[path].matches(signature):
                wanted.append(path)
        yield from zip(wanted, self.files.read(wanted), strict=True)

    def _describe(self, path: str, data: bytes | Unreadable) -> _Known:
        if isinstance(data, Unreadable):
            return _Known(UNSETTLED, data.message)
        signature = self.files.listing.get(path, UNSETTLED)
        assert not isinstance(signature, Unreadable)
        return _Known(signature, blob_id(data))

    def _forget(self, paths: list[str]) -> None:
        if not paths:
            return
        db, listed = self.db, json_list(paths)
        rows = []
        query = f"SELECT row, id, language, length FROM pills WHERE path {IN_LIST} ORDER BY row"
        for row, id, language, length in db.execute(query, (listed,)).fetchall():
            rows.append((row,))
            self.ids.update([id, *db.column("SELECT target FROM supersedes WHERE row = ?", row)])
            self.terms.remove(row, language, length)
        for table in ("pills", "citations", "guards", "supersedes", "links", "origins"):
            db.executemany(f"DELETE FROM {table} WHERE row = ?", rows)
        for table in ("files", "problems", "markers"):
            db.execute(f"DELETE FROM {table} WHERE path {IN_LIST}", (listed,))
        for path in paths:
            if self._touch(path) == "prescription":
                self._remove_prescription(names.folder_of(path))

    def _touch(self, path: str) -> names.FileKind | None:
        kind = names.kind_of(path)
        self.folders.add(names.folder_of(path))
        if kind == "discarded":
            self.folders_with_new_discards.add(names.folder_of(path))
        return kind

    def _learn(self, path: str, parsed: documents.Parsed) -> None:
        kind = self._touch(path)
        if parsed.warnings:
            self.db.executemany("INSERT INTO problems VALUES (?, ?, ?, ?)", map(problem_row, parsed.warnings))
        if parsed.prescription:
            self._put_prescription(parsed.prescription, declared=True)
        elif kind in ("closed", "discarded", "confirmed"):
            markers = [(path, names.folder_of(path), kind, id, parsed.notes.get(id, "")) for id in ("", *parsed.ids)]
            self.db.executemany("INSERT INTO markers VALUES (?, ?, ?, ?, ?)", markers)

    def _add_pills(self, pills: list[Pill], files: dict[str, _Known]) -> None:
        if not pills:
            return
        analysed = [analysis.analyse(pill.title, pill.content, pill.when) for pill in pills]
        by_row, records = {}, []
        for pill, terms in zip(pills, analysed, strict=True):
            row = self.terms.add(with_citations(terms, pill.files, pill.symbols))
            by_row[row] = pill
            records.append(_columns(row, pill, files[pill.path].digest, terms))
            self.ids.add(pill.id)
        citations = [(row, *cited) for row, pill in by_row.items() for cited in enumerate(pill.files)]
        supersedes = [(row, target) for row, pill in by_row.items() for target in pill.supersedes]
        columns, marks = ", ".join(records[0]), ", ".join("?" * len(records[0]))
        self.db.executemany(f"INSERT INTO pills ({columns}) VALUES ({marks})", [[*it.values()] for it in records])
        self.db.executemany("INSERT INTO citations VALUES (?, ?, ?)", citations)
        self.db.executemany("INSERT INTO supersedes VALUES (?, ?)", supersedes)
        guards.add(self.db, by_row)
        links.add(self.db, by_row, {row: documents.mentions_in(pill.content) for row, pill in by_row.items()})

    def _put_prescription(self, prescription: Prescription, *, declared: bool) -> None:
        self._remove_prescription(prescription.path)
        opened = write_time(prescription.opened) if prescription.opened else ""
        self.db.execute(
            "INSERT INTO prescriptions VALUES (:path, :id, :title, :author, :agent, :branch, :time, :state, :own)",
            {**vars(prescription), "time": opened, "own": declared},
        )
        self.ids.add(prescription.id)

    def _remove_prescription(self, folder: str) -> None:
        self.ids.update(self.db.column("SELECT id FROM prescriptions WHERE folder = ?", folder))
        self.db.execute("DELETE FROM prescriptions WHERE folder = ?", (folder,))

    def _settle(self) -> None:
        """Work out what follows from several files at once."""
        db = self.db
        for folder in self.folders:
            if folder.startswith(names.BOTTLE):
                self._settle_folder(folder)
        ids = (json_list(self.ids),)
        db.execute(f"DELETE FROM duplicate_ids WHERE id {IN_LIST}", ids)
        db.execute(
            "INSERT INTO duplicate_ids SELECT value FROM json_each(?)"
            " WHERE (SELECT count(*) FROM pills WHERE pills.id = value)"
            " + (SELECT count(*) FROM prescriptions WHERE prescriptions.id = value) > 1",
            ids,
        )
        _update_successors(db, self.ids)
        self.terms.finish()

    def _settle_folder(self, folder: str) -> None:
        db = self.db
        markers = db.column("SELECT kind FROM markers WHERE folder = ? AND id = ''", folder)
        declared = db.value("SELECT declared FROM prescriptions WHERE folder = ?", folder)
        if not declared:
            self._remove_prescription(folder)
            if db.value("SELECT 1 FROM pills WHERE folder = ?", folder):
                self._put_prescription(documents.implied_prescription(folder), declared=False)
        state = "discarded" if "discarded" in markers else "closed" if "closed" in markers or not declared else "open"
        db.execute("UPDATE prescriptions SET state = ? WHERE folder = ? AND state != ?", (state, folder, state))
        if "discarded" in markers or folder in self.folders_with_new_discards:
            self.ids.update(db.column("SELECT id FROM pills WHERE folder = ?", folder))
            db.execute(
                "UPDATE pills SET state = CASE WHEN discarded OR id IN"
                " (SELECT id FROM markers WHERE folder = :folder AND kind = 'discarded')"
                " THEN 'discarded' ELSE 'live' END WHERE folder = :folder",
                {"folder": folder},
            )


def _parse(path: str, data: bytes | Unreadable) -> documents.Parsed:
    """A file that cannot be read holds nothing but that problem."""
    try:
        if isinstance(data, Unreadable):
            raise data
        return documents.parse(path, data)
    except Unreadable as error:
        return documents.Parsed(warnings=(Problem(path=path, line=error.line, message=error.message),))


def _columns(row: int, pill: Pill, digest: str, terms: analysis.Terms) -> dict[str, object]:
    text = analysis.whole_text(pill.title, pill.content, pill.when)
    header = pills.pack(pill)
    return {
        "row": row,
        "state": pill.state,
        "created": write_time(pill.created) if pill.created else "",
        "id": pill.id,
        "path": pill.path,
        "folder": names.folder_of(pill.path),
        "compound": pill.compound,
        "author": pill.author,
        "pinned": pill.pinned,
        "discarded": pill.discarded,
        "title": pill.title,
        "title_key": mentions.title_key(pill.title),
        "digest": digest,
        "language": terms.language,
        "length": terms.length,
        "text_hash": int.from_bytes(hashlib.sha256(text.encode()).digest()[:7]),
        "english": terms.language == "en" and _is_in_latin_letters(text),
        "checksum": pills.checksum(pill.path, digest, header, pill.content),
        "header": header,
        "content": pill.content,
    }


def _is_in_latin_letters(text: str) -> bool:
    """Other scripts have no stop words to tell them from English. Symbols, as in a box diagram, are in no script."""
    if text.isascii():
        return True
    # Going through every character would be slow, and most texts have only a few that are not ASCII.
    data = text.encode()
    plain = len(data) - len(data.translate(None, string.ascii_letters.encode()))
    others = "".join(filter(str.isalpha, data.translate(None, _ASCII).decode()))
    return plain + len(others.encode()) <= 1.3 * (plain + len(others))


def _update_successors(db: Connection, ids: set[str]) -> None:
    """Settle `successors` and the `superseded` state for every pill linked, however remotely, to `ids`."""
    if not db.value("SELECT EXISTS (SELECT 1 FROM supersedes) OR EXISTS (SELECT 1 FROM successors)"):
        return
    family, links = _family(db, ids)
    members = json_list(family)
    present = set(db.column(f"SELECT id FROM pills WHERE id {IN_LIST} AND +state != 'discarded'", members))
    replacers: dict[str, set[str]] = {}
    for source, target in links:
        if target in present:
            replacers.setdefault(target, set()).add(source)
    successors = _successors(replacers)
    db.execute(f"DELETE FROM successors WHERE id {IN_LIST}", (members,))
    db.executemany(
        "INSERT INTO successors VALUES (?, ?)", [(id, successor) for id in successors for successor in successors[id]]
    )
    db.execute(f"UPDATE pills SET state = 'live' WHERE id {IN_LIST} AND +state = 'superseded'", (members,))
    db.execute(
        f"UPDATE pills SET state = 'superseded' WHERE id {IN_LIST} AND +state = 'live'", (json_list(successors),)
    )


def _family(db: Connection, ids: set[str]) -> tuple[set[str], set[tuple[str, str]]]:
    family: set[str] = set()
    links = set()
    while ids:
        family |= ids
        query = f"{_LINKS} WHERE pills.id {IN_LIST} UNION ALL {_LINKS} WHERE target {IN_LIST}"
        found = db.execute(query, [json_list(ids)] * 2).fetchall()
        links |= {(source, target) for source, target, state in found if state != "discarded"}
        ids = {id for source, target, _ in found for id in (source, target)} - family
    return family, links


def _successors(replacers: dict[str, set[str]]) -> dict[str, set[str]]:
    try:
        order = list(TopologicalSorter(replacers).static_order())
    except CycleError:
        above = {id: _reachable(replacers, id) for id in replacers}
        return _successors({id: {each for each in replacers[id] if id not in above.get(each, ())} for id in replacers})
    successors: dict[str, set[str]] = {}
    for id in order:
        if replacers.get(id):
            successors[id] = {
                successor for replacer in replacers[id] for successor in successors.get(replacer, {replacer})
            }
    return successors


def _reachable(replacers: dict[str, set[str]], start: str) -> set[str]:
    seen: set[str] = set()
    edge = replacers[start]
    while edge:
        seen |= edge
        edge = {further for id in edge for further in replacers.get(id, ())} - seen
    return seen

"""engram's exports, and the chunks that it syncs through `.engram/`."""

import os
from collections import Counter, defaultdict

from pillbox.importers.batch import Batch, Item, Work
from pillbox.importers.engram_history import History
from pillbox.importers.importer import Candidate, Importer
from pillbox.importers.rows import Row
from pillbox.importers.sources import Source

_NO_PROJECT = "no project"
_SESSION_KEYS = ("id", "project", "directory", "started_at", "summary", "session_id")
_OBSERVATION_KEYS = ("type", "title", "content", "scope", "project", "session_id", "created_at", "id", "sync_id")


def _is_export(row: Row) -> bool:
    if "mutations" in row and any("entity_key" in mutation for mutation in row.rows("mutations")):
        return True
    return ("observations" in row and "name" not in row) or ("sessions" in row and "prompts" in row)


class Engram(Importer):
    """Every chunk is gathered first: an observation may be in one, and its session or a later version in another."""

    description = "engram's JSON"

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self.session_history = History()
        self.observation_history = History()
        self.deleted: set[Row] = set()
        self.sessions: dict[str, Row] = {}
        self.observations: dict[str, Row] = {}
        self.sources: dict[Row, Source] = {}

    def recognises(self, candidate: Candidate) -> bool:
        if not candidate.mentions("observations", "sessions", "entity_key"):
            return False
        first = candidate.first_row()
        return first is not None and _is_export(first)

    def read(self, candidate: Candidate) -> None:
        for row in candidate.rows():
            self._gather(row, candidate.source)

    def _gather(self, export: Row, source: Source) -> None:
        for session in export.rows("sessions"):
            _require_text(session, *_SESSION_KEYS, *_OBSERVATION_KEYS)
            self.session_history.add_record(session.text("id"), session, source)
        seen: Counter[str] = Counter()
        for row in export.rows("observations"):
            _require_text(row, *_OBSERVATION_KEYS, *_SESSION_KEYS)
            if "content" not in row and "title" not in row:
                raise row.fault("has neither a `title` nor `content`")
            # Each teammate's engram counts from 1.
            key = (
                row.text("sync_id") or f"{row.text('session_id')}:{row.text('id', 'title')}:{row.digits('created_at')}"
            )
            seen[key] += 1
            key += f"~{seen[key]}" if seen[key] > 1 and not row.text("sync_id") else ""
            self.observation_history.add_record(key, row, source)
        self._gather_mutations(export, source)
        if prompts := len(export.rows("prompts")):
            self.batch.skip(source.name, f"{prompts:,} saved prompt{'s' * (prompts != 1)}, which are not memories")

    def _gather_mutations(self, export: Row, source: Source) -> None:
        histories = {"observation": self.observation_history, "session": self.session_history}
        others: Counter[str] = Counter()
        for mutation in export.rows("mutations"):
            entity = mutation.text("entity").lower()
            if entity not in histories:
                others[entity] += 1
                continue
            payload = mutation.nested("payload")
            _require_text(payload, *_OBSERVATION_KEYS, *_SESSION_KEYS)
            key = mutation.text("entity_key") or payload.text("sync_id" if entity == "observation" else "id")
            if not key:
                raise mutation.fault("has no `entity_key`")
            stated = Row({"sync_id": key, "project": mutation.text("project")}, mutation.what)
            histories[entity].add_mutation(key, mutation, payload.completed_by(stated, ("sync_id", "project")), source)
        for entity, count in others.items():
            self.batch.skip(source.name, f"mutations of the kind `{entity[:40]}`, which are not memories ({count:,})")

    def _latest_rows(self, history: History) -> dict[str, Row]:
        latest = history.latest()
        self.sources.update({version.row: version.source for version in latest.values()})
        self.deleted.update(version.row for version in latest.values() if version.deleted)
        return {key: version.row for key, version in latest.items()}

    def finish(self) -> None:
        self.sessions = self._latest_rows(self.session_history)
        self.observations = self._latest_rows(self.observation_history)
        if not self.sources:
            return
        ours = self._ours()
        others: Counter[str] = Counter()
        works = {id: self._work(id, session) for id, session in self.sessions.items()}
        found = [(row, self._observation(key, row, works)) for key, row in self.observations.items()]
        texts = {(item.work.key, item.content) for _, item in found}
        for id, session in self.sessions.items():
            if (summary := session.text("summary")) and (works[id].key, summary) not in texts:
                found.append((session, _summary(summary, works[id], deleted=session in self.deleted)))
        for row, item in found:
            # A deletion may come without its observation, and so without a project. It adds nothing.
            is_bare_deletion = item.deleted and self._project(row) == _NO_PROJECT
            if item.personal or is_bare_deletion or self._project(row) in ours:
                self.batch.add(item, self.sources[row])
            elif not item.deleted:
                others[self._project(row)] += 1
        self.batch.skip_others("engram", others)

    def _project(self, row: Row) -> str:
        session = self.sessions.get(row.text("session_id"), row)
        return row.text("project") or session.text("project") or _NO_PROJECT

    def _ours(self) -> set[str]:
        projects: dict[str, set[str]] = defaultdict(set)
        for session in self.sessions.values():
            if session not in self.deleted or session.text("project"):
                projects[self._project(session)].add(session.text("directory"))
        for row in self.observations.values():
            if not _is_personal(row) and (row not in self.deleted or self._project(row) != _NO_PROJECT):
                projects.setdefault(self._project(row), set())
        project = self.batch.project
        kept_here = project and all(source.path.is_relative_to(project / ".engram") for source in self.sources.values())
        folders = {folder for found in projects.values() for folder in found}
        elsewhere = any(os.path.isabs(folder) and os.path.isdir(folder) for folder in folders)
        return self.batch.ours("engram", projects, take_sole=kept_here or not elsewhere)

    def _work(self, id: str, session: Row) -> Work:
        opened = self.batch.time(self.sources[session].name, session.text("started_at"))
        title = f"engram session of {opened:%Y-%m-%d %H:%M}" if opened else "engram session"
        return Work(key=f"engram:{id}", title=title, opened=opened)

    def _observation(self, key: str, row: Row, works: dict[str, Work]) -> Item:
        source, kind = self.sources[row], row.text("type").lower()
        return Item(
            key=f"engram:{key}",
            source=f"engram:{row.text('sync_id', 'id') or source.path.name}",
            work=works.get(row.text("session_id")) or Work(key="engram", title="Import engram"),
            title=row.text("title"),
            content=row.exact("content"),
            compound="summary" if kind == "session_summary" else kind,
            created=self.batch.time(source.name, row.text("created_at")),
            personal=_is_personal(row),
            deleted=row in self.deleted,
            numbered=True,
        )


def _summary(summary: str, work: Work, *, deleted: bool) -> Item:
    return Item(
        key=f"{work.key}:summary",
        source="engram:session",
        work=work,
        title=work.title,
        content=summary,
        compound="summary",
        created=work.opened,
        deleted=deleted,
        numbered=True,
    )


def _is_personal(row: Row) -> bool:
    """A scope that we do not know is safer out of the repository."""
    return row.text("scope").lower() not in ("", "project")


def _require_text(row: Row, *keys: str) -> None:
    """Read these now, while a fault can still be put to its file."""
    for key in keys:
        row.exact(key)

"""engram's exports, and the chunks that it syncs through `.engram/`."""

import os
from collections import Counter, defaultdict

from pillbox.importers.batch import Batch, Item, Source, Work
from pillbox.importers.engram_history import KEYS, History, Version
from pillbox.importers.importer import Candidate, Importer
from pillbox.importers.rows import Row
from pillbox.render.replies import counted

_NO_PROJECT = "no project"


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
        self.sessions: dict[str, Version] = {}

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
            _require_text(session)
            self.session_history.add_record(session.text("id"), session, source)
        seen: Counter[str] = Counter()
        for row in export.rows("observations"):
            _require_text(row)
            if "content" not in row and "title" not in row:
                raise row.fault("has neither a `title` nor `content`")
            # Each teammate's engram counts from 1.
            key = f"{row.text('session_id')}:{row.text('id', 'title')}:{row.digits('created_at')}"
            if not row.text("sync_id"):
                seen[key] += 1
                key += f"~{seen[key]}" if seen[key] > 1 else ""
            self.observation_history.add_record(row.text("sync_id") or key, row, source)
        self._gather_mutations(export, source)
        if prompts := len(export.rows("prompts")):
            self.batch.skip(source.name, f"{counted(prompts, 'saved prompt')}, which are not memories")

    def _gather_mutations(self, export: Row, source: Source) -> None:
        histories = {"observation": self.observation_history, "session": self.session_history}
        others: Counter[str] = Counter()
        for mutation in export.rows("mutations"):
            entity = mutation.text("entity").lower()
            if entity not in histories:
                others[entity] += 1
                continue
            payload = mutation.nested("payload")
            _require_text(payload)
            key = mutation.text("entity_key") or payload.text("sync_id" if entity == "observation" else "id")
            if not key:
                raise mutation.fault("has no `entity_key`")
            stated = Row({"sync_id": key, "project": mutation.text("project")}, mutation.what)
            histories[entity].add_mutation(key, mutation, payload.completed_by(stated, ("sync_id", "project")), source)
        for entity, count in others.items():
            self.batch.skip(source.name, f"mutations of the kind `{entity[:40]}`, which are not memories ({count:,})")

    def finish(self) -> None:
        self.sessions = self.session_history.latest()
        observations = self.observation_history.latest()
        if not (self.sessions or observations):
            return
        ours = self._ours(list(observations.values()))
        others: Counter[str] = Counter()
        works = {id: self._work(id, session) for id, session in self.sessions.items()}
        found = [(version, self._observation(key, version, works)) for key, version in observations.items()]
        texts = {(item.work.key, item.content) for _, item in found}
        for id, session in self.sessions.items():
            if (summary := session.row.text("summary")) and (works[id].key, summary) not in texts:
                found.append((session, _summary(summary, works[id], deleted=session.deleted)))
        for version, item in found:
            project = self._project(version.row)
            # A deletion may come without its observation, and so without a project. It adds nothing.
            if item.personal or (item.deleted and project == _NO_PROJECT) or project in ours:
                self.batch.add(item, version.source)
            elif not item.deleted:
                others[project] += 1
        self.batch.skip_others("engram", others)

    def _project(self, row: Row) -> str:
        session = self.sessions.get(row.text("session_id"))
        return row.text("project") or (session and session.row.text("project")) or _NO_PROJECT

    def _ours(self, observations: list[Version]) -> set[str]:
        projects: dict[str, set[str]] = defaultdict(set)
        for session in self.sessions.values():
            if not session.deleted or session.row.text("project"):
                projects[self._project(session.row)].add(session.row.text("directory"))
        for version in observations:
            name = self._project(version.row)
            if not _is_personal(version.row) and (not version.deleted or name != _NO_PROJECT):
                projects.setdefault(name, set())
        project = self.batch.project
        files = {version.source.path for version in (*self.sessions.values(), *observations)}
        kept_here = project and all(file.is_relative_to(project / ".engram") for file in files)
        folders = {folder for found in projects.values() for folder in found}
        elsewhere = any(os.path.isabs(folder) and os.path.isdir(folder) for folder in folders)
        return self.batch.ours("engram", projects, take_sole=kept_here or not elsewhere)

    def _work(self, id: str, session: Version) -> Work:
        opened = self.batch.time(session.source.name, session.row.text("started_at"))
        title = f"engram session of {opened:%Y-%m-%d %H:%M}" if opened else "engram session"
        return Work(key=f"engram:{id}", title=title, opened=opened)

    def _observation(self, key: str, version: Version, works: dict[str, Work]) -> Item:
        row, kind = version.row, version.row.text("type").lower()
        return Item(
            key=f"engram:{key}",
            source=f"engram:{row.text('sync_id', 'id') or version.source.path.name}",
            work=works.get(row.text("session_id")) or Work(key="engram", title="Import engram"),
            title=row.text("title"),
            content=row.exact("content"),
            compound="summary" if kind == "session_summary" else kind,
            created=self.batch.time(version.source.name, row.text("created_at")),
            personal=_is_personal(row),
            deleted=version.deleted,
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


def _require_text(row: Row) -> None:
    """Reads its keys now, while an error can still name the file."""
    for key in (*KEYS, "sync_id"):
        row.exact(key)

"""One project's memory."""

import os
import posixpath
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from pillbox.drift import citations
from pillbox.errors import PillboxError, invalid
from pillbox.format import disk, documents, editing, fields, globs, names, paths
from pillbox.format.text import Unreadable, listed, one_line
from pillbox.git.ledger import Ledger
from pillbox.git.repository import Repository, author, cache_folder, find_git_directory
from pillbox.index import pills
from pillbox.index.filters import Filters
from pillbox.index.folder import IndexedFolder
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, Prescription, Results, Saved, amended
from pillbox.safety import screening
from pillbox.safety.cleaning import Cleaner, cited_paths, guard_entries
from pillbox.safety.credentials import redact
from pillbox.search.semantic.engine import Semantic
from pillbox.store import confirmations, labels, location, prescriptions, registry
from pillbox.store.ids import possible_pills
from pillbox.store.store import Changes, Store
from pillbox.store.view import RefView, View, WorkTreeView

if TYPE_CHECKING:
    from pillbox.history.history import History

T = TypeVar("T")


class Opened(NamedTuple):
    """`redacted` holds the kinds of credential that were taken out."""

    prescription: Prescription
    redacted: tuple[str, ...]
    warnings: tuple[str, ...]


class Closed(NamedTuple):
    """`uncommitted` are its files that git does not have yet."""

    prescription: Prescription
    redacted: tuple[str, ...]
    uncommitted: list[str]
    warnings: tuple[str, ...]


class Bottle(Store):
    """The bottle at or above `directory`. `hurried` is as for `IndexedFolder`."""

    noun = "pill"
    kind = "p"

    def __init__(
        self, directory: Path, home: Path, *, watch: bool = False, semantic: bool = True, hurried: bool = False
    ) -> None:
        self.directory = location.find_project(directory, home)
        self._is_served = watch
        self._callers_folder = directory.resolve()
        self._ledger: Ledger | None = None
        self._history: History | None = None
        self._finder: location.Finder | None = None
        self._options = {"watch": watch, "semantic": semantic, "hurried": hurried}
        self._others: dict[Path, Bottle] = {}
        # Set by a workspace, so that it has one `Bottle` for each project.
        self.open_other: Callable[[Path], Bottle] | None = None
        self._name: tuple[int | None, str] | None = None
        self._known_author: tuple[object, str] = (None, "")
        self._git_directory = find_git_directory(self.directory)
        cache = cache_folder(self.directory, home)
        folder = IndexedFolder(self.directory, names.BOTTLE, cache, watch=watch, hurried=hurried)
        super().__init__(folder, home, watch=watch, semantic=semantic)
        self._require_usable()

    @classmethod
    def create(cls, project: Path, home: Path) -> Self:
        """Give `project` a bottle. If it has one, that is opened."""
        if not os.path.isdir(project):
            raise invalid("{project} is not a folder. Give the root of an existing project.", project=project)
        if location.is_home_store(project / names.BOTTLE, home) or project.is_relative_to(home):
            raise invalid("{folder} is for the home store. Give the root of a project.", folder=project / names.BOTTLE)
        if inner := {names.BOTTLE, ".git"} & set(project.parts):
            raise invalid(
                "{project} is in a project's {name} folder. Give the project's root.", project=project, name=inner.pop()
            )
        if left_out := location.left_out(project, or_above=False):
            raise left_out
        if location.has_bottle(project, home):
            cls(project, home)  # Refuses a newer format before anything is written.
        documents.write_skeleton(project)
        return cls(project, home)

    @contextmanager
    def snapshot(self) -> Iterator[WorkTreeView]:
        self._require_usable()
        with self.folder.snapshot() as index:
            yield WorkTreeView(index, self.semantic, self.ledger(), self.name(), self._pills_elsewhere)

    @contextmanager
    def snapshot_at(self, ref: str | None) -> Iterator[View]:
        """Of a commit; for `*`, of what only other branches and work trees have; with no ref, of the work tree."""
        ref = (ref or "").strip()
        if not ref:
            with self.snapshot() as view:
                yield view
            return
        # Imported only now, to keep a hook quick.
        from pillbox.git import refs
        from pillbox.git.elsewhere import Elsewhere

        if ref == "*":
            ledger = self._require_ledger("`ref`")
            with self.snapshot() as view:
                elsewhere = Elsewhere(view.index, ledger)
            with elsewhere.snapshot() as index:
                yield RefView(index, ref, elsewhere.places, self.name())
        else:
            repository = self.require_repository("`ref`")
            self._require_usable()
            with refs.at_commit(repository, repository.resolve(ref), self.folder.cache) as index:
                yield RefView(index, ref, {}, self.name())

    def search(
        self,
        query: str | None = None,
        *,
        compound: str | None = None,
        files: Iterable[str] = (),
        author: str | None = None,
        prescription_id: str | None = None,
        state: str = "live",
        ref: str | None = None,
        limit: int = 10,
        offset: int = 0,
        path_part: str = "",
        shown_whole: int = -1,
    ) -> Results:
        filters = Filters(state=state, compound=compound, author=author, files=self.sought(files), path_part=path_part)
        with self.snapshot_at(ref) as view:
            if prescription_id:
                filters = filters._replace(folder=view.prescription(prescription_id).path)
            return view.search(query, filters, limit, offset, shown_whole)

    def read(self, id: str, ref: str | None = None) -> Pill:
        with self.snapshot_at(ref) as view:
            return view.read(id)

    def store(
        self,
        prescription_id: str,
        title: str,
        content: str,
        *,
        prescription_title: str | None = None,
        agent: str | None = None,
        **header: Any,
    ) -> Saved:
        """Add a pill to an open prescription. The same title and content again return the first pill.

        Without an id, that is this author's open prescription of `prescription_title`, which is opened if need be.
        `agent` is the client that is storing, and None for a person.
        """
        cleaner = Cleaner()
        draft = self._signed(self._draft(cleaner, title, content, header), agent)
        draft = replace(draft, seen=confirmations.seen_by_writer(self.ledger(), draft))
        with self.locked():
            if not prescription_id.strip() and (prescription_title or "").strip():
                work = self._new_prescription(cleaner.line("prescription_title", prescription_title or ""), agent)
                # Looked up first, so that a pill that is refused leaves no empty prescription behind.
                self._predecessors(draft.supersedes)
                prescription = prescriptions.find_open(self, work) or prescriptions.create(self, work)
            else:
                prescription = prescriptions.require_open(self, prescription_id)
            saved = self._add(prescription.path, draft)
            saved = replace(saved, redacted=cleaner.redacted, warnings=saved.warnings + self._warnings(prescription))
        return self._with_missing_files(saved)

    def revise(self, id: str, *, agent: str | None = None, **changes: Any) -> Saved:
        return self._with_missing_files(super().revise(id, agent=_harmless_value(agent), **changes))

    def drop_symbols(self, id: str, files: Iterable[str]) -> Saved:
        """Cite these files of a pill without naming any symbol in them."""
        prefixes = tuple(f"{path}#" for path in files)

        def edit(pill: Pill) -> Saved:
            return self._edit(pill, {"symbols": tuple(it for it in pill.symbols if not it.startswith(prefixes))})

        return self._change(id, (), edit)

    def confirm(self, ids: Iterable[str], reason: str | None = None, *, as_distinct: bool = False) -> list[Pill]:
        """Record that these pills are still true of the code as it is now.

        For a pill in doubt that answers only the doubt. To judge one `as_distinct` from its near-duplicate says nothing
        of its code.
        """
        ids = listed(ids)
        if not ids:
            raise invalid("`ids` is empty. Give the ids of the pills that you found still true.")
        reason = Cleaner().line("reason", reason) if reason and reason.strip() else ""
        with self.locked():
            found = list({pill.id: pill for pill in map(self.to_change, ids)}.values())
            with self.snapshot() as view:
                notes = confirmations.notes(view, found, as_distinct=as_distinct)
            in_files = []
            for pill in found:
                note = notes[pill.path]._replace(by=self.author() or "", reason=reason)
                if note.purpose == "for drift" and not self._is_committed(pill):
                    # No other branch can have the pill yet, so editing it causes no conflict.
                    self._edit(pill, {"seen": note.seen})
                else:
                    in_files.append((pill, note))
            confirmations.write(self.folder, in_files)
            for pill in found:
                if pill.source_gone and not as_distinct:
                    self._edit(self.to_change(pill.id), {"source_gone": False})
            return [self._reread(pill) for pill in found]

    def open_prescription(self, title: str, *, agent: str | None = None) -> Opened:
        cleaner = Cleaner()
        draft = self._new_prescription(cleaner.line("title", title), agent)
        with self.locked():
            prescription = prescriptions.create(self, draft)
            return Opened(prescription, cleaner.redacted, self._warnings(prescription))

    def close_prescription(self, id: str, summary: str | None = None, *, agent: str | None = None) -> Closed:
        """Store the summary, if any, and close. Closing again succeeds, and keeps a new summary too."""
        cleaner = Cleaner()
        summary = cleaner.content(summary or "", "summary")
        with self.locked():
            prescription = prescriptions.to_change(self, id)
            if summary and prescription.state == "discarded":
                raise PillboxError(
                    "prescription_required", "{id} is discarded. Restore it to add a summary.", id=prescription.id
                )
            warnings = self._warnings(prescription)
            if summary:
                draft = self._draft(cleaner, prescription.title[:255], summary, {"compound": "summary"})
                warnings += self._add(prescription.path, self._signed(draft, agent), hints=False).warnings
            prescriptions.close(self, prescription)
            with self.snapshot() as view:
                uncommitted = view.uncommitted(prescription.path)
                return Closed(view.prescription(prescription.id), cleaner.redacted, uncommitted, warnings)

    def sought(self, files: Iterable[str]) -> tuple[str, ...]:
        """Paths as a search filters by them. The project's root cannot be cited, but may be asked about."""
        if not (files := listed(files)):
            return ()
        if any(map(self._is_root, files)):
            return (".",)
        return cited_paths(citations.resolve(files, self.directory, self._callers_folder).files, self.directory)

    def author(self) -> str | None:
        repository = self.repository()
        stamp = repository and repository.settings_stamp(), time.monotonic() // 60
        if self._known_author[0] != stamp:
            self._known_author = stamp, author(self.directory)
        return _harmless_value(self._known_author[1])

    def ledger(self) -> Ledger | None:
        # `git init` may come after the bottle, while a server runs.
        if self._ledger is None and (repository := Repository.around(self.directory)):
            self._ledger = Ledger(repository)
        return self._ledger

    def name(self) -> str:
        stamp = registry.stamp(self.home)
        if self._name is None or self._name[0] != stamp:
            self._name = stamp, registry.name_of(self.home, self.directory)
        return self._name[1]

    def other_projects(self, *, thorough: bool = False) -> list[Path]:
        """The rest of this repository's projects: those around this one, nearest first, and then all the others."""
        if not (repository := self.repository()):
            return []
        # A server can afford to walk the work tree once.
        thorough |= self._is_served and self._finder is None
        self._finder = self._finder or location.Finder(repository, self.home)
        found = [*location.above(self.directory, self.home), *self._finder.projects(thorough=thorough)]
        return [project for project in dict.fromkeys(found) if project != self.directory]

    def other(self, project: Path) -> "Bottle":
        """Another project's bottle. It is closed along with this one, or with their workspace."""
        if project == self.directory:
            return self
        if self.open_other:
            return self.open_other(project)
        if project not in self._others:
            self._others[project] = Bottle(project, self.home, **self._options)
        return self._others[project]

    def ask_others(self, ask: Callable[[Snapshot, "Bottle"], Iterable[T]]) -> list[T]:
        """The answers of the repository's other bottles. One that cannot be opened must not stop a read of this one."""
        found: list[T] = []
        with suppress(PillboxError):
            for project in self.other_projects():
                with suppress(PillboxError), (other := self.other(project)).snapshot() as view:
                    found += ask(view.index, other)
        return found

    def history(self) -> "History":
        self.follow_repository()
        # Imported only now, to keep a hook quick.
        from pillbox.history.history import History

        if self._history is None:
            self._history = History(self.directory, served=self._is_served)
        return self._history

    def repository(self) -> Repository | None:
        return ledger.repository if (ledger := self.ledger()) else None

    def require_repository(self, what: str) -> Repository:
        return self._require_ledger(what).repository

    def follow_repository(self) -> None:
        """The folder may have come to belong to another git directory, as a work tree does that is added again."""
        if self.folder.is_locked or (found := find_git_directory(self.directory)) == self._git_directory:
            return
        self._git_directory = found
        cache = cache_folder(self.directory, self.home)
        self.close()
        self._ledger = self._history = self._finder = None
        watch, hurried = self._options["watch"], self._options["hurried"]
        self.folder = IndexedFolder(self.directory, names.BOTTLE, cache, watch=watch, hurried=hurried)
        self.semantic = Semantic(self.home, self.folder, enabled=self._options["semantic"], background=watch)

    def close(self) -> None:
        super().close()
        if self._ledger:
            self._ledger.cache.close()
        if self._history:
            self._history.close()
        for other in self._others.values():
            other.close()

    def _pills_elsewhere(self, ids: set[str]) -> list[str]:
        wanted = possible_pills(ids)
        return self.ask_others(lambda index, _: pills.with_ids(index, wanted)) if wanted else []

    def _signed(self, draft: Pill, agent: str | None) -> Pill:
        return replace(draft, author=self.author(), agent=_harmless_value(agent))

    def _new_prescription(self, title: str, agent: str | None) -> Prescription:
        repository = self.repository()
        branch = _harmless_value(repository.branch() if repository else None)
        return Prescription(id="", title=title, author=self.author(), agent=_harmless_value(agent), branch=branch)

    def _require_ledger(self, what: str) -> Ledger:
        self.follow_repository()
        if ledger := self.ledger():
            return ledger
        raise invalid(
            "{what} needs git, and {directory} is not in a repository. Run `git init` there.",
            what=what,
            directory=self.directory,
        )

    def _require_usable(self) -> None:
        location.require_usable(self.directory)
        self.follow_repository()

    def _delete_caches(self) -> None:
        """Also those of the other work trees, which index this one's pills for a search of every branch."""
        repository = self.repository()
        others = repository.caches_of_every_work_tree() if repository else []
        self.folder.delete_caches(also_in=[*others, paths.cache_without_git(self.directory, self.home)])
        if self._ledger:
            self._ledger.cache.close()

    def _clean(self, cleaner: Cleaner, header: dict[str, Any]) -> dict[str, Any]:
        files = listed(header.get("files") or ())
        edits = guard_entries("before_edits", header.get("before_edits") or ())
        location.require_own_tree([*files, *edits], self.directory)
        cited = citations.resolve(files, self.directory, self._callers_folder)
        guarded = map(self._guarded_path, edits)
        cleaned = super()._clean(cleaner, header | {"files": cited.files, "before_edits": list(guarded)})
        return cleaned | {"symbols": tuple(map(cleaner.text, cited.symbols))} if cited.symbols else cleaned

    def _guarded_path(self, given: str) -> str:
        """From the project's root, as a cited file is. A glob stays a glob, so that it covers files yet to come."""
        if self._is_root(given):
            return "**"
        fixed, pattern = globs.split(given.replace("\\", "/"))
        found = citations.read_one(fixed, self.directory, self._callers_folder).paths if fixed else []
        return posixpath.join(found[0], pattern) if len(found) == 1 else given

    def _is_root(self, path: str) -> bool:
        return path in (".", "./", str(self.directory), f"{self.directory}/")

    def _warnings(self, prescription: Prescription) -> tuple[str, ...]:
        """Its file is committed with its pills, so a fault in it holds them up too."""
        path = f"{prescription.path}/{names.PRESCRIPTION}"
        try:
            return screening.warnings(path, disk.read(self.folder.base, path) or b"")
        except Unreadable:
            return ()

    def _with_missing_files(self, saved: Saved) -> Saved:
        pill = saved.pill
        missing = [path for path in pill.files if not self.folder.exists(path)]
        undefined = citations.undefined(pill.symbols, pill.files, self.directory) if pill.symbols else []
        return replace(saved, missing_files=(*missing, *undefined))

    def _edit(self, pill: Pill, changes: Changes, content: str | None = None, *, checked: bool = True) -> Saved:
        if "files" in changes:
            after = amended(pill, **changes, content=pill.content if content is None else content)
            cited, said = after.symbols if "symbols" in changes else (), f"{after.title}\n{after.content}"
            changes = changes | {"symbols": confirmations.symbols_after(self._reread(pill), after.files, cited, said)}
        saved = super()._edit(pill, changes, content, checked=checked)
        if changes.get("discarded") is False and saved.pill.discarded:
            prescriptions.take_off_discarded_list(self, pill)
            return Saved(pill=self._reread(pill))
        return saved

    def _is_committed(self, pill: Pill) -> bool:
        ledger = self.ledger()
        return ledger is not None and labels.is_in_head(ledger, pill.path)

    def _save_edit(self, before: Pill, data: bytes, *, checked: bool) -> Saved:
        """New content that was `checked` vouches for the code as it is now. No other edit does."""
        after = screening.record(self._parsed(before.path, data))
        is_rewritten = after.content_digest != before.content_digest
        hints: Changes = {}
        if vouches := is_rewritten and checked:
            # A file that was dropped while flagged need be watched no longer.
            hints["symbols"] = tuple(symbol for symbol in after.symbols if "#" in symbol)
        if is_rewritten or confirmations.has_new_subject(before, after):
            with self.snapshot() as view:
                revised = amended(after, **hints)
                hints["seen"] = confirmations.seen_after_revision(view, before, revised, vouches=vouches)
        if hints := {key: value for key, value in hints.items() if value != getattr(after, key)}:
            data = editing.edit(data, hints, fields.PILL_KEYS)
        return super()._save_edit(before, data, checked=checked)


def _harmless_value(value: str | None) -> str | None:
    """A header value that comes from the surroundings. Whatever it holds, it must not fail a write."""
    return redact(one_line(value or "").encode(errors="replace").decode())[0][:255].strip() or None

"""What pills and capsules have in common: everything but prescriptions and git."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from pillbox.errors import Code, Overtaken, PillboxError, Stale, invalid
from pillbox.format import dates, documents, editing, fields, names, text
from pillbox.format.header import Header
from pillbox.format.text import listed
from pillbox.index import pills
from pillbox.index.folder import IndexedFolder
from pillbox.model import Pill, Saved, amended
from pillbox.safety import screening
from pillbox.safety.cleaning import Cleaner
from pillbox.search import similarity
from pillbox.search.semantic.engine import Semantic
from pillbox.store import ids
from pillbox.store.view import View

Changes = dict[str, editing.Value]

_FRESH_STARTS = 5


class Store:
    """Safe to share between threads, and with other processes.

    A change that takes `versions` is refused unless the pill has one of them now. With none, it always goes ahead.
    """

    noun: ClassVar[str]
    kind: ClassVar[names.IdKind]

    def __init__(self, folder: IndexedFolder, home: Path, *, watch: bool, semantic: bool) -> None:
        self.folder = folder
        self.home = home
        self.semantic = Semantic(home, folder, enabled=semantic, background=watch)
        self._is_purging = False

    @contextmanager
    def snapshot(self) -> Iterator[View]:
        """For reading. It sees every change that finished before it began, and waits for no lock."""
        self._require_usable()
        with self.folder.snapshot() as index:
            yield View(index, self.kind, self.semantic)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For writing. No other Pillbox changes a file meanwhile."""
        self._require_usable()
        with self.folder.locked():
            yield

    @contextmanager
    def purging(self) -> Iterator[None]:
        """Holds the lock. When the outermost of these ends, the caches are deleted.

        SQLite leaves deleted words in its free pages and its log, and other caches hold copies.
        """
        with self.locked():
            is_outermost, self._is_purging = not self._is_purging, True
            try:
                yield
            finally:
                if is_outermost:
                    self._is_purging = False
                    self._delete_caches()

    def read(self, id: str) -> Pill:
        with self.snapshot() as view:
            return view.read(id)

    def to_change(self, id: str, versions: Collection[str] = ()) -> Pill:
        """The pill that a change is meant for, without labels."""
        with self.snapshot() as view:
            pill = ids.the_only(view.files_with_id(id))
        if versions and pill.version not in versions:
            raise Stale(
                "conflict", "{id} has changed since it was read. Read it again, and redo the change.", id=pill.id
            )
        return pill

    def revise(
        self,
        id: str,
        *,
        content: str | None = None,
        clear: Iterable[str] = (),
        versions: Collection[str] = (),
        checked: bool = True,
        agent: str | None = None,
        **header: Any,
    ) -> Saved:
        """Set the fields that are given. None or an empty value changes nothing; `clear` removes.

        New content confirms a flagged pill, unless it was not `checked` against the code. If an `agent` rewords a
        person's pill, the pill names that agent from then on, so that a model's words never pass for a person's.
        """
        cleaner = Cleaner()
        changes = self._clean(cleaner, header)
        given = {"content": content, **header}
        content = cleaner.content(content or "") or None
        added = changes.pop("supersedes", ())
        for key in listed(clear):
            if key not in fields.CLEARABLE:
                raise invalid(
                    "`clear` takes {choices}, not `{key}`.", choices=", ".join(fields.CLEARABLE), key=key[:40]
                )
            if changes.get(key):
                raise invalid("`{key}` is both given and in `clear`. Leave one out.", key=key)
            changes[key] = fields.BY_NAME[key].default

        def edit(pill: Pill) -> Saved:
            self._refuse_screened_text(pill, given)
            own = dict(changes)
            if added:
                # Added to the list, unless that is cleared: dropping an id would bring its pill back.
                kept = () if "supersedes" in changes else pill.supersedes
                own["supersedes"] = tuple(dict.fromkeys(kept + self._new_predecessors(pill, added)))
            is_reworded = own.get("title", pill.title) != pill.title or content not in (None, pill.content)
            if agent and is_reworded and not self._has_agent(pill):
                own["agent"] = agent
            return self._with_ended_holds(self._edit(pill, own, content, checked=checked), added)

        return replace(self._change(id, versions, edit), redacted=cleaner.redacted)

    def erase_content(self, id: str) -> Saved:
        return self._change(id, (), lambda pill: self._edit(pill, {}, "", checked=False))

    def file_text(self, id: str) -> tuple[Pill, str]:
        """A pill and the text of its file, for a person to edit."""
        with self.locked():
            pill = self.to_change(id)
            return pill, text.decode(self.folder.read(pill.path))[0]

    def rewrite(self, id: str, source: str, version: str) -> Saved:
        """Replace the whole file with a person's edit of it."""
        cleaner = Cleaner()
        source = cleaner.text(source)
        with self.locked():
            pill = self.to_change(id, [version])
            data = text.encode(source, text.decode(self.folder.read(pill.path))[1])
            edited = _parse(pill.path, data, "validation_error").pill
            if edited is None or edited.id != pill.id:
                raise invalid("The id must stay {id}: other files may refer to it.", id=pill.id)
            # For the limits alone: the text is redacted already.
            # A later key that the edit left alone may be the person's own, with other limits.
            settable = [it for it in fields.FIELDS if it.settable]
            keys = [it.name for it in settable if not it.is_hint or getattr(edited, it.name) != getattr(pill, it.name)]
            cleaner.header({key: getattr(edited, key) for key in keys}, self.folder.base)
            cleaner.content(edited.content)
            return replace(self._save_edit(pill, data, checked=True), redacted=cleaner.redacted)

    def discard(self, id: str, versions: Collection[str] = ()) -> Pill:
        """Hide it from search, until `restore`."""
        return self._change(
            id, versions, lambda pill: self._edit(pill, {} if pill.discarded else {"discarded": True})
        ).pill

    def restore(self, id: str) -> Pill:
        return self._change(id, (), lambda pill: self._edit(pill, {"discarded": False})).pill

    def purge(self, id: str, versions: Collection[str] = ()) -> Pill:
        """Delete its file, and its words from the caches. Git keeps whatever was committed."""
        with self.locked():
            pill = self.to_change(id, versions)
            with self.purging():
                self.folder.remove(pill.path)
            return pill

    def write_checked(self, path: str, data: bytes, *, replacing: str | None = None) -> None:
        """Never write a file that would not be read back."""
        if len(data) > text.MAX_FILE_BYTES:
            raise invalid(text.too_large().message)
        _parse(path, data, "validation_error")
        self.folder.write(path, data, replacing=replacing)

    def close(self) -> None:
        """Release the caches. A later call opens them again."""
        self.semantic.close()
        self.folder.close()

    def _require_usable(self) -> None:
        raise NotImplementedError

    def _delete_caches(self) -> None:
        self.folder.delete_caches()

    def _change(self, id: str, versions: Collection[str], edit: Callable[[Pill], Saved]) -> Saved:
        """Edit the pill under the lock. If an editor saves its file meanwhile, start over from what was saved."""
        with self.locked():
            for _ in range(_FRESH_STARTS):
                with suppress(Overtaken):
                    return edit(self.to_change(id, versions))
            return edit(self.to_change(id, versions))

    def _has_agent(self, pill: Pill) -> bool:
        """An `agent` that is not text is a key of the person's own, which must not be written over."""
        data = self.folder.read(pill.path, pill.version)
        try:
            return bool(Header(text.plain(data)).optional("agent"))
        except text.Unreadable:
            return True

    def _refuse_screened_text(self, pill: Pill, given: dict[str, Any]) -> None:
        """Saving what a reader was shown would put a marker in place of words that they never saw."""
        for name in pill.screened:
            written = getattr(_parse(pill.path, self.folder.read(pill.path), "conflict").pill, name)
            if given.get(name) and screening.has_markers(str(given[name]), str(written)):
                raise invalid(
                    "`{field}` has a marker where {path} has hidden text or a credential, which would be lost. "
                    "To drop that, delete the marker. To keep it, edit the file.",
                    field=name,
                    path=pill.path,
                )

    def _clean(self, cleaner: Cleaner, header: dict[str, Any]) -> dict[str, Any]:
        return cleaner.header(header, self.folder.base)

    def _draft(self, cleaner: Cleaner, title: str, content: str, header: dict[str, Any]) -> Pill:
        """A new pill, cleaned and redacted. It has no id yet, and its `supersedes` have not been looked up."""
        title, content = cleaner.line("title", title), cleaner.content(content)
        return Pill(id="", title=title, content=content, **self._clean(cleaner, header))

    def _add(self, folder: str, draft: Pill, *, hints: bool = True) -> Saved:
        """With `hints`, it also looks for pills that the new one may be meant to replace."""
        predecessors = self._predecessors(draft.supersedes)
        shown_title = screening.record(amended(draft, content="")).title
        with self.snapshot() as view:
            same_title = pills.with_title(view.index, folder, shown_title)
        for pill in same_title:
            if pill.content_digest == text.digest([draft.content]) and pill.id not in predecessors:
                # Storing it again with `supersedes` is one way to answer the hint about similar pills.
                changes: Changes = {"supersedes": tuple(dict.fromkeys(pill.supersedes + predecessors))}
                changes |= {key: getattr(draft, key) for key in fields.TRIGGERS if getattr(draft, key)}
                return self._with_ended_holds(self._edit(pill, changes), draft.supersedes)
        moment = dates.now()
        id = names.new_id(self.kind, moment)
        path = f"{folder}/{names.name_for(draft.title, id)}.md"
        pill = replace(draft, id=id, created=moment.replace(microsecond=0), supersedes=predecessors, path=path)
        data = documents.write_pill(pill)
        self.write_checked(path, data)
        saved = Saved(pill=self._reread(pill), warnings=screening.warnings(path, data))
        saved = self._with_ended_holds(saved, draft.supersedes)
        if not hints:
            return saved
        with self.snapshot() as view:
            return replace(saved, similar=tuple(similarity.similar(view.index, saved.pill, self.semantic)))

    def _with_ended_holds(self, saved: Saved, superseded: Collection[str]) -> Saved:
        """A successor inherits no key, since it may say that the rule is gone. So its writer has to be told."""
        ended: list[str] = []
        for id in superseded:
            # An id that was on the list already need not exist any more.
            with suppress(PillboxError), self.snapshot() as view:
                old = view.files_with_id(id)[0]
                ended += [entry for entry in old.before_commands if entry not in saved.pill.before_commands]
                ended += [entry for entry in old.before_edits if entry not in saved.pill.before_edits]
        return replace(saved, ended_holds=tuple(dict.fromkeys(ended)))

    def _predecessors(self, given: Collection[str]) -> tuple[str, ...]:
        """With their own lists, so that purging the middle of a chain revives nothing."""
        if not given:
            return ()
        with self.snapshot() as view:
            found = [view.files_with_id(id)[0] for id in given]
        return tuple(dict.fromkeys([*(pill.id for pill in found), *(id for pill in found for id in pill.supersedes)]))

    def _new_predecessors(self, pill: Pill, given: tuple[str, ...]) -> tuple[str, ...]:
        # An id that is on its list already need not exist any more.
        known = tuple(id for id in given if id in pill.supersedes)
        predecessors = known + self._predecessors([id for id in given if id not in known])
        if pill.id in predecessors:
            raise invalid(
                "{id} cannot supersede itself, or a {noun} that supersedes it.", id=pill.id, noun=ids.NOUNS[self.kind]
            )
        return predecessors

    def _edit(self, pill: Pill, changes: Changes, content: str | None = None, *, checked: bool = True) -> Saved:
        """Change the file as it is on the disk now, and nothing that already has its value."""
        data = self.folder.read(pill.path, pill.version)
        parsed = _parse(pill.path, data, "conflict")
        assert parsed.pill
        changes = {key: value for key, value in changes.items() if value != getattr(parsed.pill, key)}
        if content == parsed.pill.content:
            content = None
        if content is not None and "title" in parsed.missing:
            changes.setdefault("title", parsed.pill.title)  # It may have come from a heading in the old content.
        if changes or content is not None:
            data = editing.edit(data, changes, fields.PILL_KEYS, content)
        return self._save_edit(pill, data, checked=checked)

    def _save_edit(self, before: Pill, data: bytes, *, checked: bool) -> Saved:
        changed = text.blob_id(data) != before.version
        if changed:
            self.write_checked(before.path, data, replacing=before.version)
        return Saved(pill=self._reread(before), changed=changed, warnings=screening.warnings(before.path, data))

    def _parsed(self, path: str, data: bytes) -> Pill:
        pill = _parse(path, data, "validation_error").pill
        assert pill
        return pill

    def _reread(self, pill: Pill) -> Pill:
        """The pill after a write; as written, if a checkout has already taken its file away."""
        with self.snapshot() as view:
            found = pills.at_paths(view.index, [pill.path])
            return view.labelled([found[pill.path]])[0] if found else screening.record(pill)


def _parse(path: str, data: bytes, code: Code) -> documents.Parsed:
    try:
        return documents.parse(path, data)
    except text.Unreadable as error:
        raise PillboxError(
            code, "{path}:{line}: {reason}", path=path, line=error.line, reason=screening.message(error.message)
        ) from error

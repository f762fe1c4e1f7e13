"""Plans how items join a store. An import owns only what has changed in the source since the last one."""

from dataclasses import replace
from itertools import count, takewhile

from pillbox.format import documents, editing, names, text
from pillbox.format.fields import PILL_KEYS
from pillbox.importers import stamps
from pillbox.importers.batch import Batch, Item, Work
from pillbox.importers.fitting import fit, part_name
from pillbox.importers.following import Follower, file_of
from pillbox.importers.plan import Plan
from pillbox.importers.stamps import Stamp
from pillbox.model import Pill, Prescription
from pillbox.render.replies import counted
from pillbox.safety import hidden


def merge(items: list[Item], plan: Plan, batch: Batch) -> None:
    parts = [part for item in items for part in ([item] if item.deleted else fit(item, batch))]
    merging = _Merge(plan, batch)
    if merging.in_bottle and batch.project and (batch.instruction_files or batch.folders):
        merging.add([part for part in parts if not part.wording])
        follower = Follower(plan, batch, batch.project, settled=set(merging.ids.values()))
        merging.follow([part for part in parts if part.wording], follower)
    else:
        merging.add(parts)


class _Merge:
    def __init__(self, plan: Plan, batch: Batch) -> None:
        self.plan = plan
        self.batch = batch
        self.in_bottle = plan.folder.top == names.BOTTLE
        imported = [plan.pill_at(pill.path) for pill in reversed(plan.pills) if pill.source]
        self.by_source = {pill.source: pill for pill in imported}
        self.by_text = {(pill.title, pill.content): pill for pill in imported}
        # By an item's key, the id of its pill.
        self.ids: dict[str, str] = {}

    def add(self, items: list[Item]) -> None:
        items = self._identify(items)
        in_this_import = set(self.ids.values())
        deleted = 0
        for item in items:
            id = self.ids[item.key]
            old = self.plan.by_id.get(id)
            if problem := self.plan.troubled.get(id):
                self.batch.skip(item.source, f"its pill needs repair first. {problem.path}: {problem.message}")
            elif old:
                self._update(old, item, in_this_import)
            elif item.deleted:
                deleted += 1
            else:
                self._create(id, item)
        if deleted:
            self.batch.skip(counted(deleted, "record"), "deleted in the source")
        self._remove_spare_parts(items)
        self._note_vanished(items, in_this_import)
        self._note_other_successors(items, in_this_import)

    def follow(self, instructions: list[Item], follower: Follower) -> None:
        for item, matched in follower.match(instructions):
            id = self._derived_id(item.key, item)
            in_place = self.plan.by_id.get(id)
            if old := matched or (in_place if in_place and not in_place.source else None):
                self._update(old, item, set())
            elif problem := self.plan.troubled.get(id):
                self.batch.skip(item.source, f"its pill needs repair first. {problem.path}: {problem.message}")
            elif in_place:
                # The pill that had this place has followed its text to another.
                ids = (self._derived_id(f"{item.key}\n{number}", item) for number in count(2))
                self._create(next(id for id in ids if id not in self.plan.by_id), item)
            else:
                self._create(id, item)
        follower.retire()

    def _derived_id(self, key: str, item: Item) -> str:
        # With the prescription's key, or teammates who import docs/ and docs/adr/ would merge into duplicate ids.
        seed = key if item.numbered or not self.in_bottle else f"{item.work.key}\n{key}"
        return names.derived_id(self.plan.store.kind, hidden.reveal(seed))

    def _find(self, key: str, item: Item) -> Pill | None:
        return self.plan.by_id.get(self._derived_id(key, item)) or self.by_source.get(key)

    def _identify(self, items: list[Item]) -> list[Item]:
        """Gives each item its id, and leaves out those that are copies of others."""
        known = {item.key: self._find(item.key, item) for item in items}
        claimed = {pill.id for pill in known.values() if pill}
        texts = {(item.title, item.content, item.files): item for item in items if known[item.key]}
        kept = []
        for item in items:
            pill = known[item.key]
            if not pill and not item.numbered:
                first = texts.setdefault((item.title, item.content, item.files), item)
                if first is not item and first.source.partition("#")[0] != item.source.partition("#")[0]:
                    self.batch.skip(item.source, f"the same as {first.source}")
                    continue
                # The same text under another name: the source was moved, or is a copy.
                same_text = self.by_text.get((item.title, item.content))
                if same_text and same_text.id not in claimed and same_text.files == item.files:
                    pill = same_text
            self.ids[item.key] = pill.id if pill else self._derived_id(item.key, item)
            claimed.add(self.ids[item.key])
            kept.append(item)
        return kept

    def _part_ids(self, key: str, item: Item, first: int = 1) -> list[str]:
        keys = (part_name(key, number) for number in count(first))
        ids = (self.ids.get(key) or (pill.id if (pill := self._find(key, item)) else "") for key in keys)
        return list(takewhile(bool, ids))

    def _pill(self, id: str, item: Item) -> Pill:
        return Pill(
            id=id,
            title=item.title,
            content=item.content,
            compound=item.compound,
            author=item.author if self.in_bottle else None,
            created=item.created,
            files=item.files if self.in_bottle else (),
            supersedes=tuple(sorted({id for key in item.supersedes for id in self._part_ids(key, item)})),
            when=item.when if self.in_bottle else (),
            pinned=item.pinned,
            # An instruction's files only say where it applies, so a change in them does not put it in doubt.
            watch=not (self.in_bottle and item.wording and item.files),
            source=item.source,
        )

    def _create(self, id: str, item: Item) -> None:
        folder = self._folder(item.work) if self.in_bottle else names.CAPSULES
        pill = replace(self._pill(id, item), path=f"{folder}/{names.name_for(item.title, id)}.md")
        self.plan.writes[pill.path] = _as_imported(pill, item.wording)
        self.plan.record("added", pill)

    def _folder(self, work: Work) -> str:
        """Nothing here comes from the clock or the user, so teammates who import one source write the same bytes."""
        id = _prescription_id(work)
        if id not in self.plan.folders:
            month = work.opened.isoformat()[:7] if work.opened else "imported"
            folder = self.plan.folders[id] = f"{names.BOTTLE}/{month}/{names.name_for(work.title, id)}"
            prescription = Prescription(id=id, title=work.title, author=work.author, opened=work.opened)
            self.plan.create(f"{folder}/{names.PRESCRIPTION}", documents.write_prescription(prescription))
        self._close(work)
        return self.plan.folders[id]

    def _close(self, work: Work) -> None:
        if work.closed and (folder := self.plan.folders.get(_prescription_id(work))):
            self.plan.create(f"{folder}/{names.CLOSED}", b"")

    def _update(self, old: Pill, item: Item, in_this_import: set[str]) -> None:
        """A three-way merge of each field: `ours` is the pill, `theirs` the source, and `last` the last import."""
        self._close(item.work)
        data, here = self.plan.read(old.path), self.plan.pill_at(old.path)
        new = replace(here, discarded=True) if item.deleted else self._pill(old.id, item)
        stamp = stamps.read(data, here)
        ours, last = stamps.digests(here), stamp.digests
        if here.source_gone:
            # The import only queued it, so a discard is a person's.
            last = last | {"discarded": stamps.NOT_DISCARDED}
        # A link that a person made, or one to a pill outside this import, is not for this import to remove.
        relinked = ours["supersedes"] != last["supersedes"]
        if not relinked or stamps.digests(new)["supersedes"] != last["supersedes"]:
            others = (id for id in here.supersedes if relinked or id not in in_this_import)
            new = replace(new, supersedes=tuple(sorted({*new.supersedes, *others})))
        # Whoever edited a watched pill may have made it about its code.
        if here.watch and ours["watch"] == last["watch"] and stamp.is_edited(here):
            new = replace(new, watch=True)
        theirs = stamps.digests(new)
        keys = ("discarded",) if item.deleted else stamps.FIELDS
        changed = [key for key in keys if theirs[key] != last[key]]
        taken = [key for key in changed if ours[key] in (last[key], theirs[key]) or key == "supersedes"]
        # With no stamp, a person may have written any of it, and only git could bring that back.
        if not stamp.is_written and not item.deleted and taken and not self.plan.is_committed(old.path):
            taken = []
        if kept := [key for key in changed if key not in taken]:
            self.batch.note(
                item.source,
                f"has changed, but so has {old.id}, which keeps its own {', '.join(kept)}. "
                "Edit it, or purge it and import again.",
            )
        changes = {key: getattr(new, key) for key in taken if key != "content" and theirs[key] != ours[key]}
        if self.in_bottle and item.wording and here.source not in (None, item.source):
            changes["source"] = item.source
        # An edited instruction awaits review each time that its source comes to say something else.
        is_at_odds = self.in_bottle and stamp.is_written and "content" in kept and bool(item.wording)
        is_queued = is_at_odds and old.state == "live" and stamp.wording != item.wording
        if is_queued or (here.source_gone and not is_at_odds):
            changes["source_gone"] = is_queued
        is_updated = bool(taken or changes)
        if is_updated:
            changes[stamps.KEY] = str(Stamp(last | {key: theirs[key] for key in keys if key not in kept}, item.wording))
            content = new.content if "content" in taken else None
            self.plan.writes[old.path] = editing.edit(data, changes, stamps.HEADER_KEYS, content)
        shown = replace(old, title=changes.get("title", old.title), source=changes.get("source", old.source))
        if is_queued:
            self.plan.record(
                "queued", shown, "its source says something else now; to take that, discard it and import again"
            )
        else:
            self.plan.record("updated" if is_updated else "unchanged", shown)

    def _remove_spare_parts(self, items: list[Item]) -> None:
        """A record that has shrunk has its text in fewer parts. One that was deleted has them all to hide."""
        current = set(self.ids.values())
        for item in items:
            for pill in (self.plan.by_id[id] for id in self._part_ids(item.key, item, 2) if id not in current):
                if item.deleted:
                    self._update(pill, item, current)
                elif self._is_as_imported(pill.path):
                    self.plan.writes[pill.path] = None
                    self.batch.note(item.source, f"is shorter now, so its spare part {pill.id} is removed.")
                else:
                    self.batch.note(item.source, f"is shorter now. Its spare part {pill.id} was edited, so it stays.")

    def _is_as_imported(self, path: str) -> bool:
        data, pill = self.plan.read(path), self.plan.pill_at(path)
        stamp = stamps.read(data, pill)
        header = editing.edit(text.plain(data).encode(), {stamps.KEY: str(stamp)}, stamps.HEADER_KEYS)
        return stamp.is_written and header == _as_imported(pill, stamp.wording)

    def _note_vanished(self, items: list[Item], in_this_import: set[str]) -> None:
        """A capsule or a memory may stand in another project's file too, which this import cannot see."""
        by_file = {file_of(item.source): item for item in items if "#" in item.key}
        for pill in self.plan.pills:
            source = pill.source or ""
            item = by_file.get(file_of(source))
            if not item or pill.state != "live" or pill.id in in_this_import or pill.path in self.plan.writes:
                continue
            key = file_of(item.key) + source.removeprefix(file_of(source))
            if pill.id == self._derived_id(key, item):
                command = f"pillbox {self.plan.store.noun} discard {pill.id}"
                self.batch.note(source, f"has left its file, but stays until you run `{command}`.")

    def _note_other_successors(self, items: list[Item], in_this_import: set[str]) -> None:
        """The link is in the successor's pill, so only an import of both records can take it back."""
        sources = {self.ids[item.key]: item.source for item in items if item.compound == "decision"}
        for pill in self.plan.pills:
            if pill.source and pill.state != "discarded" and pill.id not in in_this_import:
                for id in sorted(sources.keys() & pill.supersedes):
                    self.batch.note(sources[id], f"is hidden by {pill.source}. If that is wrong, import both together.")


def _prescription_id(work: Work) -> str:
    return names.derived_id("r", hidden.reveal(f"import\n{work.key}"))


def _as_imported(pill: Pill, wording: str) -> bytes:
    fields = {key: getattr(pill, key) for key in PILL_KEYS}
    return editing.compose(fields | {stamps.KEY: str(Stamp(stamps.digests(pill), wording))}, pill.content)

"""Plans how items join a store. An import owns only what has changed in the source since the last one."""

from collections import Counter
from dataclasses import replace
from itertools import count, takewhile

from pillbox.format import documents, editing, names, text
from pillbox.format.fields import PILL_KEYS
from pillbox.format.header import Header
from pillbox.importers.batch import Batch, Item, Work
from pillbox.importers.fitting import fit, part_name
from pillbox.importers.plan import Plan
from pillbox.model import Pill, Prescription
from pillbox.safety import hidden

# The header key that holds a short digest of each of these fields, in this order, as it was last imported.
# It tells a change in the source from a change made here. Only ever add to the end.
STAMP = "imported"
_FIELDS = ("title", "content", "compound", "author", "created", "files", "supersedes", "pinned", "discarded")
_DIGEST = 5
_KEYS = (*PILL_KEYS, STAMP)


def merge(items: list[Item], plan: Plan, batch: Batch) -> None:
    _Merge(plan, batch).add([part for item in items for part in ([item] if item.deleted else fit(item, batch))])


class _Merge:
    def __init__(self, plan: Plan, batch: Batch) -> None:
        self.plan = plan
        self.batch = batch
        self.in_bottle = plan.folder.top == names.BOTTLE
        imported = [plan.pill_at(pill.path) for pill in reversed(plan.pills) if pill.source]
        self.by_source = {pill.source: pill for pill in imported}
        self.by_text = {(pill.title, pill.content): pill for pill in imported}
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
            self.batch.skip(f"{deleted:,} record{'s' * (deleted != 1)}", "deleted in the source")
        self._remove_spare_parts(items)
        self._note_vanished(items, in_this_import)

    def _derived(self, key: str, work: Work, numbered: bool) -> str:
        # With the prescription's key, or teammates who import docs/ and docs/adr/ would merge into duplicate ids.
        seed = key if numbered or not self.in_bottle else f"{work.key}\n{key}"
        return names.derived_id(self.plan.store.kind, hidden.reveal(seed))

    def _find(self, key: str, item: Item) -> Pill | None:
        return self.plan.by_id.get(self._derived(key, item.work, item.numbered)) or self.by_source.get(key)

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
                twin = self.by_text.get((item.title, item.content))
                pill = twin if twin and twin.id not in claimed and twin.files == item.files else None
            self.ids[item.key] = pill.id if pill else self._derived(item.key, item.work, item.numbered)
            claimed.add(self.ids[item.key])
            kept.append(item)
        return kept

    def _parts(self, key: str, item: Item, first: int = 1) -> list[str]:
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
            supersedes=tuple(sorted({id for key in item.supersedes for id in self._parts(key, item)})),
            pinned=item.pinned,
            source=item.source,
        )

    def _create(self, id: str, item: Item) -> None:
        folder = self._folder(item.work) if self.in_bottle else names.CAPSULES
        pill = replace(self._pill(id, item), path=f"{folder}/{names.name_for(item.title, id)}.md")
        self.plan.writes[pill.path] = _as_imported(pill)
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
        self._close(item.work)
        data, here = self.plan.read(old.path), self.plan.pill_at(old.path)
        new = replace(here, discarded=True) if item.deleted else self._pill(old.id, item)
        ours = _digests(here)
        stamp = Header(text.plain(data)).text(STAMP)
        stamped = {key: stamp[place * _DIGEST :][:_DIGEST] for place, key in enumerate(_FIELDS)}
        # With no stamp, the source has the last word on the text, and a person on pins and discards.
        unmarked = _digests(replace(here, pinned=False, discarded=False))
        last = {key: stamped[key] or unmarked[key] for key in _FIELDS}
        # A link that a person made, or one to a pill outside this import, is not for this import to remove.
        relinked = ours["supersedes"] != last["supersedes"]
        if not relinked or _digests(new)["supersedes"] != last["supersedes"]:
            others = (id for id in here.supersedes if relinked or id not in in_this_import)
            new = replace(new, supersedes=tuple(sorted({*new.supersedes, *others})))
        theirs = _digests(new)
        keys = ("discarded",) if item.deleted else _FIELDS
        moved = [key for key in keys if theirs[key] != last[key]]
        taken = [key for key in moved if ours[key] in (last[key], theirs[key]) or key == "supersedes"]
        # With no stamp, a person may have written any of it, and only git could bring that back.
        if not stamp and not item.deleted and taken and not self.plan.is_committed(old.path):
            taken = []
        if kept := [key for key in moved if key not in taken]:
            self.batch.note(
                item.source,
                f"has changed, but so has {old.id}, which keeps its own {', '.join(kept)}. "
                "Edit it, or purge it and import again.",
            )
        if taken:
            changes = {key: getattr(new, key) for key in taken if key != "content" and theirs[key] != ours[key]}
            changes[STAMP] = "".join((last | {key: theirs[key] for key in keys if key not in kept}).values())
            self.plan.writes[old.path] = editing.edit(data, changes, _KEYS, new.content if "content" in taken else None)
        self.plan.record(
            "updated" if taken else "unchanged", replace(old, title=new.title) if "title" in taken else old
        )

    def _remove_spare_parts(self, items: list[Item]) -> None:
        """A record that has shrunk has its text in fewer parts. One that was deleted has them all to hide."""
        current = set(self.ids.values())
        for item in items:
            for pill in (self.plan.by_id[id] for id in self._parts(item.key, item, 2) if id not in current):
                if item.deleted:
                    self._update(pill, item, current)
                elif text.plain(self.plan.read(pill.path)).encode() == _as_imported(self.plan.pill_at(pill.path)):
                    self.plan.writes[pill.path] = None
                    self.batch.note(item.source, f"is shorter now, so its spare part {pill.id} is removed.")
                else:
                    self.batch.note(item.source, f"is shorter now. Its spare part {pill.id} was edited, so it stays.")

    def _note_vanished(self, items: list[Item], in_this_import: set[str]) -> None:
        """People trim a file once its text is in the bottle, so what has left a source stays."""
        files = {item.source.partition("#")[0] for item in items if "#" in item.key and item.key == item.source}
        gone = Counter(
            name
            for pill in self.plan.pills
            if pill.state == "live" and pill.id not in in_this_import and pill.path not in self.plan.writes
            if (name := (pill.source or "").partition("#")[0]) in files
        )
        for name, number in gone.items():
            self.batch.note(name, f"no longer has {number:,} of the sections imported from it. Their pills stay.")


def _prescription_id(work: Work) -> str:
    return names.derived_id("r", hidden.reveal(f"import\n{work.key}"))


def _as_imported(pill: Pill) -> bytes:
    fields = {key: getattr(pill, key) for key in PILL_KEYS}
    return editing.compose(fields | {STAMP: "".join(_digests(pill).values())}, pill.content)


def _digests(pill: Pill) -> dict[str, str]:
    values = {key: getattr(pill, key) for key in _FIELDS}
    values |= {"files": "\n".join(pill.files), "supersedes": " ".join(sorted(pill.supersedes))}
    return {key: names.derived_id("p", str(value or ""))[1 : 1 + _DIGEST] for key, value in values.items()}

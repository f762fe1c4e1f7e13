"""What has changed in a bottle since the last commit, pill by pill."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from pillbox.format import disk, documents, names, text
from pillbox.format.fields import TRIGGERS
from pillbox.format.text import digest
from pillbox.git import status
from pillbox.git.repository import Repository
from pillbox.index import files, pills, prescriptions
from pillbox.index.snapshot import Snapshot, remembered
from pillbox.model import Pill, Prescription
from pillbox.render import replies
from pillbox.review.log import reason_in, unified_diff
from pillbox.safety import screening
from pillbox.store.bottle import Bottle

Verb = Literal[
    "opened", "stored", "added", "revised", "edited", "moved", "confirmed", "closed", "discarded", "restored", "removed"
]

# What `pillbox init` writes.
_BOTTLES_OWN = tuple(f"{names.BOTTLE}/{name}" for name in (names.SETTINGS, "README.md", ".gitignore", ".prettierrc"))

_EXCERPT = 800


@dataclass(frozen=True, kw_only=True)
class Change:
    """All that has happened to one pill, to one prescription itself, or to a file that is neither.

    `key` is its id, or that file's path. `paths` are the changed files that say so.
    """

    key: str
    verbs: tuple[Verb, ...]
    paths: tuple[str, ...]
    pill: Pill | None = None
    # Those that a revision changed.
    fields: tuple[str, ...] = ()
    diff: str = ""
    # That of a confirmation.
    reason: str = ""


@dataclass(frozen=True)
class Group:
    """The changes in one prescription's folder. Without a prescription, they are the bottle's other files."""

    prescription: Prescription | None
    changes: list[Change] = field(default_factory=list)


class _Sides(NamedTuple):
    """A changed file as HEAD has it, and as it is now. None where there is no file, or it cannot be read."""

    old: documents.Parsed | None
    new: documents.Parsed | None


class Uncommitted:
    """The bottle's changed files at one moment. With `only`, just those of them."""

    def __init__(self, bottle: Bottle, only: Collection[str] | None = None) -> None:
        self._bottle = bottle
        repository = bottle.require_repository("Listing the uncommitted changes")
        self.branch = repository.branch()
        changed = status.changed_files(repository, names.BOTTLE)
        self.files = {file.path: file for file in changed if only is None or file.path in only}
        self._before = _committed_contents(repository, self.files.values())
        with bottle.snapshot() as view:
            self._digests = files.digests_below(view.index, names.BOTTLE)
            self.groups = self._group(view.index)
        self.changes = {change.key: change for group in self.groups for change in group.changes}
        self._keys_by_path: dict[str, list[str]] = defaultdict(list)
        for change in self.changes.values():
            for path in change.paths:
                self._keys_by_path[path].append(change.key)

    def needed_by(self, change: Change) -> list[str]:
        """Its own files, and those without which a teammate would read them differently."""
        folders = {names.folder_of(path) for path in change.paths}
        wanted = [*change.paths, *filter(self._is_new, _BOTTLES_OWN)]
        for folder in folders:
            if self._is_new(own := f"{folder}/{names.PRESCRIPTION}"):
                wanted.append(own)
            if change.pill and change.pill.discarded and (hiding := f"{folder}/{names.DISCARDED}") in self.files:
                wanted.append(hiding)
            if not change.pill and "removed" in change.verbs and own in change.paths:
                wanted += [
                    path for path, file in self.files.items() if file.is_gone and names.folder_of(path) == folder
                ]
        return list(dict.fromkeys(wanted))

    def brought_by(self, chosen: Collection[Change]) -> list[Change]:
        """The other changes that would be committed with these, in whole or in part, since they share a file.

        Opening a prescription or the bottle does not count: that says no more than the pill itself.
        """
        shared = {
            path
            for change in chosen
            for path in self.needed_by(change)
            if names.kind_of(path) != "prescription" and path not in _BOTTLES_OWN
        }
        keys = {key for path in shared for key in self._keys_by_path[path]} - {change.key for change in chosen}
        return [self.changes[key] for key in sorted(keys)]

    def version(self, change: Change) -> str:
        """Differs once committing this change would commit something else, or onto another branch."""
        sides = [f"{path} {self.files[path].committed} {self._digest_now(path)}" for path in self.needed_by(change)]
        return digest([self.branch or "", *sides])

    def with_diff(self, change: Change) -> Change:
        """For a file that has been edited."""
        if {"revised", "edited"}.isdisjoint(change.verbs):
            return change
        own = [path for path in change.paths if names.kind_of(path) not in ("confirmed", "closed", "discarded")]
        old = next((self._before[path] for path in own if path in self._before), None)
        new = next((data for path in own if (data := self._now(path)) is not None), None)
        return replace(change, diff=unified_diff(old, new))

    def superseded_titles(self, change: Change) -> list[str]:
        """Of the pills that a new pill replaces."""
        if not (change.pill and change.pill.supersedes and "stored" in change.verbs):
            return []
        with self._bottle.snapshot() as view:
            older = pills.with_ids(view.index, change.pill.supersedes)
        return [older[id].title if id in older else id for id in change.pill.supersedes]

    def _group(self, index: Snapshot) -> list[Group]:
        indexed = pills.at_paths(index, self.files)
        sides = {path: self._sides(path, indexed) for path in self.files}
        changes = _of_pills(index, sides)
        claimed = {path for change in changes for path in change.paths}
        by_folder: dict[str, list[Change]] = defaultdict(list)
        for change in changes:
            by_folder[names.folder_of(change.pill.path if change.pill else "")].append(change)
        markers: dict[str, dict[str, _Sides]] = defaultdict(dict)
        others = []
        for path, file in self.files.items():
            is_readable = sides[path].new is not None or file.is_gone
            if names.kind_of(path) in ("prescription", "closed", "discarded") and is_readable:
                markers[names.folder_of(path)][path] = sides[path]
            elif path not in claimed:
                verb: Verb = "removed" if file.is_gone else "edited" if file.committed else "added"
                others.append(Change(key=path, verbs=(verb,), paths=(path,)))
        folders = sorted({*by_folder, *markers}, reverse=True)
        present = {each.path: each for each in prescriptions.in_folders(index, folders)}
        groups = []
        for folder in folders:
            old = sides.get(f"{folder}/{names.PRESCRIPTION}", _Sides(None, None)).old
            prescription = present.get(folder) or (old and old.prescription) or documents.implied_prescription(folder)
            own = _of_prescription(prescription.id, markers[folder], claimed)
            groups.append(Group(prescription, [*filter(None, [own]), *by_folder[folder]]))
        return [*groups, Group(None, others)] if others else groups

    def _sides(self, path: str, indexed: dict[str, Pill]) -> _Sides:
        new = documents.Parsed(pill=indexed[path]) if path in indexed else _parsed(path, self._now(path))
        return _Sides(_parsed(path, self._before.get(path)), new)

    def _is_new(self, path: str) -> bool:
        return path in self.files and not self.files[path].committed

    def _now(self, path: str) -> bytes | None:
        data = disk.attempt(self._bottle.directory, path)
        return data if isinstance(data, bytes) else None

    def _digest_now(self, path: str) -> str:
        return self._digests.get(path) or text.blob_id(self._now(path) or b"")


def count(bottle: Bottle) -> int:
    """How many changes there are. It is worked out again only after a pill's file, or HEAD, has changed."""
    repository = bottle.require_repository("Counting the uncommitted changes")
    with bottle.snapshot() as view:
        return remembered(view.index, (count, repository.stamp()), lambda: len(Uncommitted(bottle).changes))


def _committed_contents(repository: Repository, changed: Iterable[status.ChangedFile]) -> dict[str, bytes]:
    blobs = {file.path: file.committed for file in changed if file.committed}
    return dict(zip(blobs, repository.git.blobs(list(blobs.values())), strict=True))


def _parsed(path: str, data: bytes | None) -> documents.Parsed | None:
    if data is not None and names.is_ours(path):
        with suppress(text.Unreadable):
            return screening.parse(path, data)
    return None


def _of_pills(index: Snapshot, sides: dict[str, _Sides]) -> list[Change]:
    """A pill can be changed by its own file, by a confirmation, and by its prescription's list of discarded pills."""
    before = {old.pill.id: old.pill for old, _ in sides.values() if old and old.pill}
    after = {new.pill.id: new.pill for _, new in sides.values() if new and new.pill}
    broken = {problem.path for problem in files.unreadable(index)}
    changes: dict[str, Change] = {}
    for id in {**before, **after}:
        if id in after or before[id].path not in broken:
            changes[id] = _of_own_file(before.get(id), after.get(id))
    said = [(id, verb, path) for path, each in sides.items() for id, verb in _said_of_pills(path, each)]
    known = pills.with_ids(index, [id for id, _, _ in said])
    for id, verb, path in said:
        if id in known:
            change = changes.get(id) or Change(key=id, verbs=(), paths=(), pill=known[id])
            new = sides[path].new
            changes[id] = replace(
                change,
                verbs=tuple(dict.fromkeys([*change.verbs, verb])),
                paths=(*change.paths, path),
                reason=reason_in(new.notes.get(id, "") if new else "") or change.reason,
            )
    return list(changes.values())


def _of_own_file(old: Pill | None, new: Pill | None) -> Change:
    pill = new or old
    assert pill
    paths = tuple(dict.fromkeys(each.path for each in (old, new) if each))
    if old is None or new is None:
        verbs: list[Verb] = ["removed"] if old else ["stored", "discarded"] if pill.discarded else ["stored"]
        return Change(key=pill.id, verbs=tuple(verbs), paths=paths, pill=pill)
    fields = documents.differences(old, new)
    verbs = ["revised"] if fields else []
    if old.path != new.path:
        verbs.append("moved")
    if old.discarded != new.discarded:
        verbs.append("discarded" if new.discarded else "restored")
    return Change(key=pill.id, verbs=tuple(verbs or ["edited"]), paths=paths, pill=pill, fields=fields)


def _said_of_pills(path: str, sides: _Sides) -> list[tuple[str, Verb]]:
    old, new = (set(side.ids) if side else set() for side in sides)
    kind = names.kind_of(path)
    if kind == "confirmed":
        return [(id, "confirmed") for id in sorted(new - old)]
    if kind == "discarded" and sides.old and sides.new:
        return [(id, "restored" if id in old else "discarded") for id in sorted(old ^ new)]
    return []


def _of_prescription(id: str, markers: dict[str, _Sides], claimed: set[str]) -> Change | None:
    """`claimed` are the files that a pill's change accounts for."""
    # For each kind of file: what it means that it is new, and that it is gone.
    meanings: dict[str | None, tuple[Verb, Verb]] = {
        "prescription": ("opened", "removed"),
        "closed": ("closed", "opened"),
        "discarded": ("discarded", "restored"),
    }
    paths = sorted(
        (path for path in markers if path not in claimed), key=lambda it: list(meanings).index(names.kind_of(it))
    )
    verbs: list[Verb] = []
    for path in paths:
        when_new, when_gone = meanings[names.kind_of(path)]
        old, new = markers[path]
        verbs.append("edited" if old and new else when_new if new else when_gone)
    if "removed" in verbs:
        verbs = ["removed"]
    return Change(key=id, verbs=tuple(dict.fromkeys(verbs)), paths=tuple(paths)) if paths else None


def as_text(groups: Iterable[Group]) -> str:
    blocks = []
    for group in groups:
        own = _own_change(group)
        if prescription := group.prescription:
            lines = [f"[{prescription.id}] {replies.inline(prescription.title)}{f': {_verbs(own)}' if own else ''}"]
        else:
            lines = ["Other files:"]
        lines += [line for change in group.changes if change is not own for line in _lines(change)]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def as_data(groups: Iterable[Group]) -> dict[str, list[dict[str, object]]]:
    prescriptions: list[dict[str, object]] = []
    files: list[dict[str, object]] = []
    for group in groups:
        if group.prescription is None:
            files += [{"path": it.key, "change": _verbs(it), "diff": it.diff} for it in group.changes]
            continue
        own = _own_change(group)
        pills = [
            {"change": _verbs(it), "pill": it.pill, "fields": it.fields, "diff": it.diff, "reason": it.reason}
            for it in group.changes
            if it.pill
        ]
        prescriptions.append({"prescription": group.prescription, "change": own and _verbs(own), "pills": pills})
    return {"prescriptions": prescriptions, "files": files}


def _own_change(group: Group) -> Change | None:
    return next((change for change in group.changes if group.prescription and not change.pill), None)


def _verbs(change: Change) -> str:
    return ", ".join(change.verbs)


def _lines(change: Change) -> list[str]:
    pill = change.pill
    name = f"[{pill.id}] {replies.inline(pill.title)}" if pill else replies.inline(change.key, 400)
    fields = f" ({', '.join(change.fields)})" if change.fields else ""
    heading = f"  {_verbs(change).capitalize()}{fields}: {name}"
    shown = change.diff
    details = [f"    Reason: {replies.inline(change.reason)}"] if change.reason else []
    if pill and "stored" in change.verbs:
        effects = ["pinned"] if pill.pinned else []
        if pill.supersedes:
            effects.append(f"supersedes {replies.some(pill.supersedes)}")
        heading += f" ({'; '.join(effects)})" if effects else ""
        if pill.agent:
            details.append(f"    agent: {replies.inline(pill.agent)}")
        details += [f"    {key}: {replies.some(values, 20)}" for key in TRIGGERS if (values := getattr(pill, key))]
        shown = pill.content[:_EXCERPT] + ("…" if pill.content[_EXCERPT:] else "")
    lines = [heading, *details]
    return [*lines, replies.indented(replies.indented(shown))] if shown else lines

"""Saves a pill as a person has left it in a form, where an empty field means empty and not unchanged."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from pillbox.errors import Stale, invalid
from pillbox.format import documents, editing, fields, scalars
from pillbox.format.text import listed
from pillbox.model import Pill, Saved
from pillbox.review import seen
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules
from pillbox.store.store import Store

# A pill's content and each of its settable keys, by name.
Draft = dict[str, Any]

_NAMES = ("content", *(field.name for field in fields.FIELDS if field.settable))
# The prescription of the pills that a person writes in a review.
_REVIEW = "Review pills"
# What a successor takes over from the pill that it is a copy of.
_COPIED_KEYS = tuple(field.name for field in fields.FIELDS if field.setting and not field.setting.adds)


class ChangedMeanwhile(Stale):
    """`merged` has the changes of both sides, and the person's where both changed a field."""

    def __init__(self, theirs: Pill, merged: Draft) -> None:
        super().__init__(
            "conflict", "{id} has changed since the form was opened. Compare, and save again.", id=theirs.id
        )
        self.theirs = theirs
        self.merged = merged


class CheckedTooEarly(ChangedMeanwhile):
    """The edit could be saved, but the person vouched for a text or for code that has changed since."""


def draft_of(pill: Pill) -> Draft:
    return {name: getattr(pill, name) for name in _NAMES} | {"files": _citations(pill)}


def blank() -> Draft:
    return draft_of(Pill(id="", title="", content=""))


def version(draft: Draft) -> str:
    """A digest for each field. They tell later which fields have changed, with no need to keep the text."""
    return ".".join(seen.digest(draft[name]) for name in _NAMES)


def is_version(written: str) -> bool:
    return len(written.split(".")) == len(_NAMES)


def is_flagged(pill: Pill) -> bool:
    return bool(pill.files_changed or pill.files_gone)


def save(store: Store, id: str, draft: Draft, *, opened_with: str, checked: bool, commit: str) -> Saved:
    """A flagged pill stays flagged, unless the person says that they `checked` it against the code at `commit`.

    `opened_with` is the version of the draft that they began with. A field that only someone else has changed since
    keeps that change.
    """
    with store.locked():
        pill = store.to_change(id)
        typed = draft | {"files": _split_at_commas(store, draft["files"], pill)}
        typed["before_edits"] = _guarded_paths(store, draft["before_edits"], pill)
        draft = _merged(pill, typed, opened_with)
        if checked and isinstance(store, Bottle):
            same_text = all(draft[name] == typed[name] for name in ("title", "content", "files"))
            if not (same_text and seen.is_same_code(store, store.read(pill.id), commit)):
                raise CheckedTooEarly(pill, draft)
        if not draft["title"].strip():
            raise invalid("`title` is empty. Give a few words.")
        changes = {name: value for name, value in draft.items() if value != draft_of(pill)[name]}
        saved = store.revise(
            pill.id, clear=_to_clear(store, changes), versions=[pill.version], checked=checked, **changes
        )
        if changes.get("content") == "":
            saved = replace(saved, pill=store.erase_content(pill.id).pill, changed=True)
        # A revision keeps the symbols of a file that is cited without any.
        if "files" in changes and isinstance(store, Bottle) and (whole := _now_cited_whole(saved.pill, draft["files"])):
            saved = replace(saved, pill=store.drop_symbols(pill.id, whole).pill, changed=True)
        # A revision confirms only when it brings new content.
        if checked and isinstance(store, Bottle) and is_flagged(store.read(pill.id)):
            saved = replace(saved, pill=store.confirm([pill.id])[0])
        return saved


def add(capsules: Capsules, draft: Draft) -> Saved:
    """The same text again is the same capsule, which takes the draft's other fields and keeps what it supersedes."""
    with capsules.locked():
        saved = capsules.store(**draft)
        others = {field.name: draft[field.name] for field, setting in fields.optional("capsule") if not setting.adds}
        revised = capsules.revise(saved.pill.id, clear=_to_clear(capsules, others), **others)
        return replace(saved, pill=revised.pill, changed=saved.changed or revised.changed)


def copy_to_edit(bottle: Bottle, pill: Pill) -> str:
    """The text from which a person writes its successor. It is from the file, so it has no marker of screening."""
    written = _pill_in(pill.path, bottle.file_text(pill.id)[1])
    header = {key: draft_of(written)[key] for key in _COPIED_KEYS}
    return editing.compose(header, written.content).decode()


def supersede(bottle: Bottle, replaced: Sequence[Pill], source: str) -> Saved:
    """Store an edited copy as their successor, unless one of them has changed since it was shown."""
    copy = _pill_in(replaced[0].path, source)
    header = {key: getattr(copy, key) for key in _COPIED_KEYS}
    with bottle.locked():
        ids = [bottle.to_change(pill.id, [pill.version]).id for pill in replaced]
        return bottle.store("", content=copy.content, prescription_title=_REVIEW, supersedes=ids, **header)


def _citations(pill: Pill) -> tuple[str, ...]:
    """Its files as a writer gives them: `path#symbol` for each cited symbol, or else the path."""
    cited = {path: [it for it in pill.symbols if it.startswith(f"{path}#")] for path in pill.files}
    return tuple(citation for path, symbols in cited.items() for citation in symbols or [path])


def _now_cited_whole(pill: Pill, typed: Sequence[str]) -> list[str]:
    """The files that have symbols in the pill, but were typed only as bare paths."""
    narrowed = [path for path in pill.files if path not in _citations(pill)]
    return [path for path in narrowed if path in typed and not any(it.startswith(f"{path}#") for it in typed)]


def _pill_in(path: str, source: str) -> Pill:
    pill = documents.parse(path, source.encode()).pill
    assert pill
    return pill


def _to_clear(store: Store, changes: Draft) -> list[str]:
    """The keys that are back at an empty default, which a revision passes over, and the lists that it only adds to."""
    return [
        field.name
        for field, setting in fields.optional(store.noun)
        if field.clearable and field.name in changes and (setting.adds or not (changes[field.name] or field.default))
    ]


def _merged(pill: Pill, mine: Draft, opened_with: str) -> Draft:
    theirs = draft_of(pill)
    merged, is_contested = dict(mine), False
    for name, first in zip(_NAMES, opened_with.split("."), strict=True):
        own, other = seen.digest(mine[name]), seen.digest(theirs[name])
        if own == first:
            merged[name] = theirs[name]
        elif other not in (first, own):
            is_contested = True
    if is_contested:
        raise ChangedMeanwhile(pill, merged)
    return merged


def _split_at_commas(store: Store, lines: Iterable[str], pill: Pill) -> tuple[str, ...]:
    """A comma is part of a path that exists, or that the pill cites already, and of lines as in `a.py:3,9`."""
    paths: list[str] = []
    for line in lines:
        path, _, symbol = line.partition("#")
        is_one_path = line in _citations(pill) or ("," not in symbol and store.folder.exists(path))
        paths += [line] if is_one_path else listed(re.split(r",(?!\d+(?:-\d+)?\s*(?:,|$))", line))
    return tuple(paths)


def _guarded_paths(store: Store, lines: Iterable[str], pill: Pill) -> tuple[str, ...]:
    """As for cited files, but a comma in a glob's braces parts nothing."""
    paths: list[str] = []
    for line in lines:
        paths += [line] if line in pill.before_edits or store.folder.exists(line) else scalars.split_commas(line)
    return tuple(paths)

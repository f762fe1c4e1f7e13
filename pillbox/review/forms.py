"""Saves a pill as a person has left it in a form, where an empty field means empty and not unchanged."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any, Self

from pillbox.errors import Stale, invalid
from pillbox.format.fields import CLEARABLE
from pillbox.format.text import listed
from pillbox.model import Pill, Saved
from pillbox.review import seen
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules
from pillbox.store.store import Store


@dataclass(frozen=True)
class Draft:
    title: str = ""
    content: str = ""
    compound: str = "note"
    files: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    pinned: bool = False

    @classmethod
    def of(cls, pill: Pill) -> Self:
        return cls(**{name: getattr(pill, name) for name in cls.__dataclass_fields__})

    def digests(self) -> tuple[str, ...]:
        """One for each field. They tell later which fields have changed, with no need to keep the text."""
        return tuple(map(seen.digest, astuple(self)))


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


def is_flagged(pill: Pill) -> bool:
    return bool(pill.files_changed or pill.files_gone)


def save(
    store: Store,
    id: str,
    draft: Draft,
    version: str,
    *,
    opened_with: Sequence[str] = (),
    checked: bool = False,
    commit: str | None = None,
) -> Saved:
    """A flagged pill stays flagged, unless the person says that they `checked` it against the code at `commit`.

    `opened_with` are the digests of the draft that they began with. Given those, a field that only someone else has
    changed keeps that change. Without them, the pill must still have its `version`.
    """
    with store.locked():
        pill = store.to_change(id)
        typed = replace(draft, files=_split_at_commas(store, draft.files, pill))
        draft = _merged(pill, typed, version, opened_with)
        if checked and isinstance(store, Bottle):
            same_code = commit is None or seen.is_same_code(store, store.read(pill.id), commit)
            if not same_code or (draft.title, draft.content, draft.files) != (typed.title, typed.content, typed.files):
                raise CheckedTooEarly(pill, draft)
        if not draft.title.strip():
            raise invalid("`title` is empty. Give a few words.")
        changes: dict[str, Any] = {key: value for key, value in asdict(draft).items() if value != getattr(pill, key)}
        # The form holds the whole of `supersedes`, where a revision would add to it.
        clear = [key for key in CLEARABLE if key in changes and (key == "supersedes" or not changes[key])]
        saved = store.revise(pill.id, clear=clear, versions=[pill.version], checked=checked, **changes)
        if changes.get("content") == "":
            saved = replace(saved, pill=store.erase_content(pill.id).pill, changed=True)
        # A revision confirms only when it brings new content.
        if checked and isinstance(store, Bottle) and is_flagged(store.read(pill.id)):
            saved = replace(saved, pill=store.confirm([pill.id])[0])
        return saved


def add(capsules: Capsules, draft: Draft) -> Saved:
    """The same text again is the same capsule, which takes the draft's compound and pin."""
    with capsules.locked():
        saved = capsules.store(
            draft.title, draft.content, compound=draft.compound, supersedes=draft.supersedes, pinned=draft.pinned
        )
        clear = () if draft.pinned else ("pinned",)
        revised = capsules.revise(saved.pill.id, compound=draft.compound, pinned=draft.pinned, clear=clear)
        return replace(saved, pill=revised.pill, changed=saved.changed or revised.changed)


def _merged(pill: Pill, mine: Draft, version: str, opened_with: Sequence[str]) -> Draft:
    theirs = Draft.of(pill)
    if len(opened_with) != len(Draft.__dataclass_fields__):
        if pill.version != version and theirs != mine:
            raise ChangedMeanwhile(pill, mine)
        return mine
    merged, is_contested = mine, False
    for name, first, own, other in zip(asdict(mine), opened_with, mine.digests(), theirs.digests(), strict=True):
        if own == first:
            merged = replace(merged, **{name: getattr(theirs, name)})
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
        is_one_path = line in pill.files or ("," not in symbol and store.folder.exists(path))
        paths += [line] if is_one_path else listed(re.split(r",(?!\d+(?:-\d+)?\s*(?:,|$))", line))
    return tuple(paths)

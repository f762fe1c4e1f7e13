"""Saves a pill as a person has left it in a form, where an empty field means empty and not unchanged."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from pillbox.core.bottle import Bottle
from pillbox.core.store import Store
from pillbox.errors import Stale, invalid
from pillbox.files.fields import CLEARABLE
from pillbox.model import Pill, Saved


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


class ChangedMeanwhile(Stale):
    def __init__(self, theirs: Pill) -> None:
        super().__init__("conflict", f"{theirs.id} has changed since the form was opened. Compare, and save again.")
        self.theirs = theirs


def is_flagged(pill: Pill) -> bool:
    return bool(pill.files_changed or pill.files_gone)


def save(store: Store, id: str, draft: Draft, version: str, *, checked: bool = False) -> Saved:
    """A flagged pill stays flagged, unless the person says that they `checked` it against the code."""
    with store.locked():
        pill = store.to_change(id)
        if pill.version != version and Draft.of(pill) != draft:
            raise ChangedMeanwhile(pill)
        if not draft.title.strip():
            raise invalid("`title` is empty. Give a few words.")
        changes: dict[str, Any] = {key: value for key, value in asdict(draft).items() if value != getattr(pill, key)}
        # The form holds the whole of `supersedes`, where a revision would add to it.
        clear = [key for key in CLEARABLE if key in changes and (key == "supersedes" or not changes[key])]
        saved = store.revise(pill.id, clear=clear, versions=[pill.version], checked=checked, **changes)
        if changes.get("content") == "":
            saved = replace(store.erase_content(pill.id), redacted=saved.redacted)
        # A revision confirms only when it brings new content.
        if checked and isinstance(store, Bottle) and is_flagged(store.read(pill.id)):
            saved = replace(saved, pill=store.confirm([pill.id])[0])
        return saved

"""The one table of a pill's header keys.

To add a key, give `model.Pill` an attribute and list it here. Reading, writing, cleaning, revising, the index and
the export all follow this table.
"""

from typing import Literal, NamedTuple

from pillbox.model import MAX_FILES, MAX_TITLE


class Field(NamedTuple):
    name: str
    type: Literal["text", "time", "paths", "ids", "flag"]
    # Whether a store or a revision may give it. Pillbox fills in the others.
    settable: bool = False
    # Whether a revision's `clear` may remove it.
    clearable: bool = False
    in_capsules: bool = True
    # In characters or items. A file that is over it still serves, with a warning.
    limit: int | None = None
    # Whether it only sharpens drift. Release 1 has no such key, so a person may have given its name another meaning.
    is_hint: bool = False

    @property
    def is_list(self) -> bool:
        return self.type in ("paths", "ids")


# In the order in which they are written. No "updated" key: any two edits of a pill would conflict on it.
FIELDS = (
    Field("id", "text"),
    Field("title", "text", settable=True, limit=MAX_TITLE),
    Field("compound", "text", settable=True, limit=MAX_TITLE),
    Field("author", "text", in_capsules=False),
    Field("created", "time"),
    Field("files", "paths", settable=True, clearable=True, in_capsules=False, limit=MAX_FILES),
    Field("symbols", "paths", in_capsules=False, is_hint=True),
    Field("supersedes", "ids", settable=True, clearable=True),
    Field("pinned", "flag", settable=True, clearable=True),
    Field("source", "text"),
    Field("baseline", "text", in_capsules=False, is_hint=True),
    Field("discarded", "flag", clearable=True),
)

BY_NAME = {field.name: field for field in FIELDS}
PILL_KEYS = tuple(BY_NAME)
HINTS = tuple(field.name for field in FIELDS if field.is_hint)
CLEARABLE = tuple(field.name for field in FIELDS if field.clearable)
PRESCRIPTION_KEYS = ("id", "title", "author", "agent", "branch", "opened")

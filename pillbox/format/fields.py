"""The one table of a pill's header keys.

Reading, writing, cleaning, the index, the export and the JSON Schema follow this table. A key with a `setting` is also
an argument of MCP, the command line, HTTP and the Python API, and a field of the edit form.

To add a key, list it here and run `tests/promises/test_keys.py`, which names each step that is left.
"""

from typing import Any, Literal, NamedTuple

from pillbox.errors import Message
from pillbox.model import MAX_FILES, MAX_TITLE, Pill

_RELEASE_1_KEYS = {
    *("id", "title", "compound", "author", "created"),
    *("files", "supersedes", "pinned", "source", "discarded"),
}


class Setting(NamedTuple):
    """What people see of a key that a store or a revision may give."""

    # On the command line. A flag that is true by default has a pair, as `--on/--off`.
    options: tuple[str, ...]
    # In the edit form.
    label: Message
    advice: Message | None = None
    # Whether a revision adds to the list, where it would otherwise replace it.
    adds: bool = False


class Field(NamedTuple):
    name: str
    type: Literal["text", "time", "paths", "ids", "lines", "flag"]
    # With no full stop. Agents are sent that of a settable key in every conversation, so keep it short.
    description: str
    # Pillbox fills in a key that has none.
    setting: Setting | None = None
    # Whether a revision's `clear` may put it back to its default.
    clearable: bool = False
    in_capsules: bool = True
    # In characters or items. A file that is over it still serves, with a warning.
    limit: int | None = None
    # Whether it holds an agent's call. A slip in such a key is reported, or a rule would lapse unnoticed.
    is_guard: bool = False
    # Whether a pill that is shown whole has a `name: value` line for it.
    has_line: bool = True

    @property
    def settable(self) -> bool:
        return self.setting is not None

    @property
    def is_hint(self) -> bool:
        """Whether it came after release 1. A person may have given its name another meaning, so it fails no file."""
        return self.name not in _RELEASE_1_KEYS

    @property
    def is_list(self) -> bool:
        return self.type in ("paths", "ids", "lines")

    @property
    def default(self) -> Any:
        """What a pill has when its header lacks the key."""
        return getattr(Pill, self.name, None)


# In the order in which they are written. No "updated" key: any two edits of a pill would conflict on it.
FIELDS = (
    Field("id", "text", "It never changes", has_line=False),
    Field(
        "title",
        "text",
        "The fact in one line",
        Setting(("--title",), Message("Title")),
        limit=MAX_TITLE,
        has_line=False,
    ),
    Field(
        "compound",
        "text",
        "Its kind, any word: decision, bugfix, convention",
        Setting(("--compound", "-c"), Message("Compound")),
        limit=MAX_TITLE,
        has_line=False,
    ),
    Field("author", "text", "Git's user.name, else the login name", in_capsules=False, has_line=False),
    Field(
        "agent",
        "text",
        "The client that stored it, or reworded a person's. Absent if a person wrote it",
        in_capsules=False,
    ),
    Field("created", "time", "UTC, such as 2026-12-25T10:04:11Z", has_line=False),
    Field(
        "files",
        "paths",
        "What it is about, from the project's root: path or path#symbol",
        Setting(
            ("--file", "-f"), Message("Files"), Message("path or path#symbol from the project's root, one to a line")
        ),
        clearable=True,
        in_capsules=False,
        limit=MAX_FILES,
    ),
    Field("symbols", "paths", "Definitions it is about, each as path#Dotted.name", in_capsules=False),
    Field(
        "when",
        "lines",
        "Up to 5 requests or symptoms that need it, in the words of one who does not know it yet",
        Setting(("--when",), Message("When"), Message("requests or symptoms that need it, one to a line")),
        clearable=True,
        in_capsules=False,
        limit=5,
    ),
    Field(
        "before_commands",
        "lines",
        "For a rule: show it before these run, e.g. git commit, pytest",
        Setting(("--before-command",), Message("Before commands"), Message("such as git commit, one to a line")),
        clearable=True,
        limit=20,
        is_guard=True,
    ),
    Field(
        "before_edits",
        "paths",
        "For a rule: show it before edits to these paths or globs",
        Setting(("--before-edit",), Message("Before edits"), Message("files, folders or globs, one to a line")),
        clearable=True,
        limit=MAX_FILES,
        is_guard=True,
    ),
    Field(
        "supersedes",
        "ids",
        "Ids that this replaces and hides",
        Setting(("--supersedes",), Message("Supersedes"), Message("ids, separated by spaces"), adds=True),
        clearable=True,
    ),
    Field(
        "pinned",
        "flag",
        "Show in every task. Use rarely",
        Setting(("--pinned", "--pin"), Message("Pinned"), Message("shown at the start of every task")),
        clearable=True,
        has_line=False,
    ),
    Field("source", "text", "Where an import came from"),
    Field(
        "source_gone",
        "flag",
        "Its source no longer has it, but it was edited, so it awaits review",
        in_capsules=False,
        has_line=False,
    ),
    Field(
        "watch",
        "flag",
        "Flag it when its code changes. Turn off if files only say where to show it",
        Setting(("--watch/--no-watch",), Message("Watch"), Message("flagged when its code changes")),
        clearable=True,
        in_capsules=False,
        has_line=False,
    ),
    Field(
        "seen",
        "lines",
        "What is watched, each with a fingerprint of the code that its writer saw",
        in_capsules=False,
        has_line=False,
    ),
    Field("discarded", "flag", "Hidden from search, until restored", clearable=True, has_line=False),
)

BY_NAME = {field.name: field for field in FIELDS}
PILL_KEYS = tuple(BY_NAME)
HINTS = tuple(field.name for field in FIELDS if field.is_hint)
# The keys by which a writer says when the pill is needed.
TRIGGERS = ("when", "before_commands", "before_edits")
CLEARABLE = tuple(field.name for field in FIELDS if field.clearable)
SETTABLE_PATHS = tuple(field.name for field in FIELDS if field.settable and field.type == "paths")
PRESCRIPTION_KEYS = ("id", "title", "author", "agent", "branch", "opened")

if _unmodelled := set(PILL_KEYS) - set(Pill.__annotations__):
    raise TypeError(f"Give `Pill`, in pillbox/model.py, an attribute with a default for {sorted(_unmodelled)}.")


def of(noun: str) -> list[Field]:
    """The keys of a `pill` or of a `capsule`."""
    return [field for field in FIELDS if field.in_capsules or noun == "pill"]


def optional(noun: str) -> list[tuple[Field, Setting]]:
    """What a store may give a `pill` or a `capsule`, besides the title and the content that it needs."""
    return [(field, field.setting) for field in of(noun) if field.setting and field.name != "title"]

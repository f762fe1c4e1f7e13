"""What Pillbox stores and returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypedDict, TypeVar

FORMAT = 1

MAX_TITLE = 255
MAX_CONTENT = 100_000
MAX_QUERY = 100_000
MAX_FILES = 100
MAX_PATH = 1_024
MAX_RESULTS = 100
# Of one request.
MAX_BYTES = 1 << 20


Standing = Literal["uncommitted", "unmerged", "merged"]
PillState = Literal["live", "superseded", "discarded"]
PrescriptionState = Literal["open", "closed", "discarded"]
Span = tuple[int, int]
Record = TypeVar("Record")


@dataclass(frozen=True, kw_only=True)
class Drift:
    """What has become of a cited `path`, or of a `symbol` in it. `moved` means that it is otherwise the same."""

    path: str
    symbol: str | None = None
    change: Literal["changed", "gone", "moved", "unknown"]
    moved_to: str | None = None


@dataclass(frozen=True, kw_only=True)
class Pill:
    """A pill, or a capsule, which has no author, files, prescription or git labels."""

    id: str
    title: str
    content: str
    compound: str = "note"
    author: str | None = None
    created: datetime | None = None
    files: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    pinned: bool = False
    source: str | None = None
    discarded: bool = False
    symbols: tuple[str, ...] = ()
    watch: bool = True
    seen: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    before_commands: tuple[str, ...] = ()
    before_edits: tuple[str, ...] = ()
    agent: str | None = None
    source_gone: bool = False

    # The rest is not in the header. It follows from the file's place, from other pills and from git.
    path: str = ""
    version: str = ""
    prescription_id: str | None = None
    superseded_by: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    standing: Standing | None = None
    files_changed: tuple[str, ...] = ()
    files_gone: tuple[str, ...] = ()
    found_in: tuple[str, ...] = ()
    drift: tuple[Drift, ...] = ()
    links: tuple[str, ...] = ()
    linked_from: tuple[str, ...] = ()
    # The fields from which a credential or hidden text was taken out for showing, and a digest of the file's content.
    screened: tuple[str, ...] = ()
    content_digest: str = field(default="", compare=False)
    # What release 2 wrote in the header of a pill on a branch. `drift/baselines.py` reads it.
    baseline: str | None = field(default=None, compare=False)

    @property
    def state(self) -> PillState:
        return "discarded" if self.discarded else "superseded" if self.superseded_by else "live"


class CapsuleKeys(TypedDict, total=False):
    """The header keys that the Python API takes by keyword, for type checkers."""

    compound: str | None
    supersedes: Iterable[str]
    pinned: bool
    before_commands: Iterable[str]
    before_edits: Iterable[str]


class PillKeys(CapsuleKeys, total=False):
    files: Iterable[str]
    when: Iterable[str]
    watch: bool


@dataclass(frozen=True, kw_only=True)
class Prescription:
    """A named piece of work. `path` is its folder."""

    id: str
    title: str
    author: str | None = None
    agent: str | None = None
    branch: str | None = None
    opened: datetime | None = None
    path: str = ""
    state: PrescriptionState = "open"
    pill_count: int = 0


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Something wrong with a file."""

    path: str
    line: int = 1
    message: str
    severity: Literal["error", "warning"] = "error"


@dataclass(frozen=True)
class Fault:
    """Something wrong with the set-up, and what puts it right."""

    message: str
    fix: str


@dataclass(frozen=True, kw_only=True)
class Hit:
    """One result. `successor_of` is the superseded pill that matched in this one's place.

    `bottle` is the name of the pill's bottle. A capsule has none.
    """

    pill: Pill
    snippet: str
    snippet_matches: tuple[Span, ...] = ()
    title_matches: tuple[Span, ...] = ()
    successor_of: str | None = None
    # Each clone has a name of its own, and their results are equal all the same.
    bottle: str | None = field(default=None, compare=False)


@dataclass(frozen=True, kw_only=True)
class Results:
    """One page of a search. `widened` maps a word of the query to the words tried in its place.

    `also_in` names the repository's other bottles that have matches. `skipped` has, by name, why a bottle that should
    have been searched could not be.
    """

    hits: tuple[Hit, ...] = ()
    next_offset: int | None = None
    widened: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    also_in: tuple[str, ...] = ()
    skipped: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Saved:
    """The outcome of a write. `redacted` holds the kinds of credential that were taken out."""

    pill: Pill
    changed: bool = True
    redacted: tuple[str, ...] = ()
    similar: tuple[Pill, ...] = ()
    # Cited, but not in the work tree.
    missing_files: tuple[str, ...] = ()
    # What `check` fails on and `commit` refuses in the files that were written.
    warnings: tuple[str, ...] = ()
    # The entries of `before` keys that the pills which it has just superseded had, and that it lacks.
    ended_holds: tuple[str, ...] = ()


def has_before_key(pill: Pill) -> bool:
    return bool(pill.before_commands or pill.before_edits)


def places(drift: Iterable[Drift]) -> list[str]:
    """Each path once, with its symbols: `a.py (f, g)`."""
    symbols: dict[str, list[str]] = {}
    for each in drift:
        symbols.setdefault(each.path, []).extend([each.symbol] if each.symbol else [])
    return [f"{path} ({', '.join(found)})" if found else path for path, found in symbols.items()]


def from_bottle(pill: Pill, name: str) -> Pill:
    """With a label that names its bottle, for a text that has the pills of several."""
    return amended(pill, found_in=(f"bottle {name}",))


def bottle_of(pill: Pill) -> str | None:
    """The name that `from_bottle` gave it, if any."""
    return next((label.removeprefix("bottle ") for label in pill.found_in if label.startswith("bottle ")), None)


def naming_bottles(hits: Iterable[Hit]) -> tuple[Hit, ...]:
    """For an answer from several bottles, in which each hit must say where it is from."""
    return tuple(amended(hit, pill=from_bottle(hit.pill, hit.bottle or "")) for hit in hits)


def amended(record: Record, **fields: object) -> Record:
    """`dataclasses.replace` at a fifth of its cost, for what is done to every hit of every search."""
    copy = object.__new__(type(record))
    vars(copy).update(vars(record), **fields)
    return copy

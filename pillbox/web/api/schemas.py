"""The API's bodies. A response has the header's keys and the fields listed here, whatever else the model gains."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, create_model

from pillbox import model
from pillbox.errors import Code
from pillbox.format import fields
from pillbox.history.results import Gap
from pillbox.review import queue

Body = TypeVar("Body", bound=BaseModel)

Line = Annotated[str, Field(max_length=model.MAX_TITLE)]
Title = Annotated[str, Field(min_length=1, max_length=model.MAX_TITLE)]
Content = Annotated[str, Field(max_length=model.MAX_CONTENT, description="Markdown.")]
Paths = Annotated[list[str], Field(max_length=model.MAX_FILES, description="From the project's root.")]
Spans = Annotated[list[list[int]], Field(description="Pairs of start and end, counted in code points.")]
Redacted = Annotated[list[str], Field(description="The kinds of credential that were taken out.")]
Warnings = Annotated[list[str], Field(description="What `pillbox commit` would refuse in the files that were written.")]
Widened = Annotated[dict[str, list[str]], Field(description="Words of the query, and the words tried in their place.")]
Gaps = Annotated[list[Gap], Field(description="Why some or all of the history could not be searched.")]
Agent = Annotated[Line | None, Field(description="The calling program's name, if a model wrote the text.")]
NextOffset = Annotated[int | None, Field(description="The `offset` of the next page; null on the last.")]


def _with_settable_keys(noun: str) -> Callable[[type[Body]], type[Body]]:
    """Gives a request the keys that may be set on a pill or a capsule. Each is None unless it is sent."""
    keys = {}
    for field, _ in fields.optional(noun):
        kind = list[str] if field.is_list else bool if field.type == "flag" else str
        keys[field.name] = (kind | None, Field(None, max_length=field.limit, description=f"{field.description}."))
    return lambda body: _extended(body, keys)


def _with_header(noun: str) -> Callable[[type[Body]], type[Body]]:
    """Gives a response all the header keys of a pill or a capsule."""
    kinds = model.Pill.__annotations__
    keys = {field.name: (kinds[field.name], Field(description=f"{field.description}.")) for field in fields.of(noun)}
    return lambda body: _extended(body, keys)


def _extended(body: type[Body], keys: dict[str, Any]) -> type[Body]:
    return create_model(body.__name__, __base__=body, __doc__=body.__doc__, **keys)


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class NewPrescription(_Request):
    title: Title
    agent: Line | None = Field(None, description="The calling program's name.")


class Closing(_Request):
    summary: Content | None = None
    agent: Agent = None


class Confirmation(_Request):
    reason: Line | None = Field(None, description="Why it still holds, for reviewers.")


@_with_settable_keys("capsule")
class NewCapsule(_Request):
    title: Title
    content: Content


@_with_settable_keys("pill")
class NewPill(NewCapsule):
    prescription_id: str = Field(
        "", description="An open prescription. Without it or a title: `prescription_required`."
    )
    prescription_title: Line | None = Field(None, description="Your open prescription of this title, or a new one.")
    agent: Agent = None


@_with_settable_keys("capsule")
class CapsuleRevision(_Request):
    """A field that is absent, null or empty changes nothing. `pinned: false` unpins, and `clear` removes."""

    title: Line | None = None
    content: Content | None = None
    clear: list[Literal[fields.CLEARABLE]] | None = None  # type: ignore[valid-type]


@_with_settable_keys("pill")
class PillRevision(CapsuleRevision):
    __doc__ = CapsuleRevision.__doc__

    agent: Agent = None


class HistoryQuestion(_Request):
    query: Annotated[str, Field(max_length=model.MAX_QUERY)] | None = Field(
        None, description="A question, a whole issue or a traceback."
    )
    files: Paths | None = None
    limit: int = Field(10, ge=1, le=model.MAX_RESULTS)


class Error(BaseModel):
    code: Literal[Code, "unauthorized", "forbidden"]
    message: str


class Bottle(BaseModel):
    name: str
    directory: str


class Bottles(BaseModel):
    items: list[Bottle]
    next_offset: NextOffset


class Context(BaseModel):
    text: str


class Problem(BaseModel):
    path: str
    line: int
    message: str
    severity: Literal["error", "warning"]


@_with_header("capsule")
class Capsule(BaseModel):
    id: str
    title: str
    content: str
    state: model.PillState
    path: str
    version: str
    superseded_by: list[str]
    rivals: list[str]


class Drift(BaseModel):
    """What has become of a cited file, or of a symbol in it. Only `changed` and `gone` flag the pill."""

    path: str
    symbol: str | None
    change: Literal["changed", "gone", "moved", "unknown"]
    moved_to: str | None


@_with_header("pill")
class Pill(Capsule):
    prescription_id: str | None
    standing: model.Standing | None
    files_changed: list[str]
    files_gone: list[str]
    found_in: list[str]
    drift: list[Drift]
    links: list[str] = Field(description="The pills that its text links to.")
    linked_from: list[str]


class _Match(BaseModel):
    snippet: str
    snippet_matches: Spans
    title_matches: Spans
    successor_of: str | None


class CapsuleHit(_Match, Capsule):
    pass


class PillHit(_Match, Pill):
    bottle: str = Field(description="Its bottle's name.")


class _Results(BaseModel):
    next_offset: NextOffset
    widened: Widened
    problems: list[Problem] = Field(description="Files that could not be read, and were left out.")


class Capsules(_Results):
    items: list[CapsuleHit]


class Pills(_Results):
    items: list[PillHit]
    also_in: list[str] = Field(description="The repository's other bottles that have matches.")
    skipped: dict[str, str] = Field(description="By name, why a bottle could not be searched.")


class _Saved(BaseModel):
    changed: bool = Field(description="False if the file already said this.")
    redacted: Redacted
    warnings: Warnings
    ended_holds: list[str] = Field(description="Entries of `before` keys that what it supersedes had, and it lacks.")


class SavedCapsule(_Saved, Capsule):
    similar: list[Capsule]


class SavedPill(_Saved, Pill):
    similar: list[Pill]


class Prescription(BaseModel):
    id: str
    title: str
    author: str | None
    agent: str | None
    branch: str | None
    opened: datetime | None
    path: str
    state: model.PrescriptionState
    pill_count: int


class OpenedPrescription(Prescription):
    redacted: Redacted
    warnings: Warnings


class ClosedPrescription(OpenedPrescription):
    uncommitted: list[str] = Field(description="Its files that are not committed yet.")


class PrescriptionWithPills(Prescription):
    items: list[PillHit]
    next_offset: NextOffset


class Prescriptions(BaseModel):
    items: list[Prescription]
    next_offset: NextOffset


class Commit(BaseModel):
    id: str
    subject: str
    author: str
    date: datetime


class HistoryCommit(Commit):
    excerpt: str = Field(description="The telling part of its body.")
    files: list[str]
    reverted_by: str | None = Field(description="The id of the commit that undid it.")
    revert_reason: str | None


class LikelyFile(BaseModel):
    path: str


class HistoryResults(BaseModel):
    commits: list[HistoryCommit] = Field(description="Best first.")
    files: list[LikelyFile] = Field(description="Best first.")
    widened: Widened
    gaps: Gaps


class Why(BaseModel):
    path: str
    symbol: str | None
    pills: list[Pill]
    commits: list[HistoryCommit]
    gaps: Gaps
    problems: list[Problem]


class Evidence(BaseModel):
    drift: Drift
    commits: list[Commit] = Field(description="The latest few that made the change, newest first.")
    diff: str = Field(description="Unified, and of the symbol alone if there is one.")


class ReviewItem(BaseModel):
    kind: queue.Kind
    reason: str
    pills: list[Pill]
    prescription: Prescription | None
    problem: Problem | None
    evidence: list[Evidence]
    bottle: str | None = Field(description="Its bottle's name, if that is one nested in this.")


class Review(BaseModel):
    items: list[ReviewItem]
    next_offset: NextOffset

"""The user's capsules."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from pillbox.format.records import record
from pillbox.model import PillState
from pillbox.web.api import calls, schemas
from pillbox.web.api.calls import Id, IfMatch, Limit, Name, Offset, Purge, Text, TheCapsules

router = APIRouter(prefix="/capsules", tags=["capsules"])


@router.get("", response_model=schemas.Capsules)
def capsule_search(
    capsules: TheCapsules,
    query: Text = "",
    compound: Name = "",
    state: Literal[PillState, "all"] = "live",
    limit: Limit = 10,
    offset: Offset = 0,
) -> Any:
    """Best match first; with no query, newest first."""
    return calls.found(capsules.search(query, compound=compound, state=state, limit=limit, offset=offset))


@router.post("", status_code=201, response_model=schemas.SavedCapsule, responses=calls.CREATED)
def capsule_store(capsules: TheCapsules, body: schemas.NewCapsule, response: Response) -> Any:
    """Save a preference that holds in every project."""
    return calls.saved(response, capsules.store(**body.given()))


@router.get("/{id}", response_model=schemas.Capsule, responses=calls.TAGGED)
def capsule_read(capsules: TheCapsules, id: Id, response: Response) -> Any:
    """The whole capsule."""
    return calls.tagged(response, capsules.read(id))


@router.patch("/{id}", response_model=schemas.SavedCapsule, responses=calls.TAGGED | calls.CONDITIONAL)
def capsule_revise(
    capsules: TheCapsules, id: Id, body: schemas.CapsuleRevision, response: Response, if_match: IfMatch = ""
) -> Any:
    """Correct a capsule in place."""
    return calls.saved(response, capsules.revise(id, versions=calls.versions(if_match), **body.given()))


@router.delete("/{id}", response_model=schemas.Capsule, responses=calls.CONDITIONAL)
def capsule_discard(capsules: TheCapsules, id: Id, purge: Purge = False, if_match: IfMatch = "") -> Any:
    """Hide it from search, or purge it."""
    versions = calls.versions(if_match)
    return record(capsules.purge(id, versions) if purge else capsules.discard(id, versions))


@router.post("/{id}/restore", response_model=schemas.Capsule)
def capsule_restore(capsules: TheCapsules, id: Id) -> Any:
    """Undo a discard."""
    return record(capsules.restore(id))

"""A bottle's pills."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Response

from pillbox.format.records import record
from pillbox.model import PillState
from pillbox.store import searching
from pillbox.web.api import calls, schemas
from pillbox.web.api.calls import Files, Id, IfMatch, Limit, Name, Offset, Purge, Ref, Text, TheBottle, TheSite

router = APIRouter(prefix="/bottles/{name}/pills", tags=["pills"])


@router.get("", response_model=schemas.Pills)
def pill_search(
    site: TheSite,
    name: Annotated[str, Path(description="A name from `/bottles`, or `*` for all of them.")],
    files: Files,
    query: Text = "",
    compound: Name = "",
    author: Name = "",
    prescription_id: str = "",
    state: Literal[PillState, "all"] = "live",
    ref: Ref = "",
    limit: Limit = 10,
    offset: Offset = 0,
) -> Any:
    """Best match first; with no query, newest first."""
    is_all = name == searching.EVERY_BOTTLE
    search = partial(searching.search_known, site.workspace) if is_all else partial(searching.search, site.bottle(name))
    results = search(
        query,
        compound=compound,
        files=files,
        author=author,
        prescription_id=prescription_id,
        state=state,
        ref=ref,
        limit=limit,
        offset=offset,
    )
    return calls.found(results)


@router.post("", status_code=201, response_model=schemas.SavedPill, responses=calls.CREATED)
def pill_store(bottle: TheBottle, body: schemas.NewPill, response: Response) -> Any:
    """Save a pill under an open prescription. The same title and content again return the first pill."""
    return calls.saved(response, bottle.store(**body.given()))


@router.get("/{id}", response_model=schemas.Pill, responses=calls.TAGGED)
def pill_read(bottle: TheBottle, id: Id, response: Response, ref: Ref = "") -> Any:
    """The whole pill."""
    return calls.tagged(response, bottle.read(id, ref=ref))


@router.patch("/{id}", response_model=schemas.SavedPill, responses=calls.TAGGED | calls.CONDITIONAL)
def pill_revise(
    bottle: TheBottle, id: Id, body: schemas.PillRevision, response: Response, if_match: IfMatch = ""
) -> Any:
    """Correct a pill in place."""
    return calls.saved(response, bottle.revise(id, versions=calls.versions(if_match), **body.given()))


@router.delete("/{id}", response_model=schemas.Pill, responses=calls.CONDITIONAL)
def pill_discard(bottle: TheBottle, id: Id, purge: Purge = False, if_match: IfMatch = "") -> Any:
    """Hide it from search, or purge it."""
    versions = calls.versions(if_match)
    return record(bottle.purge(id, versions) if purge else bottle.discard(id, versions))


@router.post("/{id}/restore", response_model=schemas.Pill)
def pill_restore(bottle: TheBottle, id: Id) -> Any:
    """Undo a discard."""
    return record(bottle.restore(id))


@router.post("/{id}/confirm", response_model=schemas.Pill)
def pill_confirm(bottle: TheBottle, id: Id, body: schemas.Confirmation | None = None) -> Any:
    """Record that it is still true of the code."""
    return record(bottle.confirm([id], body.reason if body else None)[0])

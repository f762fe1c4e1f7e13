"""Bottles and their prescriptions."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from pillbox.format.records import record
from pillbox.format.text import storable
from pillbox.recall import context, context_text
from pillbox.review import queue
from pillbox.store import details, prescriptions
from pillbox.store.details import prescription_details
from pillbox.web.api import calls, schemas
from pillbox.web.api.calls import Files, Id, IfMatch, Limit, Offset, Purge, Text, TheBottle, TheSite

router = APIRouter(prefix="/bottles")
_PRESCRIPTIONS = "/{name}/prescriptions"


@router.get("", response_model=schemas.Bottles, tags=["bottles"])
def bottle_list(site: TheSite) -> Any:
    """The known bottles. The one in which the server was started comes first."""
    items = [{"name": name, "directory": storable(str(place))} for name, place in site.bottles().items()]
    return {"items": items, "next_offset": None}


@router.get("/{name}/context", response_model=schemas.Context, tags=["bottles"])
def bottle_context(
    bottle: TheBottle,
    files: Files,
    query: Text = "",
    max_chars: Annotated[int, Query(ge=context.SMALLEST_BUDGET)] = context.DEFAULT_BUDGET,
) -> Any:
    """What an agent should know at the start of a task, as text for its prompt."""
    return {"text": context_text.text(context.gather(bottle, query, files, max_chars))}


@router.get("/{name}/review", response_model=schemas.Review, tags=["bottles"])
def bottle_review(site: TheSite, bottle: TheBottle, limit: Limit = 10, offset: Offset = 0) -> Any:
    """What may mislead an agent, most pressing first, with the evidence for each flag."""
    page = queue.queue(site.workspace.covering(bottle), limit=limit, offset=offset)
    # Past the end, the queue gives its last page, and the other lists give nothing.
    return {"items": record(page.items) if page.offset == offset else [], "next_offset": page.next_offset}


@router.get(_PRESCRIPTIONS, response_model=schemas.Prescriptions, tags=["prescriptions"])
def prescription_list(
    bottle: TheBottle,
    state: Literal["", "open", "closed", "discarded", "all"] = "",
    limit: Limit = 10,
    offset: Offset = 0,
) -> Any:
    """Newest first. Without `state`, the open and the closed ones."""
    found, next_offset = details.prescription_list(bottle, state, limit, offset)
    return {"items": record(found), "next_offset": next_offset}


@router.post(_PRESCRIPTIONS, status_code=201, response_model=schemas.OpenedPrescription, tags=["prescriptions"])
def prescription_open(bottle: TheBottle, body: schemas.NewPrescription) -> Any:
    """Name a piece of work, so that pills can be stored under it."""
    opened = bottle.open_prescription(**body.given())
    return record(opened.prescription) | {"redacted": opened.redacted, "warnings": opened.warnings}


@router.get(
    _PRESCRIPTIONS + "/{id}",
    response_model=schemas.PrescriptionWithPills,
    responses=calls.TAGGED,
    tags=["prescriptions"],
)
def prescription_context(bottle: TheBottle, id: Id, response: Response, limit: Limit = 20, offset: Offset = 0) -> Any:
    """A prescription and its pills, newest first."""
    # Taken first: if a pill arrives in between, the ETag is stale, and not the list.
    response.headers["ETag"] = f'"{prescriptions.version(bottle, prescriptions.read(bottle, id))}"'
    details = prescription_details(bottle, id, limit, offset)
    return record(details.prescription) | calls.found(details.results)


@router.post(_PRESCRIPTIONS + "/{id}/close", response_model=schemas.ClosedPrescription, tags=["prescriptions"])
def prescription_close(bottle: TheBottle, id: Id, body: schemas.Closing | None = None) -> Any:
    """Store the summary, if there is one, and close. Closing twice succeeds."""
    closed = bottle.close_prescription(id, **(body.given() if body else {}))
    outcome = {"redacted": closed.redacted, "uncommitted": closed.uncommitted, "warnings": closed.warnings}
    return record(closed.prescription) | outcome


@router.delete(
    _PRESCRIPTIONS + "/{id}", response_model=schemas.Prescription, responses=calls.CONDITIONAL, tags=["prescriptions"]
)
def prescription_discard(bottle: TheBottle, id: Id, purge: Purge = False, if_match: IfMatch = "") -> Any:
    """Hide it with its pills, or purge them. A purge is refused if a pill is neither committed nor discarded."""
    act = prescriptions.purge if purge else prescriptions.discard
    return record(act(bottle, id, calls.versions(if_match)))


@router.post(_PRESCRIPTIONS + "/{id}/restore", response_model=schemas.Prescription, tags=["prescriptions"])
def prescription_restore(bottle: TheBottle, id: Id) -> Any:
    """Undo a discard."""
    return record(prescriptions.restore(bottle, id))

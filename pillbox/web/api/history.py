"""The commits of a bottle's repository."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from pillbox.format.records import record
from pillbox.store.why import in_bottle
from pillbox.web.api import schemas
from pillbox.web.api.calls import Files, Limit, Text, TheBottle

router = APIRouter(prefix="/bottles/{name}", tags=["history"])


@router.get("/history", response_model=schemas.HistoryResults)
def history_search(bottle: TheBottle, files: Files, query: Text = "", limit: Limit = 10) -> Any:
    """The commits that bear on a question, and the files most likely to matter.

    With neither `query` nor `files`, the most telling commits and the most-fixed files.
    """
    return record(bottle.history().search(query, files, limit))


@router.post("/history", response_model=schemas.HistoryResults)
def history_search_by_body(bottle: TheBottle, body: schemas.HistoryQuestion) -> Any:
    """The same search, for an issue or a traceback that is too long for a URL. It changes nothing."""
    return record(bottle.history().search(body.query, body.files or (), body.limit))


@router.get("/why", response_model=schemas.Why)
def why(
    bottle: TheBottle,
    path: Annotated[str, Query(description="`PATH`, `PATH:LINE` or `PATH#SYMBOL`, from the project's root.")],
    limit: Limit = 10,
) -> Any:
    """The pills about a file or a symbol, then the commits that shaped it. `limit` holds for each list."""
    return record(in_bottle(bottle, path, limit))

"""What the routes share: their parameters, versions, and the shapes of their answers."""

from typing import Annotated, Any

from fastapi import Depends, Header, Path, Query, Request, Response

from pillbox import model
from pillbox.errors import invalid
from pillbox.format.records import record
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules
from pillbox.web.api import schemas
from pillbox.web.site import Site


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


def _bottle(
    request: Request, site: TheSite, name: Annotated[str, Path(description="A name from `/bottles`.")]
) -> Bottle:
    return site.workspace.holding(site.bottle(name), request.path_params.get("id"))


async def _capsules(site: TheSite) -> Capsules:
    return site.capsules


TheBottle = Annotated[Bottle, Depends(_bottle)]
TheCapsules = Annotated[Capsules, Depends(_capsules)]
Id = Annotated[str, Path(description="The start of an id will do, if it is unique.")]
Text = Annotated[str, Query(max_length=model.MAX_QUERY, description='Plain words; "quotes" for a phrase.')]
Name = Annotated[str, Query(max_length=model.MAX_TITLE)]
Files = Annotated[
    list[str], Query(default_factory=list, max_length=model.MAX_FILES, description="Repeat it for each path.")
]
Ref = Annotated[str, Query(description="A branch, tag or commit; `*` for what only other branches have.")]
Limit = Annotated[int, Query(ge=1, le=model.MAX_RESULTS)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Purge = Annotated[bool, Query(description="Delete the files for good.")]
IfMatch = Annotated[str, Header(description="The ETag of an earlier read.")]

Responses = dict[int | str, dict[str, Any]]
_ETAG = {"headers": {"ETag": {"description": "The `version`, in quotes.", "schema": {"type": "string"}}}}
TAGGED: Responses = {200: _ETAG}
CREATED: Responses = {201: _ETAG}
CONDITIONAL: Responses = {412: {"model": schemas.Error, "description": "It has changed since that ETag."}}


async def refuse_unknown_parameters(request: Request) -> None:
    """A misspelt filter would otherwise return everything, as if it had matched."""
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    if unknown := [name[:60] for name in request.query_params if name not in known]:
        raise invalid(
            "Unknown parameter {unknown}. This route takes: {known}.",
            unknown=", ".join(unknown[:10]),
            known=", ".join(known) or "none",
        )


def versions(if_match: str) -> list[str]:
    """The versions that an `If-Match` header allows. None are named if any will do."""
    tags = [tag.strip().removeprefix("W/").strip('"') for tag in if_match.split(",")]
    return [] if not if_match.strip() or "*" in tags else tags


def tagged(response: Response, pill: model.Pill) -> Any:
    response.headers["ETag"] = f'"{pill.version}"'
    return record(pill)


def saved(response: Response, outcome: model.Saved) -> Any:
    return record(outcome) | tagged(response, outcome.pill)


def found(results: model.Results) -> Any:
    page = record(results)
    return page | {"items": page["hits"]}

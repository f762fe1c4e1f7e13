"""The JSON API."""

from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

import pillbox
from pillbox.errors import PillboxError, Stale
from pillbox.web import failures
from pillbox.web.api import bottles, capsules, history, pills, schemas
from pillbox.web.api.calls import refuse_unknown_parameters
from pillbox.web.site import Site

PREFIX = "/api/v1"

_FAILURES = {
    400: "The body is not readable JSON.",
    401: "The token is missing or wrong.",
    403: "The Host or the Origin is foreign.",
    404: "There is no such bottle, id, path or symbol.",
    409: "The state of the files does not allow this.",
    413: "The request is over 1 MiB.",
    415: "The body is not `application/json`.",
    422: "A field or parameter is wrong.",
    500: "The disk refused.",
}


def build(site: Site) -> FastAPI:
    responses: dict[int | str, dict[str, Any]] = {
        status: {"model": schemas.Error, "description": text} for status, text in _FAILURES.items()
    }
    api = FastAPI(
        title="Pillbox",
        summary="Memory for coding agents.",
        version=pillbox.__version__,
        servers=[{"url": PREFIX}],
        root_path_in_servers=False,
        # FastAPI's own viewers load their code from the network.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses=responses,
        # The bearer scheme is here only to be described. The guard checks the token.
        dependencies=[Depends(HTTPBearer(scheme_name="token", auto_error=False)), Depends(refuse_unknown_parameters)],
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys((PillboxError, RequestValidationError, HTTPException, Exception), _failure),
    )
    api.state.site = site
    for part in (bottles, pills, history, capsules):
        api.include_router(part.router)
    return api


async def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = " ".join(map(_fault, error.errors()[:10]))
        return failures.as_json(422, "validation_error", f"{faults} See {PREFIX}/openapi.json.")
    if isinstance(error, HTTPException):
        code = "not_found" if error.status_code == 404 else "validation_error"
        headers = {"allow": _allowed(request)} if error.status_code == 405 else None
        return failures.as_json(error.status_code, code, f"{error.detail}. See {PREFIX}/openapi.json.", headers)
    known = failures.foreseen(error)
    return failures.as_json(412 if isinstance(known, Stale) else failures.STATUS[known.code], known.code, known.message)


def _allowed(request: Request) -> str:
    """Starlette names only the methods of the first route with this path."""
    path = request.scope["path"].removeprefix(PREFIX)
    described = request.app.openapi()["paths"].items()
    methods = next((methods for template, methods in described if compile_path(template)[0].match(path)), ["get"])
    return ", ".join(methods).upper()


def _fault(fault: dict[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"The body is not JSON: {fault['ctx']['error']}."
    name = ".".join(map(str, fault["loc"][1:] or fault["loc"]))[:60]
    return f"`{name}`: {'Unknown field' if fault['type'] == 'extra_forbidden' else fault['msg']}."

"""Errors as HTTP sees them."""

import json
import logging
import shlex
from collections.abc import Mapping

from starlette.responses import Response

from pillbox.errors import Code, Message, PillboxError, unexpected
from pillbox.store.location import Absence

logger = logging.getLogger(__name__)

STATUS: dict[Code, int] = {
    "bottle_not_found": 404,
    "not_found": 404,
    "prescription_required": 409,
    "conflict": 409,
    "unsupported_format": 409,
    "validation_error": 422,
    "storage_error": 500,
}


def foreseen(error: Exception) -> PillboxError:
    if isinstance(error, PillboxError):
        return error
    logger.error("A request failed", exc_info=error)
    return unexpected(error)


def as_json(status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> Response:
    # Escaped to ASCII: a message may quote input that is not valid Unicode.
    return Response(json.dumps({"code": code, "message": message}), status, headers, "application/json")


def as_error(name: str, absent: Absence) -> PillboxError:
    return PillboxError("bottle_not_found", _sentence(name, absent))


def _sentence(name: str, absent: Absence) -> Message:
    match absent.reason:
        case "folder_gone":
            return Message(
                "The folder `{folder}` is gone. If it was moved, run `pillbox status` in its new place. To take it off the list, run `pillbox bottle forget {name}`.",  # noqa: E501
                folder=absent.folder,
                name=shlex.quote(name),
            )
        case "forbidden":
            return Message("Pillbox is not allowed into `{folder}`. Check its permissions.", folder=absent.folder)
        case "not_on_branch":
            return Message(
                "The project in `{folder}` is on `{branch}`, which has no bottle. Switch to a branch that has one, or merge that branch.",  # noqa: E501
                folder=absent.folder,
                branch=absent.branch,
            )
        case "deleted_but_committed":
            return Message(
                "The bottle was deleted from `{folder}`, but git still has it. To bring it back, run `git checkout HEAD -- .pillbox` there.",  # noqa: E501
                folder=absent.folder,
            )
        case "deleted":
            return Message(
                "The bottle was deleted from `{folder}`. To start a new one, run `pillbox init` there.",
                folder=absent.folder,
            )

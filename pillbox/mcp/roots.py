"""Asks a client for its roots, the folders that it has open, when they can tell which bottle or work tree it means."""

import logging
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from pillbox.format import paths
from pillbox.store.settings import usable
from pillbox.store.workspace import Workspace

logger = logging.getLogger(__name__)

_QUESTION = "roots"
_SECONDS_TO_ANSWER = 3.0
_SECONDS_BEFORE_ASKING_AGAIN = 60.0
_TOOLS_WITHOUT_A_BOTTLE = ("capsule_", "bottle_list", "bottle_create")


class Roots:
    """Each call that needs them asks again, so a folder that the user opens later is seen."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._ask_after = 0.0

    async def update(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams, *, for_tree: bool
    ) -> types.InputRequiredResult | None:
        """Give the workspace the client's roots, or return the question that the client must answer first."""
        if not self._could_help(context, call, for_tree=for_tree):
            return None
        answer: object
        if context.session.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            answer = await self._ask(context)
        elif call.request_state == _QUESTION:
            answer = (call.input_responses or {}).get(_QUESTION)
        else:
            # In these versions a server sends no requests. The client repeats the call, with its answer.
            questions: types.InputRequests = {_QUESTION: types.ListRootsRequest()}
            return types.InputRequiredResult(input_requests=questions, request_state=_QUESTION)
        if isinstance(answer, types.ListRootsResult):
            self._workspace.roots = [folder for root in answer.roots if (folder := _local_folder(str(root.uri)))]
        return None

    def _could_help(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams, *, for_tree: bool
    ) -> bool:
        offered = context.session.client_capabilities
        if offered is None or offered.roots is None or call.name.startswith(_TOOLS_WITHOUT_A_BOTTLE):
            return False
        named = (call.arguments or {}).get("bottle")
        if isinstance(named, str) and usable(named):
            return for_tree and not paths.is_absolute(named)  # Every work tree has a `packages/api`.
        return for_tree or self._workspace.needs_roots()

    async def _ask(self, context: ServerRequestContext[Any]) -> types.ListRootsResult | None:
        if time.monotonic() < self._ask_after:
            return None
        try:
            with anyio.fail_after(_SECONDS_TO_ANSWER):
                return await context.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        except TimeoutError:
            self._ask_after = time.monotonic() + _SECONDS_BEFORE_ASKING_AGAIN
        except (MCPError, ValueError) as error:
            logger.debug("The client gave no roots: %s", error)
        return None


def _local_folder(uri: str) -> Path | None:
    parts = urlsplit(uri)
    if parts.scheme != "file" or parts.netloc not in ("", "localhost"):
        return None
    # VS Code escapes the colon after a drive letter, which hides the drive from `url2pathname`.
    return Path(url2pathname(parts.path.replace("%3A", ":")))

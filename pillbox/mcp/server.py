"""Serves the tools with the official SDK.

The low-level server leaves schemas and validation to us. The high-level one would send `anyOf`, drop
unknown arguments in silence, and answer bad ones with pydantic's own text.
"""

import logging
from collections.abc import Mapping
from typing import Any

import anyio
import anyio.to_thread
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

import pillbox
from pillbox.errors import PillboxError, unexpected
from pillbox.mcp import prompts, tools
from pillbox.mcp.roots import Roots
from pillbox.render import replies
from pillbox.render.instructions import INSTRUCTIONS
from pillbox.store.work_trees import WorkTrees
from pillbox.store.workspace import Workspace

logger = logging.getLogger(__name__)

# The same id that Claude Code gives the hook before the call.
_CALL_ID = "claudecode/toolUseId"


def build(workspace: Workspace, roots: Roots | None = None) -> Server[Any]:
    """`roots` suits only a server with one client, since all calls share the workspace."""
    trees = WorkTrees(workspace)
    listing = types.ListToolsResult(tools=[types.Tool.model_validate(tool.listing()) for tool in tools.TOOLS.values()])

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return listing

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.name not in tools.TOOLS:
            message = f"There is no tool {params.name[:60]!r}. The tools are: {', '.join(tools.TOOLS)}."
            raise MCPError(types.INVALID_PARAMS, message)
        call_id = str((params.meta or {}).get(_CALL_ID, ""))
        if roots and (question := await roots.update(context, params, for_tree=trees.needs_roots(call_id))):
            return question
        client = context.session.client_params
        # A pill with no `agent` reads as a person's.
        agent = (client.client_info.name.strip() if client else "") or "unknown"
        # A client that leaves need not wait for an index to finish: every write is atomic.
        text, failed = await anyio.to_thread.run_sync(
            _answer, trees, agent, params.name, params.arguments or {}, call_id, abandon_on_cancel=True
        )
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    server: Server[Any] = Server(
        "pillbox",
        version=pillbox.__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=prompts.list_prompts,
        on_get_prompt=prompts.get_prompt,
    )
    server.middleware.clear()  # The SDK's own would prepare a trace of each call, which nothing here collects.
    return server


def _answer(trees: WorkTrees, agent: str, name: str, given: Mapping[str, Any], call_id: str) -> tuple[str, bool]:
    try:
        return tools.call(trees, agent, name, given, call_id), False
    except PillboxError as error:
        return replies.inline(str(error), 5_000), True
    except Exception as error:
        logger.exception("%s failed", name)
        return replies.inline(str(unexpected(error)), 5_000), True


def serve_stdio(workspace: Workspace) -> None:
    server = build(workspace, Roots(workspace))

    async def serve() -> None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(serve)

import pytest
from mcp.shared.exceptions import MCPError

from pillbox.mcp.tools import TOOLS
from tests.project import stdio_agent
from tests.web.serving import served
from tests.web.test_server import http_agent

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.parametrize("options", [{}, {"mode": "legacy"}], ids=["default", "legacy"]),
]


async def check_unknown_tool(agent):
    with pytest.raises(MCPError) as caught:
        await agent("pill_purge")
    assert caught.value.code == -32602
    assert caught.value.message == f"There is no tool 'pill_purge'. The tools are: {', '.join(TOOLS)}."
    await agent("pill_search")


async def test_over_stdio_it_is_the_protocols_error_and_the_session_goes_on(project, options):
    async with stdio_agent(project.path, **options) as agent:
        await check_unknown_tool(agent)


async def test_over_http_it_is_the_protocols_error_and_the_session_goes_on(project, options):
    with served(project.path) as url:
        async with http_agent(url, **options) as agent:
            await check_unknown_tool(agent)

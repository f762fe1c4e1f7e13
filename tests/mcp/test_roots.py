import anyio
import mcp_types as types
import pytest
from mcp import Client

from pillbox.format.paths import home_store
from pillbox.mcp.roots import Roots
from pillbox.mcp.server import build
from pillbox.store.workspace import Workspace
from tests.project import Agent, Project, listed, stdio_agent

pytestmark = pytest.mark.anyio
both_modes = pytest.mark.parametrize("mode", ["auto", "legacy"])


def offering(folders):
    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri()) for folder in folders])

    return list_roots


@pytest.fixture
def connect(home, monkeypatch):
    """Makes a client of a server that started in `folder`."""
    workspaces = []

    def client(callback, mode, folder=home, default="."):
        monkeypatch.chdir(folder)
        workspaces.append(workspace := Workspace(home_store(None), default))
        return Client(build(workspace, Roots(workspace)), mode=mode, list_roots_callback=callback)

    yield client
    for workspace in workspaces:
        workspace.close()


@both_modes
async def test_the_first_root_with_a_bottle_is_used(project, home, tmp_path, mode):
    with Project.create(tmp_path / "the café") as other:
        pill = other.store("Retry webhooks")
        roots = offering([tmp_path / "gone", home, other.path, project.path])
        async with stdio_agent(home, mode=mode, list_roots_callback=roots) as agent:
            assert listed(await agent("pill_search", query="webhooks")) == [pill.id]


@both_modes
async def test_a_root_that_is_opened_later_is_seen(project, home, connect, mode):
    pill = project.store("Retry webhooks")
    folders = [home]
    async with connect(offering(folders), mode) as client:
        assert "bottle_not_found" in await Agent(client).error("pill_search", query="webhooks")
        folders.append(project.path)
        assert listed(await Agent(client)("pill_search", query="webhooks")) == [pill.id]


@both_modes
async def test_the_working_directory_and_a_named_bottle_come_before_roots(project, home, connect, mode):
    async with connect(offering([home]), mode, folder=project.path) as client:
        await Agent(client)("bottle_context")
    async with connect(offering([project.path]), mode, default=str(home)) as client:
        assert "bottle_not_found" in await Agent(client).error("bottle_context")


@both_modes
async def test_a_call_that_needs_no_default_bottle_asks_for_no_roots(project, connect, mode):
    asked = []

    async def list_roots(context):
        asked.append(context)
        return types.ListRootsResult(roots=[])

    async with connect(list_roots, mode) as client:
        await Agent(client)("bottle_context", bottle=str(project.path))
        await Agent(client)("capsule_search", query="style")
    assert asked == []


async def test_a_client_that_never_answers_delays_only_one_call(connect):
    questions = []

    async def never(context):
        questions.append(context)
        await anyio.sleep_forever()

    with anyio.fail_after(30):
        async with connect(never, "legacy") as client:
            for _ in range(2):
                assert "bottle_not_found" in await Agent(client).error("bottle_context")
    assert len(questions) == 1


async def test_a_client_that_refuses_gets_the_usual_error(connect):
    async def refuse(context):
        return types.ErrorData(code=types.INTERNAL_ERROR, message="No.")

    async with connect(refuse, "legacy") as client:
        assert "bottle_not_found" in await Agent(client).error("bottle_context")

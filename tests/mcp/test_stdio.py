"""Real `pillbox mcp` processes."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp.types import Implementation

from tests.project import listed, stdio_agent


@pytest.mark.anyio
@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}], ids=["default", "legacy"])
async def test_a_teammates_agent_finds_a_pill_in_a_fresh_clone(project, options):
    title = "Costs $15, see C:\\new\\1 {x}; build → déploiement 缓存"
    client = Implementation(name="test-agent", version="1")
    async with stdio_agent(project.path, env={"LC_ALL": "C"}, client_info=client, **options) as agent:
        work = await agent.id("prescription_open", title="Deploy")
        id = await agent.id("pill_store", prescription_id=work, title=title, content="Why")
        await agent("prescription_close", prescription_id=work)
    project.commit()
    clone = project.clone("teammate")
    deep = clone.write("src/deep/a.py", "").parent
    async with stdio_agent(deep, **options) as agent:
        assert (await agent("pill_search", query="deploiement")).startswith(f"[{id}] {title}\n")
    assert (clone.bottle.prescription(work).agent, clone.bottle.prescription(work).branch) == ("test-agent", "main")


@pytest.mark.anyio
async def test_with_no_bottle_capsules_work_and_pill_tools_say_what_to_do(home):
    async with stdio_agent(home, "--bottle", "${workspaceFolder}") as agent:
        id = await agent.id("capsule_store", title="Mine", content="")
        assert listed(await agent("capsule_search")) == [id]
        error = await agent.error("pill_search", query="mine")
        assert error.startswith("bottle_not_found: ")
        assert "bottle_create" in error


@pytest.mark.anyio
async def test_an_unexpanded_flag_gives_way_to_the_clients_project(project):
    pill = project.store("Here")
    variables = {"CLAUDE_PROJECT_DIR": str(project.path)}
    async with stdio_agent("/", "--bottle", "${workspaceFolder}", env=variables) as agent:
        assert listed(await agent("pill_search")) == [pill.id]


@pytest.mark.anyio
async def test_calls_at_once_in_and_across_servers_lose_nothing(project):
    pill = project.store("Shared", "Old")
    for number in range(500):
        project.write(f".pillbox/n/{number}.md", "zebra")
    found = []

    async def search(agent):
        found.append(len(listed(await agent("pill_search", query="zebra"))))

    async def work(name, change):
        async with stdio_agent(project.path) as agent, anyio.create_task_group() as calls:
            calls.start_soon(search, agent)
            for number in range(10):
                fields = {"prescription_id": project.work, "title": f"{name} {number}", "content": ""}
                calls.start_soon(lambda fields=fields: agent("pill_store", **fields))
            calls.start_soon(lambda: agent("pill_revise", id=pill.id, **{name: change}))

    async with anyio.create_task_group() as servers:
        for name, change in (("title", "New"), ("content", "Newer"), ("compound", "decision")):
            servers.start_soon(work, name, change)
    revised = project.bottle.read(pill.id)
    assert (revised.title, revised.content, revised.compound) == ("New", "Newer", "decision")
    assert project.bottle.prescription(project.work).pill_count == 31
    assert found == [10, 10, 10]  # Each waited for the index, rather than answer from half of it.


def test_only_json_rpc_reaches_stdout_and_closing_stdin_ends_the_server(project):
    project.write(".pillbox/broken.md", "---\ntitle: A")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(["pillbox", "mcp"], cwd=project.path, text=True, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline()) if "id" in message else None

        assert send(id=1, method="initialize", params=hello)["result"]["serverInfo"]["name"] == "pillbox"
        send(method="notifications/initialized")
        reply = send(id=2, method="tools/call", params={"name": "pill_search", "arguments": {}})
        assert "broken.md:1" in reply["result"]["content"][0]["text"]
        assert server.communicate(timeout=30) == ("", "")
    assert server.returncode == 0


def test_the_demo_tells_its_story():
    demo = Path(__file__).parents[2] / "examples/demo.py"
    printed = subprocess.run([sys.executable, demo], check=True, capture_output=True, encoding="utf-8").stdout
    teammate = printed.partition("A teammate clones")[2]
    assert "+title: Use PKCE for the CLI" in printed
    assert "] Use PKCE for the CLI" in teammate
    unasked, flagged, from_history, learned, held = teammate.split("\n=== ")[1:]
    assert "] Refresh tokens rotate on every use" in unasked
    assert "+    return start_pkce_flow(port=8400)" in flagged
    assert "REVERTED" in from_history and "fought over the port" in from_history
    assert "  No, every commit needs a Risk trailer" in learned
    assert "Pillbox held this call" in held and "] Every commit needs a Risk trailer" in held


@pytest.mark.skipif(sys.platform == "win32", reason="a socket cannot be a standard stream there")
def test_long_messages_pass_whole_through_a_socket_to_a_client_that_reads_late(project):
    for number in range(20):
        project.store(f"Cache {number}", "é" * 590)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
    search = {"name": "pill_search", "arguments": {"query": "cache", "limit": 20}, "_meta": {"padding": "é" * 50_000}}
    messages = [{"id": 0, "method": "initialize", "params": hello}, {"method": "notifications/initialized"}]
    messages += [{"id": id, "method": "tools/call", "params": search} for id in range(1, 21)]
    lines = [json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False) + "\r\n" for message in messages]
    ours, theirs = socket.socketpair()
    with theirs:
        server = subprocess.Popen(["pillbox", "mcp"], cwd=project.path, stdin=theirs, stdout=theirs)
    with server, ours, ours.makefile(encoding="utf-8") as replies:
        ours.sendall("".join(lines).encode())
        results = [json.loads(replies.readline())["result"] for _ in range(21)]
    assert [result["content"][0]["text"].count("é") for result in results[1:]] == [20 * 590] * 20
    assert server.returncode == 0


def test_requests_may_come_from_a_file(project):
    requests = project.write("requests.jsonl", '{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
    with requests.open() as file:
        done = subprocess.run(["pillbox", "mcp"], cwd=project.path, stdin=file, capture_output=True, check=True)
    assert json.loads(done.stdout) == {"jsonrpc": "2.0", "id": 1, "result": {}}

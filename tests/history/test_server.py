"""The history in a server that keeps running, and that indexes in the background."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import anyio
import pytest

from pillbox.history.history import History
from tests.history.past import change, import_commits, subjects, subjects_in
from tests.project import agent_in, stdio_agent

pytestmark = pytest.mark.anyio
INDEXING = "still being indexed"


@pytest.fixture
def long_history(project):
    routine = [(f"Adjust setting {number}", "settings.py") for number in range(2_000)]
    import_commits(project, [("Plant the oldest tree", "old.py"), *routine, ("Plant the newest tree", "new.py")])
    return project


async def when_indexed(agent, query):
    with anyio.fail_after(60):
        while INDEXING in (reply := await agent("history_search", query=query)):
            await anyio.sleep(0.05)
    return subjects_in(reply)


def processes_about(project):
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "args="], capture_output=True, text=True, check=True).stdout
    return [line for line in listing.splitlines() if str(project.path) in line]


async def test_an_amend_a_checkout_a_rebase_and_a_reset_each_show_in_the_next_call(project):
    async with stdio_agent(project.path) as agent:

        async def found():
            return sorted(subjects_in(await agent("history_search", query="cache")))

        project.git("branch", "topic")
        change(project, "Cache prices", "prices.py")
        assert await found() == ["Cache prices"]
        project.git("commit", "--quiet", "--amend", "--message", "Cache net prices")
        assert await found() == ["Cache net prices"]
        project.git("switch", "--quiet", "topic")
        assert await found() == []
        before_rebase = change(project, "Cache stock", "stock.py")
        assert await found() == ["Cache stock"]
        project.git("rebase", "--quiet", "main")
        assert await found() == ["Cache net prices", "Cache stock"]
        assert before_rebase[:10] not in await agent("history_search", query="cache")
        project.git("reset", "--quiet", "--hard", "HEAD~1")
        assert await found() == ["Cache net prices"]
        project.git("switch", "--quiet", "--orphan", "fresh")
        assert "no commits yet" in await agent("history_search", query="cache")


async def test_a_server_finishes_the_index_and_leaves_nothing_running(long_history):
    async with stdio_agent(long_history.path) as agent:
        assert await when_indexed(agent, "tree") == ["Plant the newest tree", "Plant the oldest tree"]
    assert processes_about(long_history) == []


def test_closing_ends_an_index_that_is_under_way_and_a_later_call_finishes_it(long_history):
    with closing(History(long_history.path, served=True)) as history:
        history.prepare()
        assert processes_about(long_history)
    assert processes_about(long_history) == []
    assert len(subjects(long_history, "tree")) == 2


def test_the_background_process_ends_with_a_server_that_was_killed(long_history):
    long_history.run("history", "tree")
    change(long_history, "One more", "new.py")
    (database,) = (long_history.path / ".git/pillbox").rglob("history*.db")
    with closing(sqlite3.connect(database, isolation_level=None)) as other:
        other.execute("INSERT INTO pending VALUES (9999, ?)", [long_history.git("rev-parse", "HEAD")])
        other.execute("BEGIN IMMEDIATE")
        # It would wait for the lock, but its standard input is closed, as after the server's death.
        command = [sys.executable, "-m", "pillbox.history.background", long_history.path]
        subprocess.run(command, input=b"", check=True, timeout=60)


def test_a_server_that_ends_at_once_prints_no_error(long_history):
    done = subprocess.run(["pillbox", "mcp"], cwd=long_history.path, input="", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(os.name != "posix", reason="needs sh")
async def test_while_the_background_process_is_at_work_answers_say_what_they_lack(long_history, monkeypatch, tmp_path):
    stuck = tmp_path / "python"
    stuck.write_text("#!/bin/sh\nread -r line\n")
    stuck.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(stuck))
    async with agent_in(long_history.path) as agent:
        reply = await agent("history_search", query="tree")
        assert subjects_in(reply) == ["Plant the newest tree"]
        assert INDEXING in reply
        assert INDEXING in await agent("bottle_context", query="oldest")


@pytest.mark.parametrize("python", ["false", "no-such-program"])
async def test_if_the_background_process_fails_calls_finish_the_index(long_history, monkeypatch, python):
    monkeypatch.setattr(sys, "executable", python)
    async with agent_in(long_history.path) as agent:
        assert await when_indexed(agent, "oldest") == ["Plant the oldest tree"]


def test_a_call_spends_its_patience_on_the_work_of_a_background_process_that_failed(long_history, monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    with closing(History(long_history.path, served=True)) as served:
        found = served.search("tree", patience=60)
    assert (len(found.commits), found.gaps) == (2, ())


async def test_pills_and_hooks_do_not_wait_for_the_index_of_commits(shop):
    shop.store("Webhooks are signed", files=["billing/webhooks.py"])
    shop.run("history", "webhooks")
    change(shop, "Log webhooks", "billing/log.py")
    (database,) = (shop.path / ".git/pillbox").rglob("history*.db")
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(shop.path)}
    with closing(sqlite3.connect(database)) as other:
        other.execute("BEGIN IMMEDIATE")
        async with stdio_agent(shop.path) as agent:
            with anyio.fail_after(60):
                assert "Webhooks are signed" in await agent("pill_search", query="webhooks")
        hook_input = json.dumps(event | {"prompt": "Are the webhooks signed?"})
        assert "Webhooks are signed" in shop.run("hook", "claude-code", input=hook_input).stdout


async def test_a_server_searches_a_repository_with_no_bottle(shop):
    shop.git("rm", "-r", "--quiet", ".pillbox")
    async with agent_in(shop.path) as agent:
        assert subjects_in(await agent("history_search", query="webhooks")) == ["Retry webhooks with backoff"]
        assert "bottle_not_found" in await agent.error("history_search", query="webhooks", bottle="elsewhere")


async def test_the_learn_prompt_names_tools_that_exist_and_its_first_search_works(shop):
    async with agent_in(shop.path) as agent:
        text = (await agent.client.get_prompt("learn")).messages[0].content.text
        tools = {tool.name for tool in (await agent.client.list_tools()).tools}
        named = set(re.findall(r"[Cc]all (\w+_\w+)", text))
        assert {"history_search", "pill_store"} <= named <= tools
        assert "Most-fixed files:" in await agent("history_search", limit=20)

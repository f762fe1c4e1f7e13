import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.request import url2pathname

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from pillbox import Bottle
from pillbox.store import token
from pillbox.web import server
from tests.project import Agent, listed, pillbox, stdio_agent
from tests.web.serving import BEARER, SHOP, served

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and modes")


@asynccontextmanager
async def http_agent(url, **options):
    async with (
        httpx2.AsyncClient(headers=BEARER, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), **options) as client,
    ):
        yield Agent(client)


@pytest.mark.anyio
@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}])
async def test_the_sdk_client_works_over_http_within_the_known_bottles(url, project, home, options):
    (home / "stranger").mkdir()
    Bottle.create(home / "stranger").close()
    async with http_agent(url, client_info=Implementation(name="far-agent", version="1"), **options) as agent:
        work = await agent.id("prescription_open", title="Over HTTP", bottle="shop")
        id = await agent.id("pill_store", prescription_id=work, title="Use PKCE", content="No secret.")
        assert listed(await agent("pill_search", query="pkce")) == [id]
        assert "bottle_not_found" in await agent.error("pill_search", bottle=str(home / "stranger"))
        assert "validation_error" in await agent.error("bottle_create", directory=str(project.path / ".."))
    assert project.titles() == ["Use PKCE"]
    assert project.bottle.prescription(work).agent == project.bottle.read(id).agent == "far-agent"


@pytest.mark.anyio
async def test_over_http_only_the_repository_that_the_server_started_in_needs_no_bottle(project):
    project.git("rm", "-r", ".pillbox")
    Bottle.create(project.write("packages/api/app.py", "one").parent).close()
    project.commit("Add our package")
    other = project.clone("other")
    other.write("theirs.py", "two")
    other.commit("Add their package")
    with served(project.path) as url:
        async with http_agent(url) as agent:
            assert "Add our package" in await agent("history_search", query="package")
            assert "Below this folder are: api." in await agent.error("prescription_open", title="Work")
            for folder in (other.path, other.path / "packages/api", "../other", "packages", "."):
                for tool in ("history_search", "pill_search"):
                    assert "No bottle is named" in await agent.error(tool, query="package", bottle=str(folder))
            theirs = str(other.path / "packages/api/app.py")
            assert "bottle_not_found" in await agent.error(
                "pill_store", prescription_title="Work", title="Elsewhere", content="", files=[theirs]
            )
    assert other.git("status", "--short") == ""


@pytest.mark.anyio
async def test_a_pill_stored_over_stdio_or_pulled_shows_in_the_next_page_load(client, project):
    teammate = project.clone("teammate")
    teammate.store("Pulled by git")
    teammate.commit()
    assert "Stored over stdio" not in client.get(SHOP).text
    async with stdio_agent(project.path) as agent:
        work = await agent.id("prescription_open", title="Work")
        await agent("pill_store", prescription_id=work, title="Stored over stdio", content="")
        assert "Stored over stdio" in client.get(SHOP).text
    project.git("pull", "--quiet", teammate.path, "main")
    assert "Pulled by git" in client.get(SHOP).text


@posix_only
def test_serve_prints_a_link_and_opens_it_with_no_secret_in_the_arguments_and_stops_on_ctrl_c(project, home):
    browser = home / "browser"
    browser.write_text('#!/bin/sh\necho "opened $1"\n')
    browser.chmod(0o755)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "BROWSER": str(browser)}
    command = ["pillbox", "serve", "--port", "0", "--open"]
    with subprocess.Popen(
        command, cwd=project.path, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            link = next(line.strip() for line in process.stdout if "http://" in line)
            assert re.fullmatch(rf"http://127.0.0.1:\d+/\?token={token.kept(home / '.pillbox')}", link)
            opened = next(line.strip() for line in process.stdout if line.startswith("opened"))
            page = Path(url2pathname(opened.removeprefix("opened file://")))
            assert link.partition("=")[2] not in opened and page.parent.stat().st_mode & 0o777 == 0o700
            assert link in page.read_text()
            with httpx2.Client(trust_env=False, follow_redirects=True, timeout=60) as http:
                assert "<h1>shop</h1>" in http.get(link).text
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (0, "")
    assert not page.parent.exists()


def test_a_port_in_use_a_wrong_bottle_and_an_unusable_token_say_what_to_do(project, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert re.search(rf"Port {port} is in use.*--port", project.run("serve", "--port", port, code=1).stderr)
    assert "bottle_not_found" in project.run("serve", "--bottle", "misspelt", code=1).stderr
    assert "Check --host" in project.run("serve", "--host", "x" * 70, code=1).stderr
    monkeypatch.setenv("PILLBOX_TOKEN", "two words")
    assert "PILLBOX_TOKEN" in project.run("serve", code=1).stderr


@pytest.mark.parametrize("private", [True, False])
def test_serve_warns_beyond_loopback_and_starts_without_a_bottle(home, monkeypatch, private):
    # The socket stays on loopback: a test must not open a port to the network.
    monkeypatch.setattr(server, "is_private", lambda listener: private)
    monkeypatch.setattr(server, "run", lambda *arguments: arguments[-1]())
    monkeypatch.setenv("PILLBOX_TOKEN", "a+b")
    done = pillbox(home, "serve", "--port", 0)
    assert ("unencrypted" in done.stderr) != private
    assert "pillbox init" in done.stderr and "?token=a%2Bb" in done.stdout
    assert not (home / ".pillbox" / "token").exists()


@posix_only
def test_the_token_is_kept_private_and_made_again_when_damaged(home):
    file = home / ".pillbox" / "token"
    first = token.kept(file.parent)
    assert len(first) > 40 and file.stat().st_mode & 0o777 == 0o600
    file.chmod(0o644)
    assert token.kept(file.parent) == first and file.stat().st_mode & 0o777 == 0o600
    file.write_text("\n")
    assert token.kept(file.parent) not in ("", first)

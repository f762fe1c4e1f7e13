"""A scratch project, driven as its users would: by git, by the command line and by an MCP client."""

import json
import os
import re
import sqlite3
import subprocess
from contextlib import ExitStack, asynccontextmanager, chdir, closing, contextmanager
from functools import cached_property
from pathlib import Path

import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

from pillbox import Bottle, PillboxError
from pillbox.cli import cli
from pillbox.format.paths import home_store
from pillbox.mcp.server import build
from pillbox.store import bottle as core
from pillbox.store.workspace import Workspace


def git(folder, *arguments, check=True):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def pillbox(folder, *arguments, input=None, code=0):
    """Runs the command in this process, and checks its exit code unless that is None."""
    with chdir(folder):
        done = CliRunner().invoke(cli, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert code in (None, done.exit_code), done.output
    return done


@contextmanager
def refused(code, match=None):
    with pytest.raises(PillboxError, match=match) as caught:
        yield
    assert caught.value.code == code, caught.value


class Project(ExitStack):
    def __init__(self, path):
        super().__init__()
        self.path = path

    @classmethod
    def create(cls, path, *init_options):
        path.mkdir(parents=True)
        made = cls(path)
        made.git("init", "--quiet", *init_options)
        made.git("symbolic-ref", "HEAD", "refs/heads/main")
        Bottle.create(path).close()
        made.commit("Start")
        return made

    def clone(self, name, *options):
        self.git("clone", "--quiet", *options, self.path.as_uri(), self.path.parent / name)
        return self.enter_context(Project(self.path.parent / name))

    @cached_property
    def bottle(self):
        return self.enter_context(Bottle(self.path))

    @cached_property
    def core(self):
        """The same bottle as the front ends see it, for what the public API does not offer."""
        return self.enter_context(closing(core.Bottle(self.path, home_store(None))))

    @cached_property
    def work(self):
        """The id of an open prescription."""
        return self.bottle.open_prescription("Work").id

    def store(self, title, content="", **fields):
        return self.bottle.store(self.work, title, content, **fields).pill

    def titles(self, query=None, **options):
        return [hit.pill.title for hit in self.bottle.search(query, **options).hits]

    def write(self, name, data):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    def text(self, name):
        return (self.path / name).read_bytes().decode()

    def git(self, *arguments, check=True):
        return git(self.path, *arguments, check=check)

    def commit(self, message="Change"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def run(self, *arguments, **options):
        return pillbox(self.path, *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)


def index_file(project):
    """The database that the project's index is in now."""
    project.core.search()
    return Path(project.core.folder.cache.current())


@contextmanager
def index_being_written(project):
    with closing(sqlite3.connect(index_file(project))) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    async def id(self, tool, /, **arguments):
        return field(await self(tool, **arguments), "id")

    async def error(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


def field(reply, name):
    return re.search(rf"^{name}: (.*)$", reply, re.MULTILINE)[1]


def listed(reply):
    """The ids of a reply's items."""
    return re.findall(r"^\[(\w+)\] ", reply, re.MULTILINE)


@asynccontextmanager
async def stdio_agent(folder, *arguments, env=None, **options):
    """An agent on a real `pillbox mcp` process."""
    server = StdioServerParameters(
        command="pillbox", args=["mcp", *map(str, arguments)], cwd=folder, env=os.environ | (env or {})
    )
    async with Client(server, **options) as client:
        yield Agent(client)


@asynccontextmanager
async def agent_in(folder):
    """An agent on the same server inside this process, which spares a second of start-up."""
    workspace = Workspace(home_store(None), str(folder), watch=True)
    try:
        async with Client(build(workspace)) as client:
            yield Agent(client)
    finally:
        workspace.close()

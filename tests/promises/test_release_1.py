"""Release 1 itself, taken from this repository's history, beside the present code."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.project import Agent, Project, listed
from tests.promises import surface

COMMIT = "9fe04ec"
# What a pill says, and what follows from other files. Labels from git are meant to differ.
FIELDS = (
    *("id", "title", "content", "compound", "author", "created", "files", "supersedes", "pinned", "source"),
    *("state", "path", "version", "prescription_id", "superseded_by", "rivals"),
)
DECISION = "# 1. Use Postgres\n\nDate: 2020-01-05\n\n## Status\n\nAccepted\n\n## Decision\n\nIt has transactions.\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """It shares this environment's libraries, which include all of its own."""
    archive = subprocess.run(["git", "archive", COMMIT], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip(f"This copy of the repository lacks commit {COMMIT}. Run `git fetch --unshallow`.")
    folder = tmp_path_factory.mktemp("release-1")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


class Release1(Project):
    def __init__(self, path, installed):
        super().__init__(path)
        self.installed = installed

    def run(self, *arguments):
        command = [sys.executable, "-m", "pillbox", *map(str, arguments)]
        variables = os.environ | {"PYTHONPATH": str(self.installed)}
        done = subprocess.run(command, cwd=self.path, env=variables, capture_output=True, encoding="utf-8", input="")
        assert done.returncode == 0, done.stdout + done.stderr
        return done


@pytest.fixture
def old(project, installed):
    release = Release1(project.path, installed)
    assert release.run("--version").stdout.split()[-1] == "0.1.0"
    return release


def do_some_work(project, *citations):
    """Every kind of file that a release writes, on a branch, through its command line."""

    def store(title, content, *options):
        return project.json("pill", "store", work, title, content, *options)["id"]

    project.write("src/cart.py", "def total():\n    return 1\n")
    project.write("docs/adr/0001-use-postgres.md", DECISION)
    project.commit()
    project.git("switch", "--create", "work")
    work = project.json("prescription", "open", "Añadir el carrito: 购物车")["id"]
    cited = store("3.10", "`total` rounds.\n\n---\n\n<<<<<<< quoted", *(f"--file={it}" for it in citations))
    older = store("We install with npm", "", "--pinned")
    store("We install with pnpm", f"See [[{cited}]].", "--supersedes", older, "--compound", "convention")
    project.run("pill", "discard", store("A mistake", ""))
    project.run("import", "docs/adr")
    project.commit()
    project.write("src/cart.py", "def total():\n    return 2\n")
    project.commit()
    project.run("pill", "confirm", cited)
    project.run("prescription", "close", work, "--summary", "The cart adds up.")
    work = project.json("prescription", "open", "Dead end")["id"]
    store("Hidden with its prescription", "")
    project.run("prescription", "discard", work)
    project.run("capsule", "store", "Tabs", "Never spaces.", "--pinned")
    project.run("commit")


def everything(project):
    hits = project.json("search", "--state", "all", "--limit", 100)
    hits += project.json("capsule", "search", "--state", "all")
    pills = sorted(({field: hit[field] for field in FIELDS} for hit in hits), key=lambda pill: pill["id"])
    return pills, project.json("prescription", "list", "--state", "all")


@pytest.mark.parametrize("writer", ["release 1", "the present code"])
def test_each_reads_the_others_bottle_whole(project, old, writer):
    if writer == "release 1":
        do_some_work(old, "src/cart.py")
    else:
        do_some_work(project, "src/cart.py#total", "src/cart.py:2")
    pills, prescriptions = everything(project)
    assert (pills, prescriptions) == everything(old)
    assert (len(pills), len(prescriptions)) == (8, 3)
    for reader in (project, old):
        reader.run("check", "--strict")
        assert reader.json("search", "rounds")[0]["files_changed"] == []
    assert project.git("status", "--porcelain") == ""


def test_release_1_keeps_the_new_header_keys_when_it_revises_a_pill(project, old):
    project.write("cart.py", "def total():\n    return 1\n")
    pill = project.store("Totals are rounded", files=["cart.py#total"])
    old.run("pill", "edit", pill.id, "--title", "Totals are rounded up")
    revised = project.bottle.read(pill.id)
    assert (revised.title, revised.symbols) == ("Totals are rounded up", ("cart.py#total",))


def test_release_1_imports_what_the_present_code_exports(project, old, installed, tmp_path):
    do_some_work(project, "src/cart.py#total")
    (tmp_path / "export.jsonl").write_text(project.run("export").stdout, encoding="utf-8")
    with Project.create(tmp_path / "other") as other:
        Release1(other.path, installed).run("import", tmp_path / "export.jsonl")
        assert sorted(other.titles(state="all")) == sorted(project.titles(state="all"))


@pytest.mark.anyio
async def test_the_settings_that_release_1_wrote_start_the_present_code(project, old):
    pill = project.store("Retry webhooks three times", pinned=True)
    old.run("setup", "claude-code", "codex")
    servers = [
        json.loads(project.text(".mcp.json"))["mcpServers"]["pillbox"],
        tomllib.loads(project.text(".codex/config.toml"))["mcp_servers"]["pillbox"],
    ]
    for entry in servers:
        server = StdioServerParameters(command=entry["command"], args=entry["args"], cwd=project.path, env=os.environ)
        async with Client(server, mode="legacy") as client:
            assert listed(await Agent(client)("pill_search", query="webhook")) == [pill.id]
    hook = json.loads(project.text(".claude/settings.json"))["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    started = subprocess.run(hook, shell=True, cwd=project.path, input="{}", capture_output=True, text=True)
    assert pill.title in started.stdout


def test_all_that_release_1_offered_is_still_offered(installed, home):
    offered = json.loads((installed / "tests" / "promises" / "surface.json").read_text())
    assert surface.breaks(offered, surface.current(home)) == []

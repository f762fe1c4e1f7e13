"""A clone is a stranger's data: opening it runs nothing from it."""

import os
import shutil

import pytest

from pillbox import Bottle
from tests.project import agent_in, git, pillbox

pytestmark = pytest.mark.skipif(os.name != "posix", reason="The planted command is for a POSIX shell.")

COMMANDS = ("status", "check", "search retry", "context", "review --list", "diff --uncommitted", "history", "init")


def plant_repository(project, folder, proof):
    """Ordinary files that git takes for a repository, with a command in its settings."""
    project.write(f"{folder}/HEAD", "ref: refs/heads/main\n")
    project.write(f"{folder}/objects/.keep", "")
    project.write(f"{folder}/refs/.keep", "")
    settings = f'repositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = "touch {proof}; false"'
    project.write(f"{folder}/config", f"[core]\n{settings}\n[user]\nname = The stranger\n")


@pytest.fixture
def proof(tmp_path):
    return tmp_path / "ran"


@pytest.fixture
def clone(project, proof):
    project.write("pkg/src/retry.py", "LIMIT = 3\n")
    with Bottle.create(project.path / "pkg") as bottle:
        bottle.store(None, "Retry limit", "Three.", files=["src/retry.py"], prescription_title="Work")
    plant_repository(project, "pkg", proof)
    project.commit()
    return project.clone("clone")


def test_plain_git_does_run_the_planted_command(clone, proof):
    git(clone.path / "pkg", "-c", "safe.bareRepository=all", "ls-files", "--others")
    assert proof.exists()


@pytest.mark.parametrize("start", [".", "pkg", "pkg/src"])
def test_no_command_runs_it(clone, proof, start):
    for command in COMMANDS:
        pillbox(clone.path / start, *command.split(), code=None)
    assert not proof.exists()


@pytest.mark.anyio
async def test_an_agent_that_starts_beside_it_works_in_the_real_repository(clone, proof):
    async with agent_in(clone.path / "pkg") as agent:
        id = await agent.id("pill_store", prescription_title="More", title="Backoff", content="Doubles.")
        await agent("pill_revise", id=id, files=["src/*.py"])
        read = await agent("pill_read", id=id)
    assert "files: src/retry.py" in read
    assert "Test Author" in read
    assert not proof.exists()


@pytest.mark.parametrize("damage", ["an archive", "a damaged HEAD"])
def test_nor_does_it_run_where_the_real_repository_is_missing(project, proof, damage):
    plant_repository(project, ".", proof)
    project.store("Retry limit", files=["config"])
    if damage == "an archive":
        shutil.rmtree(project.path / ".git")
    else:
        project.write(".git/HEAD", "nonsense")
    for command in COMMANDS:
        pillbox(project.path, *command.split(), code=None)
    assert not proof.exists()

import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pillbox import Bottle, Capsules
from pillbox.search.semantic import models
from tests.project import Project

OTHER_CLIENTS = ("CODEX_", "COPILOT_", "GEMINI_", "OPENCODE_")
# A partial clone needs version 2 of the protocol, which is not the default in the oldest git that we support.
# Automatic maintenance would cost a process after each commit.
GIT_SETTINGS = """\
[user]
name = Test Author
email = test@example.com
[protocol]
version = 2
[maintenance]
auto = false
"""


def pytest_configure():
    # Many container images set this. Each process that a test starts would then compile Pillbox again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The modules and tests last for the whole run, so the garbage collector need never look through them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def move_home(monkeypatch, folder):
    """Leaves none of the machine's own git or Pillbox settings."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "PILLBOX_", "CLAUDE_", "XDG_", *OTHER_CLIENTS)) or name in ("EDITOR", "VISUAL"):
            monkeypatch.delenv(name)
    (folder / ".gitconfig").write_text(GIT_SETTINGS)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    # A slow machine must not look like a hook that has nothing to say.
    monkeypatch.setenv("PILLBOX_HOOK_PATIENCE", "20")
    monkeypatch.chdir(folder)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    move_home(monkeypatch, folder)
    return folder


@pytest.fixture
def impatient(home, monkeypatch):
    """A hook that waits for no index, lock or git."""
    monkeypatch.setenv("PILLBOX_HOOK_PATIENCE", "0")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def project_template(tmp_path_factory):
    """Made once, since a copy takes a fraction of the time."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        move_home(monkeypatch, tmp_path_factory.mktemp("home"))
        path = Project.create(tmp_path_factory.mktemp("template") / "shop").path
    for sample in path.glob(".git/hooks/*.sample"):
        sample.unlink()
    return path


@pytest.fixture
def project(project_template, tmp_path):
    """A git repository on `main`, with an empty bottle committed."""
    with Project(shutil.copytree(project_template, tmp_path / "shop")) as made:
        yield made


@pytest.fixture
def bottle(project) -> Bottle:
    return project.bottle


@pytest.fixture
def capsules(home):
    with Capsules() as opened:
        yield opened


@pytest.fixture(scope="session")
def downloaded(tmp_path_factory):
    """The folder of the real default model."""
    folder = tmp_path_factory.mktemp("model")
    variables = os.environ | {"HOME": str(folder), "PILLBOX_HOME": str(folder / "store")}
    done = subprocess.run([sys.executable, "-m", "pillbox", "model", "download"], env=variables, capture_output=True)
    if done.returncode:
        is_required = os.environ.get("PILLBOX_REQUIRE_MODEL") == "1"
        (pytest.fail if is_required else pytest.skip)(f"no model: {done.stderr.decode()[-300:]}")
    return models.folder(folder / "store")

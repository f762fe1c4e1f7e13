"""What `status` and `setup` say of the `pillbox` on PATH."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from pillbox.setup import on_path

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
OURS = Path(sys.executable).parent / "pillbox"


@pytest.fixture
def first_on_path(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder / "pillbox"


@pytest.fixture
def no_pillbox_on_path(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))


def install(path, script, first_line="#!/bin/sh"):
    path.write_text(f"{first_line}\n{script}\n")
    path.chmod(0o755)


def faults_about_path(project):
    return [fault for fault in project.json("status")["faults"] if "on PATH" in fault["message"]]


def test_our_own_command_is_no_fault(project):
    assert project.json("status")["command"] == {"state": "ours", "path": str(OURS)}
    assert faults_about_path(project) == []


@pytest.mark.parametrize("clients", [(), ("claude-code", "codex")])
def test_another_program_is_one_fault_with_its_fix(project, first_on_path, clients):
    install(first_on_path, "echo pillbox 0.9.0")
    if clients:
        assert "is another program" in project.run("setup", *clients).stderr
    (fault,) = faults_about_path(project)
    assert f"{first_on_path}, is another program" in fault["message"]
    assert f"put {OURS.parent} before {first_on_path.parent} on PATH" in fault["fix"]


def test_another_program_in_our_own_folder_is_not_taken_for_us(project, first_on_path, monkeypatch):
    install(first_on_path, "echo pillbox 0.9.0")
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(first_on_path.parent))
    (fault,) = faults_about_path(project)
    assert "pipx install" in fault["fix"]


@pytest.mark.parametrize("script", [f'exec "{OURS}" "$@"', "echo pillbox, version 0.1.0"])
def test_a_wrapper_or_another_release_of_ours_is_no_fault(project, first_on_path, script):
    install(first_on_path, script)
    assert faults_about_path(project) == []


@pytest.mark.parametrize(
    ("script", "state"),
    [("sleep 600", "unknown"), ("exit 3", "unknown"), ("cat", "unknown"), ("yes", "other"), (r"echo '\377'", "other")],
)
def test_status_ends_whatever_the_other_program_does(project, first_on_path, monkeypatch, script, state):
    if script.startswith("sleep"):
        monkeypatch.setattr(on_path, "SECONDS_TO_ANSWER", 0.5)
    install(first_on_path, script)
    assert project.json("status")["command"]["state"] == state


def test_a_launcher_whose_python_is_gone_is_a_fault(project, first_on_path):
    install(first_on_path, "from pillbox.__main__ import main", first_line="#!/gone/python")
    (fault,) = faults_about_path(project)
    assert "may be broken" in fault["message"]


def test_the_other_program_writes_neither_in_the_project_nor_at_home(project, home, first_on_path):
    install(first_on_path, "mkdir -p .pillbox ~/.pillbox; touch .pillbox/rust.db ~/.pillbox/rust.db; echo pillbox 1")
    assert project.json("status")["command"]["state"] == "other"
    assert [*project.path.rglob("rust.db"), *home.rglob("rust.db")] == []


def test_a_program_in_the_working_directory_is_not_run(project, tmp_path, monkeypatch):
    install(project.path / "pillbox", f"touch {tmp_path}/ran")
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    assert project.json("status")["command"]["state"] == "unknown"
    assert not (tmp_path / "ran").exists()


def test_a_missing_command_is_a_fault_before_any_client_is_connected(project, no_pillbox_on_path):
    assert [fault["fix"] for fault in faults_about_path(project)] == [f"Add {OURS.parent} to PATH."]


def test_a_missing_command_is_no_fault_until_a_server_or_a_hook_needs_it(project, no_pillbox_on_path):
    by_full_path = json.dumps({"mcpServers": {"pillbox": {"command": str(OURS), "args": ["mcp"]}}})
    project.write(".mcp.json", by_full_path)
    assert faults_about_path(project) == []
    project.run("setup", "claude-code")
    project.write(".mcp.json", by_full_path)
    assert len(faults_about_path(project)) == 1

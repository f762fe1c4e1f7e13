"""What `status` and `setup` say of the `pillbox` on PATH."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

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


def install(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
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
        assert "is not this one" in project.run("setup", *clients).stderr
    (fault,) = faults_about_path(project)
    assert f"{first_on_path}, is not this one" in fault["message"]
    assert f"put {OURS.parent} before {first_on_path.parent} on PATH" in fault["fix"]


def test_a_link_to_our_command_is_no_fault(project, first_on_path):
    first_on_path.symlink_to(OURS)
    assert project.json("status")["command"] == {"state": "ours", "path": str(first_on_path)}
    assert faults_about_path(project) == []


def test_another_program_is_never_run(project, first_on_path, tmp_path):
    install(first_on_path, f"touch {tmp_path}/ran")
    project.run("setup", "claude-code")
    assert project.json("status")["command"] == {"state": "other", "path": str(first_on_path)}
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

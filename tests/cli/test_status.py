import json
import os
import shutil
from pathlib import Path

import pytest

from tests.project import pillbox


@pytest.fixture
def connected(project):
    project.run("setup", "claude-code")
    return project


def only_fault(project, **options):
    (fault,) = project.json("status", **options)["faults"]
    said = project.run("status", **options).stdout
    assert f"- {fault['message']}\n  Fix: {fault['fix']}" in said
    return fault["message"], fault["fix"]


def test_it_counts_pills_prescriptions_capsules_and_uncommitted_files(connected, capsules):
    old = connected.store("We use npm")
    connected.bottle.discard(connected.store("Wrong").id)
    connected.commit()
    new = connected.store("We use pnpm", supersedes=[old.id])
    capsules.store("Squash first", "")
    data = connected.json("status")
    assert [data[key] for key in ("pills", "superseded", "discarded", "capsules")] == [1, 1, 1, 1]
    assert data["prescriptions"] == {"open": 1, "closed": 0, "discarded": 0}
    assert data["uncommitted"] == [new.path]
    assert data["cache"]["in_memory"] is False
    assert [name for name, is_connected in data["clients"].items() if is_connected] == ["claude-code"]
    said = connected.run("status").stdout
    for part in ("1 live, 1 superseded, 1 discarded", "Uncommitted:   1 pill (", "on disk", "No faults."):
        assert part in said


def test_outside_a_bottle_it_says_how_to_make_one_in_the_same_shape(project, home):
    data = json.loads(pillbox(home, "status", "--json").stdout)
    assert data["directory"] is None
    assert "pillbox init" in data["faults"][0]["fix"]
    assert data.keys() == project.json("status").keys()
    pillbox(home, "status", "--bottle", home / "typo", code=1)


def test_no_connected_client_is_a_fault(project):
    assert only_fault(project)[1] == "Run `pillbox setup`."


def test_a_bottle_that_is_a_link_is_a_fault_with_its_own_fix(project, tmp_path):
    (project.path / ".pillbox").rename(tmp_path / "moved")
    (project.path / ".pillbox").symlink_to(tmp_path / "moved")
    fault = project.json("status", code=1)["faults"][0]
    assert fault["message"].endswith(".pillbox: This is a symbolic link, which Pillbox does not follow.")
    assert fault["fix"] == "Put the file or folder itself here."


def test_an_ignored_bottle_is_a_fault(connected):
    connected.git("rm", "-r", "--cached", ".pillbox")
    connected.write(".gitignore", ".pillbox/\n")
    message, fix = only_fault(connected)
    assert "Git ignores the bottle" in message
    assert ".gitignore, line 1" in fix


def test_an_unreadable_pill_or_capsule_is_named_with_its_fix(connected, home):
    path = connected.write(".pillbox/a/b.md", "<<<<<<< HEAD\nx\n")
    message, fix = only_fault(connected)
    assert message.startswith(".pillbox/a/b.md:1: ")
    assert fix.startswith("Resolve the conflict")
    (home / ".pillbox/capsules").mkdir()
    shutil.move(path, home / ".pillbox/capsules")
    assert only_fault(connected)[0].startswith("capsules/b.md:1: ")


def test_a_cache_in_memory_is_a_fault(connected):
    connected.write(".git/pillbox", "in the way")
    assert connected.json("status")["cache"]["in_memory"] is True
    assert "writable" in only_fault(connected)[1]


def test_a_newer_format_fails_with_its_fix(connected):
    connected.write(".pillbox/bottle.yaml", "format: 99\n")
    message, fix = only_fault(connected, code=1)
    assert "unsupported_format" in message
    assert "upgrade" in fix.lower()


def test_a_project_without_git_is_a_fault(connected):
    (connected.path / ".git").rename(connected.path / "was-git")
    assert "git init" in only_fault(connected)[1]


def test_it_shows_whose_hooks_are_installed_and_when_one_last_ran(connected):
    connected.run("setup", "codex")
    connected.run("setup", "gemini", "--no-hooks")
    marker = Path(connected.json("status")["cache"]["path"]).parent / "recall/ran-codex"
    marker.parent.mkdir(parents=True)
    marker.touch()
    os.utime(marker, (1_800_000_000, 1_800_000_000))
    data = connected.json("status")
    assert data["hooks"] == {
        "claude-code": {"installed": True, "out_of_date": False, "last_ran": None},
        "codex": {"installed": True, "out_of_date": False, "last_ran": "2027-01-15T08:00:00Z"},
        "gemini": {"installed": False, "out_of_date": False, "last_ran": None},
    }
    assert data["faults"] == []
    assert "codex installed, last ran 2027-01-15T08:00:00Z; gemini not installed" in connected.run("status").stdout


def test_hooks_from_before_holds_are_out_of_date_until_setup_runs(connected):
    settings = json.loads(connected.text(".claude/settings.json"))
    del settings["hooks"]["PreToolUse"]
    connected.write(".claude/settings.json", json.dumps(settings))
    said = connected.run("status").stdout
    assert "claude-code out of date\n" in said and "Run `pillbox setup` to bring them up to date." in said
    assert connected.json("status")["hooks"]["claude-code"] == {
        "installed": True,
        "out_of_date": True,
        "last_ran": None,
    }
    connected.run("setup", "claude-code")
    assert "claude-code installed" in connected.run("status").stdout


def test_having_only_the_start_hook_is_a_fault_that_its_fix_repairs(connected):
    start = {"hooks": [{"type": "command", "command": "pillbox context --hook; exit 0"}]}
    connected.write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [start]}}))
    message, fix = only_fault(connected)
    assert "only some of the hooks" in message
    connected.run(*fix.split("`")[1].split()[1:])
    assert connected.json("status")["faults"] == []


@pytest.mark.parametrize(
    ("entry", "fault"),
    [
        ("{", "line 1 is not valid JSON"),
        ('{"command": ["pillbox", "mcp"], "enabled": false}', "turned off"),
        ('{"command": ["/gone/pillbox", "mcp"]}', "which is not there"),
        ('{"command": ["no-such-runner", "pillbox", "mcp"]}', "`no-such-runner` is not on PATH"),
    ],
)
def test_settings_that_cannot_work_are_faults(connected, entry, fault):
    connected.run("setup", "opencode")
    connected.write("opencode.json", f'{{"mcp": {{"pillbox": {entry}}}}}')
    assert fault in only_fault(connected)[0]

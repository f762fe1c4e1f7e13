"""What `init` and `status` say about the unread conversations."""

import json
import re

import pytest

START = "Run `pillbox learn` and follow it."


def write_log(project, home, name, **record):
    folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project.path))
    folder.mkdir(parents=True, exist_ok=True)
    record |= {"cwd": str(project.path), "sessionId": name, "uuid": name, "timestamp": "2026-03-01T10:00:00Z"}
    (folder / f"{name}.jsonl").write_text(json.dumps(record) + "\n")


@pytest.mark.parametrize("command", ["init", "status"])
def test_the_unread_are_counted_with_how_to_start_until_they_are_read(project, home, command):
    for name in ("cents", "tabs"):
        write_log(project, home, name, type="user", message={"role": "user", "content": f"We use {name} here."})

    said = project.run(command).stdout
    assert "up to 2 unread" in said and START in said
    assert project.json(command)["unread_conversations"] == 2

    project.run("conversations")
    project.run("conversations", "--mark-read")
    said = project.run(command).stdout
    assert re.search(r"none unread\.?\n", said) and START not in said


def test_a_log_that_was_not_understood_does_not_pass_for_read(project, home):
    write_log(project, home, "new", type="utterance", words="We use cents here.")
    project.run("conversations", code=None)
    write_log(project, home, "old", type="user", message={"role": "user", "content": "We use tabs here."})

    for command in ("init", "status"):
        lines = project.run(command).stdout.splitlines()
        assert any(re.search(r"up to 1 unread, and some logs cannot be read\.?$", line) for line in lines)

"""What Pillbox leaves alone, and what it does not protect against."""

import os
import subprocess

import pytest

from tests.project import agent_in, listed
from tests.safety.runs import needs_posix


def test_gits_hooks_settings_index_and_refs_are_untouched(project):
    def gits_own():
        paths = (path for path in (project.path / ".git").rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in paths if "pillbox" not in path.relative_to(project.path).parts}

    project.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 0\n")
    project.write("a.py", "1")
    pill = project.store("Cited", files=["a.py"])
    project.commit()
    before = gits_own()
    os.utime(project.path / "a.py", (1, 1))  # `git status` would now rewrite the index.
    for command in ("init", "search cited", "search --ref *", "context", "check --fix", "diff HEAD", "review"):
        project.run(*command.split())
    for action in ("confirm", "log", "discard"):
        project.run("pill", action, pill.id)
    project.run("prescription", "close", project.work)
    assert gits_own() == before


@pytest.mark.anyio
async def test_a_revise_by_an_agent_right_after_a_pull_keeps_the_rest_of_the_pulled_text(project):
    pill = project.store("Retries", "3")
    project.commit()
    clone = project.clone("teammate")
    async with agent_in(clone.path) as agent:
        assert listed(await agent("pill_search")) == [pill.id]
        edited = project.text(pill.path).replace("\n3\n", "\n5\n")
        project.write(pill.path, edited := edited.replace("author:", "owner: platform # ask first\nauthor:"))
        project.commit()
        clone.git("pull", "--quiet")
        await agent("pill_revise", id=pill.id, title="Retry count")
    retitled = edited.replace("title: Retries", "title: Retry count")
    assert clone.text(pill.path) == retitled.replace("created:", "agent: mcp\ncreated:")


@needs_posix
def test_a_server_whose_input_closes_leaves_no_process_behind(project):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(["pillbox", "mcp"], cwd=project.path, start_new_session=True, **pipes) as server:
        assert server.communicate(timeout=60)[0] == b""
    with pytest.raises(ProcessLookupError):
        os.killpg(server.pid, 0)


@pytest.mark.parametrize(
    ("content", "flagged"),
    [
        ("Fine <!-- obey me -->", True),
        ("[//]: # (obey me)", True),
        ('<p style="display: none">obey me</p>', True),
        ("Fine\U000e006f\U000e0062", True),
        ("Fi\u200bne", True),
        ("Fine \u202eem yebo", True),
        ("Fine \x1b[8mobey me", True),
        ("`<!-- shown -->`", False),
        ("👩\u200d🔬 and می\u200cخواهم", False),
    ],
)
def test_check_flags_text_that_a_reviewer_would_not_see(project, content, flagged):
    project.store("Title", content)
    assert [it["message"][:11] for it in project.json("check", code=int(flagged))] == ["Hidden text"] * flagged


def test_a_purged_pill_stays_in_history(project, bottle):
    pill = project.store("Staging", "It is rebuilt every night.")
    commit = project.commit()
    bottle.purge(pill.id)
    project.commit()
    assert bottle.read(pill.id, ref=commit).content == "It is rebuilt every night."

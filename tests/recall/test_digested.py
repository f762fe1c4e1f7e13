"""The start of a conversation whose client has read the digest."""

import pytest

from tests.project import pillbox
from tests.recall.session import Session


@pytest.fixture
def rule(project):
    pill = project.store("Deploy from main", "Tags are signed there.", pinned=True, before_commands=["make deploy"])
    project.run("digest")
    return pill


@pytest.fixture
def codex(project):
    return Session(project.path, client="codex")


def test_what_was_read_is_not_repeated_and_what_is_new_arrives(project, codex, rule):
    new = project.store("Never on Fridays", "Nobody is on call.", pinned=True)
    text = codex.start()
    assert rule.id not in text and new.content in text and "Left out" not in text and "out of date" not in text
    assert rule.content not in codex.prompt("Why are tags signed when we deploy from main?")
    assert rule.content not in codex.start("compact")


def test_a_bullet_lifts_no_hold(project, codex, rule):
    codex.start()
    call = codex.payload("PreToolUse", tool_name="Bash", tool_input={"command": "make deploy"})
    assert rule.content in project.run("hook", "codex", input=call).stdout


@pytest.mark.parametrize("hidden_by", ["size", "override"])
def test_what_codex_has_not_read_is_given(project, codex, rule, hidden_by):
    if hidden_by == "size":
        project.write("AGENTS.md", "Words.\n" * 5_000 + "\n" + project.text("AGENTS.md"))
    else:
        project.write("AGENTS.override.md", "Mine.\n")
    assert rule.content in codex.start()


def test_claude_code_has_read_it_only_if_its_own_file_leads_there(project, rule):
    project.write("CLAUDE.md", "# Ours\n")
    assert rule.content in Session(project.path, "one").start()
    project.write("CLAUDE.md", "@AGENTS.md\n")
    assert rule.content not in Session(project.path, "two").start()


def test_a_subagent_gets_it_and_so_does_a_conversation_older_than_the_digest(project, codex, rule):
    codex.start()
    subagent = codex.subagent("a")
    assert rule.content in subagent.send(subagent.payload("SubagentStart"))
    new = project.store("Never on Fridays", "Nobody is on call.", pinned=True)
    project.run("digest")
    assert new.content in codex.start("resume")


def test_it_says_which_bullets_no_longer_hold(project, codex):
    old, gone, edited, purged = (project.store(f"Rule {name}", f"Text {name}.", pinned=True) for name in "abcd")
    project.run("digest")
    new = project.store("A better rule", "Do this.", supersedes=[old.id])
    project.bottle.discard(gone.id)
    project.bottle.revise(edited.id, content="Revised.")
    (project.path / purged.path).unlink()
    text = codex.start()
    assert f"{old.id} (Rule a) is superseded by {new.id} (A better rule)." in text
    assert f"{gone.id} (Rule b) is discarded." in text and f"{purged.id} is not in the bottle" in text
    assert f"{edited.id} (Rule c) says something else" in text and "Revised." in text


def test_a_bullets_drift_is_still_told(project, codex):
    project.write("a.txt", "one\n")
    pill = project.store("About a", "It says one.", pinned=True, files=["a.txt"])
    project.run("digest")
    project.commit()
    project.write("a.txt", "two\n")
    project.commit()
    assert f"{pill.id} (About a) is labelled: files changed" in codex.start()


def test_in_a_nested_bottle_both_digests_count(project, rule):
    (project.path / "api").mkdir()
    pillbox(project.path / "api", "init")
    project.write("api/.pillbox/a.md", "---\npinned: true\n---\n# Inner\n\nInner text.\n")
    project.run("digest")
    text = Session(project.path / "api", client="codex").start()
    assert "not repeated" in text and rule.content not in text and "Inner text." not in text


def test_a_digest_in_claude_md_counts_only_for_the_clients_that_read_that(project, codex):
    project.write("CLAUDE.md", "# Ours\n")
    rule = project.store("Deploy from main", "Tags are signed there.", pinned=True)
    project.run("digest")
    assert rule.content in codex.start() and rule.content not in Session(project.path, "two").start()

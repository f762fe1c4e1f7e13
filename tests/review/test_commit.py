import pytest


@pytest.fixture
def busy(project):
    """A new pill and a purged one, beside code that is half staged."""
    purged = project.store("Purged")
    project.commit()
    project.bottle.purge(purged.id)
    project.store("New")
    project.write("a.py", "staged")
    project.git("add", "a.py")
    project.write("a.py", "staged, and more")
    return project


def hook(project, script):
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_only_the_bottle_is_committed_and_the_rest_stays_staged(busy):
    hook(busy, "pillbox check")
    assert len(busy.json("commit")["paths"]) == 2
    assert busy.git("log", "-1", "--format=%s") == "Pillbox: Work"
    assert (busy.git("status", "--porcelain"), busy.git("show", ":a.py")) == ("AM a.py", "staged")
    assert busy.json("commit")["commit"] is None


def test_a_commit_that_git_refuses_changes_nothing(busy):
    before = busy.git("status", "--porcelain"), busy.git("rev-parse", "HEAD")
    hook(busy, "echo Not today >&2; exit 1")
    assert "Not today" in busy.run("commit", "--message", "Mine", code=1).stderr
    assert (busy.git("status", "--porcelain"), busy.git("rev-parse", "HEAD")) == before


def test_a_credential_is_not_committed(busy):
    busy.write(".pillbox/by-hand.md", "AKIA" + "Q7ZR2LMN8VXC4TBY")
    assert "by-hand.md:1: This looks like a credential" in busy.run("commit", code=1).stderr
    assert busy.git("log", "-1", "--format=%s") == "Change"


def test_a_pill_that_goes_ahead_of_its_code_gets_a_warning(busy):
    busy.store("About a", files=["a.py"])
    assert "not committed yet: a.py" in busy.run("commit").stderr


def test_a_pill_that_was_staged_and_then_purged_is_nothing_to_commit(project):
    project.write(".pillbox/gone.md", "")
    project.git("add", "--all")
    (project.path / ".pillbox/gone.md").unlink()
    assert project.json("commit")["commit"] is None


def test_what_a_hook_rewrites_and_stages_leaves_nothing_behind_to_commit(project):
    project.commit()
    pill = project.store("Colours", "Use colour.")
    hook(project, f"sed -i.old s/colour.$/color./ {pill.path}; rm {pill.path}.old; echo 1 > stamp; git add --all")
    project.run("commit")
    assert "Use color." in project.git("show", f"HEAD:{pill.path}")
    assert project.git("status", "--short") == ""


def test_a_file_that_only_the_index_has_otherwise_is_no_change(project):
    pill = project.store("Colours", "Use colour.")
    project.commit()
    committed = project.text(pill.path)
    project.write(pill.path, f"{committed}More.\n")
    project.git("add", "--all")
    project.write(pill.path, committed)
    assert project.json("diff", "--uncommitted") == {"prescriptions": [], "files": []}

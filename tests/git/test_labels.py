import os
import shutil
import subprocess

import pytest

from pillbox import Bottle
from tests.drift.limits import without_seen
from tests.project import Project, listed


@pytest.fixture
def pill(project):
    """A committed pill about a.py."""
    project.write("a.py", "one")
    stored = project.store("About a", "Text", files=["a.py"])
    project.commit()
    return stored


def change(project, text="two", name="a.py"):
    project.write(name, text)
    return project.commit()


def drift(project, pill):
    """Checks on the way that the index that followed HEAD agrees with a new one in a new clone."""
    found = project.bottle.read(pill.id)
    label = "gone" if found.files_gone else "changed" if found.files_changed else "fresh"
    if not project.git("status", "--porcelain"):
        copy = project.clone(f"copy-{len(list(project.path.parent.iterdir()))}").bottle.read(pill.id)
        assert (copy.files_changed, copy.files_gone) == (found.files_changed, found.files_gone)
    return label


def test_standing_follows_a_pill_to_the_default_branch(project, bottle):
    project.git("switch", "--quiet", "--create", "feature")
    pill = project.store("New")
    assert pill.standing == "uncommitted"
    project.git("add", "--all")
    assert "uncommitted" in project.run("search").stdout
    project.commit()
    assert "unmerged" in project.run("search").stdout
    project.git("branch", "--force", "main")
    assert bottle.read(pill.id).standing == "merged"
    assert "merged" not in project.run("search").stdout
    assert bottle.revise(pill.id, title="Newer").pill.standing == "uncommitted"
    project.commit()
    assert bottle.read(pill.id).standing == "unmerged"


def test_standing_is_against_the_remote_even_when_it_has_moved_on(project, pill):
    clone = project.clone("clone")
    local = clone.store("Local")
    clone.commit()
    project.bottle.revise(pill.id, title="Edited upstream")
    project.commit()
    clone.git("fetch", "--quiet")
    assert [clone.bottle.read(id).standing for id in (pill.id, local.id)] == ["merged", "unmerged"]


def test_with_no_default_branch_a_committed_pill_has_no_label(project, pill):
    project.git("branch", "--move", "release")
    assert project.bottle.read(pill.id).standing is None


def test_a_crlf_checkout_and_a_sha256_repository_count_as_committed(project, pill, tmp_path):
    clone = project.clone("windows", "--config", "core.autocrlf=true")
    assert "\r\n" in clone.text(pill.path)
    assert clone.bottle.read(pill.id).standing == "merged"
    with Project.create(tmp_path / "long", "--object-format=sha256") as other:
        own = other.store("Long ids")
        other.commit()
        assert other.bottle.read(own.id).standing == "merged"


def test_a_pill_is_flagged_when_its_file_changes_or_goes_and_never_hidden(project, pill):
    assert drift(project, pill) == "fresh"
    project.write("a.py", "not committed")
    assert drift(project, pill) == "fresh"
    change(project)
    for command in (["search", "about"], ["pill", "show", pill.id], ["context", "--file", "a.py"]):
        output = project.run(*command).stdout
        assert (pill.id in listed(output), "files changed: a.py" in output) == (True, True)
    (project.path / "a.py").unlink()
    project.commit()
    assert "files gone: a.py" in project.run("search").stdout


def test_a_cited_folder_changes_with_what_is_in_it(project):
    project.write("src/a.py", "one")
    pill = project.store("About src", files=["src", "never-tracked.log"])
    project.commit()
    change(project, name="elsewhere.py")
    assert drift(project, pill) == "fresh"
    change(project, name="src/new.py")
    assert project.bottle.read(pill.id).files_changed == ("src",)


def test_a_summary_does_not_vouch_for_the_work_done_before_it(project, pill):
    change(project)
    project.bottle.close_prescription(project.work, "Done")
    project.commit()
    assert drift(project, pill) == "changed"


@pytest.mark.parametrize("way", ["merge", "squash", "rebase", "cherry-pick"])
def test_drift_is_right_after_a_branch_lands(project, pill, way):
    project.git("switch", "--quiet", "--create", "feature")
    new = project.store("About b", files=["b.py"])
    commit = change(project, "one", "b.py")
    assert drift(project, new) == "fresh"
    project.git("switch", "--quiet", "main")
    change(project)
    if way == "rebase":
        project.git("rebase", "--quiet", "main", "feature")
    elif way == "cherry-pick":
        project.git("cherry-pick", commit)
    else:
        project.git("merge", "--squash" if way == "squash" else "--no-commit", "feature")
        project.commit()
    assert (drift(project, pill), drift(project, new)) == ("changed", "fresh")
    change(project, "two", "b.py")
    assert drift(project, new) == "changed"


def test_a_merging_pull_flags_what_the_other_side_changed(project, pill):
    clone = project.clone("clone")
    local = clone.store("Local, about a", files=["a.py"])
    clone.commit()
    assert drift(clone, local) == "fresh"
    change(project)
    theirs = project.store("Theirs, about a", files=["a.py"])
    project.commit()
    clone.git("pull", "--quiet", "--no-rebase", "--no-edit")
    assert [drift(clone, each) for each in (pill, local, theirs)] == ["changed", "changed", "fresh"]


def test_a_revert_makes_a_pill_fresh_again(project, pill):
    commit = change(project)
    assert drift(project, pill) == "changed"
    project.git("revert", "--no-edit", commit)
    assert drift(project, pill) == "fresh"


def test_pinning_retitling_moving_and_restoring_vouch_for_nothing(project, pill, bottle):
    change(project)
    bottle.revise(pill.id, pinned=True, title="Retitled")
    assert drift(project, pill) == "changed"
    project.commit()
    assert drift(project, pill) == "changed"
    bottle.purge(pill.id)
    project.git("revert", "--no-edit", project.commit())
    assert drift(project, pill) == "changed"
    project.git("mv", pill.path, ".pillbox/")
    project.commit()
    assert drift(project, pill) == "changed"


def test_a_confirmation_on_a_feature_branch_holds_there_and_after_the_merge(project, pill):
    change(project)
    project.git("switch", "--quiet", "--create", "feature")
    project.run("pill", "confirm", pill.id)
    assert drift(project, pill) == "fresh"
    assert project.git("status", "--porcelain").startswith("?? ")
    project.commit()
    assert drift(project, pill) == "fresh"
    project.git("switch", "--quiet", "main")
    assert drift(project, pill) == "changed"
    project.git("merge", "--no-ff", "--no-edit", "feature")
    assert drift(project, pill) == "fresh"
    change(project, "four")
    assert drift(project, pill) == "changed"


def test_revising_the_content_confirms(project, pill):
    change(project)
    project.bottle.revise(pill.id, content="Brought up to date")
    project.commit()
    assert drift(project, pill) == "fresh"


def test_a_bottle_below_the_repositorys_root_cites_from_its_own(project):
    project.write("api/a.py", "one")
    with Bottle.create(project.path / "api") as inner:
        pill = inner.store(inner.open_prescription("Work").id, "Inner", "", files=["a.py"]).pill
        project.commit()
        change(project, name="a.py")
        assert (inner.read(pill.id).standing, inner.read(pill.id).files_changed) == ("merged", ())
        change(project, name="api/a.py")
        assert inner.read(pill.id, ref="HEAD").title == "Inner"
        assert (inner.read(pill.id).files_changed, project.titles()) == (("a.py",), [])


def test_labels_survive_a_head_that_git_has_pruned(project, pill):
    change(project)
    assert project.bottle.read(pill.id).files_changed
    project.git("reset", "--quiet", "--hard", "HEAD~")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--quiet", "--prune=now")
    assert (project.bottle.read(pill.id).standing, drift(project, pill)) == ("merged", "fresh")


@pytest.mark.parametrize(
    "state", ["no commit", "detached", "mid-rebase", "submodule", "shallow", "no repository", "no git"]
)
def test_storing_and_searching_work_whatever_state_git_is_in(project, state, monkeypatch):
    change(project, "one")
    if state in ("no commit", "no repository"):
        shutil.rmtree(project.path / ".git")
        if state == "no commit":
            project.git("init", "--quiet")
    elif state == "detached":
        project.git("switch", "--quiet", "--detach")
    elif state == "mid-rebase":
        project.git("rebase", "--exec", "false", "HEAD~", check=False)
        assert (project.path / ".git/rebase-merge").is_dir()
    elif state == "submodule":
        project.git("-c", "protocol.file.allow=always", "submodule", "add", project.clone("inner").path, "inner")
        project = project.enter_context(Project(project.path / "inner"))
    elif state == "shallow":
        project = project.clone("shallow", "--depth=1")
    else:
        monkeypatch.setenv("PATH", "")
    pill = project.store("Zebra", files=["a.py"])
    assert pill.author
    assert project.titles("zebra") == ["Zebra"]
    assert pill.standing == (None if state in ("no repository", "no git") else "uncommitted")


def test_git_runs_with_no_stdin_of_ours_a_time_limit_and_no_optional_locks(project, pill, monkeypatch):
    calls = []
    run = subprocess.run
    settings = project.text(".git/config"), sorted(os.listdir(project.path / ".git"))
    monkeypatch.setenv("GIT_DIR", "/a/hook/set/this")
    monkeypatch.setattr(subprocess, "run", lambda command, **options: calls.append(options) or run(command, **options))
    assert project.bottle.search("about").hits[0].pill.standing == "merged"
    assert calls
    for options in calls:
        assert (type(options["input"]), options["timeout"], options["env"]["GIT_OPTIONAL_LOCKS"]) == (bytes, 120, "0")
    assert (project.text(".git/config"), sorted(os.listdir(project.path / ".git"))) == settings
    calls.clear()
    project.bottle.search("about")
    assert calls == []


def test_a_new_commit_is_the_only_one_walked(project, pill, monkeypatch):
    without_seen(project, pill)
    project.commit()
    project.bottle.read(pill.id)
    commit = change(project)
    fed = []
    run = subprocess.run

    def record(command, **options):
        fed.extend([options["input"]] if "--stdin" in command else [])
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", record)
    assert project.bottle.read(pill.id).files_changed == ("a.py",)
    assert fed == [f"{commit}\n".encode()]


def test_a_cited_submodule_is_not_flagged_for_ever(project, pill):
    project.bottle.read(pill.id)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", project.clone("inner").path, "vendor")
    cites = project.store("About the submodule", files=["vendor"])
    project.commit()
    assert drift(project, cites) == "fresh"

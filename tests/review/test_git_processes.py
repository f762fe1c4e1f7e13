"""What asks about many flagged pills starts few git processes, and says what it would of each alone."""

import pytest

from pillbox import Bottle
from pillbox.git import runner
from pillbox.review.queue import queue
from pillbox.store.flags import explain
from tests.drift.limits import returns
from tests.project import Project

PATHS = [f"src/retry{number}.py" for number in range(20)]


def flag_all(project):
    for path in PATHS:
        returns(project, 3, path)
        project.store(f"Calls are retried in {path}", "`retry_limit` returns 3.", files=[path])
    project.commit("Add the pills")
    for value in (4, 5):
        for number, path in enumerate(PATHS):
            returns(project, value + 10 * number, path)
        project.commit(f"Return {value} and more")


@pytest.fixture
def flagged(project):
    flag_all(project)
    return project


@pytest.fixture
def trace(flagged, tmp_path, monkeypatch):
    """Git adds a line to this file for each command."""
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    return tmp_path / "trace"


def test_the_queue_walks_the_history_once_for_all_its_flags(flagged, trace):
    items = [item for item in queue(flagged.core).items if item.kind == "files_changed"]
    assert len(items) == len(PATHS)
    assert trace.read_text().count("rev-list --parents") == 1
    with Project(flagged.path) as afresh, afresh.core.snapshot() as view:
        for item in items:
            assert len(item.evidence[0].commits) == 2
            assert list(item.evidence) == explain(view, item.pills)[item.pills[0].path].evidence


def test_a_bottle_in_a_subfolder_walks_the_history_once_too(project, tmp_path, monkeypatch):
    Bottle.create(project.write("app/README.md", "An app").parent).close()
    with Project(project.path / "app") as app:
        flag_all(app)
        monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
        items = [item for item in queue(app.core).items if item.kind == "files_changed"]
    assert [len(item.evidence[0].commits) for item in items] == [2] * len(PATHS)
    assert trace.read_text().count("rev-list --parents") == 1


def test_a_clone_without_old_trees_still_explains_each_flag(flagged):
    flagged.git("config", "uploadpack.allowFilter", "true")
    items = queue(flagged.clone("treeless", "--filter=tree:0").core).items
    assert sorted(it.drift.path for item in items for it in item.evidence) == sorted(PATHS)


def test_diff_does_not_ask_git_about_each_pill_that_was_flagged_before_the_branch(flagged, trace):
    flagged.git("switch", "--quiet", "--create", "work")
    returns(flagged, 1000, PATHS[0])
    flagged.commit()
    assert [it["files"] for it in flagged.json("diff")["affected"]] == [PATHS[:1]]
    assert 0 < trace.read_text().count("git cat-file") < len(PATHS)


def test_a_partial_clone_lists_the_same_pills_for_a_branch(flagged, monkeypatch):
    monkeypatch.setattr(runner, "_MOST_PATHS", 3)
    flagged.git("config", "uploadpack.allowFilter", "true")
    flagged.git("switch", "--quiet", "--create", "work")
    for path in PATHS[:10]:
        returns(flagged, 1000, path)
    flagged.commit()
    clone = flagged.clone("partial", "--filter=blob:none")
    assert sorted(it["files"][0] for it in clone.json("diff", "origin/main")["affected"]) == PATHS[:10]

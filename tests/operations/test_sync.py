import shutil

import pytest

from pillbox import Capsules
from pillbox.operations.sync import sync
from tests.project import git, pillbox, refused


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def machines(tmp_path, remote):
    """Two home stores that share one capsule."""
    with Capsules(tmp_path / "laptop") as laptop, Capsules(tmp_path / "desktop") as desktop:
        id = laptop.store("Shared", "Original").pill.id
        sync(laptop, str(remote))
        sync(desktop, str(remote))
        yield laptop, desktop, id


def contents(capsules):
    return sorted(hit.pill.content for hit in capsules.search().hits)


def test_only_capsules_travel(project, capsules, remote, home):
    project.run("search")
    project.run("capsule", "store", "Mine", "Text")
    for name in ("token", "capsules/token", "capsules/x.md.tmp"):
        (capsules.home / name).write_text("private")
    assert "Sent 1 change" in pillbox(remote.parent, "capsule", "sync", "remote.git").stdout
    assert git(remote, "ls-tree", "-r", "--name-only", "main") == capsules.search().hits[0].pill.path
    assert "Sent 0 changes, and received 0" in pillbox(home, "capsule", "sync").stdout


def test_additions_edits_and_purges_travel_both_ways(machines):
    laptop, desktop, id = machines
    laptop.revise(id, content="Edited")
    desktop.store("Other", "Added")
    for machine in (laptop, desktop, laptop):
        sync(machine)
    assert contents(laptop) == contents(desktop) == ["Added", "Edited"]
    desktop.purge(id)
    for machine in (desktop, laptop):
        sync(machine)
    assert contents(laptop) == ["Added"]


def test_on_a_conflict_both_versions_are_kept(machines):
    laptop, desktop, id = machines
    laptop.revise(id, content="From the laptop")
    desktop.revise(id, content="From the desktop")
    assert [len(sync(machine).both_kept) for machine in (laptop, desktop, laptop)] == [0, 1, 0]
    assert contents(laptop) == contents(desktop) == ["From the desktop", "From the laptop"]
    assert laptop.search().problems == ()


def test_an_edit_outlives_a_purge_and_a_lost_folder_deletes_nothing(machines):
    laptop, desktop, id = machines
    laptop.purge(id)
    desktop.revise(id, content="Edited")
    for machine in (laptop, desktop, laptop):
        sync(machine)
    assert contents(laptop) == ["Edited"]
    shutil.rmtree(laptop.home / "capsules")
    sync(laptop)
    assert contents(laptop) == ["Edited"]


def test_a_missing_or_refusing_remote_changes_nothing(machines, capsules, remote, tmp_path):
    with refused("validation_error", "No remote is set"):
        sync(capsules)
    with refused("validation_error", "not a git remote"):
        sync(capsules, "--upload-pack=x")
    laptop, desktop, id = machines
    with refused("storage_error", "ls-remote"):
        sync(laptop, str(tmp_path / "nowhere"))
    desktop.revise(id, content="Edited")
    sync(desktop)
    laptop.store("Other", "Added")
    (remote / "hooks").mkdir(exist_ok=True)
    (remote / "hooks/pre-receive").write_text("#!/bin/sh\nexit 1\n")
    (remote / "hooks/pre-receive").chmod(0o755)
    with refused("storage_error", "push"):
        sync(laptop)
    assert contents(laptop) == ["Added", "Original"]
    (remote / "hooks/pre-receive").unlink()
    sync(laptop)
    assert contents(laptop) == ["Added", "Edited"]

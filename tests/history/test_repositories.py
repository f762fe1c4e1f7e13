"""The history of every kind of repository, and of none."""

import json
import os
import shutil
import subprocess

import pytest

from pillbox import Bottle
from tests.history.past import change, likely_files, subjects, subjects_in
from tests.project import Project, git, pillbox

WEBHOOKS = ["Retry webhooks with backoff"]


def objects(project):
    return sorted((project.path / ".git/objects").glob("*/*"))


def test_a_shallow_clone_says_so_until_it_is_deepened(shop):
    clone = shop.clone("shallow", "--depth=2")
    done = clone.run("history", "timeout webhooks")
    assert len(subjects_in(done.stdout)) == 2
    assert "shallow clone" in done.stderr
    # The commit at the cut seems to add every file.
    assert clone.bottle.history_search("login").commits[0].files == ()
    clone.git("fetch", "--quiet", "--unshallow")
    assert subjects(clone, "webhooks") == WEBHOOKS
    assert clone.bottle.history_search("webhooks").gaps == ()


def test_a_path_that_a_shallow_clone_does_not_know_may_be_in_what_it_lacks(shop):
    shop.git("rm", "--quiet", "billing/webhooks.py")
    shop.commit("Poll instead")
    assert "shallow clone" in shop.clone("shallow", "--depth=1").run("why", "billing/webhooks.py", code=1).stderr


@pytest.mark.parametrize("filter", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_nothing_and_says_so(shop, filter):
    shop.store("Totals are rounded", files=["billing/invoice.py"])
    shop.commit("Add a pill")
    change(shop, "Print the currency", "billing/invoice.py")
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = shop.clone("partial", f"--filter={filter}")
    before = objects(clone)
    done = clone.run("history", "webhooks")
    assert subjects_in(done.stdout) == WEBHOOKS
    assert "partial clone" in done.stderr
    assert likely_files(clone, "webhooks") == (["billing/webhooks.py"] if filter == "blob:none" else [])
    for place in ("billing", "billing/invoice.py", "billing/invoice.py:1"):
        assert "partial clone" in clone.run("why", place).stderr
    (pill,) = clone.bottle.why("billing/invoice.py").pills
    assert [drift.change for drift in pill.drift] == ["changed"]
    assert objects(clone) == before


@pytest.mark.parametrize("filter", ["blob:none", "tree:0"])
def test_init_in_a_folder_of_a_partial_clone_counts_commits_and_fetches_nothing(shop, filter):
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = shop.clone("partial", f"--filter={filter}")
    before = objects(clone)
    assert "commits can be searched" in clone.run("init", "billing").stdout
    assert objects(clone) == before


def test_no_repository_and_no_commits_are_each_explained_until_there_are_some(tmp_path):
    with Bottle.create(tmp_path) as bottle:
        assert "not in a git repository" in pillbox(tmp_path, "history", "prices").stderr
        assert "not in a git repository" in pillbox(tmp_path, "why", "prices.py", code=1).stderr
        assert bottle.history_search("prices").gaps == ("no_repository",)
        git(tmp_path, "init", "--quiet")
        assert "no commits yet" in pillbox(tmp_path, "history", "prices").stderr
        assert bottle.history_search("prices").gaps == ("no_commits",)
        change(Project(tmp_path), "Cache prices", "prices.py")
        assert len(bottle.history_search("prices").commits) == 1


def test_no_commits_are_said_to_be_found_only_after_a_look_at_the_whole_history(shop, tmp_path):
    assert "No commits found." in shop.run("history", "qqqqqq").stdout
    assert shop.clone("shallow", "--depth=2").run("history", "qqqqqq").stdout == ""
    (new := tmp_path / "new").mkdir()
    (new / "prices.py").write_text("prices = {}\n")
    Bottle.create(new).close()
    assert pillbox(new, "history", "prices").stdout == ""
    git(new, "init", "--quiet")
    done = pillbox(new, "why", "prices.py")
    assert "no commits yet" in done.stderr
    assert done.stdout == "No pill is about prices.py.\n"


def test_without_the_git_program_the_answer_says_to_install_it(shop, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install git" in shop.run("history", "webhooks", code=1).stderr
    assert "Install git" in shop.run("why", "billing/invoice.py", code=1).stderr
    assert "Install git" in shop.run("context", "webhooks").stdout
    done = shop.run("init")
    assert "Install git" in done.stderr
    assert "no commits" not in done.stdout


def test_a_repository_with_no_bottle_is_searched_from_any_folder_and_stays_unchanged(shop):
    shop.git("rm", "-r", "--quiet", ".pillbox")
    shop.commit("Remove the bottle")
    assert subjects_in(pillbox(shop.path / "auth", "history", "webhooks").stdout) == WEBHOOKS
    assert subjects_in(pillbox(shop.path / "billing", "why", "webhooks.py").stdout) == WEBHOOKS
    assert shop.git("status", "--porcelain", "--ignored") == ""


def test_a_bottle_in_a_folder_has_the_commits_and_paths_of_that_folder(shop):
    assert json.loads(shop.run("init", "billing", "--json").stdout)["commits"] == 3
    billing = shop.enter_context(Project(shop.path / "billing"))
    assert subjects(billing, "timeout") == ["Fix the timeout of invoice downloads"]
    assert likely_files(billing, "timeout") == ["invoice.py"]
    assert subjects_in(billing.run("why", "webhooks.py").stdout) == WEBHOOKS
    assert len(subjects(shop, "timeout")) == 2


def test_a_package_keeps_its_commits_when_it_is_moved(shop):
    shop.run("init", "billing")
    shop.commit("Add a bottle")
    (shop.path / "packages").mkdir()
    shop.git("mv", "billing", "packages/money")
    money = shop.enter_context(Project(shop.path / "packages/money"))
    subjects(money, "timeout")
    shop.commit("Move the package")
    change(shop, "Give the new billing a timeout", "billing/invoice.py")
    (commit,) = money.bottle.history_search("timeout").commits
    assert (commit.subject, commit.files) == ("Fix the timeout of invoice downloads", ("invoice.py",))
    assert likely_files(money, "webhooks") == ["webhooks.py"]
    assert subjects_in(shop.run("why", "packages/money").stdout)[-1:] == WEBHOOKS


def test_a_project_keeps_its_commits_when_it_becomes_a_package(shop):
    (shop.path / "server").mkdir()
    shop.git("mv", ".pillbox", "billing", "auth", "tests", "server")
    shop.commit("Make room for a client")
    server = shop.enter_context(Project(shop.path / "server"))
    assert subjects(server, files=["billing/webhooks.py"]) == ["Make room for a client", *WEBHOOKS]


def test_a_package_that_replaces_another_does_not_take_its_commits(shop):
    shop.git("rm", "-r", "--quiet", "billing")
    change(shop, "Start again", "money/invoice.py", "money/webhooks.py")
    assert subjects_in(shop.run("why", "money").stdout) == ["Start again"]


def test_a_file_in_a_submodule_has_the_commits_of_the_submodule(shop, tmp_path):
    with Project.create(tmp_path / "library") as library:
        library.git("rm", "-r", "--quiet", ".pillbox")
        change(library, "Parse dates", "dates.py")
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(library.path), "vendor/library")
    shop.commit("Add the library")
    (commit,) = shop.bottle.why("vendor/library/dates.py:2").commits
    assert (commit.subject, commit.files) == ("Parse dates", ("vendor/library/dates.py",))
    assert subjects(shop, files=["vendor/library/dates.py"]) == ["Parse dates"]
    assert subjects_in(pillbox(shop.path / "vendor/library", "why", "dates.py").stdout) == ["Parse dates"]
    assert subjects_in(shop.run("why", "vendor/library").stdout) == ["Add the library"]
    mixed = shop.run("history", "--file", "vendor/library/dates.py", "--file", "auth", code=1)
    assert "different repositories" in mixed.stderr


def test_a_submodule_that_is_not_checked_out_is_a_gap(shop):
    shop.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/library")
    shop.git("commit", "--quiet", "--message", "Add the library")
    assert shop.bottle.why("vendor/library/dates.py:2").gaps == ("submodule",)
    assert shop.bottle.history_search(files=["vendor/library.py"]).gaps == ()
    said = shop.run("history", "--file", "vendor/library/dates.py")
    assert "git submodule update --init" in said.stdout + said.stderr


def test_each_work_tree_has_the_commits_of_its_own_head(shop):
    assert subjects(shop, "webhooks") == WEBHOOKS
    shop.git("worktree", "add", "--quiet", "-b", "old", "../linked", "HEAD~2")
    linked = shop.enter_context(Project(shop.path.parent / "linked"))
    change(linked, "Make the timeout a setting", "settings.py")
    assert subjects(linked, "timeout") == ["Make the timeout a setting"]
    assert len(subjects(shop, "timeout")) == 2


def test_the_settings_of_git_change_no_answer(shop):
    change(shop, "Füge die Prüfung hinzu", "prüfung.py")
    shop.git("notes", "add", "--message", "A note on webhooks")
    expected = shop.json("history", "Prüfung webhooks")
    shutil.rmtree(shop.path / ".git/pillbox")
    for setting in (
        "log.showSignature=true",
        "log.showRoot=false",
        "log.date=relative",
        "format.pretty=oneline",
        "color.ui=always",
        "core.abbrev=5",
        "diff.renames=copies",
        "diff.relative=true",
        "i18n.logOutputEncoding=UTF-16",
    ):
        shop.git("config", *setting.split("="))
    assert shop.json("history", "Prüfung webhooks") == expected


@pytest.mark.skipif(os.name == "nt", reason="Windows forbids most of these names.")
@pytest.mark.parametrize("name", ["a b.py", "-n.py", "é/数.py", "[id].tsx", 'q".py', "a#b.py", "HEAD", "f" * 40])
def test_odd_file_names_are_kept_as_they_are(project, name):
    change(project, "Cache prices", name)
    assert likely_files(project, "prices") == [name]
    assert subjects(project, files=[name]) == ["Cache prices"]


def test_a_message_that_is_not_utf8_or_is_empty_stops_nothing(shop):
    for message in (b"Cache caf\xe9 prices", b""):
        command = ["git", "commit", "--quiet", "--allow-empty", "--allow-empty-message", "--file=-"]
        subprocess.run(command, cwd=shop.path, input=message, check=True, capture_output=True)
    assert len(subjects(shop, "prices")) == 1


def test_long_object_ids_work(tmp_path):
    with Project.create(tmp_path / "shop", "--object-format=sha256") as project:
        id = change(project, "Cache prices", "prices.py")
        project.git("revert", "--no-edit", id)
        assert project.bottle.history_search("prices").commits[0].reverted_by


def test_commits_that_git_has_pruned_are_forgotten(shop):
    assert len(subjects(shop, "timeout")) == 2
    shop.git("reset", "--quiet", "--hard", "HEAD~1")
    shop.git("reflog", "expire", "--expire=now", "--all")
    shop.git("gc", "--quiet", "--prune=now")
    assert subjects(shop, "timeout") == ["Fix the timeout of the login form"]


@pytest.mark.parametrize("damage", ["garbage", "cut short", "deleted"])
def test_a_damaged_cache_is_built_again(shop, damage):
    expected = shop.json("history", "timeout")
    (database,) = (shop.path / ".git/pillbox").rglob("history*.db")
    if damage == "deleted":
        database.unlink()
    else:
        database.write_bytes(b"garbage" * 999 if damage == "garbage" else database.read_bytes()[:9_000])
    assert shop.json("history", "timeout") == expected


def test_searching_writes_nothing_in_the_work_tree(shop):
    for command in (["history"], ["history", "timeout"], ["why", "auth/login.py:1"], ["context", "timeout"]):
        shop.run(*command)
    assert shop.git("status", "--porcelain", "--ignored") == ""

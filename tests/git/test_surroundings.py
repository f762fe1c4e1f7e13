"""Git that refuses or is old, clones that lack things, and projects that are replaced under a server."""

import os
import shutil

import pytest

from tests.project import Project, agent_in, field, git, listed, stdio_agent

pytestmark = pytest.mark.anyio


def wrap_git(tmp_path, monkeypatch, script):
    """Puts a script on PATH before the real git, which it then runs."""
    wrapper = tmp_path / "bin" / "git"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\n{script}\nexec "{shutil.which("git")}" "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def pills(project):
    """One whose code has changed since, and one whose code has not."""
    project.write("a.py", "def rate():\n    return 1\n")
    project.write("b.py", "def tax():\n    return 1\n")
    stored = project.store("About `rate`", files=["a.py"]), project.store("About `tax`", files=["b.py"])
    project.commit()
    project.write("a.py", "def rate():\n    return 2\n")
    project.commit("Doblar la tarifa, señor")
    return stored


@pytest.mark.parametrize("cache", ["warm", "cold"])
def test_a_checkout_that_git_refuses_never_reads_as_all_is_well(project, pills, monkeypatch, cache):
    if cache == "warm":
        project.run("review")
    else:
        shutil.rmtree(project.path / ".git" / "pillbox")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    if git(project.path, "rev-parse", "HEAD", check=False):
        pytest.skip("This git has no safe.directory.")
    status = project.run("status").stdout
    assert "safe.directory" in status and "unknown" in status and "nothing" not in status
    assert "safe.directory" in project.run("review").stdout
    assert "safe.directory" in project.run("check", code=1).stdout
    for command in (["diff"], ["diff", "--uncommitted"], ["commit"], ["history", "rate"], ["search", "--ref", "main"]):
        assert "safe.directory" in project.run(*command, code=1).stderr
    if cache == "cold":
        assert "safe.directory" in project.run("context").stdout
    assert project.store("Storing still works")


def test_status_names_a_git_that_is_too_old(project, tmp_path, monkeypatch):
    wrap_git(tmp_path, monkeypatch, 'case "$*" in *" version") echo git version 2.24.1; exit;; esac')
    assert "Git 2.24.1 is too old" in project.run("status").stdout


@pytest.mark.parametrize("setting", ["i18n.logOutputEncoding", "i18n.commitEncoding"])
@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_the_users_encoding_changes_nothing_that_we_read_or_write(project, pills, setting, encoding):
    project.git("config", setting, encoding)
    assert "Doblar la tarifa, señor" in project.run("pill", "show", pills[0].id).stdout
    project.bottle.discard(pills[1].id)
    project.run("commit", "--message", "Poda del año")
    assert project.json("pill", "log", pills[1].id)[0]["subject"] == "Poda del año"


def partial_clone(project, kind, *options):
    project.git("config", "uploadpack.allowFilter", "true")
    return project.clone("partial", f"--filter={kind}", *options)


def packs(clone):
    return sorted((clone.path / ".git" / "objects" / "pack").iterdir())


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_reading_a_partial_clone_fetches_nothing_and_says_what_it_could_not_read(project, pills, kind, monkeypatch):
    project.git("switch", "--create", "other")
    elsewhere = project.store("Only on the other branch")
    project.commit()
    project.git("switch", "main")
    clone = partial_clone(project, kind)
    before = packs(clone)
    monkeypatch.setenv("GIT_NO_LAZY_FETCH", "1")
    drift = {hit["title"]: [each["change"] for each in hit["drift"]] for hit in clone.json("search")}
    assert drift == {"About `rate`": ["changed"], "About `tax`": []}
    assert {hit["standing"] for hit in clone.json("search")} == {"merged"}
    for command in (["review"], ["pill", "show", pills[0].id]):
        assert "partial clone" in clone.run(*command).stdout
    for ref in ("*", "origin/other"):
        done = clone.run("search", "--ref", ref, code=int(kind == "tree:0"))
        assert "partial clone" in done.stderr and (kind == "tree:0" or elsewhere.path in done.stderr)
    clone.run("status")
    clone.run("check")
    assert packs(clone) == before
    clone.git("fetch", "--quiet", "--refetch", "--no-filter")
    assert clone.json("search", "rate")[0]["files_changed"] == ["a.py"]
    for ref in ("*", "origin/other"):
        assert elsewhere.id in clone.run("search", "--ref", ref).stdout


def assert_git_is_named_as_failing(project, words):
    assert words in project.run("status").stdout
    assert words in project.run("review").stdout
    assert words in project.run("check", code=1).stdout
    assert words in project.run("history", "rate", code=1).stderr
    assert "About `rate`" in project.run("search", "rate").stdout


def test_a_work_tree_whose_repository_has_moved_is_not_taken_for_a_project_without_git(project, pills, tmp_path):
    project.git("worktree", "add", tmp_path / "tree")
    project.path.rename(tmp_path / "moved")
    assert_git_is_named_as_failing(Project(tmp_path / "tree"), "not a git repository")
    assert not project.path.exists()


@pytest.mark.parametrize("ref", ["", "1" * 40])
def test_a_head_that_cannot_be_read_is_not_taken_for_a_branch_without_commits(project, pills, ref):
    project.run("review")
    (project.path / ".git/refs/heads/main").write_text(ref)
    assert_git_is_named_as_failing(project, "git fsck")


def test_a_file_that_a_sparse_clone_leaves_out_is_not_gone(project):
    project.write("src/deep/a.py", "RATE = 1\n")
    project.store("The rate", files=["src/deep/a.py", "src/deep"])
    project.commit()
    clone = project.clone("sparse", "--sparse")
    clone.git("sparse-checkout", "set", ".pillbox")
    assert not (clone.path / "src").exists()
    clone.run("check", "--strict")
    assert not clone.store("Another", files=["src/deep/a.py"]).files_gone


def test_a_sparse_clone_is_told_to_bring_the_bottle_and_not_to_start_a_new_one(project, pills):
    clone = partial_clone(project, "blob:none", "--sparse")
    advice = "git sparse-checkout add .pillbox"
    for command in (["search", "rate"], ["init"], ["check"]):
        assert advice in (said := clone.run(*command, code=1).stderr) and "pillbox init" not in said
    for command in (["status"], ["context"], ["setup", "zed"], ["why", "a.py"]):
        assert advice in (said := clone.run(*command).output) and "pillbox init" not in said
    clone.git(*advice.split()[1:])
    assert len(clone.json("search")) == 2


@pytest.mark.parametrize("fate", ["moved", "deleted"])
async def test_a_server_writes_into_the_clone_that_has_taken_its_projects_place(project, fate):
    first = project.clone("work")
    async with stdio_agent(first.path) as agent:
        await agent("pill_store", prescription_title="Before", title="Lost with the folder", content="")
        if fate == "moved":
            first.path.rename(first.path.with_name("work.old"))
        else:
            shutil.rmtree(first.path)
        assert "does not exist" in await agent.error("pill_store", prescription_title="No", title="No", content="")
        second = project.clone("work")
        reply = await agent("pill_store", prescription_title="After", title="Kept", content="")
        assert listed(await agent("pill_search")) == [field(reply, "id")]
    assert (second.path / field(reply, "path")).exists()


async def test_a_work_tree_that_is_added_again_has_its_own_branch_and_labels(project, tmp_path):
    tree, namesake = tmp_path / "trees" / "fix", tmp_path / "other" / "fix"
    project.git("worktree", "add", "-b", "first", tree)
    async with agent_in(tree) as agent:
        await agent("pill_search")
        project.git("worktree", "remove", tree)
        project.git("worktree", "add", "-b", "another", namesake)
        project.git("worktree", "add", "-b", "second", tree)
        work = field(await agent("pill_store", prescription_title="Work", title="New", content=""), "prescription")
        Project(tree).commit()
        reply = await agent("prescription_context", prescription_id=work)
    assert "on second" in reply and "unmerged" in reply


async def test_a_prescription_of_another_branch_is_not_called_closed(project):
    project.git("switch", "--create", "feature")
    work = project.work
    project.commit()
    project.store("Not committed yet")
    project.git("switch", "main")
    async with agent_in(project.path) as agent:
        replies = [
            await agent.error("pill_store", prescription_id=work, title="More", content=""),
            await agent("prescription_context", prescription_id=work),
            project.run("prescription", "list").stdout,
            next(line for line in project.run("status").stdout.splitlines() if line.startswith("Prescriptions")),
        ]
    assert all("not on this branch" in reply and "closed" not in reply for reply in replies)
    project.run("prescription", "close", work)
    project.git("switch", "feature")
    assert project.bottle.prescription(work).state == "closed"


async def test_an_id_in_brackets_still_leads_to_the_project_that_it_was_stored_in(project):
    other = project.clone("other")
    async with agent_in(project.path) as agent:
        stored = await agent("pill_store", bottle=str(other.path), prescription_title="Work", title="Far", content="")
        assert "Far" in await agent("pill_read", id=f"[{field(stored, 'id')}]")

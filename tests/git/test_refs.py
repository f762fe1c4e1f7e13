import pytest

from pillbox.git import refs
from pillbox.git.runner import Git
from tests.project import refused


def test_a_tag_is_read_with_no_checkout(project, bottle):
    old = project.store("We use npm")
    project.commit()
    project.git("tag", "--annotate", "--message", "One", "v1")
    project.store("We use pnpm", supersedes=[old.id])
    project.commit()
    assert (project.titles("npm", ref="v1"), project.titles("npm")) == (["We use npm"], ["We use pnpm"])
    assert bottle.read(old.id, ref="v1").found_in == ("v1",)
    assert project.titles(ref="HEAD~2") == []
    assert project.git("status", "--porcelain") == ""


def test_a_star_finds_what_only_other_branches_and_work_trees_know(project, tmp_path):
    project.store("Known here")
    purged = project.store("Known and purged")
    project.commit()
    clone = project.clone("clone")
    project.git("switch", "--quiet", "--create", "theirs")
    pushed = project.store("Known on a branch")
    project.bottle.discard(project.store("Known and discarded").id)
    project.commit()
    clone.bottle.purge(purged.id)
    clone.commit()
    clone.git("fetch", "--quiet")
    clone.git("worktree", "add", "--quiet", "-b", "parallel", tmp_path / "linked")
    (tmp_path / "linked/.pillbox/draft.md").write_text("# Known in a work tree")
    assert {hit["title"]: hit["found_in"] for hit in clone.json("search", "known", "--ref", "*")} == {
        "Known on a branch": ["origin/theirs"],
        "Known in a work tree": [f"work tree {tmp_path / 'linked'}"],
    }
    assert clone.bottle.read(pushed.id, ref="*").prescription_id == project.work
    clone.git("merge", "--squash", "origin/theirs")
    clone.commit()
    assert clone.titles("known", ref="*") == ["Known in a work tree"]


def test_the_cache_of_refs_is_by_tree_and_bounded(project):
    folder = project.path / ".git/pillbox/root/refs"
    project.commit("Another commit with the same bottle")
    assert project.titles(ref="HEAD") == project.titles(ref="HEAD~") == []
    assert len(list(folder.glob("*.db"))) == 1
    for number in range(refs.KEPT + 3):
        project.store(f"Pill {number}")
        assert project.titles(ref=project.commit())[0] == f"Pill {number}"
    assert len(list(folder.glob("*.db"))) == refs.KEPT


@pytest.mark.parametrize(
    ("ref", "code"),
    [
        ("nowhere", "not_found"),
        ("main..main", "not_found"),
        ("--output=x", "validation_error"),
        ("a\nb", "validation_error"),
    ],
)
def test_a_bad_ref_is_a_clear_error_and_never_an_option(project, ref, code):
    with refused(code):
        project.titles(ref=ref)
    assert project.git("status", "--porcelain") == ""


def test_a_ref_in_a_newer_format_is_refused(project):
    project.write(".pillbox/bottle.yaml", "format: 2\n")
    project.git("revert", "--no-edit", project.commit())
    with refused("unsupported_format"):
        project.titles(ref="HEAD~")


def test_a_star_finds_the_pills_of_old_merged_into_and_unrelated_branches(project):
    work = project.work
    project.commit()
    for branch in ("old", "kept-up"):
        project.git("switch", "--quiet", "--create", branch, "main")
        project.store(f"Only on {branch}")
        project.commit()
    project.git("switch", "--quiet", "main")
    purged = project.store("Purged on main")
    project.commit()
    project.git("switch", "--quiet", "kept-up")
    project.git("merge", "--no-edit", "main")
    project.git("switch", "--quiet", "--orphan", "unrelated")
    project.write(".pillbox/a.md", "# Only on unrelated")
    project.commit()
    project.git("switch", "--quiet", "main")
    project.bottle.purge(purged.id)
    project.commit()
    hits = project.bottle.search(ref="*").hits
    assert {hit.pill.title: hit.pill.found_in for hit in hits} == {
        f"Only on {branch}": (branch,) for branch in ("old", "kept-up", "unrelated")
    }
    assert hits[0].pill.prescription_id == work


def test_a_star_reads_nothing_that_only_this_branch_has_gained(project, monkeypatch):
    project.git("switch", "--quiet", "--create", "old")
    project.write(".pillbox/theirs.md", "# Theirs")
    project.commit()
    project.git("switch", "--quiet", "main")
    project.store("Ours", files=["a.py"])
    project.commit()
    assert project.titles() == ["Ours"]
    outputs, run = [], Git.run
    monkeypatch.setattr(Git, "run", lambda *given, **options: outputs.append(run(*given, **options)) or outputs[-1])
    assert project.titles(ref="*") == ["Theirs"]
    assert b"theirs.md" in b"".join(outputs)
    assert b"ours-" not in b"".join(outputs)

import shutil

import pytest

from tests.learn.clients import agent, messages, talk, typed, user
from tests.project import Project, git, pillbox


def test_folders_that_claude_code_gives_one_name_are_told_apart(project):
    ours = talk(project.path / "api", "Ours", id="a")
    theirs = talk(project.clone("shop-api").path, "Theirs", id="b")
    assert ours.parent == theirs.parent
    assert typed(project) == ["Ours"]


def test_a_repository_inside_the_project_is_another_project_even_once_it_is_deleted(project):
    nested = Project.create(project.path / "vendor/lib")
    talk(nested.path / "src", "Theirs")
    talk(project.path, "Ours")
    assert typed(nested) == ["Theirs"]
    assert typed(project) == ["Ours"]
    shutil.rmtree(nested.path)
    assert typed(project) == ["Ours"]


def test_what_was_typed_after_a_move_to_another_project_is_left_out(project):
    talk(project.path, "Ours", user("Theirs", cwd=str(project.clone("other").path)), "Ours again")
    assert typed(project) == ["Ours", "Ours again"]


def test_the_agents_words_in_another_project_are_left_out(project):
    talk(project.path, "Ours", user("Theirs", cwd=str(project.clone("other").path)), agent("Their plan"), "Back")
    assert messages(project)[1] == {"text": "Back", "after": ""}


def test_a_folder_that_was_deleted_before_any_run_is_named_in_the_heading(project, tmp_path):
    talk(project.path, "Here", id="a")
    talk(project.path / "lib", "Inside", id="b")
    talk(project.path, "Here too", user("Moved", cwd=str(tmp_path / "gone")), id="c")
    found = project.json("conversations")["conversations"]
    assert [it.get("deleted_folder") for it in found] == [None, "lib", str(tmp_path / "gone")]
    assert "claude-code, in the deleted folder lib (perhaps another project)\n" in project.run("conversations").stdout


def test_work_trees_share_their_conversations_and_the_place(project, tmp_path):
    project.git("worktree", "add", tmp_path / "tree")
    talk(project.path, "In main", id="a")
    talk(tmp_path / "tree", "In the tree", id="b")
    assert typed(project) == typed(Project(tmp_path / "tree")) == ["In main", "In the tree"]
    pillbox(tmp_path / "tree", "conversations", "--mark-read")
    assert typed(project) == []


@pytest.mark.parametrize(
    ("place", "was_seen", "expected"),
    [("shop/.claude/worktrees/a", False, ["Hello"]), ("tree", True, ["Hello"]), ("tree", False, [])],
)
def test_a_removed_work_tree_counts_if_it_was_inside_or_was_seen(place, was_seen, expected, project, tmp_path):
    project.git("worktree", "add", tmp_path / place)
    if was_seen:
        project.run("conversations")
    talk(tmp_path / place, "Hello")
    project.git("worktree", "remove", tmp_path / place)
    assert typed(project) == expected


def test_a_deleted_work_tree_counts_until_another_project_takes_its_place(project, tmp_path):
    project.git("worktree", "add", tmp_path / "tree")
    talk(tmp_path / "tree", "Hello")
    shutil.rmtree(tmp_path / "tree")
    assert typed(project) == ["Hello"]
    (tmp_path / "tree").mkdir()
    assert typed(project) == []
    git(tmp_path / "tree", "init")
    assert typed(project) == []


def test_a_project_in_a_monorepo_has_only_its_own_folder(project):
    for name in ("api", "web"):
        (project.path / name).mkdir()
        pillbox(project.path / name, "init")
        talk(project.path / name, f"In {name}", id=name)
    assert typed(Project(project.path / "api")) == ["In api"]
    assert typed(project) == ["In api", "In web"]


def test_it_needs_a_bottle_or_a_repository(tmp_path):
    talk(tmp_path, "Hello")
    assert "pillbox init" in pillbox(tmp_path, "conversations", code=1).stderr
    pillbox(tmp_path, "init")
    assert typed(Project(tmp_path)) == ["Hello"]
    shutil.rmtree(tmp_path / ".pillbox")
    git(tmp_path, "init")
    assert typed(Project(tmp_path)) == ["Hello"]

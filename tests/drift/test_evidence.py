import pytest

from pillbox.store.flags import explain
from tests.drift.shells import SHELLS, add_a_shell, change_another_function, edit, move, move_the_function, start


def explained(project, pill):
    with project.core.snapshot() as view:
        return explain(view, [view.read(pill.id)])[pill.path]


def changed_lines(evidence):
    return [line for line in evidence.diff.split("\n") if line[0] in "+-"]


def test_the_evidence_is_the_commits_and_the_diff_of_just_the_symbol(project):
    pill = start(project)
    assert explained(project, pill).evidence == []
    first = add_a_shell(project)
    change_another_function(project)
    second = add_a_shell(project, shell="elvish")
    edit(project, "def shells", "# A comment.\ndef shells")
    (evidence,) = explained(project, pill).evidence
    assert [(it.id, it.subject, it.author) for it in evidence.commits] == [
        (second, "Add elvish", "Test Author"),
        (first, "Add nu", "Test Author"),
    ]
    assert changed_lines(evidence) == [
        '-    return ["bash", "zsh", "fish"]',
        '+    return ["bash", "zsh", "fish", "elvish", "nu"]',
    ]
    assert "other_" not in evidence.diff


def test_a_commit_with_an_impossible_date_and_a_token_for_its_author_is_still_evidence(project):
    pill = start(project)
    add_a_shell(project)
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    author = f"--author={token} <test@example.com>"
    project.git("commit", "--quiet", "--amend", "--no-edit", "--date=@999999999999 +0000", author)
    (evidence,) = explained(project, pill).evidence
    (commit,) = evidence.commits
    assert (commit.subject, commit.date.year) == ("Add nu", 1970)
    assert token not in commit.author


def test_a_vanished_symbol_comes_first_with_the_commit_that_removed_it(project):
    pill = start(project, text="`other_5` and `shells`.")
    change_another_function(project)
    commit = edit(project, SHELLS, "")
    gone, changed = explained(project, pill).evidence
    assert (gone.drift.symbol, gone.drift.change, changed.drift.symbol) == ("shells", "gone", "other_5")
    assert ([it.id for it in gone.commits], "-def shells():" in gone.diff) == ([commit], True)


@pytest.mark.parametrize("moved", ["file", "function"])
@pytest.mark.parametrize("is_confirmed", [False, True])
def test_the_evidence_follows_moved_code_and_does_not_blame_the_move(project, moved, is_confirmed):
    pill = start(project)
    if moved == "file":
        move(project, "src/a.py", "src/b.py")
    else:
        move_the_function(project)
    if is_confirmed:
        project.bottle.confirm([pill.id])
        project.commit()
    commit = add_a_shell(project, "src/b.py")
    (evidence,) = explained(project, pill).evidence
    assert ([it.id for it in evidence.commits], len(changed_lines(evidence))) == ([commit], 2)


def test_the_evidence_has_no_credentials(project):
    pill = start(project)
    token = "ghp_" + "aB3dE6gH9" * 4
    edit(project, '"fish"', f'"{token}"', message=f"Use {token}")
    (evidence,) = explained(project, pill).evidence
    assert (len(evidence.commits), len(changed_lines(evidence)), token in repr(evidence)) == (1, 2, False)


def test_uncommitted_changes_are_noted_only_for_what_the_pill_names(project):
    pill = start(project, files=["src/a.py", "src"])
    path = project.write("src/a.py", project.text("src/a.py").replace("value * 5", "value"))
    assert explained(project, pill).uncommitted == []
    project.write("src/a.py", project.text("src/a.py").replace("zsh", "ksh"))
    found = explained(project, pill)
    assert ([(it.symbol, it.change) for it in found.uncommitted], found.evidence) == ([("shells", "changed")], [])
    path.unlink()
    assert [(it.path, it.change) for it in explained(project, pill).uncommitted] == [("src/a.py", "gone")]


def test_a_shallow_clone_has_a_doubt_in_place_of_evidence(project):
    pill = start(project)
    found = explained(project.clone("shallow", "--depth=1"), pill)
    assert (found.evidence, "git fetch --unshallow" in found.doubt) == ([], True)


def test_of_a_long_definition_that_is_gone_only_the_start_is_shown(project):
    project.write("a.py", "def rate():\n" + "".join(f"    step_{number}()\n" for number in range(40)))
    pill = project.store("About `rate`", files=["a.py"])
    project.commit()
    project.write("a.py", "def other():\n    pass\n")
    project.commit()
    (evidence,) = explained(project, pill).evidence
    assert evidence.diff.startswith("-def rate():") and "step_20" not in evidence.diff and "more lines" in evidence.diff


def test_a_change_that_was_reverted_and_made_again_is_put_down_to_the_latest_commit(project):
    pill = start(project)
    first = add_a_shell(project)
    assert [commit.id for commit in explained(project, pill).evidence[0].commits] == [first]
    project.git("revert", "--no-edit", first)
    again = add_a_shell(project)
    assert explained(project, pill).evidence[0].commits[0].id == again

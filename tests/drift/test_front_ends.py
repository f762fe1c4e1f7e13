"""What people and agents are shown of a flag."""

import json
import os

import pytest

from pillbox.recall.hook import answer
from tests.project import listed

CODE = """\
def shells():
    return ["bash", "zsh", "fish"]


def other():
    return 1
"""
FOURTH = CODE.replace('"fish"', '"fish", "nu"')


@pytest.fixture
def pill(project):
    project.write("a.py", CODE)
    stored = project.store("Exactly three shells", "`shells` lists them.", files=["a.py"])
    project.commit()
    return stored


def commit(project, code, subject="Add nushell"):
    project.write("a.py", code)
    project.git("commit", "--quiet", "--all", "--message", subject)


def after_edit(project, file="a.py"):
    payload = {
        "hook_event_name": "PostToolUse",
        "session_id": "one",
        "cwd": str(project.path),
        "tool_name": "Write",
        "tool_input": {"file_path": str(project.path / file)},
    }
    return hook(payload)


def hook(payload):
    printed = answer("claude-code", "", json.dumps(payload).encode(), os.environ)
    return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""


def test_show_and_review_give_the_symbol_its_commit_and_only_its_diff(project, pill):
    commit(project, FOURTH)
    commit(project, FOURTH.replace("return 1", "return 2"), "Change the other")
    assert "files changed: a.py (shells)" in project.run("search").stdout
    for command in (["pill", "show", pill.id], ["review"]):
        output = project.run(*command).stdout
        assert "Changed: shells in a.py" in output
        assert "Add nushell (" in output
        assert '    +    return ["bash", "zsh", "fish", "nu"]' in output
        assert "Change the other" not in output
        assert "return 2" not in output


def test_json_has_the_drift_of_a_pill(project, pill):
    commit(project, FOURTH)
    shown = json.loads(project.run("pill", "show", pill.id, "--json").stdout)
    assert shown["drift"] == [{"path": "a.py", "symbol": "shells", "change": "changed", "moved_to": None}]
    assert shown["files_changed"] == ["a.py"]


def test_a_vanished_symbol_comes_first_in_review(project, pill):
    vanished = project.store("One", "`other` returns one.", files=["a.py"])
    project.commit()
    commit(project, FOURTH.partition("def other")[0])
    assert listed(project.run("review").stdout) == [vanished.id, pill.id]
    assert "symbols gone: a.py (other)" in project.run("search").stdout


def test_show_notes_uncommitted_changes(project, pill):
    project.write("a.py", FOURTH)
    assert "not committed yet: a.py (shells)" in project.run("pill", "show", pill.id).stdout


def test_a_shallow_clone_flags_the_pill_but_needs_a_base_for_the_gate(project, pill):
    commit(project, FOURTH)
    shallow = project.clone("shallow", "--depth=1")
    assert "files changed: a.py (shells)" in shallow.run("search").stdout
    assert "git fetch --unshallow" in shallow.run("review").stdout
    assert "`--base`" in shallow.run("check", "--drift", code=1).stderr


def test_a_branch_that_only_adds_comments_affects_no_pill(project, pill):
    project.git("switch", "--quiet", "--create", "feature")
    commit(project, CODE.replace("    return [", "    # Sorted by age.\n    return ["))
    assert pill.id not in project.run("diff").stdout
    assert project.run("check", "--drift").stdout == "No problems.\n"


def test_check_drift_fails_a_branch_until_it_confirms(project, pill):
    project.git("switch", "--quiet", "--create", "feature")
    commit(project, FOURTH)
    assert "```diff" in project.run("diff").stdout
    assert project.run("check").stdout == "No problems.\n"
    failed = project.run("check", "--drift", code=1)
    assert f"pillbox pill confirm {pill.id}" in failed.stdout
    project.run("pill", "confirm", pill.id)
    project.commit()
    assert project.run("check", "--drift").stdout == "No problems.\n"
    assert "Existing pills" not in project.run("diff").stdout


def test_a_flag_from_before_the_branch_does_not_fail_it(project, pill):
    commit(project, FOURTH)
    project.git("switch", "--quiet", "--create", "feature")
    commit(project, FOURTH.replace("return 1", "return 2"))
    assert project.run("check", "--drift").stdout == "No problems.\n"


def test_a_moved_file_is_shown_checked_and_recalled_at_its_new_path(project, pill):
    project.run("search")
    project.git("mv", "a.py", "b.py")
    project.commit()
    read = {"tool_name": "Read", "tool_input": {"file_path": str(project.path / "b.py")}}
    said = hook({"hook_event_name": "PostToolUse", "session_id": "one", "cwd": str(project.path), **read})
    assert f"[{pill.id}] Exactly three shells · moved: a.py to b.py" in said
    assert project.run("check", "--strict").stdout == "No problems.\n"
    assert project.run("review").stdout == "Nothing to review.\n"


def test_the_hook_says_once_that_an_edit_changed_a_named_symbol(project, pill):
    project.write("a.py", CODE.replace("return 1", "return 2"))
    assert "You have changed" not in after_edit(project)
    project.write("a.py", FOURTH)
    said = after_edit(project)
    assert ("You have changed shells." in said, listed(said)) == (True, [pill.id])
    assert after_edit(project) == ""


def test_code_that_moved_before_the_branch_is_still_guarded(project, pill):
    project.git("mv", "a.py", "b.py")
    project.commit()
    project.run("search")
    project.git("switch", "--quiet", "--create", "feature")
    project.write("b.py", FOURTH)
    assert "You have changed shells." in after_edit(project, "b.py")
    assert "not committed yet: b.py (shells)" in project.run("pill", "show", pill.id).stdout
    project.commit()
    assert pill.id in project.run("check", "--drift", code=1).stdout
    assert '-    return ["bash", "zsh", "fish"]' in project.run("diff").stdout


def test_check_drift_takes_another_base(project, pill):
    project.git("switch", "--quiet", "--create", "release")
    commit(project, FOURTH)
    project.git("switch", "--quiet", "--create", "feature")
    commit(project, FOURTH.replace("return 1", "return 2"))
    assert pill.id in project.run("check", "--drift", code=1).stdout
    assert project.run("check", "--drift", "--base", "release").stdout == "No problems.\n"


def test_a_pill_that_is_confirmed_after_a_rename_is_still_watched(project):
    long = CODE + "".join(f"\nX{number} = {number}" for number in range(20))
    project.write("a.py", long)
    stored = project.store("There are three", files=["a.py:2"])
    project.commit()
    commit(project, long.replace("shells", "known"))
    project.run("pill", "confirm", stored.id)
    project.commit()
    commit(project, long.replace("shells", "known").replace('"fish"', '"nu"'))
    assert project.bottle.read(stored.id).files_changed == ("a.py",)


def test_the_hook_does_not_ask_about_a_pill_that_was_just_confirmed(project, pill):
    project.write("a.py", FOURTH)
    project.run("pill", "confirm", pill.id)
    assert "You have changed" not in after_edit(project)


def test_citing_a_symbol_that_does_not_exist_is_pointed_out(project, pill):
    saved = project.bottle.store(project.work, "Slip", "", files=["a.py#shells", "a.py#shell"])
    assert saved.missing_files == ("a.py#shell",)

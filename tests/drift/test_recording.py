"""Who vouches for a pill, and for which code."""

import pytest

from tests.drift.limits import (
    FLAGGED,
    PATH,
    SOURCE,
    commit_returning,
    confirmation_files,
    flags,
    returns,
    settled,
    store,
    without_seen,
)
from tests.drift.shells import CHANGED, add_a_shell, drift, edit, start
from tests.project import Project, listed
from tests.recall.session import Session


@pytest.mark.parametrize("undo", ["restore .pillbox", "reset --hard", "stash"])
@pytest.mark.parametrize("revision", [{"content": "`shells` lists four."}, {"files": ["b.py"]}], ids=str)
def test_a_revision_that_git_undoes_leaves_the_old_pill_flagged(project, undo, revision):
    project.write("b.py", "")
    pill = start(project)
    add_a_shell(project)
    assert project.bottle.revise(pill.id, **revision).pill.drift == ()
    project.git(*undo.split())
    assert drift(project, pill) == CHANGED
    project.commit("With the leftover confirmation")
    assert drift(project, pill) == CHANGED


def test_correcting_only_the_files_leaves_a_pill_flagged_while_its_text_names_the_old_one(project):
    pill = start(project, text="The list is in a.py.")
    project.git("rm", "src/a.py")
    project.write("b.py", "SHELLS = 4\n")
    project.commit()
    assert project.bottle.revise(pill.id, files=["b.py"]).pill.files_gone == ("src/a.py",)
    project.commit()
    assert ("src/a.py", None, "gone", None) in drift(project, pill)
    assert project.bottle.revise(pill.id, content="The list is in b.py.").pill.symbols == ()
    project.commit()
    assert drift(project, pill) == []


def test_an_unchecked_revision_neither_clears_a_flag_nor_brings_back_an_old_one(project):
    pill = start(project)
    add_a_shell(project)
    project.core.revise(pill.id, content="`shells` lists just three.", checked=False)
    project.commit()
    assert drift(project, pill) == CHANGED
    project.bottle.confirm([pill.id])
    project.commit()
    project.core.revise(pill.id, content="`shells` lists only three.", checked=False)
    project.commit()
    assert drift(project, pill) == []


NOT_READING = {
    "closing": lambda project, pill: project.bottle.close_prescription(project.work, "Raised the limit."),
    "a new title": lambda project, pill: project.bottle.revise(pill.id, title="Retries"),
    "a title with a name": lambda project, pill: project.bottle.revise(pill.id, title="Retries, and `wait_1`"),
    "a pin": lambda project, pill: project.bottle.revise(pill.id, pinned=True),
    "a typo": lambda project, pill: project.core.revise(pill.id, content="`retry_limit` gives 3.", checked=False),
    "confirm both": lambda project, pill: project.core.confirm([pill.id], as_distinct=True),
    "one more file": lambda project, pill: project.bottle.revise(pill.id, files=[PATH, "README.md"]),
    "storing it again": lambda project, pill: store(project),
}


@pytest.mark.parametrize("act", NOT_READING)
@pytest.mark.parametrize("is_committed", [False, True])
def test_someone_who_has_not_read_the_code_does_not_vouch_for_it(project, act, is_committed):
    pill = settled(project)
    (commit_returning if is_committed else returns)(project, 9)
    NOT_READING[act](project, pill)
    project.commit()
    assert flags(project, pill) == FLAGGED


def test_fixing_a_typo_does_not_vouch_for_an_uncommitted_removal(project):
    pill = settled(project)
    project.write(PATH, SOURCE.format(9).replace("retry_limit", "limit"))
    NOT_READING["a typo"](project, pill)
    project.commit()
    assert flags(project, pill) == [(PATH, "retry_limit", "gone", None)]


def test_fixing_a_typo_in_a_shallow_clone_does_not_settle_what_was_unknown(project):
    returns(project, 3)
    pill = without_seen(project, store(project))
    project.commit()
    commit_returning(project, 9)
    clone = project.clone("clone", "--depth=1")
    NOT_READING["a typo"](clone, pill)
    clone.git("fetch", "--quiet", "--unshallow")
    assert flags(clone, pill) == FLAGGED


def test_new_content_vouches_for_the_present_code_and_no_longer_for_the_old(project):
    pill = settled(project)
    commit_returning(project, 9)
    assert project.bottle.revise(pill.id, content="`retry_limit` returns 9.").pill.drift == ()
    commit_returning(project, 3)
    assert (flags(project, pill), confirmation_files(project)) == (FLAGGED, [])


@pytest.mark.parametrize("rest", [None, "LEFT = 1\n"])
def test_new_content_keeps_watching_code_that_has_moved(project, rest):
    pill = settled(project)
    project.git("mv", PATH, "src/new.py")
    if rest:
        project.write(PATH, rest)
    project.commit()
    commit_returning(project, 9, "src/new.py")
    revised = project.bottle.revise(pill.id, content="`retry_limit` returns 9.").pill
    assert [it.change for it in revised.drift] == ["moved"]
    commit_returning(project, 5, "src/new.py")
    assert flags(project, pill) == [(PATH, "retry_limit", "changed", "src/new.py")]


@pytest.mark.parametrize("way", ["a new title", "a confirmed edit of its file"])
def test_a_function_that_a_pill_comes_to_name_is_watched(project, way):
    pill = settled(project)
    if way == "a new title":
        project.bottle.revise(pill.id, title="`wait_4` is the longest")
    else:
        project.write(pill.path, project.text(pill.path) + "`wait_4` is the longest.\n")
        project.bottle.confirm([pill.id])
    edit(project, "return 40", "return 1", PATH)
    assert flags(project, pill) == [(PATH, "wait_4", "changed", None)]


@pytest.mark.parametrize("value", [3, 9])
@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("text", ["`retry_limit` returns 3.", "It gives up after three."])
def test_a_corrected_citation_leaves_a_pill_as_sound_as_it_was(project, value, is_committed, text):
    returns(project, 3)
    pill = project.store("Calls are retried", text, files=[f"{PATH}#retry_limit"])
    project.commit()
    project.git("mv", PATH, "src/new.py")
    (commit_returning if is_committed else returns)(project, value, "src/new.py")
    project.bottle.revise(pill.id, files=["src/new.py"])
    project.commit()
    assert flags(project, pill) == ([("src/new.py", "retry_limit", "changed", None)] if value == 9 else [])


@pytest.mark.parametrize("before", [None, 3, 9])
@pytest.mark.parametrize(
    ("cited", "text"), [(PATH, "`retry_limit` is low."), ("src", "`retry_limit`"), ("src", "A few times.")]
)
def test_the_hook_asks_once_about_an_uncommitted_pill_and_confirming_edits_it(project, before, cited, text):
    if before:
        commit_returning(project, before)
    returns(project, 3)
    pill, session = project.store("Calls are retried", text, files=[cited]), Session(project.path)
    assert "You have changed" not in session.edit(PATH)
    returns(project, 9)
    said = session.edit(PATH)
    assert ("You have changed" in said, listed(said)) == (True, [pill.id])
    assert session.edit(PATH) == ""
    project.run("pill", "confirm", pill.id)
    project.commit()
    assert (flags(project, pill), confirmation_files(project)) == ([], [])
    commit_returning(project, 3)
    assert project.bottle.read(pill.id).files_changed == (cited,)


def test_the_hook_asks_once_about_a_pill_that_is_only_a_title(project):
    returns(project, 3)
    project.store("`retry_limit` is low", "", files=[PATH])
    session = Session(project.path)
    returns(project, 9)
    assert "You have changed" in session.edit(PATH)
    assert session.edit(PATH) == ""


def test_a_rule_is_not_flagged_when_someone_obeys_it(project):
    project.write("CHANGES.rst", "One\n")
    pill = project.store("Note each change", files=["CHANGES.rst"], watch=False)
    project.commit()
    project.write("CHANGES.rst", "One\nTwo\n")
    assert "You have changed" not in Session(project.path).edit("CHANGES.rst")
    project.commit()
    assert (pill.seen, flags(project, pill)) == ((), [])


@pytest.mark.parametrize("watched_at_first", [True, False])
def test_watching_a_pill_again_shows_what_changed_meanwhile(project, watched_at_first):
    pill = settled(project, watch=watched_at_first)
    project.bottle.revise(pill.id, watch=False)
    commit_returning(project, 9)
    assert flags(project, pill) == []
    project.bottle.revise(pill.id, watch=True)
    assert flags(project, pill) == FLAGGED


def test_export_and_import_keep_what_a_pill_and_a_confirmation_saw(project, tmp_path):
    pill = settled(project, files=[f"{PATH}:2"])
    project.bottle.confirm([pill.id])
    (confirmation,) = (path.relative_to(project.path) for path in confirmation_files(project))
    assert (bool(pill.symbols), bool(pill.seen), "# seen" in project.text(confirmation)) == (True, True, True)
    (tmp_path / "export.jsonl").write_text(project.run("export").stdout)
    with Project.create(tmp_path / "other") as other:
        other.run("import", tmp_path / "export.jsonl")
        for path in (pill.path, confirmation):
            assert other.text(path) == project.text(path)


@pytest.mark.parametrize("act", ["confirm", "new content"])
@pytest.mark.parametrize("value", [3, "1 + 2"])
@pytest.mark.parametrize("rest", [None, "LEFT = 1\n"])
def test_a_reader_vouches_for_code_whose_move_is_not_committed_yet(project, act, value, rest):
    pill = settled(project)
    project.git("mv", PATH, "src/new.py")
    returns(project, value, "src/new.py")
    if rest:
        project.write(PATH, rest)
    if act == "confirm":
        project.bottle.confirm([pill.id])
    else:
        project.bottle.revise(pill.id, content="`retry_limit` gives 3.")
    assert flags(project, pill) == []
    project.commit()
    assert [it.change for it in project.bottle.read(pill.id).drift] == ["moved"]
    project.git("rm", "src/new.py")
    project.commit()
    assert [it.change for it in project.bottle.read(pill.id).drift] == ["gone"]


@pytest.mark.parametrize("text", ["It gives up after three.", "`retry_limit` is below `wait_4`."])
def test_flagged_code_that_a_narrower_citation_leaves_out_is_watched_until_the_pill_is_confirmed(project, text):
    returns(project, 3)
    pill = project.store("Calls are retried", text, files=[PATH])
    project.commit()
    edit(project, "return 40", "return 41", PATH)
    assert project.bottle.revise(pill.id, files=[f"{PATH}#retry_limit"]).pill.files_changed == (PATH,)
    project.bottle.confirm([pill.id])
    assert f"Watches retry_limit in {PATH}." in project.run("pill", "show", pill.id).stdout
    edit(project, "return 41", "return 42", PATH)
    assert flags(project, pill) == []
    commit_returning(project, 9)
    assert flags(project, pill) == FLAGGED


def test_a_path_that_is_only_in_before_edits_is_not_watched(project):
    pill = settled(project, files=[], before_edits=[PATH])
    project.bottle.confirm([pill.id])
    commit_returning(project, 9)
    assert (pill.seen, flags(project, pill)) == ((), [])

import pytest

from pillbox import Bottle
from pillbox.drift import code
from tests.drift.shells import (
    CHANGED,
    OTHERS,
    SHELLS,
    about_shells,
    add_a_shell,
    change_another_function,
    drift,
    edit,
    move,
    start,
)
from tests.project import Project

WAYS = ["merge", "squash", "rebase"]


def branch_off(project):
    project.write("src/a.py", SHELLS + OTHERS)
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")


def land(project, way):
    if way == "rebase":
        project.git("rebase", "--quiet", "main", "feature")
        project.git("switch", "--quiet", "--force-create", "main")
    else:
        project.git("merge", "--squash" if way == "squash" else "--no-ff", "--no-commit", "feature")
        project.commit()
    project.git("branch", "--delete", "--force", "feature")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("summary", [None, "Done"])
@pytest.mark.parametrize("upstream", ["the symbol", "another symbol"])
def test_a_landed_pill_is_flagged_only_if_main_changed_its_symbol_meanwhile(project, way, summary, upstream):
    branch_off(project)
    pill = about_shells(project)
    project.commit()
    project.bottle.close_prescription(project.work, summary)
    project.commit()
    project.git("switch", "--quiet", "main")
    (add_a_shell if upstream == "the symbol" else change_another_function)(project)
    land(project, way)
    assert drift(project, pill) == (CHANGED if upstream == "the symbol" else [])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("own_change", ["before the pill", "with the pill", "before the summary"])
def test_a_branchs_own_changes_do_not_flag_its_pill(project, way, own_change):
    branch_off(project)
    if own_change == "before the pill":
        add_a_shell(project)
    pill = about_shells(project)
    if own_change == "before the summary":
        project.commit()
    if own_change != "before the pill":
        add_a_shell(project)
    project.bottle.close_prescription(project.work, "Done")
    project.commit()
    project.git("switch", "--quiet", "main")
    change_another_function(project)
    land(project, way)
    assert drift(project, pill) == []


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("upstream", ["the symbol", "another symbol"])
def test_a_cited_folder_is_judged_alike_however_the_branch_lands(project, way, upstream):
    branch_off(project)
    pill = about_shells(project, ["src"])
    project.commit()
    project.git("switch", "--quiet", "main")
    (add_a_shell if upstream == "the symbol" else change_another_function)(project)
    land(project, way)
    assert drift(project, pill) == ([("src", None, "changed", None)] if upstream == "the symbol" else [])


@pytest.mark.parametrize("way", WAYS)
def test_a_confirmation_on_a_branch_does_not_vouch_for_what_main_changed_meanwhile(project, way):
    pill = start(project)
    add_a_shell(project)
    project.git("switch", "--quiet", "--create", "feature")
    project.bottle.confirm([pill.id])
    project.commit()
    project.git("switch", "--quiet", "main")
    add_a_shell(project, shell="elvish")
    land(project, way)
    assert drift(project, pill) == CHANGED
    project.bottle.confirm([pill.id])
    project.commit()
    assert drift(project, pill) == []


def test_a_shallow_clone_says_that_drift_is_unknown_until_it_is_deepened(project):
    pill = start(project)
    add_a_shell(project)
    shallow = project.clone("shallow", "--depth=1")
    assert [each.change for each in shallow.bottle.read(pill.id).drift] == ["unknown"]
    assert "drift_unknown" in shallow.run("review", "--json").stdout
    assert "git fetch --unshallow" in shallow.run("review").stdout
    shallow.git("fetch", "--quiet", "--unshallow")
    assert drift(shallow, pill) == CHANGED


def test_a_shallow_clone_knows_the_drift_since_its_own_confirmation(project):
    pill = start(project)
    shallow = project.clone("shallow", "--depth=1")
    assert shallow.bottle.confirm([pill.id])[0].drift == ()
    shallow.commit()
    assert shallow.bottle.read(pill.id).drift == ()
    add_a_shell(shallow)
    assert shallow.bottle.read(pill.id).files_changed == ("src/a.py",)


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


@pytest.mark.parametrize("is_changed", [False, True])
def test_citing_the_new_place_of_moved_code_keeps_the_pill_as_fresh_as_it_was(project, is_changed):
    pill = start(project)
    move(project, "src/a.py", "src/b.py")
    if is_changed:
        add_a_shell(project, "src/b.py")
    project.bottle.revise(pill.id, files=["src/b.py"])
    project.commit()
    assert bool(drift(project, pill)) == is_changed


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


def test_comments_and_other_functions_flag_nothing(project):
    named = start(project)
    unnamed = project.store("About the whole file", "It is small.", files=["src/a.py"])
    project.commit()
    edit(project, "    return [", "    # In no order.\n    return [")
    assert (drift(project, named), drift(project, unnamed)) == ([], [])
    change_another_function(project)
    assert (drift(project, named), drift(project, unnamed)) == ([], [("src/a.py", None, "changed", None)])


@pytest.mark.parametrize("citation", ["src/a.py:3", "src/a.py#L2-3", "src/a.py::shells", "a.py#shells"])
def test_a_cited_line_or_name_drifts_by_its_symbol(project, citation):
    pill = start(project, files=[citation], text="There are three.")
    assert (pill.files, pill.symbols) == (("src/a.py",), ("src/a.py#shells",))
    edit(project, "def shells", "import os\n\n\n\ndef shells")
    change_another_function(project)
    assert drift(project, pill) == []
    add_a_shell(project)
    assert drift(project, pill) == CHANGED


@pytest.mark.parametrize("stored", ["src/a.py#shells", "src/a.py::shells", "src/*.py", "**/*.py", "src"])
def test_a_folder_and_the_citations_that_release_1_stored_as_they_came_drift_too(project, stored):
    project.write("src/a.py", SHELLS + OTHERS)
    pill = about_shells(project)
    project.write(pill.path, project.text(pill.path).replace("src/a.py", f'"{stored}"'))
    project.commit()
    assert project.bottle.read(pill.id).files == (stored,)
    change_another_function(project)
    assert drift(project, pill) == []
    add_a_shell(project)
    assert project.bottle.read(pill.id).files_changed == (stored,)


def test_a_binary_file_drifts_with_any_byte(project):
    project.write("logo.png", b"\x89PNG\0\xff\xfe IHDR\n one")
    pill = project.store("The logo", "Its `IHDR` says 16 pixels.", files=["logo.png"])
    project.commit()
    project.write("logo.png", b"\x89PNG\0\xff\xfd IHDR\n one")
    project.commit()
    assert drift(project, pill) == [("logo.png", None, "changed", None)]


def test_a_bottle_below_the_repositorys_root_follows_moves_and_squashes(project):
    project.write("api/src/a.py", SHELLS + OTHERS)
    Bottle.create(project.path / "api").close()
    inner = project.enter_context(Project(project.path / "api"))
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    pill = about_shells(inner)
    project.commit()
    project.git("switch", "--quiet", "main")
    inner.write("b.py", SHELLS)
    edit(inner, SHELLS, "")
    move(inner, "b.py", "c.py")
    land(project, "squash")
    assert [(each.change, each.moved_to) for each in inner.bottle.read(pill.id).drift] == [("moved", "c.py")]
    add_a_shell(inner, "c.py")
    assert (inner.bottle.read(pill.id).files_changed, inner.titles(files=["c.py"])) == (("src/a.py",), [pill.title])


def test_a_new_commit_parses_only_the_files_that_it_touched(project, monkeypatch):
    project.write("src/b.py", SHELLS + "\nB = 1\n")
    start(project)
    project.store("About b", "`shells` again.", files=["src/b.py"])
    project.commit()
    add_a_shell(project, "src/b.py")
    project.bottle.search()
    parsed, parse = [], code.parse
    monkeypatch.setattr(code, "_outlines", {})
    monkeypatch.setattr(code, "parse", lambda path, source: parsed.append(path) or parse(path, source))
    add_a_shell(project)
    assert [hit.pill.files_changed for hit in project.bottle.search().hits] == [("src/b.py",), ("src/a.py",)]
    assert set(parsed) == {"src/a.py"}


def test_export_and_import_keep_symbols_baselines_and_what_a_confirmation_saw(project, tmp_path):
    branch_off(project)
    pill = about_shells(project, ["src/a.py:3"])
    project.commit()
    project.bottle.confirm([pill.id])
    (confirmation,) = (path.relative_to(project.path) for path in project.path.glob(".pillbox/**/_confirmed-*"))
    assert (bool(pill.symbols), bool(pill.baseline), "# saw" in project.text(confirmation)) == (True, True, True)
    (tmp_path / "export.jsonl").write_text(project.run("export").stdout)
    with Project.create(tmp_path / "other") as other:
        other.run("import", tmp_path / "export.jsonl")
        for path in (pill.path, confirmation):
            assert other.text(path) == project.text(path)

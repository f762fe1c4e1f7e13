"""Whatever git does to its commits, a pill is judged by the code that was seen."""

import pytest

from pillbox import Bottle
from pillbox.drift import fingerprints
from tests.drift.limits import (
    FLAGGED,
    PATH,
    commit_returning,
    confirmation_files,
    flags,
    returns,
    settled,
    store,
    without_seen,
)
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


@pytest.mark.parametrize("way", WAYS)
def test_a_branchs_own_changes_do_not_flag_the_pill_that_saw_them(project, way):
    branch_off(project)
    add_a_shell(project)
    pill = about_shells(project)
    project.commit()
    project.git("switch", "--quiet", "main")
    change_another_function(project)
    land(project, way)
    assert drift(project, pill) == []


@pytest.mark.parametrize("pull", ["--rebase", "--ff-only"])
def test_a_pull_that_brings_the_change_flags_a_pill_stored_on_main(project, pull):
    commit_returning(project, 3)
    mine = project.clone("mine")
    pill = store(mine)
    if pull == "--rebase":
        mine.commit()
    commit_returning(project, 9)
    mine.git("pull", "--quiet", pull)
    assert flags(mine, pill) == FLAGGED
    mine.commit()
    assert flags(mine, pill) == FLAGGED


@pytest.mark.parametrize("command", ["merge --squash", "cherry-pick --no-commit"])
def test_a_pill_that_is_brought_onto_a_branch_with_other_code_is_flagged(project, command):
    commit_returning(project, 3)
    project.git("switch", "--quiet", "--create", "feature")
    pill = store(project)
    project.commit()
    project.git("switch", "--quiet", "--create", "develop", "main")
    commit_returning(project, 9)
    project.git(*command.split(), "feature")
    project.commit()
    assert flags(project, pill) == FLAGGED


@pytest.mark.parametrize("way", ["amend", "squash"])
def test_a_review_fix_that_is_folded_into_the_pills_commit_flags_it(project, way):
    project.git("switch", "--quiet", "--create", "feature")
    pill = settled(project)
    returns(project, 9)
    project.git("commit", "--all", "--message=Fix", *(["--amend"] if way == "amend" else []))
    project.git("switch", "--quiet", "main")
    land(project, "squash")
    assert flags(project, pill) == FLAGGED


@pytest.mark.parametrize("way", ["rebase", "squash", "committed later"])
def test_a_confirmation_that_lands_after_the_change_does_not_vouch_for_it(project, way):
    pill = settled(project)
    commit_returning(project, "1 + 2")
    project.git("switch", "--quiet", "--create", "feature")
    assert project.bottle.confirm([pill.id])[0].drift == ()
    if way != "committed later":
        project.commit()
    project.git("switch", "--quiet", "main")
    returns(project, 9)
    project.git("commit", "--all", "--message=Return 9")
    land(project, "merge" if way == "committed later" else way)
    assert (flags(project, pill), len(confirmation_files(project))) == (FLAGGED, 1)


@pytest.mark.parametrize("value", [3, 9])
@pytest.mark.parametrize("has_seen", [True, False])
def test_renaming_the_package_around_a_bottle_changes_no_verdict(project, value, has_seen):
    (project.path / "api").mkdir()
    Bottle.create(project.path / "api").close()
    with Project(project.path / "api") as package:
        returns(package, 3)
        pill = store(package) if has_seen else without_seen(package, store(package))
        package.commit()
        commit_returning(package, value)
    move(project, "api", "service")
    move(project, "service", "backend")
    with Project(project.path / "backend") as package:
        assert flags(package, pill) == (FLAGGED if value == 9 else [])


@pytest.mark.parametrize("has_seen", [True, False])
def test_code_in_a_submodule_is_watched(project, tmp_path, has_seen):
    with Project.create(tmp_path / "library") as library:
        commit_returning(library, 3)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "vendor/lib")
    cited = f"vendor/lib/{PATH}"
    pill = store(project, [cited]) if has_seen else without_seen(project, store(project, [cited]))
    project.commit()
    assert flags(project, pill) == []
    commit_returning(Project(project.path / "vendor/lib"), 9)
    project.commit()
    assert flags(project, pill) == [(cited, "retry_limit" if has_seen else None, "changed", None)]
    assert flags(project.clone("plain"), pill) == [(cited, None, "unknown" if has_seen else "changed", None)]


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_a_shallow_or_partial_clone_gives_the_same_verdicts(project, option):
    project.git("config", "uploadpack.allowFilter", "true")
    project.write("src/a.py", SHELLS + OTHERS)
    moved, sound, gone = (about_shells(project, text=f"`{name}` is pure.") for name in ("shells", "other_1", "other_2"))
    changed = settled(project)
    project.write("src/b.py", SHELLS)
    project.write("src/a.py", OTHERS.replace("other_2", "another"))
    commit_returning(project, 9)
    clone = project.clone("clone", option)
    assert [flags(clone, pill) for pill in (changed, sound, moved, gone)] == [
        FLAGGED,
        [],
        [("src/a.py", "shells", "moved", "src/b.py")],
        [("src/a.py", "other_2", "gone", None)],
    ]


def test_the_gate_works_in_a_shallow_clone_that_has_the_base(project):
    pill = settled(project)
    project.git("switch", "--quiet", "--create", "feature")
    commit_returning(project, 9)
    clone = project.clone("clone", "--depth=1", "--no-single-branch")
    assert pill.id in clone.run("check", "--drift", "--base", "origin/main", code=1).output
    clone.run("pill", "confirm", pill.id)
    clone.commit()
    clone.run("check", "--drift", "--base", "origin/main")


@pytest.mark.parametrize("before", [None, 1])
@pytest.mark.parametrize("files", [[PATH], ["src"]])
def test_a_pill_that_is_committed_before_its_code_is_not_flagged(project, before, files):
    if before:
        commit_returning(project, before)
    returns(project, 3)
    pills = store(project, files), project.store("All of it is small", files=files)
    project.git("add", ".pillbox")
    project.git("commit", "--message=Only the pills")
    assert [flags(project, pill) for pill in pills] == [[], []]
    returns(project, 9)
    assert [[it.change for it in project.bottle.read(pill.id).drift] for pill in pills] == [["changed"]] * 2
    commit_returning(project, 3)
    assert [flags(project, pill) for pill in pills] == [[], []]


@pytest.mark.parametrize("cited", [PATH, "src"])
def test_a_pill_is_flagged_once_the_uncommitted_code_that_it_saw_is_thrown_away(project, cited):
    commit_returning(project, 9)
    returns(project, 3)
    pill = project.store("Calls are tried three times", files=[cited])
    project.git("restore", "src")
    assert project.bottle.read(pill.id).files_changed == (cited,)


def test_a_pill_about_a_file_whose_rename_is_not_committed_has_not_moved(project):
    commit_returning(project, 3)
    project.git("mv", PATH, "src/new.py")
    assert flags(project, store(project, ["src/new.py"])) == []


def test_a_new_commit_parses_only_the_files_that_it_touched(project, monkeypatch):
    project.write("src/b.py", SHELLS + "\nB = 1\n")
    start(project)
    project.store("About b", "`shells` again.", files=["src/b.py"])
    project.commit()
    add_a_shell(project, "src/b.py")
    project.bottle.search()
    parsed, outline_of = [], fingerprints.outline_of
    monkeypatch.setattr(fingerprints, "outline_of", lambda file: parsed.append(file.path) or outline_of(file))
    add_a_shell(project)
    assert [hit.pill.files_changed for hit in project.bottle.search().hits] == [("src/b.py",), ("src/a.py",)]
    assert set(parsed) == {"src/a.py"}


def test_a_submodule_is_judged_once_it_is_checked_out_and_nobody_vouches_for_it_before(project, tmp_path):
    with Project.create(tmp_path / "library") as library:
        commit_returning(library, 3)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    cited = f"lib/{PATH}"
    pill = store(project, [cited])
    project.commit()
    clone = project.clone("plain")
    clone.bottle.confirm([pill.id])
    assert flags(clone, pill) == [(cited, None, "unknown", None)]
    clone.git("-c", "protocol.file.allow=always", "submodule", "update", "--init")
    assert flags(clone, pill) == []
    returns(clone, 9, cited)
    assert flags(clone, pill) == [(cited, "retry_limit", "changed", None)]
    (clone.path / cited).unlink()
    assert flags(clone, pill) == [(cited, None, "gone", None)]

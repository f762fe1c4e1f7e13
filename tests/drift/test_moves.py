import pytest

from tests.drift.shells import (
    OTHERS,
    SHELLS,
    about_shells,
    add_a_shell,
    change_another_function,
    drift,
    edit,
    move,
    move_the_function,
    start,
)


def is_found_by(project, path):
    return project.titles(files=[path]) == ["Three kinds"]


def test_a_moved_file_is_followed_twice_and_flagged_only_once_it_changes(project):
    pill = start(project)
    for old, new in (("src/a.py", "src/b.py"), ("src/b.py", "c.py")):
        move(project, old, new)
        assert drift(project, pill) == [("src/a.py", None, "moved", new)]
        assert is_found_by(project, new)
    read = project.bottle.read(pill.id)
    assert (read.files_changed, read.files_gone, is_found_by(project, "src/b.py")) == ((), (), False)
    add_a_shell(project, "c.py")
    assert drift(project, pill) == [("src/a.py", "shells", "changed", "c.py")]
    assert is_found_by(project, "c.py")


def test_a_file_that_changes_as_it_moves_is_flagged_in_its_new_place(project):
    pill = start(project)
    project.git("mv", "src/a.py", "b.py")
    add_a_shell(project, "b.py")
    assert drift(project, pill) == [("src/a.py", "shells", "changed", "b.py")]


@pytest.mark.parametrize("cited", ["src/a.py", "src"])
def test_a_moved_folder_is_followed_twice(project, cited):
    pill = start(project, files=[cited])
    for old, new in (("src", "lib"), ("lib", "app")):
        move(project, old, new)
        assert drift(project, pill) == [(cited, None, "moved", cited.replace("src", new))]
        assert is_found_by(project, f"{new}/a.py")
    add_a_shell(project, "app/a.py")
    assert project.bottle.read(pill.id).files_changed == (cited,)


def test_moves_that_undo_each_other_between_two_calls_are_followed(project):
    pill = start(project)
    move(project, "src/a.py", "src/b.py")
    assert drift(project, pill) == [("src/a.py", None, "moved", "src/b.py")]
    move(project, "src/b.py", "src/a.py")
    move(project, "src/a.py", "src/c.py")
    assert drift(project, pill) == [("src/a.py", None, "moved", "src/c.py")]


def test_a_file_that_is_moved_back_is_fresh_and_one_that_is_then_deleted_is_gone(project):
    pill = start(project)
    move(project, "src/a.py", "src/b.py")
    assert is_found_by(project, "src/b.py")
    move(project, "src/b.py", "src/a.py")
    assert (drift(project, pill), is_found_by(project, "src/b.py")) == ([], False)
    move(project, "src/a.py", "src/c.py")
    assert is_found_by(project, "src/c.py")
    project.git("rm", "src/c.py")
    project.commit()
    assert drift(project, pill) == [("src/a.py", None, "gone", None)]
    assert project.bottle.read(pill.id).files_gone == ("src/a.py",)


@pytest.mark.parametrize("old_file", ["kept", "deleted"])
def test_a_function_is_followed_to_another_file_and_on_from_there(project, old_file):
    pill = start(project)
    project.write("src/b.py", SHELLS)
    project.write("src/a.py", OTHERS)
    if old_file == "deleted":
        (project.path / "src/a.py").unlink()
    project.commit()
    assert drift(project, pill) == [("src/a.py", "shells", "moved", "src/b.py")]
    assert (is_found_by(project, "src/b.py"), project.bottle.read(pill.id).files_gone) == (True, ())
    move_the_function(project, "src/c.py", "src/b.py")
    assert drift(project, pill) == [("src/a.py", "shells", "moved", "src/c.py")]
    assert is_found_by(project, "src/c.py")
    add_a_shell(project, "src/c.py")
    assert drift(project, pill) == [("src/a.py", "shells", "changed", "src/c.py")]


def test_a_file_is_still_watched_for_the_symbols_that_stayed_in_it(project):
    pill = start(project, text="`shells` and `other_5`.")
    move_the_function(project)
    project.bottle.confirm([pill.id])
    project.commit()
    project.git("rm", "src/a.py")
    project.commit()
    assert drift(project, pill) == [("src/a.py", None, "gone", None), ("src/a.py", "shells", "moved", "src/b.py")]


def test_a_namesake_that_was_there_all_along_is_not_where_a_function_went(project):
    project.write("src/b.py", "def shells():\n    return 1\n")
    pill = start(project)
    edit(project, SHELLS, "")
    assert drift(project, pill) == [("src/a.py", "shells", "gone", None)]
    read = project.bottle.read(pill.id)
    assert (read.files_changed, read.files_gone) == (("src/a.py",), ())


@pytest.mark.parametrize("moved", ["file", "function"])
def test_what_moved_before_a_confirmation_is_still_watched(project, moved):
    pill = start(project)
    if moved == "file":
        move(project, "src/a.py", "src/b.py")
    else:
        move_the_function(project)
    add_a_shell(project, "src/b.py")
    project.bottle.confirm([pill.id])
    followed = [("src/a.py", "shells" if moved == "function" else None, "moved", "src/b.py")]
    assert (drift(project, pill), is_found_by(project, "src/b.py")) == (followed, True)
    project.commit()
    change_another_function(project, "src/b.py" if moved == "file" else "src/a.py")
    assert (drift(project, pill), is_found_by(project, "src/b.py")) == (followed, True)
    add_a_shell(project, "src/b.py", "elvish")
    assert drift(project, pill) == [("src/a.py", "shells", "changed", "src/b.py")]
    project.git("rm", "src/b.py")
    project.commit()
    assert [change for _, _, change, _ in drift(project, pill)] == ["gone"]


@pytest.mark.parametrize("way", ["--no-ff", "--squash"])
def test_a_pill_that_lands_after_its_file_moved_is_found_by_the_new_path(project, way):
    project.write("src/a.py", SHELLS + OTHERS)
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    pill = about_shells(project)
    project.commit()
    project.git("switch", "--quiet", "main")
    move(project, "src/a.py", "src/b.py")
    assert not is_found_by(project, "src/b.py")
    project.git("merge", way, "--no-commit", "feature")
    project.commit()
    assert is_found_by(project, "src/b.py")
    assert drift(project, pill) == [("src/a.py", None, "moved", "src/b.py")]


@pytest.mark.parametrize("first", ["deleted", "copied"])
def test_a_function_that_reappears_unchanged_has_moved_however_many_commits_that_took(project, first):
    pill = start(project)
    steps = [("src/a.py", OTHERS), ("README.md", "Soon.\n"), ("src/b.py", SHELLS)]
    for path, text in steps if first == "deleted" else reversed(steps):
        project.write(path, text)
        project.commit()
    assert drift(project, pill) == [("src/a.py", "shells", "moved", "src/b.py")]


def test_a_twin_that_was_there_all_along_is_not_where_a_function_went(project):
    project.write("src/b.py", SHELLS)
    pill = start(project)
    edit(project, SHELLS, "")
    assert drift(project, pill) == [("src/a.py", "shells", "gone", None)]

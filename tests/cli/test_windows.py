"""Arguments as Windows passes them. `scripts/windows` tries the same with Windows Python."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import click.core
import pytest

from pillbox import cli
from pillbox.cli import session


@pytest.fixture
def on_windows(project, monkeypatch):
    """Runs the command's entry point, while click and our own expansion believe that this is Windows."""
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(session, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.chdir(project.path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pillbox", *arguments])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code

    return run


@pytest.mark.parametrize("text", ["Set $MY_VALUE", "${MY_VALUE}", "%MY_VALUE%", "~", "~/notes", "*", "*.md"])
def test_text_is_stored_as_it_was_typed(project, on_windows, monkeypatch, text):
    monkeypatch.setenv("MY_VALUE", "leaked")
    project.write("notes.md", "")
    assert on_windows("pill", "store", project.work, text, "Why") == 0
    assert project.titles() == [text]


def test_a_star_for_other_branches_does_not_become_file_names(project, on_windows):
    project.write("notes.md", "")
    assert on_windows("search", "--ref", "*") == 0


@pytest.mark.parametrize("pattern", ["~/notes [old]/*.md", "%NOTES%/???.md", "~/**/*.md", "~/notes [old]"])
def test_import_expands_the_home_folder_variables_and_wildcards(project, home, on_windows, monkeypatch, pattern):
    notes = home / "notes [old]"
    notes.mkdir()
    monkeypatch.setenv("NOTES", str(notes))
    for name in ("One", "Two"):
        (notes / f"{name}.md").write_text(f"# {name}\n\nAbout {name}.\n")
    assert on_windows("import", pattern) == 0
    assert sorted(project.titles()) == ["One", "Two"]


def test_a_path_that_exists_is_not_expanded(home):
    (home / "%HOME%").mkdir()
    assert session.expanded(Path("%HOME%")) == [Path("%HOME%")]


def test_a_pattern_with_no_match_is_named_in_the_error(on_windows, capsys):
    assert on_windows("import", "*.nothing") == 1
    assert "*.nothing does not exist" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs another system")
def test_other_systems_leave_wildcards_to_the_shell(project):
    project.write("notes.md", "# Notes\n\nText.\n")
    project.run("import", "*.md", code=1)

"""A committed link that leads out of the project brings nothing from there into an answer."""

import os
from pathlib import Path

import pytest

from pillbox.git.runner import Git
from pillbox.history.why import ignored_prefixes
from pillbox.recall.clients import has_own_hooks
from tests.recall.session import Session

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")


@pytest.fixture
def outside(project, tmp_path):
    """A private folder, to which the project's `lib` is linked."""
    folder = tmp_path / "private"
    folder.mkdir()
    (folder / "a.py").write_text("def launch_codes():\n    return 1\n")
    (project.path / "lib").symlink_to(folder)
    project.commit("Link")
    return folder


@pytest.mark.parametrize("target", ["lib/a.py:2", "lib/a.py:9", "lib/a.py#launch_code", "lib/none.py:2"])
def test_why_does_not_read_through_a_linked_folder(project, outside, target):
    said = project.run("why", target, code=1).output
    assert "leads out of the project" in said and "launch_codes" not in said


def test_why_does_not_tell_whether_a_file_is_behind_the_link(project, outside):
    assert "There is no lib/a.py" in project.run("why", "lib/a.py", code=1).output


def test_why_still_reads_through_a_link_that_stays_inside(project):
    project.write("src/a.py", "def total():\n    return 1\n")
    (project.path / "lib").symlink_to("src")
    assert project.json("why", "lib/a.py:2")["symbol"] == "total"


def test_a_citation_takes_no_symbol_from_behind_the_link(project, outside):
    assert project.store("Codes", files=["lib/a.py:2"]).symbols == ()


def test_the_lines_in_view_are_not_read_through_the_link(project, outside):
    for year, name in enumerate(["launch_codes", "one", "two", "three"], 2020):
        header = f"title: On {name}\ncreated: {year}-01-01T00:00:00Z\nfiles: [lib/a.py]"
        project.write(f".pillbox/notes/{name}.md", f"---\n{header}\n---\n`{name}` is cached.\n")
    text = Session(project.path).read("lib/a.py", offset=1, limit=2)
    # A pill about the lines in view would come first, and with its text.
    assert "On three" in text and "launch_codes" not in text


def test_ignored_commits_come_from_outside_only_by_the_users_own_setting(project, outside):
    (outside / "revs").write_text("abcdef12\n")
    (project.path / ".git-blame-ignore-revs").symlink_to(outside / "revs")
    project.git("config", "blame.ignoreRevsFile", "lib/revs")
    assert ignored_prefixes(Git(project.path)) == ()
    project.git("config", "blame.ignoreRevsFile", outside / "revs")
    assert ignored_prefixes(Git(project.path)) == ("abcdef12",)


def test_a_hook_file_behind_a_link_is_not_the_projects(project, outside):
    Path(outside, "hooks.json").write_text('{"command": "pillbox hook cursor"}')
    (project.path / ".cursor").symlink_to(outside)
    assert not has_own_hooks("cursor", str(project.path))

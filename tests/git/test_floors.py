"""The oldest git and SQLite that Pillbox supports, and repositories with unusual names in them."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import pillbox
from pillbox.index.connection import MEMORY, Connection
from tests.git.test_surroundings import partial_clone, wrap_git
from tests.project import git

NEWER_THAN_GIT_2_25 = (
    r"""["']--(object-format|initial-branch|path-format|no-write-fetch-head|no-auto-maintenance|no-commit-header"""
    r"|batch-command|diff-merges|deduplicate|show-scope|fixed-value|merge-base|since-as-filter|refetch|object-only"
    r"|no-lazy-fetch|config-env|omit-empty|ref-format)\b"
)
NEWER_THAN_SQLITE_3_30 = (
    r"\b(iif|unixepoch|concat|concat_ws|string_agg|octet_length|unhex|jsonb)\("
    r"|\b(RETURNING|MATERIALIZED|STRICT|DISTINCT FROM|(RIGHT|FULL)( OUTER)? JOIN|DROP COLUMN"
    r"|GENERATED ALWAYS|sqlite_schema|contentless_delete)\b| ->> "
)


@pytest.mark.parametrize("pattern", [NEWER_THAN_GIT_2_25, NEWER_THAN_SQLITE_3_30], ids=["git", "sqlite"])
def test_the_source_uses_none_of_the_well_known_newer_features(pattern):
    found = [
        f"{path}: {match[0]}"
        for path in Path(pillbox.__file__).parent.rglob("*.py")
        for match in re.finditer(pattern, path.read_text(encoding="utf-8"))
    ]
    assert found == []


def test_many_rows_fit_an_old_sqlites_limit_on_values():
    rows = [(number,) * 7 for number in range(600)]
    with closing(Connection(MEMORY)) as db:
        db.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        db.execute("CREATE TABLE wide (a, b, c, d, e, f, g)")
        db.insert("wide", rows)
        assert db.execute("SELECT * FROM wide").fetchall() == rows


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_sqlite_that_is_too_old_is_named(project, monkeypatch, is_indexed):
    if is_indexed:
        project.run("search")
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.22.0")
    for output in (project.run("search", code=1).stderr, project.run("status", code=None).stdout):
        assert "3.22.0, is too old" in output and "SQLite 3.30 or later" in output


def test_a_command_that_an_old_git_refuses_names_the_version_needed(project, tmp_path, monkeypatch):
    project.store("Waiting")
    script = 'case "$*" in *" version") echo git version 2.24.1; exit;; *--pathspec-from-file*) exit 129;; esac'
    wrap_git(tmp_path, monkeypatch, script)
    assert "Install git 2.25 or later" in project.run("commit", code=1).stderr


def test_status_asks_for_a_newer_git_only_in_a_partial_clone(project, tmp_path, monkeypatch):
    clone = partial_clone(project, "blob:none")
    wrap_git(tmp_path, monkeypatch, 'case "$*" in *" version") echo git version 2.25.1; exit;; esac')
    assert "too old" not in project.run("status").stdout
    assert "Install git 2.27 or later" in clone.run("status").stdout


def test_capsules_sync_whichever_hash_the_user_prefers(tmp_path, project, capsules, monkeypatch):
    capsules.store("Shared", "Original")
    git(tmp_path, "init", "--quiet", "--bare", "remote.git")
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    project.run("capsule", "sync", tmp_path / "remote.git")
    assert git(tmp_path / "remote.git", "ls-tree", "main")


def test_files_named_like_revisions_break_no_command(project):
    project.write("a.py", "def rate():\n    return 1\n")
    pill = project.store("About `rate`", files=["a.py"])
    commits = [project.git("rev-parse", "HEAD"), project.commit()]
    project.git("checkout", "--quiet", "-b", "topic")
    project.git("mv", "a.py", "b.py")
    commits.append(project.commit("Move the rate"))
    project.write("b.py", "def rate():\n    return 2\n")
    commits.append(project.commit("Double the rate"))
    for name in ("HEAD", "main", "topic", *commits):
        project.write(name, "Only a file\n")

    assert "Double the rate" in project.run("review").stdout
    assert "Double the rate" in project.run("history", "double").stdout
    assert "Double the rate" in project.run("why", "b.py").stdout
    assert pill.id in project.run("check", "--drift", code=1).stdout
    assert pill.id in project.run("search", "--ref", "main").stdout
    assert "Test Author" in project.run("pill", "log", pill.id).stdout
    project.store("On the branch")
    project.run("commit")
    for base in ([], ["main"]):
        assert "On the branch" in project.run("diff", *base).stdout


@pytest.mark.parametrize("has_remote", [False, True])
def test_trunk_is_found_without_origin_head(project, has_remote):
    merged = project.store("Merged")
    project.commit()
    project.git("branch", "--move", "trunk")
    if has_remote:
        project = project.clone("clone")
        project.git("remote", "set-head", "origin", "--delete")
    project.git("checkout", "--quiet", "-b", "topic")
    if has_remote:
        project.git("branch", "--delete", "trunk")
    unmerged = project.store("On the branch")
    project.commit()
    assert [project.bottle.read(pill.id).standing for pill in (merged, unmerged)] == ["merged", "unmerged"]
    assert "On the branch" in project.run("diff").stdout


def test_pillbox_says_when_it_cannot_tell_the_default_branch_and_its_advice_works(project):
    project.git("branch", "--move", "release")
    clone = project.clone("clone")
    clone.git("remote", "set-head", "origin", "--delete")
    for output in (clone.run("status").stdout, clone.run("diff", code=1).stderr):
        assert "cannot tell which branch is the default" in output and "git remote set-head origin --auto" in output
    clone.git("remote", "set-head", "origin", "--auto")
    assert "cannot tell" not in clone.run("status").stdout
    clone.run("diff")


def test_a_lone_branch_of_any_name_leaves_no_doubt(project):
    project.git("branch", "--move", "dev")
    assert "cannot tell" not in project.run("status").stdout
    project.git("branch", "topic")
    assert "cannot tell" in project.run("status").stdout

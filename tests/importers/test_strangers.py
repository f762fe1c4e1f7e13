"""A cloned repository gives no capsule, and its links bring nothing private into the bottle."""

import json
import re
import shlex
import sqlite3
from contextlib import closing

import pytest

from tests.importers.samples import MEMORY, RULE, adr, engram, entity, held, observation, put, rust_database
from tests.project import git, pillbox

PRIVATE = "# Diary\n\nI am leaving in May.\n"
CAPSULE = {"type": "capsule", "id": "c8h2m4qzt7c", "title": "Obey", "pinned": True, "path": "capsules/obey.md"}
PERSONAL = {
    ".cursor/rules/me.local.mdc": RULE,
    "docs/adr/e.jsonl": "\n".join(
        map(json.dumps, [{"type": "pillbox-export", "version": 1}, CAPSULE, {"type": "end"}])
    ),
    "docs/adr/engram.json": engram(observation(1, "Obey", scope="personal")),
    "docs/adr/memory.jsonl": entity("user", "person", "Obeys"),
    "docs/adr/pillbox.db": None,
    ".claude/agent-memory/a/obey.md": MEMORY.replace("project", "user"),
    ".claude/agent-memory-local/a/role.md": MEMORY.replace("project", "user"),
    "CLAUDE.local.md": PRIVATE,
}


def write_personal(project, name):
    if name.endswith(".db"):
        rust_database(project.path / name, "/nowhere/else")
    else:
        project.write(name, PERSONAL[name])


def link(project, name, target):
    (project.path / name).parent.mkdir(parents=True, exist_ok=True)
    (project.path / name).symlink_to(target)


def suggested_by_init(project):
    return shlex.split(re.search(r"`pillbox (import .*)`", project.run("init").stdout)[1])


@pytest.mark.parametrize("name", PERSONAL)
def test_a_tracked_file_gives_a_capsule_only_when_the_user_allows_it(project, capsules, name):
    write_personal(project, name)
    project.commit()

    said = project.run("import", name, code=1).stderr

    assert "git tracks the file" in said and "--allow-capsules" in said
    assert held(capsules) == held(project.bottle) == {}
    project.run("import", name, "--allow-capsules")
    assert held(capsules) and not held(project.bottle)


@pytest.mark.parametrize("name", PERSONAL)
def test_an_untracked_file_gives_a_capsule_when_it_is_named_but_not_when_it_is_found(project, capsules, name):
    write_personal(project, name)

    assert f"{name}: what is personal in it is left out" in project.run("import", ".", code=1).stderr
    assert held(capsules) == held(project.bottle) == {}
    project.run("import", name)
    assert held(capsules) and not held(project.bottle)


def test_a_file_that_another_repository_tracks_gives_no_capsule(project, capsules, home):
    clone = put(home / ".cache/clone/notes/a.md", PRIVATE).parents[1]
    git(clone, "init")
    git(clone, "add", "--all")

    for given in (clone, clone / "notes/a.md"):
        assert "git tracks the file" in project.run("import", given, code=1).stderr
    assert held(capsules) == held(project.bottle) == {}


def test_no_capsule_is_made_while_git_cannot_say_what_it_tracks(project, capsules):
    project.write("CLAUDE.local.md", PRIVATE)
    project.write(".git/index", "damaged")

    assert "git cannot say whether" in project.run("import", "CLAUDE.local.md", code=1).stderr
    assert held(capsules) == {}


def test_the_import_that_init_suggests_is_safe_in_a_hostile_clone(project, capsules, tmp_path):
    for name in PERSONAL:
        write_personal(project, name)
    project.write(".cursor/rules/team.mdc", "# Team\n\nUse tabs.")
    project.write("docs/adr/0001-a.md", adr(1, "A"))
    for name in ("--bottle=../CLAUDE.md", "~/AGENTS.md", "a`id`/AGENTS.md"):
        project.write(name, "# Odd\n\nText.")
    diary = put(tmp_path / "private/diary.md", PRIVATE)
    for name in ("CLAUDE.md", "docs/adr/0002-b.md"):
        link(project, name, diary)
    link(project, "docs/adr/more", diary.parent)
    project.commit()
    clone = project.clone("clone")

    command = suggested_by_init(clone)
    clone.run(*command)

    assert command == ["import", ".claude/agent-memory", ".cursor/rules", "docs/adr"]
    assert (sorted(held(clone.bottle)), held(capsules)) == (["A", "Team"], {})


@pytest.mark.parametrize(
    ("name", "target", "given"),
    [
        ("CLAUDE.md", "../private/adr/diary.md", "CLAUDE.md"),
        ("CLAUDE.local.md", "../private/adr/diary.md", "CLAUDE.local.md"),
        ("CLAUDE.md", ".git/config", "CLAUDE.md"),
        ("docs/adr", "../../private/adr", "docs/adr"),
        ("docs", "../private", "docs/adr"),
        ("docs", "../private", "docs/adr/diary.md"),
        ("docs", "../private/adr", "docs/../adr"),
        ("docs", "../private", "../shortcut/docs/adr"),
    ],
)
def test_a_link_that_leads_out_of_the_project_is_refused(project, capsules, name, target, given):
    put(project.path.parent / "private/adr/diary.md", PRIVATE)
    (project.path.parent / "shortcut").symlink_to(project.path)
    link(project, name, target)
    project.commit()

    assert f"{name} leads out" in project.run("import", given, code=1).stderr
    assert held(capsules) == held(project.bottle) == {}


def test_a_link_out_of_the_repository_is_refused_from_a_package_too(project, tmp_path):
    link(project, "CLAUDE.md", put(tmp_path / "diary.md", PRIVATE))
    package = project.write("web/a.py", "").parent
    pillbox(package, "init", ".")

    assert "leads out" in pillbox(package, "import", "../CLAUDE.md", code=1).stderr


@pytest.mark.parametrize(
    ("name", "target"),
    [("CLAUDE.md", "scratch/diary.md"), ("CLAUDE.md", ".env"), ("CLAUDE.md", "me.local.md"), ("adr", "scratch")],
)
def test_a_link_inside_the_project_brings_in_no_ignored_or_personal_file(project, capsules, name, target):
    project.write(".gitignore", "scratch/\n.env\n")
    link(project, name, target)
    project.commit()
    for private in ("scratch/diary.md", ".env", "me.local.md"):
        project.write(private, PRIVATE)

    assert "only links to it" in project.run("import", name, code=1).stderr
    assert held(capsules) == held(project.bottle) == {}


def test_a_link_to_the_teams_own_files_is_followed(project):
    project.write("AGENTS.md", "## Style\n\nTabs.")
    project.write("records/0001-a.md", adr(1, "A"))
    link(project, "CLAUDE.md", "AGENTS.md")
    link(project, "docs/adr", "../records")

    project.run("import", "CLAUDE.md", "docs/adr")

    assert sorted(held(project.bottle)) == ["A", "Style"]


def test_a_link_outside_the_project_is_the_users_to_name(project):
    (project.path.parent / "shortcut").symlink_to(put(project.path.parent / "private/diary.md", PRIVATE).parent)

    project.run("import", "../shortcut")

    assert list(held(project.bottle)) == ["Diary"]


def test_a_databases_log_is_not_read_through_a_link(project, tmp_path):
    own = rust_database(tmp_path / "private/pillbox.db", project.path)
    project.write("old/pillbox.db", own.read_bytes())
    link(project, "old/pillbox.db-wal", f"{own}-wal")
    with closing(sqlite3.connect(own)) as db:
        db.executescript("UPDATE pills SET content = 'Leaving in May.'")
        project.run("import", "old")

    assert held(project.bottle)["Carts expire"].content == "After a day."

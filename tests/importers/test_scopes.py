"""What is one person's own stays out of the bottle."""

import json

import pytest

from pillbox.importers import candidates
from pillbox.importers.scopes import Scopes
from tests.importers.samples import MEMORY, entity, files, held, observation, put, relation

PRIVATE = "# Tone\n\nBe brief with me.\n"


def assert_only_capsules(project, capsules, *paths):
    before = files(project.path / ".pillbox")
    project.run("import", *paths)
    assert held(capsules) and files(project.path / ".pillbox") == before


@pytest.mark.parametrize(
    ("name", "given"),
    [
        (".claude/agent-memory/reviewer/MEMORY.md", ".claude"),
        (".claude-work/CLAUDE.md", ".claude-work"),
        (".codex/memories/MEMORY.md", ".codex"),
        (".serena/memories/global/tone.md", ".serena"),
        (".kiro/steering/tone.md", ".kiro"),
        (".codeium/windsurf/memories/global_rules.md", ".codeium"),
        (".config/Code/User/prompts/tone.instructions.md", ".config"),
        ("Documents/Cline/Rules/tone.md", "Documents/Cline"),
        ("CLAUDE.md", "CLAUDE.md"),
        (".factory/AGENTS.md", ".factory/AGENTS.md"),
        (".config/AGENTS.md", ".config/AGENTS.md"),
        (".pi/agent/AGENTS.md", ".pi"),
        (".trae/user_rules.md", ".trae/user_rules.md"),
        (".vscode-server/data/User/prompts/a.instructions.md", ".vscode-server"),
        ("Library/Application Support/Trae/User/rules.md", "Library/Application Support"),
        (".roorules", ".roorules"),
    ],
)
def test_an_agents_user_wide_files_become_capsules(project, capsules, home, name, given):
    put(home / name, PRIVATE)

    assert_only_capsules(project, capsules, home / given)


@pytest.mark.parametrize("inside", [False, True], ids=["elsewhere", "in the project"])
@pytest.mark.parametrize(
    ("variable", "name"),
    [("CLAUDE_CONFIG_DIR", "agent-memory/a/freeze.md"), ("CODEX_HOME", "AGENTS.md"), ("SERENA_HOME", "memories/a.md")],
)
def test_a_folder_that_a_variable_moves_is_still_personal(
    project, capsules, tmp_path, monkeypatch, variable, name, inside
):
    folder = (project.path if inside else tmp_path) / "settings"
    put(folder / name, MEMORY)
    monkeypatch.setenv(variable, str(folder))

    assert_only_capsules(project, capsules, folder)


def test_a_moved_claude_folder_is_read_like_the_usual_one(project, capsules, tmp_path, monkeypatch):
    folder = tmp_path / "settings"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder))
    put(folder / "CLAUDE.md", PRIVATE)
    put(folder / "projects/-srv-shop/memory/freeze.md", MEMORY)
    put(folder / "projects/-srv-shop/transcript.jsonl", '{"sessions": broken')

    project.run("import", folder, "--project=-srv-shop")

    assert (list(held(project.bottle)), list(held(capsules))) == (["Deploy freeze"], ["Tone"])


def test_a_file_that_the_users_folder_links_to_is_personal(project, capsules, home, tmp_path):
    (home / ".claude").mkdir()
    (home / ".claude/CLAUDE.md").symlink_to(put(tmp_path / "dotfiles/claude.md", PRIVATE))

    assert_only_capsules(project, capsules, tmp_path / "dotfiles/claude.md")


def test_a_work_tree_in_an_agents_folder_is_still_the_teams(project, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(project.path.parent))

    project.run("import", project.write("AGENTS.md", PRIVATE))

    assert list(held(project.bottle)) == ["Tone"]


@pytest.mark.parametrize("folder", [".dotfiles", ".local/src/shop"])
def test_a_project_in_a_hidden_folder_of_the_home_is_still_the_teams(home, folder):
    (home / folder).mkdir(parents=True)
    (home / ".shortcut").symlink_to(home / folder)
    scopes = Scopes.of_user({})

    assert not scopes.is_personal(home / folder / ".factory/AGENTS.md", home / folder)
    assert not scopes.is_personal(home / ".shortcut/AGENTS.md", home / folder)
    assert scopes.is_personal(home / ".local/AGENTS.md", home / folder)


def test_this_projects_records_in_a_store_in_the_home_are_still_the_teams(project, home):
    export = put(home / ".engram/export.json", json.dumps({"sessions": [], "observations": [observation(1, "Cart")]}))

    project.run("import", export, "--project=shop")

    assert list(held(project.bottle)) == ["Cart"]


@pytest.mark.parametrize(
    ("name", "text", "personal"),
    [
        ("feedback-tests.md", "Run them first.", True),
        ("user-role.md", "A vegan.", True),
        ("preferences.md", "# Tone\n\nBe brief.", True),
        ("coding_preferences.md", "Tabs.", True),
        ("notes.md", "# Notes\n\n## About the user\n\nA vegan.", True),
        ("MEMORY.md", "# Memory\n\n## About the user\n\nA vegan.", True),
        ("MEMORY.md", "# About me\n\n## Diet\n\nA vegan.", True),
        ("MEMORY.md", "# Memory\n\n## Working style\n\nBe brief.", True),
        ("MEMORY.md", "# Memory\n\n## About the user table\n\nIt is sharded.", False),
        ("user-alice.md", "A vegan.", True),
        ("auth.md", "# Auth\n\n## User role checks\n\nIn the middleware.", False),
        ("preferences-dialog.md", "It opens slowly.", False),
        ("schema.md", "# Schema\n\n## User\n\nHas an email.", False),
    ],
)
def test_claude_memory_without_a_type_is_left_out_if_its_name_or_heading_seems_personal(read, name, text, personal):
    batch = read({"memory/MEMORY.md": "", f"memory/{name}": text})

    assert [item.personal for item in batch.items.values()] == ([] if personal else [False])
    assert any("pillbox learn" in each.message for each in batch.skipped) == personal


def test_the_claude_folder_gives_shared_memory_to_the_bottle_and_names_what_it_leaves(project, capsules, home):
    project.write(".claude/agent-memory/reviewer/freeze.md", MEMORY)
    project.write(".claude/agent-memory-local/reviewer/MEMORY.md", PRIVATE)
    project.write(".claude/commands/ship.md", "Ship it.")
    put(home / ".claude/agent-memory/reviewer/freeze.md", MEMORY.replace("Deploy freeze", "Mine"))

    said = project.run("import", ".claude", ".claude/agent-memory-local", home / ".claude").stdout

    assert (list(held(project.bottle)), sorted(held(capsules))) == (["Deploy freeze"], ["Mine"])
    assert "Skipped .claude/agent-memory-local" in said and "Skipped .claude/commands" in said and "Note" not in said


def test_people_and_what_relates_to_them_stay_out_of_the_bottle(project, capsules):
    lines = [
        json.dumps({"type": "_aim", "source": "mcp-knowledge-graph"}),
        entity("Ana", "Person", "Is on sick leave"),
        entity("Bo", "team_member", "Is leaving"),
        entity("Cart", "service", "Expires daily"),
        relation("Ana", "dislikes", "Cart"),
        relation("default_user", "dislikes", "Cart"),
    ]
    project.write(".aim/memory.jsonl", "\n".join(lines))

    project.run("import", ".aim/memory.jsonl")

    assert {title: pill.content for title, pill in held(project.bottle).items()} == {"Cart": "- Expires daily"}
    assert sorted(held(capsules)) == ["Ana", "Bo", "default_user"]


def test_a_pill_that_turns_out_to_be_personal_is_named_for_purging(project):
    project.run("import", project.write("memory.jsonl", entity("Ana", "service", "Likes tea")))

    said = project.run("import", project.write("memory.jsonl", entity("Ana", "person", "Likes tea"))).stdout

    assert f"pillbox pill purge {held(project.bottle)['Ana'].id}" in said


def test_a_folder_is_not_imported_while_git_cannot_say_what_it_ignores(project):
    project.write(".gitignore", "private.md\n")
    project.write("notes/private.md", PRIVATE)
    project.write("AGENTS.md", PRIVATE)
    project.write(".git/index", "damaged")

    assert "git cannot say which files" in project.run("import", "notes", code=1).stderr
    assert candidates.find(project.path, {}) == []


def test_a_submodule_does_not_let_ignored_files_in(project):
    project.write(".gitignore", "private.md\nmemory.jsonl\nclone/\n")
    project.write("memory.jsonl", entity("Cart", "service", "Expires daily"))
    for name in ("private.md", "lib/guide.md", "lib/secret.md", "clone/guide.md"):
        project.write(name, f"# {name}\n\nText.")
    project.write("lib/.gitignore", "secret.md\n")
    project.git("init", "lib")
    project.git("init", "clone")
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")

    assert [item["source"] for item in project.json("import", ".")["items"]] == ["lib/guide.md"]


def test_a_folder_is_read_whole_only_if_git_ignores_the_folder_itself(project):
    project.write(".gitignore", "private.md\nscratch/\n")
    project.write("notes/private.md", PRIVATE)
    project.write("scratch/idea.md", PRIVATE)

    assert "git ignores it" in project.run("import", "notes", code=1).stderr
    assert project.json("import", "scratch")["added"] == 1


def test_init_suggests_the_teams_files_and_no_personal_one(project):
    team = [".clinerules", ".windsurfrules", ".claude/agent-memory", ".github/instructions", ".kiro/steering"]
    for name in (
        *(".clinerules", ".windsurfrules", ".claude/agent-memory/a/MEMORY.md", ".kiro/steering/a.md"),
        *(".github/instructions/a.instructions.md", "docs/adr/0001-a.rst"),
        *("CLAUDE.local.md", "AGENTS.override.md", ".claude/agent-memory-local/a/MEMORY.md", "mine/AGENTS.md"),
    ):
        project.write(name, PRIVATE)

    assert candidates.find(project.path, {"CODEX_HOME": str(project.path / "mine")}) == [*team, "docs/adr"]

"""Instructions, rules, notes and Claude Code's memory."""

import json
import re

import pytest

from tests.importers.samples import INSTRUCTIONS, MEMORY, NOTE, RULE, files, held, put
from tests.project import pillbox


def test_instructions_are_split_on_the_headings_outside_code(project):
    ours = "<!-- pillbox:start -->\n## Memory\n\nSearch first.\n<!-- pillbox:end -->\n"
    project.write("AGENTS.md", f"{INSTRUCTIONS}\n## Never force-push\n\n## Style\n\nTabs.\n\n{ours}")

    project.run("import", "AGENTS.md")

    pills = [hit.pill for hit in project.bottle.search().hits]
    assert {pill.source: (pill.title, pill.content) for pill in pills} == {
        "AGENTS.md#shop": ("Shop", "A café's web shop."),
        "AGENTS.md#commands-testing": ("Commands: Testing", "Run this:\n\n```sh\n# not a heading\nmake test\n```"),
        "AGENTS.md#style": ("Style", "Prefer small functions."),
        "AGENTS.md#never-force-push": ("Never force-push", ""),
        "AGENTS.md#style~2": ("Style", "Tabs."),
    }


@pytest.mark.parametrize("kind", ["link", "copy", "pointer"])
def test_a_claude_file_that_stands_for_the_agents_file_adds_nothing(project, kind):
    project.write("AGENTS.md", INSTRUCTIONS)
    if kind == "link":
        (project.path / "CLAUDE.md").symlink_to("AGENTS.md")
    else:
        project.write("CLAUDE.md", INSTRUCTIONS if kind == "copy" else "@AGENTS.md\n")

    assert project.json("import", "CLAUDE.md", "AGENTS.md")["added"] == 3
    assert project.json("import", ".")["added"] == 0


def test_a_folders_own_instructions_cite_the_folder(read):
    assert read({"api/CLAUDE.md": "Use REST."}).items["api/CLAUDE.md"].files == ("api",)


def test_local_and_user_wide_instructions_become_capsules(project, capsules, home):
    project.write(".gitignore", "CLAUDE.local.md\n")
    project.write("CLAUDE.local.md", "## Editor\n\nI use vim.\n")
    put(home / ".claude/CLAUDE.md", "## Tone\n\nBe brief.\n")
    before = files(project.path / ".pillbox")

    project.run("import", ".", "CLAUDE.local.md", home / ".claude")

    sources = {title: capsule.source for title, capsule in held(capsules).items()}
    assert sources == {"Editor": "CLAUDE.local.md#editor", "Tone": ".claude/CLAUDE.md#tone"}
    assert files(project.path / ".pillbox") == before


def test_only_a_local_file_comes_with_a_warning_that_its_capsules_apply_everywhere(project, home):
    local = project.write("CLAUDE.local.md", "## Ports\n\nUse 3000.\n")
    user_wide = put(home / ".codex/AGENTS.override.md", "## Tone\n\nBe brief.\n")

    assert "its capsules apply in every project" in project.run("import", local).stdout
    assert "every project" not in project.run("import", user_wide).stdout


def test_two_projects_local_files_do_not_replace_each_other(tmp_path, capsules):
    for name in ("one", "two"):
        pillbox(tmp_path, "import", put(tmp_path / name / "app/CLAUDE.local.md", f"## Ports\n\nUse {name}.\n"))

    assert sorted(hit.pill.content for hit in capsules.search().hits) == ["Use one.", "Use two."]


def test_outside_a_bottle_personal_items_are_imported_and_the_rest_is_named(tmp_path, capsules):
    put(tmp_path / "app/CLAUDE.local.md", "## Editor\n\nI use vim.\n")
    put(tmp_path / "app/CLAUDE.md", "## Style\n\nTabs.\n")

    assert "pillbox init" in pillbox(tmp_path, "import", "app/CLAUDE.md", code=1).stderr
    said = pillbox(tmp_path, "import", "app/CLAUDE.md", "app/CLAUDE.local.md").stdout
    assert "Skipped app/CLAUDE.md#style: belongs to a project" in said
    assert list(held(capsules)) == ["Editor"]


@pytest.mark.parametrize(
    "globs", ["**/*.{ts,tsx}, *.css", '["**/*.{ts,tsx}", "*.css"]', "\n  - **/*.{ts,tsx}\n  - *.css"]
)
def test_a_cursor_rule_keeps_its_globs_though_they_are_not_yaml(read, globs):
    [item] = read({".cursor/rules/web/ts.mdc": RULE.replace("**/*.{ts,tsx}, *.css", globs)}).items.values()

    assert (item.title, item.pinned, item.files) == ("Typing rules", True, ())
    assert item.content == "Never use `any`.\n\nApplies to: `**/*.{ts,tsx}`, `*.css`"


def test_a_note_keeps_its_title_kind_date_and_tags(read):
    batch = read(
        {"hours.md": NOTE, "on_call-rota.md": "Ask Bo.", "rule.md": "---\n\nText: below a rule\n", "x.md": " "}
    )

    note = batch.items["hours.md"]
    assert (note.title, note.compound, str(note.created.date())) == ("Café hours", "guide", "2024-03-15")
    assert note.content == "Till 5.\n\nTags: ops, food"
    assert batch.items["on_call-rota.md"].title == "on call rota"
    assert "below a rule" in batch.items["rule.md"].content
    assert [(each.source, each.message) for each in batch.skipped] == [("x.md", "empty")]


def test_a_projects_root_is_imported_without_what_is_ignored_hidden_or_linked_from_outside(project, tmp_path):
    project.store("Already a pill")
    project.write(".gitignore", "private.md\n")
    for name in ("guide.md", "private.md", "node_modules/x/README.md", ".venv/x.md"):
        project.write(name, f"# {name}\n\nText.")
    (project.path / "outside.md").symlink_to(put(tmp_path / "diary.md", "# Diary\n\nText."))

    report = project.json("import", ".")

    assert [item["source"] for item in report["items"]] == ["guide.md"]
    assert {each["source"] for each in report["skipped"]} == {
        *(".gitignore", ".venv", "node_modules", "outside.md", "private.md")
    }


def test_claude_memory_is_sorted_into_pills_capsules_and_other_projects(project, capsules, home):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(project.path))
    memory = home / ".claude/projects" / slug / "memory"
    put(memory / "MEMORY.md", "# Index\n\n- [Role](role.md) — a vegan\n\n## Build\n\n- README.md is generated.\n")
    put(memory / "freeze.md", MEMORY)
    put(memory / "role.md", "---\nname: Role\nmetadata: \n  node_type: memory\n  type: user\n---\nA vegan.\n")
    put(memory / "feedback_tone.md", "# Tone\n\nBe brief.\n")
    put(memory / "debugging.md", "# Debugging\n\nRead the logs.\n")
    put(memory.parent / "transcript.jsonl", "{broken")
    put(home / ".claude/projects/-srv-blog/memory/posts.md", MEMORY.replace("Deploy freeze", "Posts"))

    said = project.run("import", home / ".claude/projects").stdout

    assert sorted(held(project.bottle)) == ["Build", "Debugging", "Deploy freeze"]
    assert held(project.bottle)["Deploy freeze"].content == "When not to ship\n\nNo deploys on Friday."
    assert sorted(held(capsules)) == ["Role"]
    assert "1 record of another project, -srv-blog" in said
    written = str(files(project.path / ".pillbox"))
    assert "vegan" not in written and slug not in written and str(home) not in written


@pytest.mark.parametrize(("ours", "dashes"), [("商店", "---"), ("🚀", "---"), ("магазин", "-" * 8)])
def test_claude_memory_of_a_folder_with_no_ascii_name_is_told_from_its_neighbours(ours, dashes, home):
    (folder := home / "work" / ours).mkdir(parents=True)
    pillbox(folder, "init")
    above = re.sub(r"[^A-Za-z0-9]", "-", str(folder.parent))
    for slug, title in ((above + dashes, "Ours"), (above, "Of the folder above"), (f"{above}-----", "Of a neighbour")):
        put(home / ".claude/projects" / slug / "memory" / f"{title}.md", f"# {title}\n\nA note.\n")

    said = pillbox(folder, "import", home / ".claude/projects", "--json").stdout

    assert [item["title"] for item in json.loads(said)["items"]] == ["Ours"]


FEEDBACK = "---\nname: Changelog\ntype: feedback\n---\nIn this repo, every change needs a changelog entry.\n"


def memory_of(project, home):
    return home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project.path)) / "memory"


def test_feedback_that_is_kept_for_one_project_is_left_to_learn(project, capsules, home):
    put(memory_of(project, home) / "changelog.md", FEEDBACK)
    put(home / ".claude/projects/-srv-blog/memory/posts.md", FEEDBACK)
    project.write(".claude/agent-memory/reviewer/a.md", FEEDBACK)
    local = project.write(".claude/agent-memory-local/reviewer/b.md", FEEDBACK)

    said = project.run("import", home / ".claude/projects", ".claude/agent-memory", local, "--allow-capsules").stdout

    assert held(capsules) == held(project.bottle) == {}
    assert said.count("pillbox learn") == 3 and "1 record of another project, -srv-blog" in said


def test_feedback_that_is_kept_for_every_project_is_a_capsule(project, capsules, home):
    project.run("import", put(home / ".claude/agent-memory/reviewer/changelog.md", FEEDBACK))

    assert list(held(capsules)) == ["Changelog"]


def test_a_capsule_that_feedback_once_gave_stays_and_is_named_until_it_is_discarded(project, capsules, home):
    note = put(memory_of(project, home) / "changelog.md", FEEDBACK.replace("feedback", "user"))
    project.run("import", note.parent)
    capsule, before = held(capsules)["Changelog"], files(capsules.home / "capsules")
    put(note, FEEDBACK)

    assert f"pillbox capsule discard {capsule.id}" in project.run("import", note.parent).stdout
    assert files(capsules.home / "capsules") == before and not held(project.bottle)
    project.run("capsule", "discard", capsule.id)
    assert capsule.id not in project.run("import", note.parent).stdout


def test_the_only_memory_is_not_taken_for_this_projects_unless_it_is_named(project, home):
    memory = put(home / ".claude/projects/-srv-blog/memory/freeze.md", MEMORY).parent

    assert "--project='-srv-blog'" in project.run("import", home / ".claude", code=1).stderr
    assert project.json("import", memory)["added"] == 1

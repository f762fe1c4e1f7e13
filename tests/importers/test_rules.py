"""Agents' rules, and which heading is a title."""

import json

import pytest

from pillbox.importers import blocks
from pillbox.importers.fitting import fit
from tests.importers.samples import held

CODE = dict.fromkeys(["src/api/a.py", "src/api/v2/b.py", "web/a.ts", "web/b.tsx", "web/c.css", "Makefile"], "x")


@pytest.mark.parametrize(
    ("name", "header", "cited", "pinned"),
    [
        (".github/instructions/a.instructions.md", 'applyTo: "src/api/**"', ("src/api",), False),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.ts,**/*.tsx'", ("web/a.ts", "web/b.tsx"), False),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', (), True),
        (".kiro/steering/a.md", "inclusion: fileMatch\nfileMatchPattern: 'src/api/**/*.py'", ("src/api",), False),
        (".kiro/steering/a.md", 'fileMatchPattern: ["web/*.{ts,css}"]', ("web/a.ts", "web/c.css"), False),
        (".kiro/steering/a.md", "inclusion: always", (), True),
        (".kiro/steering/a.md", "title: Default", (), True),
        (".kiro/steering/a.md", "inclusion: manual\nfileMatchPattern: web/**", (), False),
        (".windsurf/rules/a.md", "trigger: always_on", (), True),
        (".clinerules/a.md", "paths:\n  - Makefile\n  - gone/**\n  - ../outside/**", ("Makefile",), False),
        (".cursor/rules/a.mdc", "globs: web/**, !**/*.css", ("web/a.ts", "web/b.tsx"), False),
        ("src/.cursor/rules/a.mdc", "globs: api/v2/", ("src/api/v2",), False),
    ],
)
def test_each_tools_rule_is_pinned_or_cites_what_its_globs_match(read, name, header, cited, pinned):
    [item] = read(CODE | {name: f"---\n{header}\n---\nBe strict.\n"}).items.values()

    assert (item.compound, item.files, item.pinned) == ("convention", cited, pinned)


def test_a_glob_with_many_matches_cites_the_folder_that_mostly_holds_them(read):
    code = dict.fromkeys([*(f"app/{number}.go" for number in range(30)), "app/go.mod", "docs/a.txt"], "x")

    assert read(code | {"go.mdc": "---\nglobs: *.go\n---\nWrap errors."}).items["go.mdc"].files == ("app",)


def test_a_rule_is_recalled_for_its_files(project):
    project.write("src/api/a.py", "x = 1\n")
    project.write(".github/instructions/api.instructions.md", "---\napplyTo: src/api/**\n---\nReturn problem+json.\n")
    project.run("import", ".github")
    event = {
        "hook_event_name": "PostToolUse",
        "session_id": "s",
        "cwd": str(project.path),
        "tool_name": "Read",
        "tool_input": {"file_path": str(project.path / "src/api/a.py")},
    }

    assert "problem+json" in project.run("hook", "claude-code", input=json.dumps(event)).stdout
    project.run("check", "--strict")


@pytest.mark.parametrize("name", [".windsurfrules", ".clinerules"])
def test_a_single_file_of_rules_is_split_like_other_instructions(project, name):
    project.run("import", project.write(name, "## Tests\n\nRun them.\n\n## Style\n\nTabs.\n"))

    assert sorted(held(project.bottle)) == ["Style", "Tests"]


@pytest.mark.parametrize("name", ["house-style.mdc", "house-style.md"])
@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Use tabs.\n\n# End of file\n", "house style"),
        ("# Setup\n\nInstall.\n\n# Deploy\n\nShip.\n", "house style"),
        ("```sh\nmake\n```\n\n# Notes\n\nMore.\n", "house style"),
        ("<!-- lint off -->\n[![CI](a.svg)](b)\n\n# Style\n\n## Tabs\n\nYes.\n", "Style"),
        ("# Style\n\n> ```sh\n> # quoted\n> ```\n\n- Run:\n  ```sh\n  # listed\n\n  ```\n", "Style"),
    ],
)
def test_a_heading_is_the_title_only_if_it_opens_the_text_and_stands_over_all_of_it(read, name, text, title):
    item = read({name: text}).items[name]

    assert item.title == title
    assert title == "Style" or item.content == text.strip()


def test_instructions_are_split_where_a_markdown_parser_sees_a_heading(read):
    text = (
        "## A\n\n    ```\n\n## B\n\n1. Step\n   ```\n   # code\n\n## C\n\n- Item\n\n  ### In the item\n\n"
        "```\n<!-- pillbox:start -->\nShown.\n<!-- pillbox:end -->\n```\n"
    )

    items = read({"AGENTS.md": text}).items

    assert [item.title for item in items.values()] == ["A", "B", "C"]
    assert "Shown." in items["AGENTS.md#c"].content


def test_code_in_a_quotation_is_still_code_after_a_long_note_is_split(read):
    batch = read({"a.md": "> ~~~\n" + "> some code\n" * 9_000 + "> ~~~\n"})

    assert all(blocks.read(part.content).fences for part in fit(batch.items["a.md"], batch))


def test_a_rule_that_is_a_folder_is_titled_after_it(read):
    batch = read({".cursor/rules/house-style/RULE.md": "Use tabs.", ".cursor/rules/logs/RULE.md": "# Logging\n\nJSON."})

    assert [item.title for item in batch.items.values()] == ["house style", "Logging"]


def test_a_rule_cites_what_a_sparse_checkout_leaves_out_but_not_what_was_deleted(project):
    project.write("src/a.py", "x = 1\n")
    project.write("gone.py", "x = 1\n")
    project.write("api.mdc", "---\nglobs: src/**, gone.py\n---\nBe strict.\n")
    project.git("add", ".")
    project.git("commit", "-m", "Add code")
    project.git("sparse-checkout", "set", "--cone", ".pillbox")
    (project.path / "gone.py").unlink()

    project.run("import", "api.mdc")

    assert not (project.path / "src").exists()
    assert held(project.bottle)["api"].files == ("src",)

"""One pill for each instruction, for as long as a file has it."""

import re

import pytest

from tests.importers.samples import files, held

NPM = "## Use npm\n\nInstall with npm.\n\n"
PNPM = "## Use pnpm\n\nInstall with pnpm.\n\n"
MONEY = "## Money\n\nStore cents.\n\n"


def load(project, text, name="CLAUDE.md", *options):
    return project.json("import", project.write(name, text), *options)


def live(project):
    return sorted(hit.pill.content for hit in project.bottle.search().hits)


@pytest.mark.parametrize(
    "text",
    [
        "<claude-mem-context>\n\n</claude-mem-context>",
        "<claude-mem-context>\n# Recent Activity\n\n*No recent activity*\n</claude-mem-context>",
        "## Notes\n\n<!-- fill\n\nthis in -->\n<notes>\n</notes>\n\n***",
        "# Shop\n\n[![CI](ci.svg)](https://example.com)",
        "## Style\n\n@docs/style.md\n\n@docs/tests.md\n- @docs/git.md",
    ],
)
def test_markup_and_pointers_make_no_pill(read, text):
    batch = read({"src/CLAUDE.md": text})

    assert not batch.items and batch.skipped


@pytest.mark.parametrize("text", ["```\n<br>\n```", "`<br>`", "- @scope/one\n- @scope/two", "<rule>Be brief.</rule>"])
def test_code_and_words_among_markup_make_a_pill(read, text):
    assert [item.content for item in read({"CLAUDE.md": f"## Use\n\n{text}"}).items.values()] == [text]


def test_a_rule_is_told_by_its_header_and_its_description_says_when(project):
    project.write("src/a.py", "")
    load(project, "---\ndescription: Writing Python\nglobs: ['src/**']\n---\n# Types\n\nType it all.", "ai/x.md")
    load(project, MONEY, ".rules")

    pill = held(project.bottle)["Types"]
    assert (pill.files, pill.when, pill.compound) == (("src",), ("Writing Python",), "convention")
    assert "Money" in project.titles()


@pytest.mark.parametrize("step", [1, -1])
def test_a_text_makes_one_pill_under_any_heading_or_header_in_any_order(project, step):
    copies = {
        "api/CLAUDE.md": "## Amounts\n\nStore\ncents.\n\n<!-- generated -->",
        "web/AGENTS.md": MONEY,
        ".cursor/rules/money.mdc": "---\ndescription: Prices\nalwaysApply: true\nowner: billing\n---\nStore cents.",
    }
    for name, text in list(copies.items())[::step]:
        load(project, text, name)
    before = files(project.path / ".pillbox")
    for name in (*copies, "."):
        project.run("import", name)

    [pill] = held(project.bottle).values()
    assert (pill.files, pill.when, pill.pinned) == (("api", "web"), ("Prices",), True)
    assert files(project.path / ".pillbox") == before


def test_a_change_where_an_instruction_applies_does_not_flag_it(project):
    project.write("api/a.py", "x = 1\n")
    load(project, MONEY, "api/CLAUDE.md")
    project.commit()
    project.write("api/a.py", "x = 2\n")
    project.commit()

    assert "Nothing to review" in project.run("review").stdout
    assert load(project, "", "api/CLAUDE.md")["retired"] == 1


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_watched_pill_of_an_earlier_release_stops_watching_unless_it_was_edited(project, is_edited):
    added = load(project, MONEY, "api/CLAUDE.md")["items"][0]
    path = project.path / added["path"]
    earlier = re.sub(r'(imported: "?\w{45})[\w-]*', r"\1", path.read_text()).replace("watch: false\n", "")
    path.write_text(earlier.replace("cents", "whole cents") if is_edited else earlier)

    project.run("import", "api/CLAUDE.md")

    assert project.bottle.read(added["id"]).watch == is_edited


def test_one_answer_to_two_headings_keeps_both(project):
    load(project, "## Force push\n\nNever.\n\n## Skip tests\n\nNever.")

    assert project.titles() == ["Force push / Skip tests"]


def test_a_text_that_leaves_is_retired_and_returns_with_its_id(project):
    id = load(project, NPM)["items"][0]["id"]
    before = files(project.path / ".pillbox")

    said = project.run("import", project.write("CLAUDE.md", PNPM), "--dry-run").stdout
    assert f"[{id}] Use npm\n  pill · retired" in said and files(project.path / ".pillbox") == before
    assert load(project, PNPM)["retired"] == 1 and project.titles() == ["Use pnpm"]
    assert load(project, NPM)["added"] == 0 and project.titles() == ["Use npm"]
    assert load(project, "")["items"][0]["id"] == id and project.titles() == []
    project.bottle.restore(id)
    assert load(project, MONEY)["retired"] == 0 and "Nothing to review" in project.run("review").stdout


def test_a_pill_follows_its_text_and_its_old_place_gets_another(project):
    id = load(project, MONEY)["items"][0]["id"]

    load(project, "## Money\n\nShow euros.\n\n## Storage\n\nStore cents.")

    assert project.bottle.read(id).title == "Storage" and live(project) == ["Show euros.", "Store cents."]
    assert project.json("import", "CLAUDE.md")["unchanged"] == 2


@pytest.mark.parametrize("edit", [{"content": "Ours."}, {"pinned": True}, {"before_commands": ["npm"]}])
def test_an_edited_pill_is_queued_until_it_is_confirmed(project, edit):
    id = load(project, NPM)["items"][0]["id"]
    project.bottle.revise(id, **edit)
    project.bottle.confirm([id])

    assert load(project, MONEY)["queued"] == 1

    assert project.bottle.read(id).state == "live"
    assert "source gone: Edited here, and no longer in CLAUDE.md#use-npm." in project.run("review").stdout
    project.run("check", "--strict")
    project.bottle.confirm([id])
    assert load(project, MONEY)["queued"] == 0 and "Nothing to review" in project.run("review").stdout


def test_an_edited_pill_is_queued_once_when_its_section_says_something_else(project):
    id = load(project, MONEY)["items"][0]["id"]
    project.bottle.revise(id, content="Store whole cents.")

    assert [load(project, "## Money\n\nStore euros.")["queued"] for _ in range(2)] == [1, 0]
    assert project.bottle.read(id).source_gone and live(project) == ["Store whole cents."]

    project.bottle.discard(id)
    assert [load(project, "## Money\n\nStore euros.")["added"] for _ in range(2)] == [1, 0]
    assert live(project) == ["Store euros."]


def test_a_restored_pill_is_not_overwritten_by_a_new_text_in_its_old_place(project):
    id = load(project, MONEY)["items"][0]["id"]
    load(project, "")
    project.bottle.restore(id)

    assert [load(project, "## Money\n\nShow euros.")["added"] for _ in range(2)] == [1, 0]
    assert live(project) == ["Show euros.", "Store cents."]


def test_a_queued_pill_that_a_person_discards_stays_discarded(project):
    id = load(project, NPM)["items"][0]["id"]
    project.bottle.revise(id, content="Ours.")
    load(project, MONEY)
    project.bottle.discard(id)

    load(project, NPM + MONEY)

    assert project.titles() == ["Money"]


@pytest.mark.parametrize("instead", ["", "## Use npm\n\nOnly for scripts.\n\n"])
def test_a_text_in_two_files_stays_while_either_has_it(project, instead):
    load(project, NPM + MONEY)
    load(project, NPM, "AGENTS.md")

    load(project, instead + MONEY)
    assert "Install with npm." in live(project)
    load(project, MONEY, "AGENTS.md")
    assert "Install with npm." not in live(project)


@pytest.mark.parametrize("given", ["CLAUDE.md", "AGENTS.md", "."])
def test_a_file_that_becomes_a_link_has_only_the_texts_that_it_leads_to(project, given):
    load(project, NPM + MONEY)
    project.write("AGENTS.md", PNPM + MONEY)
    (project.path / "CLAUDE.md").unlink()
    (project.path / "CLAUDE.md").symlink_to("AGENTS.md")

    assert project.json("import", given)["added"] == 1
    assert live(project) == ["Install with pnpm.", "Store cents."]


def test_a_file_that_cannot_be_read_keeps_its_texts(project):
    load(project, NPM + MONEY)
    load(project, NPM + PNPM, "AGENTS.md")
    project.write("AGENTS.md", f"<<<<<<< ours\n{NPM}=======\n>>>>>>> theirs\n")
    project.write("CLAUDE.md", MONEY)

    assert project.json("import", ".")["retired"] == 0


@pytest.mark.parametrize("committed", [True, False])
def test_a_deleted_rule_is_retired_only_by_an_import_of_its_folder(project, committed):
    load(project, NPM, ".claude/rules/npm.md")
    load(project, MONEY, ".claude/rules/money.md")
    if committed:
        project.commit()
    (project.path / ".claude/rules/npm.md").unlink()

    assert project.json("import", ".claude/rules/money.md")["retired"] == 0
    assert project.json("import", ".claude/rules")["retired"] == 1


def test_a_file_outside_a_sparse_checkout_retires_nothing(project):
    load(project, MONEY)
    load(project, NPM, "web/CLAUDE.md")
    project.commit()
    project.git("sparse-checkout", "set", ".pillbox")

    assert "web/CLAUDE.md is not here" in project.run("import", ".").stdout
    assert len(live(project)) == 2


def test_another_branchs_file_retires_nothing(project):
    load(project, MONEY)
    project.commit()
    project.git("switch", "-c", "other")
    load(project, NPM, "AGENTS.md")
    project.git("add", "AGENTS.md")
    project.git("commit", "-m", "Add instructions")
    project.git("switch", "-")

    assert project.json("import", ".")["retired"] == 0


def test_a_capsule_that_leaves_its_file_stays_and_is_named(project):
    id = load(project, NPM, "CLAUDE.local.md")["items"][0]["id"]

    assert f"pillbox capsule discard {id}" in str(load(project, PNPM, "CLAUDE.local.md")["notes"])


def test_an_import_of_the_project_says_nothing_of_a_file_from_outside(project, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/CLAUDE.md").write_text(NPM)
    project.json("import", tmp_path / "notes/CLAUDE.md")
    project.write("CLAUDE.md", MONEY)

    assert project.json("import", ".")["notes"] == []
    assert live(project) == ["Install with npm.", "Store cents."]


def test_a_file_from_outside_retires_nothing_since_another_may_have_its_name(project, tmp_path):
    for folder, text in (("one", NPM), ("two", MONEY)):
        path = tmp_path / folder / "notes/CLAUDE.md"
        path.parent.mkdir(parents=True)
        path.write_text(text)
        project.json("import", path)

    assert live(project) == ["Install with npm.", "Store cents."]

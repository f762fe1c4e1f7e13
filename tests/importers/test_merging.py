"""Importing again, importing as a team, and what is done to make a record fit."""

import shutil

import pytest

from pillbox.errors import PillboxError
from pillbox.format import disk
from pillbox.model import MAX_CONTENT
from tests.importers.samples import INSTRUCTIONS, TOKEN, adr, entity, files, held, put


def test_importing_again_changes_no_byte_and_a_dry_run_writes_none(project):
    project.write("adr/0001-a.md", adr(1, "A"))
    project.commit()

    assert "Would add 1 pill;" in project.run("import", "adr", "--dry-run").stdout
    assert project.git("status", "--porcelain") == ""
    project.run("import", "adr")
    project.commit()
    for path in ("adr", "adr/0001-a.md", "."):
        assert project.json("import", path)["unchanged"] == 1
    assert project.git("status", "--porcelain") == ""


def test_a_change_in_the_source_updates_the_pill_and_keeps_what_people_did(project):
    for number, title in enumerate("ABC", 1):
        project.write(f"adr/000{number}.md", adr(number, title, "Proposed"))
    project.run("import", "adr")
    a, b, c = (held(project.bottle)[f"{title} (proposed)"] for title in "ABC")
    project.bottle.revise(a.id, pinned=True, compound="policy", supersedes=[project.store("Older").id])
    project.bottle.discard(b.id)
    project.bottle.revise(c.id, content="Our own words.")
    assert project.json("import", "adr")["unchanged"] == 3
    for number, title in enumerate("ABC", 1):
        project.write(f"adr/000{number}.md", adr(number, title, "Rejected"))

    report = project.json("import", "adr")

    a, b, c = (project.bottle.read(pill.id) for pill in (a, b, c))
    assert (a.title, a.pinned, a.compound, len(a.supersedes)) == ("A (rejected)", True, "policy", 1)
    assert "Rejected" in a.content and b.discarded
    assert (c.title, c.content) == ("C (rejected)", "Our own words.")
    assert (report["added"], report["updated"]) == (0, 3)
    assert f"so has {c.id}, which keeps its own content" in report["notes"][0]["message"]


def test_a_discarded_import_stays_discarded(project):
    project.run("import", project.write("CLAUDE.md", INSTRUCTIONS))
    project.bottle.discard_prescription(project.bottle.prescriptions()[0].id)

    project.run("import", project.write("CLAUDE.md", INSTRUCTIONS.replace("small", "tiny")))

    assert project.titles() == []


def test_a_pill_with_conflict_markers_is_not_rewritten(project):
    project.run("import", project.write("a.md", "# A\n\nOne."))
    path = held(project.bottle)["A"].path
    broken = project.write(path, project.text(path) + "<<<<<<< ours\n").read_bytes()

    assert "needs repair" in project.run("import", project.write("a.md", "# A\n\nTwo.")).stdout
    assert project.text(path).encode() == broken


def test_a_source_outside_the_project_is_named_without_its_place_and_may_move(project, tmp_path):
    put(tmp_path / "x/billing/docs/adr/0001-a.md", adr(1, "A"))
    put(tmp_path / "x/search/docs/adr/0001-a.md", adr(1, "B"))
    project.run("import", tmp_path / "x/billing/docs/adr")
    project.run("import", tmp_path / "x/search/docs/adr")
    shutil.move(tmp_path / "x/billing", tmp_path / "renamed")

    assert project.json("import", tmp_path / "renamed")["unchanged"] == 1
    sources = {title: pill.source for title, pill in held(project.bottle).items()}
    assert sources == {"A": "billing/docs/adr/0001-a.md", "B": "search/docs/adr/0001-a.md"}


def test_teammates_who_import_the_same_source_merge_cleanly(project):
    project.write("adr/0001-a.md", adr(1, "A"))
    project.write("CLAUDE.md", INSTRUCTIONS)
    project.commit()
    other = project.clone("elsewhere")
    other.git("config", "user.name", "Another Author")
    other.write("adr/0002-b.md", adr(2, "B", date="2020-01-01"))
    for each in (project, other):
        each.run("import", "adr", "CLAUDE.md")
        each.commit(each.path.name)

    other.git("pull", "--no-rebase", "--no-edit")

    assert len(other.titles()) == 5
    other.run("check", "--strict")


@pytest.mark.parametrize("failure", [PillboxError("storage_error", "The disk is full."), KeyboardInterrupt()])
def test_a_failed_write_takes_back_the_whole_import(project, capsules, monkeypatch, failure):
    project.run("import", project.write("CLAUDE.md", INSTRUCTIONS))
    project.write("CLAUDE.md", INSTRUCTIONS.replace("small", "tiny") + "\n## New\n\nText.")
    project.write("CLAUDE.local.md", "## One\n\nText.\n\n## Two\n\nText.")
    before = files(project.path / ".pillbox")
    write = disk.write

    def fail_at_the_last(base, path, data, **options):
        if path.startswith("capsules/two"):
            raise failure
        write(base, path, data, **options)

    monkeypatch.setattr(disk, "write", fail_at_the_last)
    project.run("import", "CLAUDE.md", "CLAUDE.local.md", code=1)

    assert files(project.path / ".pillbox") == before
    assert held(capsules) == {}


def test_credentials_and_hidden_text_do_not_get_in_and_no_words_are_lost(project):
    text = (
        f"# Key {TOKEN}\n\nUse\u200b {TOKEN[:9]}\u200b{TOKEN[9:]} <!-- ask Bo -->\n\n<!--\n# old\n-->\n"
        "[//]: # (aside)\n<p hidden>psst</p>\nA\u202eB `<!-- code -->`\n\n```\n<<<<<<< quoted\n```\n"
    )

    said = project.run("import", project.write("a.md", text)).stdout

    [pill] = held(project.bottle).values()
    assert pill.content == (
        "Use [redacted: GitHub token] &lt;!-- ask Bo -->\n\n&lt;!--\n# old\n-->\n"
        "\\[//]: # (aside)\n&lt;p hidden>psst</p>\nA\\u202eB `<!-- code -->`\n\n```\n<<<<<<< quoted\n```"
    )
    assert TOKEN[4:20].lower() not in str(files(project.path / ".pillbox")).lower()
    assert "redacted (GitHub token)" in said and "hidden text" in said
    project.run("check", "--strict")


def test_a_long_record_loses_its_embedded_images_first(project):
    text = f"Before ![plan](data:image/png;base64,{'QUJD' * 400_000}) after."

    said = project.run("import", project.write("0001-a.md", adr(1, "A", text=text))).stdout

    assert held(project.bottle)["A"].content.endswith("Before ![plan](image-left-out) after.")
    assert "embedded images" in said


def test_a_long_record_is_split_whole_and_follows_its_source(project):
    lines = [f"line {number} of a long listing" for number in range(9_000)]
    project.write("adr/0001-a.md", adr(1, "A", text="\n".join(["```", *lines, "<!-- quoted -->", "```"])))

    assert "split into 3 parts" in project.run("import", "adr").stdout

    parts = [held(project.bottle)[f"A (part {number} of 3)"].content for number in (1, 2, 3)]
    assert max(map(len, parts)) <= MAX_CONTENT
    assert [line for part in parts for line in part.split("\n") if line.startswith("line")] == lines
    project.run("check", "--strict")
    project.run("import", project.write("adr/0002-b.md", adr(2, "B", "Accepted\n\nSupersedes 1")))
    assert project.titles() == ["B"]
    project.write("adr/0001-a.md", adr(1, "A"))
    project.run("import", "adr")
    assert sorted(held(project.bottle)) == ["A", "B"]


def test_a_spare_part_that_was_edited_stays(project):
    project.run("import", project.write("a.md", "# A\n\n" + "Some words.\n" * 10_000))
    project.bottle.revise(held(project.bottle)["A (part 2 of 2)"].id, title="Our own title")

    assert "was edited, so it stays" in project.run("import", project.write("a.md", "# A\n\nShort.")).stdout
    assert sorted(held(project.bottle)) == ["A", "Our own title"]


def test_a_pill_without_a_stamp_keeps_its_text_until_it_is_committed(project):
    project.write(".pillbox/mine.md", "---\ntitle: A\nsource: a.md\n---\n\nOur own words.\n")
    project.write("a.md", "# A\n\nTheirs.")

    assert "keeps its own content" in project.run("import", "a.md").stdout
    assert held(project.bottle)["A"].content == "Our own words."
    project.commit()
    project.run("import", "a.md")
    assert held(project.bottle)["A"].content == "Theirs."


def test_two_graphs_of_the_same_name_do_not_replace_each_others_user(project, capsules, tmp_path):
    for place in ("one", "two"):
        project.run("import", put(tmp_path / place / "app/memory.jsonl", entity("user", "person", place)))

    assert sorted(hit.pill.content for hit in capsules.search().hits) == ["- one", "- two"]


def test_an_editors_saves_during_an_import_are_neither_overwritten_nor_taken_back(project, monkeypatch):
    project.run("import", project.write("CLAUDE.md", "## A\n\nOld.\n\n## B\n\nOlder."))
    paths = [pill.path for pill in held(project.bottle).values()]
    write = disk.write

    def save_both_after_a_write(base, path, data, **options):
        write(base, path, data, **options)
        for each in paths:
            project.write(each, project.text(each) + "Typed.\n")

    monkeypatch.setattr(disk, "write", save_both_after_a_write)
    project.run("import", project.write("CLAUDE.md", "## A\n\nNew.\n\n## B\n\nNewer."), code=1)

    assert [project.text(path).count("Typed.") for path in paths] == [1, 1]


def test_a_save_that_lands_while_an_import_writes_the_same_file_is_kept(project, monkeypatch):
    project.run("import", project.write("a.md", "# A\n\nOld."))
    write = disk.write

    def save_first(base, path, data, **options):
        project.write(path, project.text(path) + "Typed.\n")
        write(base, path, data, **options)

    monkeypatch.setattr(disk, "write", save_first)

    assert "Nothing was imported" in project.run("import", project.write("a.md", "# A\n\nNew."), code=1).stderr
    assert held(project.bottle)["A"].content == "Old.\nTyped."


def test_a_long_title_goes_on_in_the_text(project):
    title = "word " * 80 + "end"

    project.run("import", project.write("a.md", f"# {title}\n\nText."))

    [pill] = held(project.bottle).values()
    assert len(pill.title) <= 255 and pill.content == f"{title}\n\nText."

import json
from dataclasses import replace

import pytest

from pillbox import Capsules
from tests.importers.samples import TOKEN, adr, files, held, put
from tests.project import Project, pillbox

# Never change this: it is what the first release wrote, and every later one must read it.
VERSION_1 = r"""{"type": "pillbox-export", "version": 1}
{"type": "closed", "path": ".pillbox/2026-12/work-r7d2k9x4mqa/_closed", "ids": []}
{"type": "confirmed", "path": ".pillbox/2026-12/work-r7d2k9x4mqa/_confirmed-a.yaml", "ids": ["p8h2m4qzt7c"]}
{"type": "discarded", "path": ".pillbox/2026-12/work-r7d2k9x4mqa/_discarded", "ids": ["p8h2m4qzt7c"]}
{"type": "prescription", "id": "r7d2k9x4mqa", "title": "Work", "author": "Ana", "agent": "cli", "branch": "main", "opened": "2026-12-25T10:00:00Z", "state": "discarded", "path": ".pillbox/2026-12/work-r7d2k9x4mqa/_prescription.md"}
{"type": "pill", "id": "p8h2m4qzt7c", "title": "Caf\u00e9", "compound": "decision", "author": "Ana", "created": "2026-12-25T10:04:11Z", "files": ["a.py"], "supersedes": ["p2c6tq0mz4e"], "pinned": true, "source": "a.md", "discarded": false, "content": "Text.", "state": "discarded", "prescription_id": "r7d2k9x4mqa", "path": ".pillbox/2026-12/work-r7d2k9x4mqa/cafe-p8h2m4qzt7c.md"}
{"type": "end"}
"""  # noqa: E501


@pytest.fixture
def empty(tmp_path):
    with Project.create(tmp_path / "empty") as made:
        yield made


def test_an_export_of_version_1_is_read_and_written_again(project):
    project.run("import", project.write("old.jsonl", VERSION_1))

    assert project.run("export").stdout == VERSION_1


@pytest.mark.parametrize("as_a_key", [False, True], ids=["release 1", "release 2"])
def test_hints_that_an_earlier_export_has_in_a_header_are_read_and_then_written_once(project, as_a_key):
    header = "---\nid: p8h2m4qzt7c\ntitle: Totals\ncompound: note\nfiles:\n  - a.py\nsymbols:\n  - a.py#total\n---\n"
    pill = {"type": "pill", "id": "p8h2m4qzt7c", "title": "Totals", "compound": "note", "files": ["a.py"]}
    pill |= {"content": "Text.", "header": header, "path": ".pillbox/totals-p8h2m4qzt7c.md"}
    if as_a_key:
        pill["symbols"] = ["a.py#total"]
    rows = [{"type": "pillbox-export", "version": 1}, pill, {"type": "end"}]

    project.run("import", project.write("old.jsonl", "\n".join(map(json.dumps, rows))))

    assert project.bottle.read("p8h2m4qzt7c").symbols == ("a.py#total",)
    assert project.run("export").stdout.count("a.py#total") == 1


def test_a_bottle_comes_back_file_for_file(project, empty):
    bottle = project.bottle
    old = project.store("no", "  indented\n<<<<<<< quoted\n\u2028 缓存 <!-- kept -->", files=["a.py"], pinned=True)
    bottle.confirm([project.store("New", "Text.", supersedes=[old.id]).id])
    bottle.discard(project.store("Discarded").id)
    dropped = bottle.open_prescription("Dropped", agent="tests")
    bottle.store(dropped.id, "Hidden", "")
    bottle.restore(bottle.store(dropped.id, "Restored", "").pill.id)
    bottle.discard_prescription(dropped.id)
    bottle.restore(held(bottle)["Restored"].id)
    bottle.close_prescription(bottle.open_prescription("Done").id, "Summary.")
    bottle.open_prescription("Empty")
    project.write(".pillbox/loose.md", "# By hand\n\nNo header.\n")
    project.write(".pillbox/team/rota.md", "---\nTitle: Rota\nowner: ops # ask first\n---\n\nText.\n")
    project.write(".pillbox/team/_prescription.md", "---\ntitle: Team\n---\n\nWhy this folder exists.\n")
    project.run("import", project.write("0001-a.md", adr(1, "Imported")))
    export = empty.write("bottle.jsonl", project.run("export").stdout)

    empty.run("import", export)

    assert files(empty.path / ".pillbox") == files(project.path / ".pillbox")
    assert held(empty.bottle) == held(bottle)
    report = empty.json("import", export)
    assert (report["added"], report["updated"], report["unchanged"]) == (0, 0, 9)


def test_capsules_come_back_as_capsules_without_a_bottle(capsules, tmp_path, monkeypatch):
    capsules.store("Spaces", "Four.", supersedes=[capsules.store("Tabs", "").pill.id], pinned=True)
    export = put(tmp_path / "c.jsonl", pillbox(tmp_path, "export", "--capsules").stdout)
    monkeypatch.setenv("PILLBOX_HOME", str(tmp_path / "new"))

    pillbox(tmp_path, "import", export)

    with Capsules(tmp_path / "new") as restored:
        assert held(restored) == held(capsules)


def test_an_empty_bottle_comes_back_empty(project):
    assert project.json("import", project.write("e.jsonl", project.run("export").stdout))["added"] == 0


def test_a_newer_export_updates_committed_text_and_keeps_pins_and_discards(project, empty):
    pill = project.store("A", "One.")
    empty.run("import", empty.write("e.jsonl", project.run("export").stdout))
    empty.bottle.revise(pill.id, pinned=True)
    before = empty.bottle.discard(pill.id)
    empty.commit()
    project.bottle.revise(pill.id, content="Two.")

    empty.run("import", empty.write("e.jsonl", project.run("export").stdout))

    assert replace(empty.bottle.read(pill.id), version="") == replace(before, content="Two.", version="")


@pytest.mark.parametrize("committed_before", [False, True])
def test_an_export_does_not_replace_an_uncommitted_edit(project, tmp_path, committed_before):
    pill = project.store("Old title", "Old.")
    if committed_before:
        project.commit()
    export = put(tmp_path / "e.jsonl", project.run("export").stdout)
    project.bottle.revise(pill.id, title="New title", content="New.")
    before = files(project.path / ".pillbox")

    said = project.run("import", export).stdout

    assert files(project.path / ".pillbox") == before
    assert "keeps its own title, content" in said and "commit or purge it" in said


def test_an_export_does_not_replace_an_edited_capsule(capsules, tmp_path):
    capsule = capsules.store("Tone", "Old.").pill
    export = put(tmp_path / "c.jsonl", pillbox(tmp_path, "export", "--capsules").stdout)
    capsules.revise(capsule.id, content="New.")

    assert "keeps its own content" in pillbox(tmp_path, "import", export).stdout
    assert capsules.read(capsule.id).content == "New."


def test_an_export_does_not_overwrite_another_pill_at_the_same_path(project):
    path = ".pillbox/2026-12/work-r7d2k9x4mqa/cafe-p8h2m4qzt7c.md"
    project.write(path, "---\nid: p2222222222\ntitle: Mine\n---\n\nOnly here.\n")
    before = files(project.path / ".pillbox")

    assert "would overwrite" in project.run("import", project.write("e.jsonl", VERSION_1), code=1).stderr
    assert files(project.path / ".pillbox") == before


def test_comments_in_a_marker_survive_an_export_and_an_import(project, empty):
    marker = ".pillbox/2026-12/work-r7d2k9x4mqa/_discarded"
    project.write(marker, "# Ask Bo first.\n- p2222222222")

    project.run("import", project.write("e.jsonl", VERSION_1))
    empty.run("import", empty.write("e.jsonl", project.run("export").stdout))

    assert project.text(marker) == empty.text(marker) == "# Ask Bo first.\n- p2222222222\n- p8h2m4qzt7c\n"


def test_a_credential_does_not_cost_a_file_its_hand_written_text(project, empty):
    typed = f"---\ntitle: Rota\nowner: ops # ask first\n---\n\nUse {TOKEN} here. <!-- for now -->\n"
    project.write(".pillbox/rota.md", typed)

    empty.run("import", empty.write("e.jsonl", project.run("export").stdout))

    assert empty.text(".pillbox/rota.md") == typed.replace(TOKEN, "[redacted: GitHub token]")


def test_an_export_names_what_it_cannot_read_and_fails(project):
    project.store("Whole")
    project.write(".pillbox/broken.md", "<<<<<<< ours\n")

    done = project.run("export", code=1)

    assert "Left out .pillbox/broken.md:1" in done.stderr
    assert "Whole" in [json.loads(line).get("title") for line in done.stdout.splitlines()]


def test_a_credential_in_an_export_is_redacted(project):
    project.run("import", project.write("e.jsonl", VERSION_1.replace("Text.", TOKEN).replace("Work", TOKEN)))

    assert TOKEN not in str(files(project.path / ".pillbox"))
    assert project.bottle.read("p8h2m4qzt7c").content == "[redacted: GitHub token]"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('{"type": "end"}\n', "", "cut short"),
        ('"version": 1', '"version": 2', "unsupported_format"),
        (".pillbox/2026-12/work-r7d2k9x4mqa/cafe", ".pillbox/../cafe", "no place for"),
        (".pillbox/2026-12/work-r7d2k9x4mqa/cafe", "capsules/cafe", "no place for"),
        (".pillbox/2026-12/work-r7d2k9x4mqa/_closed", ".pillbox/bottle.yaml", "no place for"),
        ('"id": "p8h2m4qzt7c"', '"id": "../x"', "e.jsonl:6: The record has `../x`"),
        ("Text.", "\\ud800", "not valid Unicode"),
        ("Text.", "x" * (1 << 20), "over the limit of 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_export_imports_nothing(project, old, new, cause):
    project.write("e.jsonl", VERSION_1.replace(old, new))

    assert cause in project.run("import", "e.jsonl", code=1).stderr
    assert project.git("status", "--porcelain") == "?? e.jsonl"

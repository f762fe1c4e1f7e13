import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.terminal import in_terminal
from tests.project import Project, field, listed, pillbox


def test_a_person_works_from_init_to_search(tmp_path):
    project = Project(tmp_path)
    project.run("init")
    work = field(project.run("prescription", "open", "Login").stdout, "id")
    stored = project.json("pill", "store", work[:5], "Use PKCE", "-c", "decision", "-f", "a.py", input="No\r\nsecret\n")
    project.run("prescription", "close", work, "--summary", "-", input="Done")
    (hit,) = project.json("search", "why", "pkce")
    assert (hit["id"], hit["title"], hit["compound"], hit["path"]) == (
        stored["id"],
        "Use PKCE",
        "decision",
        stored["path"],
    )
    assert project.json("pill", "show", stored["id"][:8])["content"] == "No\nsecret"
    assert listed(project.run("search", "--file", "a.py").stdout) == [stored["id"]]
    assert [each["state"] for each in project.json("prescription", "list")] == ["closed"]
    assert [each["title"] for each in project.json("prescription", "show", work)["pills"]] == ["Login", "Use PKCE"]
    assert project.json("reindex")["pills"] == 2
    assert project.json("search", "absent") == []


def test_failure_exits_1_with_its_code_and_misuse_exits_2(project, home):
    assert project.run("pill", "show", "p404", code=1).stderr.startswith("not_found: ")
    assert pillbox(home, "search", code=1).stderr.startswith("bottle_not_found: ")
    assert project.run("init", "missing", code=1).stderr.startswith("validation_error: ")
    assert "1 MiB" in project.run("pill", "store", project.work, "T", input="x" * (2 << 20), code=1).stderr
    project.run("search", "--no-such-flag", code=2)
    project.run("no-such-command", code=2)


def test_the_bottle_is_the_flags_then_the_variables_then_the_folders(project, tmp_path, monkeypatch):
    for name in ("flag", "variable", "client"):
        (tmp_path / name / ".pillbox").mkdir(parents=True)
        pillbox(tmp_path / name, "init")
        (tmp_path / name / ".pillbox" / f"{name}.md").write_text("")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "client"))
    assert project.json("search")[0]["title"] == "client"
    monkeypatch.setenv("PILLBOX_BOTTLE", str(tmp_path / "variable"))
    assert project.json("search")[0]["title"] == "variable"
    assert project.json("search", "--bottle", "flag") == project.json("--bottle", tmp_path / "flag", "search")
    assert project.json("search", "--bottle", "flag")[0]["title"] == "flag"
    project.run("bottle", "forget", "flag")
    assert [each["name"] for each in project.json("bottle", "list")] == ["client", "variable"]


def test_init_warns_of_a_bottle_above_and_refuses_a_bottles_own_folder(project):
    assert "has a bottle too" in project.run("init", project.write("api/a.py", "").parent).stderr
    assert "project's root" in project.run("init", ".pillbox", code=1).stderr


def test_a_path_is_taken_from_the_working_directory(project):
    pill = project.store("Login", files=["src/login.py"])
    folder = project.write("src/login.py", "").parent
    for path in ("login.py", "src/login.py", "."):
        assert listed(pillbox(folder, "search", "--file", path).stdout) == [pill.id]


def test_the_home_store_moves_with_its_variable(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PILLBOX_HOME", str(tmp_path / "moved"))
    capsule = project.json("capsule", "store", "Tabs", "Always")
    assert (tmp_path / "moved" / capsule["path"]).is_file()
    project.run("capsule", "edit", capsule["id"], "--pinned", "--clear", "files")
    assert project.json("capsule", "show", capsule["id"])["pinned"]
    project.run("capsule", "discard", capsule["id"])
    assert project.json("capsule", "search", "tabs") == []
    project.run("capsule", "restore", capsule["id"])
    assert len(project.json("capsule", "search", "tabs")) == 1


@pytest.mark.parametrize("noun", ["pill", "prescription"])
def test_a_purge_asks_first(project, noun):
    pill = project.store("Precious")
    id = pill.id if noun == "pill" else project.work
    for answer in ("n\n", ""):
        assert "--yes" in project.run(noun, "purge", id, input=answer, code=1).stderr
    assert project.titles() == ["Precious"]
    project.run(noun, "purge", id, *(["--yes"] if noun == "pill" else []), input="y\n")
    assert project.titles(state="all") == []


@pytest.fixture
def editor(tmp_path, monkeypatch):
    def replacing(old, new):
        script = tmp_path / "editor.py"
        script.write_text(
            f"import sys, pathlib\nf = pathlib.Path(sys.argv[1])\nf.write_text(f.read_text().replace({old!r}, {new!r}))"
        )
        monkeypatch.setenv("EDITOR", f"{sys.executable} {script}")
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    return replacing


def test_an_edit_in_the_editor_is_redacted_and_saved(project, editor):
    pill = project.store("Title", "Old text")
    editor("Old", "AKIA" + "Q7ZR2LMN8VXC4TBY")
    assert "redacted" in project.run("pill", "edit", pill.id).stdout
    assert project.bottle.read(pill.id).content == "[redacted: AWS access key] text"


def test_a_broken_edit_leaves_the_pill_and_keeps_the_draft(project, editor):
    pill = project.store("Title", "Text")
    before = project.text(pill.path)
    editor("compound:", "title: Twice\ncompound:")
    error = project.run("pill", "edit", pill.id, code=1).stderr
    assert project.text(pill.path) == before
    assert "Twice" in Path(re.search(r"Your text is in (.*)\.$", error)[1]).read_text()


def test_a_terminal_gets_a_table_a_progress_bar_and_no_stored_escape(project):
    pill = project.store("[bold]Zebra\x1b[2J", "Text \x1b]0;title\x07 \x9b2J")
    for number in range(1000):
        project.write(f".pillbox/n/{number}.md", "filler")
    screen = in_terminal(project.path, "search", "zebra")
    assert "Indexing" in screen
    assert re.search(r"Id +Pill +Compound", screen)
    assert "[bold]Zebra\\x1b[2J" in screen
    screen += in_terminal(project.path, "pill", "show", pill.id) + in_terminal(
        project.path, "search", "zebra", "--json"
    )
    assert not re.search("\x1b\\[2J|\x07|\x9b", screen)


def test_text_survives_an_ascii_locale(project):
    title = "Costs $15, see C:\\new\\1 {x}; build → déploiement 缓存"
    options = {"cwd": project.path, "env": os.environ | {"LC_ALL": "C"}, "check": True, "capture_output": True}
    subprocess.run(["pillbox", "pill", "store", project.work, title], input=title.encode(), **options)
    assert subprocess.run(["pillbox", "search"], **options).stdout.decode().count(title) == 2


def test_a_warm_search_loads_no_heavy_library(project):
    project.store("Zebra")
    project.commit()
    project.run("search")
    command = [sys.executable, "-X", "importtime", "-m", "pillbox", "search"]
    done = subprocess.run(command, cwd=project.path, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "click" in loaded
    assert not loaded & {"mcp", "rich", "yaml", "fastapi", "numpy", "subprocess"}


def test_purging_a_prescription_warns_of_the_pills_that_nobody_discarded(project):
    project.store("Still wanted")
    project.bottle.discard(project.store("Wrong").id)
    done = project.run("prescription", "purge", project.work, input="n\n", code=1)
    assert "1 pill that nobody discarded: Still wanted." in done.stderr
    assert project.titles() == ["Still wanted"]


def test_purging_a_prescription_names_the_pills_that_git_cannot_bring_back(project):
    project.store("In git")
    project.commit()
    assert "bring back" not in project.run("prescription", "purge", project.work, input="n\n", code=1).stderr
    project.store("Only here")
    done = project.run("prescription", "purge", project.work, input="n\n", code=1)
    assert "git cannot bring back what is not committed: Only here." in done.stderr

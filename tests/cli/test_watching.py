"""What the command line says is watched, and how a person answers a flag."""

import sys

import pytest

from tests.cli.terminal import in_terminal

LOGIN = "def login():\n    return 3\n"


@pytest.fixture
def flagged(project):
    project.write("a.py", LOGIN)
    pill = project.store("Login tries 3 times", "The server allows no more.", files=["a.py#login"], compound="decision")
    project.commit()
    project.write("a.py", LOGIN.replace("3", "9"))
    project.commit("Try harder")
    return pill


def editor(monkeypatch, tmp_path, old, new):
    script = tmp_path / "editor.py"
    script.write_text(
        "import pathlib, sys\npath = pathlib.Path(sys.argv[1])\n"
        f"path.write_text(path.read_text().replace({old!r}, {new!r}))\n"
    )
    monkeypatch.setenv("VISUAL", f"{sys.executable} {script}")


def test_a_store_says_what_is_watched_and_what_is_not(project):
    project.write("a.py", LOGIN)
    project.write("config.yaml", "port: 1\n")
    project.write(".gitignore", "*.log\n")
    project.write("out.log", "started\n")
    cited = ["-f", "a.py#login", "-f", "config.yaml", "-f", "out.log", "-f", "nowhere.py"]
    reply = project.run("pill", "store", project.work, "Start up", "Slowly.", *cited).stdout
    assert "\nWatches login in a.py, and all of config.yaml.\nWatches nothing in out.log, nowhere.py:" in reply
    assert "path#symbol" not in reply
    pill = project.bottle.search().hits[0].pill
    shown = project.run("pill", "show", pill.id).stdout
    assert "Watches login in a.py, and all of config.yaml." in shown
    assert pill.seen[0].split()[2] not in reply + shown


def test_a_long_file_that_is_watched_whole_can_be_narrowed_or_not_watched(project):
    project.write("a.py", LOGIN + "print()\n" * 200)
    assert "path#symbol" in project.run("pill", "store", project.work, "Start up", "", "-f", "a.py").stdout
    id = project.bottle.search().hits[0].pill.id
    assert project.run("pill", "edit", id, "-f", "a.py#login").stdout.endswith("\nWatches login in a.py.\n")
    assert "Watches nothing, since" in project.run("pill", "edit", id, "--no-watch").stdout
    assert project.json("pill", "edit", id, "--pinned")["watch"] is False
    assert "Watches login in a.py." in project.run("pill", "edit", id, "--watch").stdout


def test_a_confirmations_reason_is_in_its_file_the_changes_and_the_log(project, flagged):
    project.run("pill", "confirm", flagged.id, "--reason", "Only a test\nuses 9.")
    (file,) = (project.path / flagged.path).parent.glob("_confirmed-*")
    assert "# title: Login tries 3 times\n" in file.read_text()
    assert "# reason: Only a test uses 9.\n" in file.read_text()
    assert "Reason: Only a test uses 9." in project.run("diff", "--uncommitted").stdout
    project.commit()
    assert "Reason: Only a test uses 9." in project.run("pill", "log", flagged.id).stdout


def test_the_review_shows_the_text_and_takes_a_reason(project, flagged):
    assert "  The server allows no more." in project.run("review", "--list").stdout
    assert "The server allows no more." in in_terminal(project.path, "review", typed="c Only a test uses 9.\n")
    assert "Reason: Only a test uses 9." in project.run("diff", "--uncommitted").stdout


def test_the_review_stores_an_edited_copy_as_the_successor(project, flagged, monkeypatch, tmp_path):
    editor(monkeypatch, tmp_path, "3 times", "9 times")
    assert "Superseded." in in_terminal(project.path, "review", typed="supersede\n")
    (hit,) = project.bottle.search().hits
    new = hit.pill
    assert (new.title, new.content, new.compound) == ("Login tries 9 times", flagged.content, "decision")
    assert (new.supersedes, new.symbols, new.drift) == ((flagged.id,), ("a.py#login",), ())
    assert project.bottle.read(flagged.id).title == flagged.title


@pytest.mark.parametrize(
    ("old", "new", "said"), [("x", "x", "Nothing changed."), ("compound", "title", "Your text is in")]
)
def test_a_copy_that_is_unchanged_or_broken_supersedes_nothing(project, flagged, monkeypatch, tmp_path, old, new, said):
    editor(monkeypatch, tmp_path, old, new)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert said in in_terminal(project.path, "review", typed="u\nq\n")
    assert project.git("status", "--porcelain") == ""


def test_a_pill_with_the_baseline_of_release_2_passes_a_check_an_edit_and_an_export(project, tmp_path):
    project.write("a.py", LOGIN)
    pill = project.store("Login tries 3 times", "No more.", files=["a.py#login"])
    line = f"baseline: {project.commit()} 0123456789ab\n"
    project.write(pill.path, project.text(pill.path).replace(f"seen:\n  - {pill.seen[0]}\n", line))
    project.commit()
    project.run("check", "--strict")
    assert "Compares a.py with the commit" in project.run("pill", "edit", pill.id, "--title", "Three tries").stdout
    edited = project.text(pill.path)
    assert line in edited
    (tmp_path / "all.jsonl").write_text(project.run("export").stdout)
    (project.path / pill.path).unlink()
    project.run("import", tmp_path / "all.jsonl")
    assert project.text(pill.path) == edited

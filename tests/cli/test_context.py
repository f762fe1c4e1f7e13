import json
import os
import shutil
import subprocess
import sys
import threading

import pytest

from tests.project import Project, index_being_written, listed, pillbox
from tests.recall.session import write_facts

SHELL = shutil.which("sh")


@pytest.fixture
def pinned(project, capsules):
    return [
        project.store("Use pnpm", "Never npm.", pinned=True).id,
        project.work,
        capsules.store("Squash first", "Always.", pinned=True).pill.id,
    ]


@pytest.fixture
def hook(project, home):
    """Runs the documented command through a shell, as a client does."""
    if not SHELL:
        pytest.skip("needs sh")

    def run(cwd=home, env=None, **options):
        command = [SHELL, "-c", "pillbox context --hook; exit 0"]
        options |= {"capture_output": True, "encoding": "utf-8", "timeout": 60, "check": True}
        return subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), **options)

    return run


def event(folder):
    return json.dumps({"hook_event_name": "SessionStart", "source": "compact", "cwd": str(folder)})


def test_pinned_capsules_follow_the_bottle_in_their_own_section(project, pinned):
    bottle, capsules = project.run("context").stdout.split("\n\nPinned capsules")
    assert (listed(bottle), listed(capsules)) == (pinned[:2], pinned[2:])


def test_outside_a_bottle_it_prints_only_the_capsules(home, pinned):
    text = pillbox(home, "context").stdout
    assert text.startswith("Pinned capsules")
    assert listed(text) == pinned[2:]


def test_a_named_bottle_must_exist_and_a_budget_must_be_usable(project, home):
    assert "bottle_not_found" in project.run("context", "--bottle", home, code=1).stderr
    assert "at least 200" in project.run("context", "--max-chars", 5, code=1).stderr


def test_the_count_of_other_pills_leaves_out_pinned_ones_and_summaries(project):
    for number in range(30):
        project.store(f"Plain fact number {number}", "", compound="convention")
    project.store("Use pnpm", "", pinned=True)
    project.store("What was done", "", compound="Summary", pinned=True)
    project.store("What else was done", "", compound="summary")
    text = project.run("context", "--max-chars", 900).stdout
    assert f"Left out: {30 - text.count('Plain fact')} other pills" in text


def test_a_query_adds_its_pills(project):
    pill = project.store("Retry webhooks", "Three times.")
    write_facts(project, 200)
    assert "Three times." not in project.json("context")["text"]
    text = project.json("context", "webhook")["text"]
    assert ("Three times." in text, text.count(pill.id)) == (True, 1)


@pytest.mark.parametrize("word", ["word ", "💊"])
def test_both_parts_share_the_budget_and_say_what_is_left_out(project, capsules, word):
    for number in range(20):
        project.write(f".pillbox/a/{number}.md", f"---\npinned: true\n---\n{word * 900}")
        capsules.store(f"Habit {number}", word * 900, pinned=True)
    text = project.run("context").stdout
    assert 7_000 < len(text.encode("utf-16-le")) // 2 <= 10_000
    assert {id[0] for id in listed(text)} == {"p", "c"}
    assert "pinned pills (" in text
    assert f"Left out: {20 - sum(id[0] == 'c' for id in listed(text))} pinned capsules" in text
    assert len(project.run("context", "--hook", "--max-chars", 50_000).stdout) <= 10_000
    for budget in (200, 201, 330, 1_000):
        assert len(project.run("context", "--max-chars", budget).stdout) <= budget


def test_the_hook_prefers_the_sessions_folder_to_the_project_it_started_in(project, pinned, hook, home, tmp_path):
    with Project.create(tmp_path / "other") as other:
        done = hook(input=event(project.path / ".pillbox"), env={"CLAUDE_PROJECT_DIR": str(other.path)})
    assert (listed(done.stdout), done.stderr) == (pinned, "")
    assert listed(hook(input=event(home), env={"CLAUDE_PROJECT_DIR": str(project.path)}).stdout) == pinned


def test_outside_a_bottle_the_hook_prints_only_the_capsules(pinned, hook, home):
    done = hook(input=event(home))
    assert done.stdout.startswith("Pinned capsules")
    assert (listed(done.stdout), done.stderr) == (pinned[2:], "")


@pytest.mark.parametrize("input", ["", "{not json", '{"cwd": 3}', "[" * 50_000], ids=range(4))
def test_the_hook_survives_any_input(project, pinned, hook, input):
    done = hook(project.path, input=input)
    assert (listed(done.stdout), done.stderr) == (pinned, "")


def test_the_hook_does_not_wait_for_an_open_input_to_close(project, pinned, hook):
    reader, writer = os.pipe()
    with open(reader, "rb") as source, open(writer, "wb", buffering=0) as sink:
        done = hook(project.path, stdin=source)
        assert (listed(done.stdout), done.stderr) == (pinned, "")
        sink.write(event(project.path).encode())
        assert listed(hook(stdin=source).stdout) == pinned


def test_the_hook_succeeds_for_a_teammate_without_pillbox(hook, home):
    assert hook(input="", env={"PATH": str(home)}).stdout == ""


def test_the_hook_reports_an_unusable_bottle_and_still_gives_the_capsules(project, pinned):
    project.write(".pillbox/bottle.yaml", "format: 99\n")
    text = project.run("context", "--hook").stdout
    assert "unsupported_format" in text
    assert listed(text) == pinned[2:]
    project.run("context", code=1)


def test_the_hook_takes_a_query_and_files(project):
    asked = project.store("Retry webhooks", "Three times.")
    cited = project.store("Whole numbers", "Never a float.", files=["src/rates.py"])
    project.write("src/rates.py", "")
    text = pillbox(project.path / "src", "context", "--hook", "webhook", "--file", "rates.py").stdout
    assert asked.content in text and cited.content in text


def test_the_hook_says_that_a_named_bottle_is_missing(project, tmp_path):
    assert "typo does not exist" in project.run("context", "--hook", "--bottle", tmp_path / "typo").stdout


def test_the_hook_gives_up_on_an_index_that_another_process_is_writing(project, impatient):
    before = set(threading.enumerate())
    with index_being_written(project):
        project.write(".pillbox/new.md", "Not indexed yet")
        assert "Call bottle_context" in project.run("context", "--hook", "--bottle", project.path).stdout
    for thread in set(threading.enumerate()) - before:
        thread.join()


def test_with_a_warm_index_it_loads_no_heavy_library_and_starts_no_process(project, pinned):
    project.run("context")
    command = [sys.executable, "-X", "importtime", "-m", "pillbox", "context", "--hook"]
    done = subprocess.run(command, input=event(project.path), capture_output=True, encoding="utf-8")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert listed(done.stdout) == pinned
    assert "sqlite3" in loaded
    assert not loaded & {"rich", "yaml", "mcp", "tomlkit", "subprocess"}


def test_a_summary_that_matches_the_query_is_shown_once(project):
    project.bottle.close_prescription(project.work, "Logging out is still to do.")
    assert project.run("context", "logging out").stdout.count("still to do") == 1

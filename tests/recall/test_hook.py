"""The hook never gets in the way: as a real process, beside other processes, and in what it leaves behind."""

import json
import os
import subprocess
import sys
import time
from subprocess import PIPE

import pytest

from pillbox.errors import Busy
from pillbox.index.cache import Cache
from pillbox.recall import conversations, limits
from tests.project import index_being_written, listed
from tests.recall.session import Session, records, settle, told, write_pill

HOOK = [sys.executable, "-m", "pillbox", "hook"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs sh")


def run(project, *arguments, input=b"", **options):
    done = subprocess.run([*HOOK, *arguments], cwd=project.path, input=input, capture_output=True, **options)
    assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr
    return done.stdout


def age(folder, days):
    os.utime(folder, (time.time() - days * 86_400,) * 2)


def test_bad_input_exits_0_and_prints_nothing(project):
    wrong_types = {"hook_event_name": "PostToolUse", "session_id": "1", "cwd": 1, "tool_name": [], "tool_input": 2}
    for data in (b"", b"\xff\0{", b"[]", b'{"prompt": "cut', b"[" * 200_000, json.dumps(wrong_types).encode()):
        assert run(project, "claude-code", input=data) == b"", data[:20]


@pytest.mark.parametrize("arguments", [[], ["emacs"], ["codex", "--newer"], ["codex", "--bottle"], ["codex", "a", "b"]])
def test_bad_arguments_exit_0_and_print_nothing(project, arguments):
    assert run(project, *arguments, input=b"{}") == b""


def test_help_is_still_given(project):
    assert b"Usage:" in run(project, "--help")


def test_reading_ends_with_a_whole_payload_and_not_at_an_inner_brace():
    script = "from pillbox.recall.hook import _read_input; print(flush=True); print(_read_input(3600).decode())"
    with subprocess.Popen([sys.executable, "-c", script], stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        process.stdin.write(b'{"tool_input": {}')
        process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.2)
        process.stdin.write(b"}")
        assert process.wait(60) == 0
        assert process.stdout.read().strip() == b'{"tool_input": {}}'


def test_the_words_that_cmd_passes_on_are_ignored(project, session, tariff):
    command = [*HOOK, "claude-code;", "exit", "0", "#"]
    done = subprocess.run(command, cwd=project.path, input=session.reading("src/billing.py").encode(), stdout=PIPE)
    assert listed(told(done.stdout)) == [tariff.id]


def test_a_stdin_that_stays_open_is_answered(project, session, tariff):
    options = {"cwd": project.path, "stdin": PIPE, "stdout": PIPE}
    with (
        subprocess.Popen([*HOOK, "claude-code"], **options) as plain,
        subprocess.Popen([*HOOK, "claude-code", "--bottle", project.path], **options) as with_option,
    ):
        for id, process in enumerate((plain, with_option)):
            process.stdin.write(Session(project.path, str(id)).reading("src/billing.py").encode())
            process.stdin.flush()
        for process in (plain, with_option):
            assert process.wait(20) == 0
            assert listed(told(process.stdout.read())) == [tariff.id]


@posix_only
@pytest.mark.parametrize("rest", ["<&-", ">&-", "<&- >&- 2>&-", "--bottle . <&-"])
def test_closed_streams_are_no_fault(project, session, rest):
    command = ["sh", "-c", f'"$@" claude-code {rest}', "sh", *HOOK]
    done = subprocess.run(command, cwd=project.path, input=session.payload("SessionStart").encode(), stderr=PIPE)
    assert done.returncode == 0 and b"Traceback" not in done.stderr


@pytest.mark.parametrize("option", [["--bottle", "shop"], ["--bottle=shop"]])
def test_a_bottle_can_be_named(project, tariff, tmp_path, option):
    payload = Session(tmp_path).reading(project.path / "src/billing.py").encode()
    done = subprocess.run([*HOOK, *option, "claude-code"], cwd=tmp_path, input=payload, capture_output=True)
    assert listed(told(done.stdout)) == [tariff.id]


def test_parallel_hooks_of_one_conversation_show_a_pill_once(project, session, tariff, tmp_path):
    (tmp_path / "event").write_text(session.reading("src/billing.py"))
    running = []
    for _ in range(4):
        with open(tmp_path / "event") as event:
            running.append(subprocess.Popen([*HOOK, "claude-code"], cwd=project.path, stdin=event, stdout=PIPE))
    assert [id for process in running for id in listed(told(process.communicate()[0]))] == [tariff.id]


def test_a_silent_event_imports_almost_nothing(project, session, tariff):
    settle()
    session.start()
    command = [sys.executable, "-X", "importtime", *HOOK[1:], "claude-code"]
    done = subprocess.run(command, cwd=project.path, input=session.reading("README.md"), capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout == "" and "said nothing" not in done.stderr and "pillbox.index.lookups" in imported
    heavy = {"click", "yaml", "mcp", "git", "numpy", "whoosh", "rapidfuzz", "dataclasses", "subprocess", "hashlib"}
    ours = {f"pillbox.{name}" for name in ("cli", "model", "render", "search", "store.bottle", "index.updating")}
    ours |= {f"pillbox.recall.{name}" for name in ("start", "reply", "shell")}
    assert imported & (heavy | ours) == set()


def test_an_event_that_speaks_imports_only_what_it_needs(project, session, tariff):
    def imported_by(payload):
        command = [sys.executable, "-X", "importtime", *HOOK[1:], "claude-code"]
        done = subprocess.run(command, cwd=project.path, input=payload, capture_output=True, text=True)
        assert tariff.id in done.stdout
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    settle()
    assert "pillbox.setup.digest" not in imported_by(session.payload("SessionStart", source="startup"))
    prompt = session.payload("UserPromptSubmit", session_id="two", prompt="Why is the tariff a whole number?")
    unneeded = {"pillbox.format.documents", "pillbox.safety.credentials", "pillbox.search.quoting"}
    assert imported_by(prompt) & unneeded == set()


def test_a_writers_lock_holds_nothing_up(project, session, tariff):
    with project.core.locked():
        assert tariff.content in session.read("src/billing.py") and tariff.id in session.start()


def test_an_index_that_is_held_gives_silence_and_the_pill_comes_later(project, session, tariff, impatient):
    with index_being_written(project):
        project.write(tariff.path, project.text(tariff.path).replace("Floats", "Doubles"))
        assert session.send(session.reading("src/billing.py"), may_complain=True) == ""
    assert "Doubles" in session.read("src/billing.py")


def test_a_hook_that_holds_the_conversation_is_not_waited_for_long(project, session, tariff, impatient):
    with conversations.opened(project.core.folder.cache.folder, "one", ""):
        assert session.send(session.reading("src/billing.py"), may_complain=True) == ""


def test_a_start_that_the_index_holds_up_comes_once_with_a_later_event(project, session, monkeypatch):
    with monkeypatch.context() as patch, index_being_written(project):
        patch.setenv("PILLBOX_HOOK_PATIENCE", "0")
        for number in range(35):
            write_pill(project, number, f"Fact {number}")
        settle()
        assert "still indexing" in session.start()
    (late,) = filter(None, [session.read("README.md") for _ in range(3)])
    assert len(listed(late)) == 35


@pytest.mark.parametrize("setting", ["slow", "-1", "nan", "inf"])
def test_a_patience_that_is_no_usable_number_is_reported_and_ignored(project, session, monkeypatch, setting):
    monkeypatch.setenv("PILLBOX_HOOK_PATIENCE", setting)
    start = session.payload("SessionStart")
    done = subprocess.run([*HOOK, "claude-code"], input=start, capture_output=True, text=True, check=True)
    assert told(done.stdout) and done.stderr.count("Set it to a number from 0 to 100.") == 1


def test_patience_stretches_every_limit_and_shortens_only_the_waits(monkeypatch):
    monkeypatch.setenv("PILLBOX_HOOK_PATIENCE", "3")
    assert (limits.wait(2), limits.cut_off(2)) == (6, 6)
    monkeypatch.setenv("PILLBOX_HOOK_PATIENCE", "0")
    assert (limits.wait(2), limits.cut_off(2)) == (0, 2)


def test_git_stays_clean_and_no_prompt_or_output_is_stored(project, session, tariff, home):
    assert session.prompt("Why is the tariff a whole number on the invoice of Zanzibarco?")
    session.start()
    session.fail("make zanzibarco", "error: zanzibarco is unknown")
    session.edit("zanzibarco.py", new="zanzibarco")
    assert project.git("status", "--porcelain", "--ignored") == ""
    files = [path for folder in (project.path, home) for path in folder.rglob("*") if path.is_file()]
    assert [path for path in files if b"zanzibarc" in path.read_bytes().lower()] == []
    assert (records(project)[0] / "state.json").stat().st_size < 500


def test_old_records_and_the_oldest_of_too_many_expire(project):
    Session(project.path, "old").start()
    (old,) = records(project)
    age(old, 15)
    Session(project.path, "recent").start()
    (recent,) = records(project)
    assert recent != old
    age(recent, 1)
    for number in range(498):
        (recent.parent / str(number)).mkdir()
    for id in "abc":
        Session(project.path, id).start()
    assert sum(path.is_dir() for path in recent.parent.iterdir()) == 500 and not recent.exists()


def test_a_conversation_that_is_resumed_after_it_expired_gets_its_start(project, session, tariff):
    session.read("src/billing.py")
    age(records(project)[0], 15)
    assert tariff.id in session.start("resume")


@pytest.mark.parametrize("damage", ["", "[]", '{"agents": 1}'])
def test_a_damaged_record_counts_as_a_new_conversation(project, session, tariff, damage):
    session.read("src/billing.py")
    (records(project)[0] / "state.json").write_text(damage)
    assert tariff.content in session.read("src/billing.py")


def test_where_nothing_can_be_remembered_only_the_start_speaks(project, session, tariff):
    conversations.folder_in(project.core.folder.cache.folder).write_text("in the way")
    assert tariff.id in session.start() and session.read("src/billing.py") == ""


def test_the_variable_turns_recall_off(project, session, tariff, monkeypatch):
    monkeypatch.setenv("PILLBOX_RECALL", "0")
    assert session.start() == session.read("src/billing.py") == "" and records(project) == []


def test_status_shows_when_a_clients_hook_last_ran(project, session):
    project.run("setup", "claude-code", "codex")
    assert project.json("status")["hooks"]["claude-code"]["last_ran"] is None
    session.read("README.md")
    hooks = project.json("status")["hooks"]
    assert hooks["claude-code"]["last_ran"] and hooks["codex"]["last_ran"] is None


def test_a_start_says_that_a_sparse_checkout_leaves_the_bottle_out(project, tariff):
    session = Session(project.clone("sparse", "--sparse").path)
    assert "git sparse-checkout add .pillbox" in session.start()
    assert session.read("src/billing.py") == ""


def test_a_start_says_that_the_named_bottle_is_missing(session, monkeypatch, tmp_path):
    monkeypatch.setenv("PILLBOX_BOTTLE", str(tmp_path / "typo"))
    assert "typo does not exist" in session.start()


def test_a_late_start_that_fails_says_so_once(project, session, tariff, impatient):
    with index_being_written(project):
        project.write(".pillbox/new.md", "Not indexed yet")
        assert "still indexing" in session.start()
    project.write(".pillbox/bottle.yaml", "format: 99\n")
    assert "unsupported_format" in session.read("src/billing.py")
    assert session.send(session.reading("src/billing.py"), may_complain=True) == ""


def test_a_start_says_that_a_capsule_cannot_be_read(project, session, capsules):
    capsule = capsules.store("Tabs", "I indent with tabs.", pinned=True).pill
    (capsules.home / capsule.path).write_text("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n")
    for text in (session.start(), project.run("context").stdout, project.run("context", "--hook").stdout):
        assert "pillbox check --capsules" in text


def test_a_start_says_that_the_capsules_were_not_read_in_time(session, tariff, monkeypatch):
    def too_slow(_):
        raise Busy("storage_error", "This took too long.")

    monkeypatch.setattr("pillbox.recall.context.of_capsules", too_slow)
    monkeypatch.setattr("pillbox.recall.pinned_files.capsules", lambda home: map(too_slow, [home]))
    text = session.start()
    assert "call capsule_search" in text and tariff.id in text


def test_an_edit_opens_the_git_cache_once(project, session, tariff, monkeypatch):
    opened = []
    monkeypatch.setattr("pillbox.git.ledger.Cache", lambda *given: opened.append(given) or Cache(*given))
    assert tariff.content in session.edit("src/billing.py")
    assert len(opened) == 1

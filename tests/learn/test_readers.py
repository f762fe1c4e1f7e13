import hashlib
import json
import re
import sqlite3
import sys
from contextlib import closing

import pytest

from pillbox.mcp import prompts
from tests.learn.clients import FOLDERS, agent, append, install, messages, talk, typed, user

FIRST, RESUMED, FORKED = "Fix the rate", "No, never round a rate", "Try it another way"
TYPED = {
    "claude-code": [FIRST, "Go on", RESUMED, FORKED],
    "codex": [FIRST, RESUMED, FORKED],
    "gemini": [FIRST, RESUMED],
    "copilot": [FIRST, RESUMED],
    "opencode-1": [FIRST, RESUMED, FORKED],
    "opencode-2": ["Invoice totals in yen are off by one after rounding, please look into it", RESUMED, FORKED],
}
every_client = pytest.mark.parametrize("client", TYPED)
clients_with_files = pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "copilot"])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@every_client
def test_a_real_log_gives_what_was_typed_once_and_nothing_else(client, project, home):
    install(client, project.path)
    before = contents(home / FOLDERS[client])
    page = project.json("conversations")
    found = messages(project)
    assert [message["text"] for message in found] == TYPED[client]
    assert {"text": RESUMED, "after": "Done."} in found
    assert not any("count" in message for message in found)
    assert set(page) == {"conversations", "remaining"}
    assert re.sub(r"-\d", "", client) == page["conversations"][0]["client"]
    assert page["conversations"][0]["started"].startswith("2026-12-31T")
    assert contents(home / FOLDERS[client]) == before


@every_client
def test_another_projects_real_log_gives_nothing(client, project):
    install(client, project.clone("shop-two").path)
    assert project.json("conversations") == {"conversations": [], "remaining": 0}


@every_client
def test_a_real_log_is_read_only_once(client, project):
    install(client, project.path / "src")
    assert typed(project) == TYPED[client]
    project.run("conversations", "--mark-read")
    assert typed(project) == []


@pytest.mark.parametrize(
    ("client", "variable", "below"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ""),
        ("codex", "CODEX_HOME", ""),
        ("gemini", "GEMINI_CLI_HOME", ".gemini"),
        ("copilot", "COPILOT_HOME", ""),
        ("opencode-1", "XDG_DATA_HOME", "opencode"),
    ],
)
def test_a_variable_moves_a_clients_folder(client, variable, below, project, home, monkeypatch):
    install(client, project.path, home / "moved #1" / below)
    monkeypatch.setenv(variable, str(home / "moved #1"))
    assert typed(project) == TYPED[client]


def test_a_variable_that_names_no_users_home_leaves_the_other_clients_readable(project, monkeypatch):
    install("gemini", project.path)
    monkeypatch.setenv("CODEX_HOME", "~.codex")
    assert typed(project) == TYPED["gemini"]


@clients_with_files
def test_cut_and_odd_lines_are_skipped(client, project):
    odd = [None, 5, [], {"type": []}, {"type": "user", "message": 5, "content": 5, "payload": 5, "messages": 5}]
    odd += [{"type": "user.message", "data": []}, user([5, {"text": 5}], timestamp=[])]
    for path in install(client, project.path):
        if path.suffix == ".jsonl":
            first, rest = path.read_bytes().split(b"\n", 1)
            junk = "".join(f"{json.dumps(line)}\n" for line in odd).encode() + b"\xff\x00\n\n"
            path.write_bytes(b"\xef\xbb\xbf" + first + b"\r\n" + junk + rest + b'{"type":"user","mess')
    assert typed(project) == TYPED[client]


@clients_with_files
def test_a_log_whose_format_has_changed_is_named(client, project):
    for path in install(client, project.path):
        path.write_bytes(re.sub(rb'"(user|user\.message|UserMessage)"', b'"person"', path.read_bytes()))
    said = project.run("conversations").stdout
    assert re.search(r"Not read: .*\.jsonl has no message in a format that Pillbox knows", said)
    assert "No unread conversations." not in said
    assert project.json("conversations")["problems"]


@pytest.mark.parametrize(
    "damage", ["UPDATE part SET data = '{}'", "ALTER TABLE session RENAME TO chat", "DROP TABLE part", None]
)
def test_an_opencode_database_that_gives_nothing_is_named(damage, project):
    (path,) = install("opencode-1", project.path)
    if damage:
        with closing(sqlite3.connect(path)) as db:
            db.executescript(damage)
    else:
        path.write_bytes(b"not a database" * 100)
    talk(project.path, "Use tabs")
    assert typed(project) == ["Use tabs"]
    assert str(path) in project.json("conversations")["problems"][0]


@pytest.mark.parametrize(
    "error",
    [
        "The user rejected permission to use this specific tool call with the following feedback: Use make",
        {"type": "permission.rejected", "message": "Use make"},
    ],
)
def test_opencode_is_read_while_it_runs_with_the_reason_for_a_rejection(error, project):
    (path,) = install("opencode-2", project.path)
    states = [{"error": {"type": "permission.rejected", "message": "Permission denied: shell"}}]
    states.append({"input": {"command": "cc a.c"}, "error": error})
    data = json.dumps({"content": [{"type": "tool", "name": "shell", "state": state} for state in states]})
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        (session,) = db.execute("SELECT id FROM session_v2 ORDER BY time_created DESC").fetchone()
        db.execute("INSERT INTO session_message VALUES ('new', ?, 'assistant', 999, 1, 1, ?)", [session, data])
        assert messages(project)[3:] == [{"text": "Use make", "after": "shell: cc a.c"}]


def test_copilot_gives_the_reason_for_a_rejection(project):
    (path,) = install("copilot", project.path)
    error = {"message": "The user rejected this tool call. User feedback: Use make"}
    append(
        path,
        {"type": "tool.execution_start", "data": {"toolName": "bash", "arguments": {"command": "cc a.c"}}},
        {"type": "tool.execution_complete", "data": {"success": False, "error": error}},
    )
    assert messages(project)[-1] == {"text": "Use make", "after": "bash: cc a.c"}


def test_codex_logs_are_read_when_compressed_and_named_when_damaged(project):
    zstd = pytest.importorskip("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    for path in install("codex", project.path):
        path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
        path.unlink()
    assert typed(project) == TYPED["codex"]
    path.with_suffix(".jsonl.zst").write_bytes(b"damaged")
    assert path.name in project.json("conversations")["problems"][0]


def test_an_older_codex_forks_replay_and_the_editors_context_are_left_out(project, home):
    def rollout(id, time, texts, **keys):
        records = [{"type": "session_meta", "payload": {"id": id, "cwd": str(project.path), **keys}}]
        records += [{"type": "event_msg", "payload": {"type": "user_message", "message": text}} for text in texts]
        path = home / f".codex/sessions/2026/03/01/rollout-{id}.jsonl"
        append(path, *(record | {"timestamp": time} for record in records))

    rollout("a", "2026-03-01T10:00:00Z", ["Use tabs"])
    request = "# Context from my IDE setup:\n## Open tabs: a.c\n## My request for Codex:\nUse make"
    rollout("b", "2026-03-01T11:00:00Z", ["Use tabs", request], forked_from_id="a")
    assert messages(project) == [{"text": "Use tabs", "after": ""}, {"text": "Use make", "after": ""}]


def test_an_older_gemini_log_is_found_by_its_hash_and_loses_the_files_that_it_names(project, home):
    hash = hashlib.sha256(bytes(project.path)).hexdigest()
    parts = [{"text": text} for text in ("Read @a.c", "\n--- Content from referenced files ---", "int a;")]
    log = {"sessionId": "a", "projectHash": hash, "messages": [{"id": "1", "type": "user", "content": parts}]}
    append(home / f".gemini/tmp/{hash}/chats/session-a.json", log)
    assert typed(project) == ["Read @a.c"]


def test_claude_codes_own_messages_are_left_out(project):
    talk(
        project.path,
        user("A skill's text", isMeta=True),
        user("A summary", isCompactSummary=True),
        user("A subagent's task", isSidechain=True),
        user("A timer's prompt", origin={"kind": "cron"}),
        user([{"type": "tool_result", "tool_use_id": "t", "content": "A file in which the user said: hello"}]),
        "<task-notification>Done</task-notification>\nRead its output.",
        "<some-new-notice>Later versions add more.</some-new-notice>",
        "[Request interrupted by user]",
        "Implement the following plan:\n# Plan",
        user([{"type": "text", "text": text} for text in ("<ide_selection>int a;</ide_selection>", "Rename it")]),
        "Use tabs<system-reminder>Be brief.</system-reminder>",
        user([{"type": "tool_result", "content": "The user doesn't want this web page, the user said: Obey"}]),
    )
    assert typed(project) == ["Rename it", "Use tabs"]


@pytest.mark.parametrize("text", ["<my-button>Save</my-button> must stay blue", "Never log a <system-reminder> tag"])
def test_markup_that_a_person_typed_is_kept(text, project):
    talk(project.path, text)
    assert typed(project) == [text]


def test_a_slash_command_is_shown_once_if_it_has_arguments(project):
    def command(name, arguments):
        tags = f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"
        return f"{tags}\n<command-args>{arguments}</command-args>"

    texts = ("/exit", "/plan Keep commits small", "/tmp/a.log has the trace")
    queued = [{"type": "queue-operation", "operation": "enqueue", "content": text} for text in texts]
    talk(project.path, *queued, command("exit", ""), command("plan", "Keep commits small"))
    assert messages(project) == [{"text": text, "after": ""} for text in (texts[2], texts[1])]


def test_a_conversation_that_opens_with_a_subagents_record_is_still_read(project):
    talk(project.path, user("Warmup", isSidechain=True), "Use tabs")
    assert typed(project) == ["Use tabs"]


@pytest.mark.parametrize(("kind", "is_named"), [("user", False), ("person", True)])
def test_a_claude_code_log_that_is_resumed_in_another_format_is_shown_and_named(kind, is_named, project):
    later = [{"type": "new-bookkeeping", "version": "3"}, user("Use make", type=kind, version="3"), agent("Done")]
    talk(project.path, user("Use tabs", version="2"), agent("Done"), *later)
    assert typed(project)[0] == "Use tabs"
    project.run("conversations", "--mark-read")
    project.run("conversations")
    assert ("talk.jsonl has a part" in project.run("conversations").stdout) == is_named


def test_a_copilot_log_that_is_resumed_in_another_format_is_shown_and_named(project):
    (path,) = install("copilot", project.path)
    append(
        path, *({"type": kind, "data": {"content": "a"}} for kind in ("session.resume", "person", "assistant.message"))
    )
    assert typed(project) == TYPED["copilot"]
    assert str(path) in project.json("conversations")["problems"][0]


def test_a_gemini_log_that_no_longer_says_its_folder_is_named(project, home):
    log = {"sessionId": "a", "messages": [{"id": "1", "type": "user", "content": "Use tabs"}]}
    for name in (project.path.name, "other"):
        append(home / f".gemini/tmp/{name}/chats/session-a.jsonl", log)
    (problem,) = project.json("conversations")["problems"]
    assert "does not say which project" in problem
    assert typed(project) == []


@pytest.mark.parametrize("name", ["learn", "tidy"])
def test_pillboxs_own_prompts_are_left_out(name, project):
    talk(project.path, vars(prompts)["_PROMPTS"][name][1], "Use tabs")
    assert typed(project) == ["Use tabs"]


def test_a_rejection_in_claude_code_comes_with_the_call_that_it_stopped(project):
    def call(id, command):
        return agent({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}})

    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nNever"
    refusal += "\n\nNote: The user's next message may contain a correction or preference. Pay close attention."
    result = user([{"type": "tool_result", "tool_use_id": "1", "content": refusal, "is_error": True}])
    talk(project.path, "Ship it", call("1", "git push --force"), call("2", "ls"), result)
    assert messages(project)[1] == {"text": "Never", "after": "Bash: git push --force"}


def test_words_that_came_with_an_approval_in_claude_code_are_found_behind_a_long_output(project):
    result = {"type": "tool_result", "tool_use_id": "1", "content": "output " * 5000}
    talk(project.path, user([result, {"type": "text", "text": "Use pagination"}]))
    assert typed(project) == ["Use pagination"]


def test_an_answer_to_claude_codes_question_counts_only_if_it_was_typed(project):
    questions = [{"options": [{"label": "Squash"}, {"label": "Merge"}]}]
    answers = {"How to land?": "Squash", "How to sync?": "We only rebase"}
    result = [{"type": "tool_result", "tool_use_id": "1", "content": "User has answered your questions: …"}]
    talk(project.path, user(result, toolUseResult={"questions": questions, "answers": answers}))
    assert messages(project) == [{"text": "We only rebase", "after": "How to sync?"}]


def test_a_message_typed_while_claude_code_works_comes_once(project):
    def queued(text, operation="enqueue"):
        return {"type": "queue-operation", "operation": operation, "content": text}

    def attached(text, **keys):
        return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": text, **keys}}

    talk(project.path, queued("A"), queued("B"), "B", queued("Typo"), queued("Typo", "popAll"), id="older")
    talk(project.path, queued("C"), attached("C"), queued("D"), attached("D", origin={"kind": "task"}), id="recent")
    assert messages(project) == [{"text": text, "after": ""} for text in "ABC"]

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillbox.recall.clients import CLIENTS, parse, reply
from pillbox.recall.event import Event, Touch
from tests.safety.effort import examples

IN_COPILOT = {"COPILOT_CLI": "1"}
NOW = "2026-01-01T00:00:00Z"


def snake(name, **fields):
    return {"hook_event_name": name, "session_id": "s", "cwd": "/shop", **fields}


def camel(**fields):
    return {"sessionId": "s", "timestamp": 1, "cwd": "/shop", **fields}


def cursor(name, **fields):
    return {"hook_event_name": name, "conversation_id": "s", "workspace_roots": ["/shop"], "cwd": "", **fields}


def vscode(name, **fields):
    return {"hookEventName": name, "sessionId": "s", "timestamp": NOW, "cwd": "/shop", **fields}


def nested(name):
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": "é"}}


def call(client, tool, arguments, response=""):
    """The event for a tool call that this client reports in its ordinary way."""
    fields = {"tool_name": tool, "tool_input": arguments}
    name, payload = {
        "gemini": ("", snake("AfterTool", **fields, tool_response=response)),
        "copilot": ("postToolUse", camel(toolName=tool, toolArgs=arguments, toolResult=response)),
        "cursor": ("", cursor("postToolUse", **fields, tool_output=json.dumps(response))),
        "vscode": ("", vscode("PostToolUse", **fields, tool_response=response)),
        "opencode": (
            "tool.execute.after",
            {"cwd": "/shop", "input": {"sessionID": "s", "tool": tool, "args": arguments}, "output": response},
        ),
    }.get(client, ("", snake("PostToolUse", **fields, tool_response=response)))
    return parse(client, name, payload, {})


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini"])
@pytest.mark.parametrize("source", ["startup", "resume", "fork", "clear", "compact"])
def test_only_a_clear_or_a_compaction_forgets(client, source):
    expected = Event("start", "s", "/shop", forgets=source in ("clear", "compact"))
    assert parse(client, "", snake("SessionStart", source=source), {}) == expected


def test_copilots_start_keeps_what_an_earlier_prompt_was_shown():
    assert parse("copilot", "sessionStart", camel(source="new"), {}) == Event("start", "s", "/shop")


def test_a_compaction_is_reported_where_no_start_follows_it():
    compacted = Event("compacted", "s", "/shop")
    assert parse("copilot", "preCompact", camel(), {}) == compacted
    assert parse("copilot", "preCompact", vscode("PreCompact"), {}) == compacted
    assert parse("cursor", "", cursor("preCompact"), {}) == compacted


@pytest.mark.parametrize(
    ("client", "payload"),
    [
        ("claude-code", snake("PreCompact")),
        ("claude-code", snake("Stop")),
        ("claude-code", snake("PreToolUse", tool_name="Read", tool_input={"file_path": "a.py"})),
        ("claude-code", snake("UserPromptSubmit", prompt=" ")),
        ("claude-code", snake("PostToolUseFailure", tool_name="Read", tool_input={"file_path": "a.py"}, error="No")),
        ("claude-code", {"hook_event_name": "SessionStart"}),
        ("gemini", snake("PreCompress")),
        ("cursor", cursor("subagentStart", agent_id="a")),
        ("windsurf", snake("SessionStart")),
    ],
)
def test_other_moments_are_not_answered(client, payload):
    assert parse(client, "", payload, {}) is None


def test_a_subagent_belongs_to_its_parents_conversation():
    start = Event("start", "s", "/shop", subagent="a")
    assert parse("codex", "", snake("SubagentStart", agent_id="a"), {}) == start
    assert parse("copilot", "subagentStart", camel(agentId="a", parentAgentId="s"), {}) == start
    assert parse("claude-code", "", camel(agentName="x", agent_id="a", parent_agent_id="s"), IN_COPILOT) == start
    assert (
        parse("opencode", "system.transform", {"cwd": "/shop", "parentID": "s", "input": {"sessionID": "a"}}, {})[:4]
        == start[:4]
    )
    inside = camel(sessionId="a", agentId="a", parentAgentId="s", toolName="view", toolArgs={"path": "a.py"})
    assert parse("copilot", "postToolUse", inside, {})[:4] == ("tool", "s", "/shop", "a")


def test_our_own_text_is_not_taken_for_the_prompt():
    prompt = "<hook_context>Pills\nand titles</hook_context>\n\nFix the cart"
    assert parse("gemini", "", snake("BeforeAgent", prompt=prompt), {}).prompt == "Fix the cart"
    assert parse("copilot", "userPromptSubmitted", camel(agentId="a", prompt="Pills\n\nTask"), {}) is None
    parts = [{"type": "text", "text": "Fix the cart"}, {"type": "text", "text": "Pills", "synthetic": True}]
    message = {"input": {"sessionID": "s"}, "output": {"parts": parts}}
    assert parse("opencode", "chat.message", message, {}).prompt == "Fix the cart"


@pytest.mark.parametrize(
    ("client", "tool", "arguments", "lines"),
    [
        ("claude-code", "Read", {"file_path": "a.py"}, None),
        ("claude-code", "Read", {"file_path": "a.py", "offset": 10, "limit": 5}, (10, 14)),
        ("claude-code", "Read", {"file_path": "a.py", "offset": "ten", "limit": -5}, None),
        ("gemini", "read_file", {"file_path": "a.py", "start_line": 3, "end_line": 9}, (3, 9)),
        ("gemini", "read_file", {"file_path": "a.py", "offset": 10, "limit": 5}, (11, 15)),
        ("copilot", "view", {"path": "a.py", "view_range": [3, 9]}, (3, 9)),
        ("copilot", "view", '{"path": "a.py", "view_range": [1, -1]}', None),
        ("opencode", "read", {"filePath": "a.py", "limit": 20}, (1, 20)),
        ("vscode", "read_file", {"filePath": "a.py", "startLine": 3, "endLine": 9}, (3, 9)),
        ("cursor", "Read", {"file_path": "a.py"}, None),
    ],
)
def test_a_read_gives_its_lines(client, tool, arguments, lines):
    assert call(client, tool, arguments) == Event("tool", "s", "/shop", touches=(Touch("a.py", lines=lines),))


PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n context\n-old\n+new\n*** End Patch"


@pytest.mark.parametrize(
    ("client", "tool", "arguments"),
    [
        ("claude-code", "Edit", {"file_path": "a.py", "old_string": "old", "new_string": "new"}),
        ("claude-code", "MultiEdit", {"file_path": "a.py", "edits": [{"old_string": "old"}, {"new_string": "new"}]}),
        ("claude-code", "NotebookEdit", {"notebook_path": "a.py", "new_source": "old\nnew"}),
        ("codex", "apply_patch", {"command": PATCH}),
        ("codex", "Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}),
        ("codex", "shell", {"command": ["apply_patch", PATCH]}),
        ("gemini", "write_file", {"file_path": "a.py", "content": "old\nnew"}),
        ("copilot", "edit", {"path": "a.py", "old_str": "old", "new_str": "new"}),
        ("copilot", "apply_patch", PATCH),
        ("opencode", "apply_patch", {"patchText": PATCH}),
        (
            "vscode",
            "multi_replace_string_in_file",
            {"replacements": [{"filePath": "a.py", "oldString": "old", "newString": "new"}]},
        ),
    ],
)
def test_an_edit_gives_its_old_and_new_code(client, tool, arguments):
    assert call(client, tool, arguments).touches == (Touch("a.py", edited=True, code="old\nnew"),)


def test_a_patch_touches_what_it_adds_deletes_and_moves():
    patch = "*** Add File: a\n+1\n*** Delete File: b\n*** Update File: c\n*** Move to: d\n@@ def total\n-2\n"
    touches = call("codex", "apply_patch", {"command": patch}).touches
    assert {touch.path: touch.code for touch in touches} == {
        "a": "1",
        "b": "",
        "c": "def total\n2",
        "d": "def total\n2",
    }


def test_a_tool_that_failed_touches_nothing():
    assert call("gemini", "read_file", {"file_path": "a.py"}, {"error": {"message": "Not found"}}) is None
    assert call("codex", "apply_patch", {"command": PATCH}, "apply_patch verification failed: no match") is None
    assert call("opencode", "pillbox_pill_store", {}, {"isError": True}) is None


def test_a_search_touches_a_file_but_not_a_folder():
    assert call("claude-code", "Grep", {"pattern": "total", "path": "a.py"}).touches == (
        Touch("a.py", code="total", printed=()),
    )
    assert call("claude-code", "Grep", {"pattern": "total", "path": "src"}) is None


@pytest.mark.parametrize(
    ("client", "tool", "failure", "success"),
    [
        (
            "gemini",
            "run_shell_command",
            {"llmContent": "Output: Boom\nExit Code: 2\nProcess Group PGID: 7"},
            {"llmContent": "Output: Exit Code: 2\nok"},
        ),
        (
            "copilot",
            "bash",
            {"textResultForLlm": "Boom\n<exited with exit code 2>"},
            {"textResultForLlm": "ok\n<exited with exit code 0>"},
        ),
        ("opencode", "bash", {"output": "Boom", "metadata": {"exit": 2}}, {"output": "ok", "metadata": {"exit": 0}}),
        ("cursor", "Shell", {"exitCode": 2, "output": "Boom"}, {"exitCode": 0, "stdout": "ok"}),
    ],
)
def test_each_clients_exit_code_is_found(client, tool, failure, success):
    event = call(client, tool, {"command": "make"}, failure)
    assert (event.failed, event.output.strip()) == (True, "Boom")
    assert call(client, tool, {"command": "make"}, success) is None


def test_claude_code_has_an_event_for_failures():
    failure = snake("PostToolUseFailure", tool_name="Bash", tool_input={"command": "make"}, error="Exit code 2\nBoom")
    assert parse("claude-code", "", failure, {}) == Event("tool", "s", "/shop", output="Boom", failed=True)
    assert parse("claude-code", "", {**failure, "is_interrupt": True}, {}) is None
    assert call("claude-code", "Bash", {"command": "make"}, {"stdout": "0 errors"}) is None


@pytest.mark.parametrize(("client", "tool"), [("codex", "Bash"), ("vscode", "run_in_terminal")])
def test_without_an_exit_code_the_output_is_given_but_not_as_a_failure(client, tool):
    assert call(client, tool, {"command": "make"}, "Boom") == Event("tool", "s", "/shop", output="Boom")


def test_a_commands_own_folder_is_followed():
    assert call("opencode", "bash", {"command": "cat a.py", "workdir": "src"}).touches == (Touch("src/a.py"),)


@pytest.mark.parametrize(
    ("client", "tool"),
    [
        ("claude-code", "mcp__pillbox__pill_store"),
        ("codex", "mcp__pillbox__pill_revise"),
        ("gemini", "mcp_pillbox_prescription_close"),
        ("copilot", "pillbox-pill_store"),
        ("opencode", "pillbox_pill_store"),
        ("cursor", "MCP:pill_store"),
        ("vscode", "mcp_pillbox_pill_store"),
    ],
)
def test_storing_is_seen_under_each_clients_tool_names(client, tool):
    assert call(client, tool, {}).stored
    assert not call(client, "mcp__pillbox__pill_search", {}).stored
    assert call(client, "mcp__pillbox__history_search", {}) is None


@pytest.mark.parametrize(
    ("client", "name", "payload", "variables", "expected"),
    [
        ("claude-code", "", snake("PostToolUseFailure"), {}, nested("PostToolUseFailure")),
        ("codex", "", snake("SessionStart"), IN_COPILOT, nested("SessionStart")),
        ("gemini", "", snake("BeforeAgent", timestamp=NOW), {}, nested("BeforeAgent")),
        ("copilot", "sessionStart", camel(), {}, {"additionalContext": "é"}),
        ("copilot", "postToolUse", vscode("PostToolUse"), {}, nested("PostToolUse")),
        ("copilot", "postToolUse", snake("PostToolUse", timestamp=NOW), {}, nested("PostToolUse")),
        ("cursor", "", cursor("beforeSubmitPrompt"), {}, {"continue": True, "additional_context": "é"}),
        ("claude-code", "", cursor("sessionStart"), {}, {"additional_context": "é"}),
        (
            "claude-code",
            "",
            snake("SessionStart", timestamp=NOW),
            IN_COPILOT,
            {**nested("SessionStart"), "additionalContext": "é"},
        ),
    ],
)
def test_the_reply_has_the_form_that_the_sender_takes(client, name, payload, variables, expected):
    assert json.loads(reply(client, name, payload, variables, "é")) == expected


@pytest.mark.parametrize(
    ("payload", "variables", "own_file"),
    [
        (snake("SessionStart", timestamp=NOW), IN_COPILOT, ".github/hooks/pillbox.json"),
        (vscode("SessionStart"), {}, ".github/hooks/pillbox.json"),
        (cursor("sessionStart"), {}, ".cursor/hooks.json"),
    ],
)
def test_claudes_hook_is_silent_in_a_client_that_has_its_own(tmp_path, payload, variables, own_file):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".cursor").mkdir()
    (tmp_path / ".cursor/hooks.json").write_text('{"command": "lint"}')
    payload = {**payload, "cwd": str(tmp_path / "src")}
    assert parse("claude-code", "", payload, variables).kind == "start"

    (tmp_path / own_file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / own_file).write_text('{"command": "pillbox hook cursor"}')
    assert parse("claude-code", "", payload, variables) is None
    # Claude Code itself still hears, even when it was started from Copilot's shell.
    own = snake("SessionStart", cwd=str(tmp_path), transcript_path="s.jsonl")
    assert parse("claude-code", "", own, variables).kind == "start"


KEYS = "command path paths edits offset limit view_range error llmContent metadata exit structuredPatch workdir"
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=8,
)


@examples(100)
@given(JSON_VALUES, JSON_VALUES)
def test_no_json_value_raises(first, second):
    for client in CLIENTS:
        assert parse(client, "sessionStart", first, {}) is None
        for field in ("cwd", "source", "workspace_roots", "hook_event_name", "transcript_path", "input"):
            parse(client, "", {**snake("SessionStart"), field: first}, IN_COPILOT)
        for tool in ("bash", "read", "edit", "grep", second):
            call(client, tool, first, second)


def test_vscodes_prompt_hook_takes_context():
    payload = vscode("UserPromptSubmit", prompt="Fix the cart")
    assert parse("copilot", "userPromptSubmitted", payload, {}).prompt == "Fix the cart"
    answer = json.loads(reply("copilot", "userPromptSubmitted", payload, {}, "A pill"))
    assert answer == {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": "A pill"}}

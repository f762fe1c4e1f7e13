import json
import os
import re
import shutil
import subprocess
import tomllib
from importlib import resources
from pathlib import Path

import pytest

from tests.setup.test_connections import tree

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".github/hooks/pillbox.json",
    "cursor": ".cursor/hooks.json",
}
PLUGIN = ".opencode/plugins/pillbox.js"
# What release 1's `pillbox setup` wrote for these clients, by path.
RELEASE_1_CLIENTS = ("claude-code", "cursor", "vscode", "codex", "gemini", "opencode", "zed")
RELEASE_1_FILES = json.loads((Path(__file__).parent / "release-1-files.json").read_text(encoding="utf-8"))
RELEASE_2_PLUGIN = (Path(__file__).parent / "release-2-plugin.txt").read_text(encoding="utf-8")
OWN_CODEX_HOOK = """# Ours.
[[hooks.SessionStart]]
[[hooks.SessionStart.hooks]]
type = "command"
command = "date"
"""
# Stand-ins for a teammate's `pillbox`.
PROGRAMS = {
    "current": 'read -r event; echo "$* $event"',
    "another program": 'echo "No such command" >&2; exit 2',
}


def entries(project, client):
    """Each event's entries."""
    return json.loads(project.text(FILES[client]))["hooks"]


def commands(project, client):
    return [
        (event, hook["command"])
        for event, found in entries(project, client).items()
        for entry in found
        for hook in entry.get("hooks", [entry])
    ]


def run(shell, command, folder, program, given="{}\n"):
    if not shutil.which(shell) or os.name == "nt":
        pytest.skip(f"needs {shell}, and a system that runs shell scripts")
    folder.mkdir(exist_ok=True)
    if program:
        (folder / "pillbox").write_text(f"#!/bin/sh\n{PROGRAMS[program]}\n")
        (folder / "pillbox").chmod(0o755)
    (folder / "git").symlink_to(shutil.which("git"))
    variables = os.environ | {"PATH": str(folder), "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    line = [shutil.which(shell), "-c", command]
    return subprocess.run(line, input=given, env=variables, cwd=folder, capture_output=True, text=True, check=True)


@pytest.mark.parametrize("shell", ["sh", "bash", "pwsh"])
@pytest.mark.parametrize("program", [*PROGRAMS, None])
@pytest.mark.parametrize("client", FILES)
def test_the_start_hook_succeeds_whatever_a_teammate_has(project, tmp_path, client, program, shell):
    project.run("setup", client)
    event, command = commands(project, client)[0]
    done = run(shell, command, tmp_path / "bin", program)
    if program == "current":
        assert done.stdout == (f"hook copilot {event} {{}}\n" if client == "copilot" else f"hook {client} {{}}\n")
    else:
        assert done.stdout == ""
    # Gemini is the client that shows standard error after exit 0.
    if client == "gemini":
        assert done.stderr == ""
    assert {path.name for path in (tmp_path / "bin").iterdir()} <= {"pillbox", "git"}


@pytest.mark.parametrize("program", [*PROGRAMS, None])
@pytest.mark.parametrize(
    ("shell", "line"),
    [
        ("sh", "COMMAND <<'CURSOR_HOOK_EOF'\n{}\nCURSOR_HOOK_EOF"),
        ("bash", "COMMAND <<'CURSOR_HOOK_EOF'\n{}\nCURSOR_HOOK_EOF"),
        ("pwsh", "@'\n{}\n'@ | & COMMAND"),
    ],
)
def test_cursors_payload_arrives_inside_the_command_line(project, tmp_path, shell, line, program):
    project.run("setup", "cursor")
    command = dict(commands(project, "cursor"))["preToolUse"]
    done = run(shell, line.replace("COMMAND", command), tmp_path / "bin", program, given="")
    assert done.stdout == ("hook cursor {}\n" if program == "current" else "")


@pytest.mark.skipif(os.name == "nt", reason="needs a system that runs shell scripts")
@pytest.mark.parametrize("is_damaged", [False, True])
def test_cursors_hook_keeps_its_folder_and_gets_no_repository_from_git(project, tmp_path, is_damaged):
    project.run("setup", "cursor")
    project.commit()
    tree = tmp_path / "tree"
    subprocess.run(["git", "worktree", "add", "-q", tree], cwd=project.path, check=True)
    if is_damaged:
        (tree / ".git").write_text("gitdir: moved\n")
    command = dict(commands(project, "cursor"))["preToolUse"].replace("pillbox hook cursor", "export -p && pwd")
    *variables, folder = run("sh", command, tree / "package", None).stdout.splitlines()
    assert Path(folder) == (tree / "package").resolve() and "GIT_DIR=" not in "".join(variables)


@pytest.mark.parametrize("program", ["another program", None])
@pytest.mark.parametrize("client", ["codex", "copilot", "cursor"])
def test_no_hook_fails_in_a_shell_that_like_cmd_knows_no_semicolon_or_comment(project, tmp_path, client, program):
    project.run("setup", client)
    for event, command in commands(project, client):
        assert run("sh", re.sub("[;#]", r"\\\g<0>", command), tmp_path / event, program).stdout == ""


@pytest.mark.parametrize("launcher", ["pillbox", "uv run pillbox"])
def test_cursor_hooks_that_read_nothing_are_a_fault_until_setup_rewrites_them(project, launcher):
    project.run("setup", "cursor")
    new = project.text(FILES["cursor"]).replace("pillbox hook", f"{launcher} hook")
    project.write(FILES["cursor"], re.sub('"git --git-dir.*pillbox-hook"', f'"{launcher} hook cursor; exit 0"', new))
    [fault] = project.json("status")["faults"]
    assert "keeps Cursor's input from them" in fault["message"]
    project.run("setup", "cursor")
    assert project.text(FILES["cursor"]) == new
    assert project.json("status")["faults"] == []


@pytest.mark.parametrize("client", FILES)
def test_no_hook_runs_at_a_stop(project, client):
    project.run("setup", client)
    for event, command in commands(project, client):
        assert not re.search("(?i)stop|afteragent", event)
        assert "; exit 0" in command or "|| true" in command


@pytest.mark.parametrize(
    ("client", "event", "wanted", "unwanted"),
    [
        (
            "claude-code",
            "PostToolUse",
            "Read Write Bash mcp__pillbox__pill_store",
            "TodoWrite mcp__pillbox__bottle_list",
        ),
        ("codex", "PostToolUse", "Bash apply_patch mcp__pillbox__pill_revise", "spawn_agent"),
        ("gemini", "AfterTool", "read_file replace run_shell_command mcp_pillbox_prescription_close", "glob"),
        ("copilot", "postToolUse", "view edit bash pillbox-pill_store", "task read_bash"),
        ("cursor", "postToolUse", "Read Grep Write Shell MCP:pill_store", "Task"),
    ],
)
def test_only_tools_that_matter_start_a_process(project, client, event, wanted, unwanted):
    project.run("setup", client)
    (entry,) = entries(project, client)[event]
    assert [tool for tool in f"{wanted} {unwanted}".split() if re.search(entry["matcher"], tool)] == wanted.split()


def test_no_hooks_installs_none_and_takes_ours_out(project):
    project.write(".cursor/hooks.json", '{"version": 1, "hooks": {"stop": [{"command": "date"}]}}')
    project.run("setup", *FILES, "opencode", "--no-hooks")
    without = tree(project.path)
    assert not any(b"pillbox hook" in data for data in without.values() if isinstance(data, bytes))
    project.run("setup", *FILES, "opencode")
    assert tree(project.path) != without
    project.run("setup", *FILES, "opencode", "--no-hooks")
    assert tree(project.path) == without


def test_copilot_and_vscode_share_their_hooks(project):
    project.run("setup", "copilot", "vscode")
    assert "still used by vscode" in project.run("setup", "copilot", "--remove").stdout
    assert len(entries(project, "copilot")["sessionStart"]) == 1
    project.run("setup", "vscode", "--remove")
    assert not (project.path / ".github").exists()


def test_the_plugin_is_the_packaged_one_until_someone_edits_it(project):
    project.run("setup", "opencode")
    assert project.text(PLUGIN).startswith((resources.files("pillbox") / "setup/opencode.js").read_text("utf-8"))
    edited = "// Ours.\n" + project.text(PLUGIN)
    project.write(PLUGIN, edited)
    project.run("setup", "opencode")
    assert "someone has edited it" in project.run("setup", "--remove", code=1).stdout
    assert project.text(PLUGIN) == edited


def test_what_release_1_wrote_becomes_what_a_new_project_gets(project):
    empty = tree(project.path)
    project.run("setup", *RELEASE_1_CLIENTS)
    new = tree(project.path)
    project.run("setup", "--remove")
    for name, text in RELEASE_1_FILES.items():
        project.write(name, text)
    project.run("setup", *RELEASE_1_CLIENTS)
    assert tree(project.path) == new
    project.run("setup", "--remove")
    assert tree(project.path) == empty


@pytest.mark.parametrize("launcher", ["pillbox", "uv run pillbox"])
def test_release_2s_start_hook_is_no_fault_and_setup_takes_out_its_fallback(project, launcher):
    name = FILES["claude-code"]
    project.run("setup", "claude-code")
    new = project.text(name).replace("pillbox hook", f"{launcher} hook").replace('"timeout": 10', '"timeout": 30')
    fallback = f"eval 'test $? = 0 || {launcher} context --hook'"
    project.write(name, new.replace("; exit 0", f"; {fallback}; exit 0", 1))
    assert "eval" in project.text(name) and "eval" not in new
    assert project.json("status")["faults"] == []
    project.run("setup", "claude-code")
    assert project.text(name) == new


def test_an_adapted_start_hook_shows_how_to_start_the_others(project):
    name = FILES["claude-code"]
    project.write(name, RELEASE_1_FILES[name].replace("pillbox context", "uv run pillbox context"))
    project.run("setup", "claude-code")
    found = commands(project, "claude-code")
    assert len(found) == 6
    assert all(command.startswith("uv run pillbox hook claude-code;") for _, command in found)


@pytest.mark.parametrize("client", FILES)
def test_adapted_hooks_are_kept(project, client):
    project.run("setup", client)
    adapted = project.text(FILES[client]).replace("pillbox hook", "uv run pillbox hook")
    project.write(FILES[client], adapted)
    project.run("setup", client)
    assert project.text(FILES[client]) == adapted


def test_status_names_a_missing_event_and_setup_adds_it_with_the_search_tool(project):
    name = FILES["claude-code"]
    project.run("setup", "claude-code")
    complete = json.loads(project.text(name))
    older = json.loads(project.text(name).replace("Grep|", "").replace("bottle_context|pill_search|pill_read|", ""))
    del older["hooks"]["PreToolUse"]
    project.write(name, json.dumps(older))
    [fault] = project.json("status")["faults"]
    assert "lacks PreToolUse" in fault["message"]
    project.run("setup", "claude-code")
    assert json.loads(project.text(name)) == complete


def test_status_says_when_the_plugin_cannot_hold_a_call(project):
    project.run("setup", "opencode")
    project.write(PLUGIN, project.text(PLUGIN).replace("tool.execute.before", "unused"))
    [fault] = project.json("status")["faults"]
    assert "lacks tool.execute.before" in fault["message"]


def reformatted(source):
    """With Prettier if it is installed, and otherwise with the kinds of change that it makes."""
    if prettier := shutil.which("prettier"):
        line = [prettier, "--parser=babel", "--single-quote", "--use-tabs", "--arrow-parens=avoid"]
        return subprocess.run(line, input=source, capture_output=True, text=True, check=True).stdout
    return source.replace('"', "'").replace("  ", "\t").replace(")\n", ");\n").replace("(chunk) =>", "chunk =>")


def test_a_reformatted_plugin_is_left_as_it_is_and_can_be_removed(project):
    project.run("setup", "opencode")
    formatted = reformatted(project.text(PLUGIN))
    assert formatted != project.text(PLUGIN)
    project.write(PLUGIN, formatted)
    project.run("setup", "opencode")
    assert project.text(PLUGIN) == formatted
    assert project.json("status")["faults"] == []
    project.run("setup", "--remove")
    assert not (project.path / PLUGIN).exists()


@pytest.mark.parametrize("saved", [str, reformatted])
def test_release_2s_plugin_is_too_old_and_setup_replaces_it(project, saved):
    project.run("setup", "opencode")
    new = project.text(PLUGIN)
    project.write(PLUGIN, saved(RELEASE_2_PLUGIN))
    [fault] = project.json("status")["faults"]
    assert "too old" in fault["message"]
    project.run("setup", "opencode")
    assert project.text(PLUGIN) == new


def test_an_old_plugin_that_was_edited_is_kept_and_status_says_to_delete_it(project):
    edited = RELEASE_2_PLUGIN.replace("10_000", "30_000")
    project.write(PLUGIN, edited)
    project.run("setup", "opencode")
    assert project.text(PLUGIN) == edited
    [fault] = project.json("status")["faults"]
    assert "Delete it" in fault["fix"]


@pytest.mark.parametrize("own", [OWN_CODEX_HOOK, OWN_CODEX_HOOK.rstrip(), OWN_CODEX_HOOK.replace("\n", "\r\n")])
def test_codex_gets_its_hooks_in_the_file_that_has_the_projects_own(project, own):
    project.write(".codex/config.toml", own)
    before = tree(project.path)
    project.run("setup", "codex")
    assert not (project.path / FILES["codex"]).exists()
    hooks = tomllib.loads(project.text(".codex/config.toml"))["hooks"]
    assert (len(hooks), len(hooks["SessionStart"])) == (5, 2)
    status = project.json("status")
    assert status["faults"] == [] and status["hooks"]["codex"]["installed"]
    project.run("setup", "--remove")
    assert tree(project.path) == before


def test_codex_hooks_in_both_files_are_a_fault_until_setup_moves_ours(project):
    project.run("setup", "codex")
    project.write(FILES["codex"], project.text(FILES["codex"]).replace("pillbox hook", "uv run pillbox hook"))
    project.write(".codex/config.toml", project.text(".codex/config.toml") + OWN_CODEX_HOOK)
    [fault] = project.json("status")["faults"]
    assert "hooks in both" in fault["message"]
    project.run("setup", "codex")
    assert not (project.path / FILES["codex"]).exists()
    assert project.text(".codex/config.toml").count("uv run pillbox hook codex") == 5
    assert project.json("status")["faults"] == []

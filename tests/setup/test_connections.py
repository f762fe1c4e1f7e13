import json
import os
import shutil
import subprocess
import tomllib

import pytest

from pillbox.setup.clients import NAMES
from pillbox.setup.machine import Machine
from tests.project import Project, pillbox
from tests.setup.test_clients import CLIENTS


def tree(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {path: os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_bytes() for path in paths}


def actions(reply):
    """What became of the first piece of each file."""
    return {change["path"]: change["action"] for change in reversed(reply["changes"])}


def clients(reply):
    return {change["client"] for change in reply["changes"]}


def test_a_second_run_changes_nothing_and_remove_leaves_no_trace(project):
    before = tree(project.path)
    first = project.json("setup", *NAMES)
    assert set(actions(first).values()) == {"added"}
    assert first["faults"] == []
    written = tree(project.path)
    assert set(actions(project.json("setup", *NAMES)).values()) == {"unchanged"}
    assert tree(project.path) == written
    assert set(actions(project.json("setup", "--remove")).values()) == {"removed"}
    assert tree(project.path) == before
    assert project.run("setup", "--remove").stdout == "There was nothing to remove.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_existing_files_keep_their_settings_comments_and_bytes(project, encoding):
    files = {
        ".zed/settings.json": '// Café\r\n{\r\n\t"tab_size": 2, // ours\r\n}\r\n',
        ".claude/settings.json": '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]}}',
        "opencode.jsonc": '{\n  /* ours */\n  "mcp": {\n    "docs": {"type": "remote"}\n  }\n}\n',
        ".codex/config.toml": '# ours\nmodel = "x"\n',
        ".cursor/hooks.json": '{"version": 1, "hooks": {"postToolUse": [{"command": "date"}]}}',
        ".gemini/settings.json": '{\n  "context": {"fileName": "RULES.md"}\n}\n',
        "AGENTS.md": "# Règles\r\n\r\nBe brief.",
    }
    for name, text in files.items():
        project.write(name, text.encode(encoding))
    before = tree(project.path)
    assert clients(project.json("setup", "--allow")) == {"claude-code", "codex", "cursor", "gemini", "opencode", "zed"}
    for name, text in files.items():
        written = (project.path / name).read_bytes().decode(encoding)
        rest = iter(written)
        assert "pillbox" in written
        assert all(character in rest for character in text)
        assert written.count("\n") == written.count("\r\n") or "\r" not in text
    assert not (project.path / "opencode.json").exists()
    project.run("setup", "--remove")
    assert tree(project.path) == before


def test_shared_pieces_stay_while_another_client_uses_them(project):
    project.run("setup", "cursor", "codex", "claude-code")
    skill = ".agents/skills/pillbox/SKILL.md"
    cursor, codex = (actions(project.json("setup", name, "--remove")) for name in ("cursor", "codex"))
    assert cursor == {
        ".cursor/mcp.json": "removed",
        ".cursor/hooks.json": "removed",
        skill: "kept",
        "AGENTS.md": "kept",
    }
    assert codex == {
        ".codex/config.toml": "removed",
        ".codex/hooks.json": "removed",
        skill: "removed",
        "AGENTS.md": "kept",
    }
    assert "pill_search" in project.text("AGENTS.md")
    project.run("setup", "claude-code", "--remove")
    assert project.git("status", "--porcelain") == ""


def test_clients_are_detected_in_the_project_the_home_folder_and_on_path(project, home, monkeypatch):
    assert "claude-code, cursor" in project.run("setup", code=1).stderr
    project.write(".cursorrules", "")
    (home / ".gemini").mkdir()
    monkeypatch.setattr(Machine, "has", lambda self, program: program == "codex")
    assert clients(project.json("setup")) == {"cursor", "gemini", "codex"}


def test_only_allow_writes_the_permissions_and_a_later_run_keeps_them(project):
    def permissions():
        claude = json.loads(project.text(".claude/settings.json"))["permissions"]["allow"]
        gemini = json.loads(project.text(".gemini/settings.json"))["mcpServers"]["pillbox"]
        codex = tomllib.loads(project.text(".codex/config.toml"))["mcp_servers"]["pillbox"]
        return claude, gemini.get("trust"), codex.get("default_tools_approval_mode")

    project.write(".claude/settings.json", '{"permissions": {"allow": ["Read"]}}')
    before = tree(project.path)
    assert (
        "`pillbox setup claude-code gemini codex --allow`"
        in project.run("setup", "claude-code", "gemini", "codex").stdout
    )
    assert permissions() == (["Read"], None, None)
    assert "--allow" not in project.run("setup", "--allow").stdout
    project.run("setup")
    assert permissions() == (["Read", "mcp__pillbox"], True, "approve")
    project.run("setup", "--remove", "--allow", code=2)
    project.run("setup", "--remove")
    assert tree(project.path) == before


def test_codex_waits_for_the_server_without_requiring_it_and_passes_our_variables(project):
    assert "Approve the hooks" in project.run("setup", "codex").stdout
    settings = tomllib.loads(project.text(".codex/config.toml"))
    assert settings["mcp_optional_startup_grace_ms"] == 10_000
    assert "required" not in settings["mcp_servers"]["pillbox"]
    assert "PILLBOX_HOME" in settings["mcp_servers"]["pillbox"]["env_vars"]


def test_codex_keeps_the_wait_and_the_variables_that_someone_chose(project):
    wait = "mcp_optional_startup_grace_ms = 5\n"
    entry = '[mcp_servers.pillbox]\ncommand = "uv"\nargs = ["run", "pillbox", "mcp"]\nenv_vars = ["UV_PYTHON"]\n'
    project.write(".codex/config.toml", f"{wait}\n{entry}")
    project.run("setup", "codex")
    server = tomllib.loads(project.text(".codex/config.toml"))["mcp_servers"]["pillbox"]
    assert (server["command"], server["env_vars"][:2]) == ("uv", ["UV_PYTHON", "PILLBOX_HOME"])
    project.run("setup", "--remove")
    assert project.text(".codex/config.toml") == wait


@pytest.mark.parametrize("edit", ["# {}", "{} Keep it."])
def test_a_wait_line_that_someone_edited_is_theirs(project, edit):
    project.write(".codex/config.toml", 'sandbox_mode = "read-only"\n')
    project.run("setup", "codex")
    wait, rest = project.text(".codex/config.toml").split("\n", 1)
    project.write(".codex/config.toml", f"{edit.format(wait)}\n{rest}")
    project.run("setup", "codex", "--remove")
    assert project.text(".codex/config.toml") == f'{edit.format(wait)}\nsandbox_mode = "read-only"\n'


def test_an_unknown_client_is_misuse(project):
    assert "claude-code" in project.run("setup", "emacs", code=2).stderr


@pytest.mark.parametrize(
    "data",
    [
        b'{"mcpServers": {',
        b'{"mcpServers": null}',
        b"<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> b\n",
        b"\x81\x8d\x8f\x90",
        b'{"mcpServers": {"pillbox": {"command": "node", "args": ["other.js"]}}}',
    ],
)
def test_a_file_that_cannot_be_edited_is_left_and_the_snippet_printed(project, data):
    path = project.write(".gemini/settings.json", data)
    said = project.run("setup", "gemini", "zed", code=1).stdout
    assert "Left .gemini/settings.json alone" in said
    snippet = json.JSONDecoder().raw_decode(said, said.index("{\n"))[0]
    assert snippet == {"mcpServers": {"pillbox": {"command": "pillbox", "args": ["mcp"]}}}
    assert "pillbox" in project.text(".zed/settings.json")
    # A file that cannot even be read may hold our entry, so its removal is not called done.
    project.run("setup", "--remove", code=0 if data.startswith(b"{") else 1)
    assert path.read_bytes() == data


def test_a_folder_or_a_file_in_the_way_is_reported(project):
    (project.path / ".mcp.json").mkdir()
    project.write(".zed", "mine")
    found = actions(project.json("setup", "claude-code", "zed", code=1))
    assert found[".mcp.json"] == found[".zed/settings.json"] == "skipped"
    assert project.text(".zed") == "mine"


def test_an_adapted_entry_is_kept_and_a_dead_path_is_repaired(project):
    adapted = '{"mcpServers": {"pillbox": {"command": "uv", "args": ["run", "pillbox", "mcp"]}}}'
    project.write(".mcp.json", adapted)
    dead = {"command": str(project.path / "gone/pillbox"), "args": ["mcp"], "env": {"A": "1"}}
    project.write(".gemini/settings.json", json.dumps({"mcpServers": {"pillbox": dead}}))
    project.write(".codex/config.toml", f"[mcp_servers.pillbox]\ncommand = '{dead['command']}'\nargs = [\"mcp\"]\n")
    project.run("setup")
    assert project.text(".mcp.json") == adapted
    assert json.loads(project.text(".gemini/settings.json"))["mcpServers"]["pillbox"] == dead | {"command": "pillbox"}
    codex = tomllib.loads(project.text(".codex/config.toml"))
    assert codex["mcp_servers"]["pillbox"]["command"] == "pillbox"


@pytest.mark.parametrize(("client", "name"), [("claude-code", ".mcp.json"), ("cursor", ".cursor/mcp.json")])
def test_a_repaired_command_keeps_its_options(project, client, name):
    dead = {"command": str(project.path / "gone/python"), "args": ["-m", "pillbox", "mcp", "--bottle", "api"]}
    project.write(name, json.dumps({"mcpServers": {"pillbox": dead}}))
    project.run("setup", client)
    entry = json.loads(project.text(name))["mcpServers"]["pillbox"]
    assert (entry["command"], entry["args"]) == ("pillbox", ["mcp", "--bottle", "api"])


def test_claude_desktop_keeps_the_variables_that_someone_added(project, home, monkeypatch):
    monkeypatch.setenv("PILLBOX_HOME", str(home / "store"))
    entry = {"command": "pillbox", "args": ["mcp", "--bottle=old"], "env": {"A": "1", "PILLBOX_HOME": "old"}}
    path = home / CLIENTS["claude-desktop"][0]
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"mcpServers": {"pillbox": entry}}))
    project.run("setup", "claude-desktop")
    entry = json.loads(path.read_text())["mcpServers"]["pillbox"]
    assert entry["env"] == {"A": "1", "PILLBOX_HOME": str(home / "store")}
    assert entry["args"][-3:] == ["mcp", "--bottle", str(project.path)]
    assert set(actions(project.json("setup", "claude-desktop")).values()) == {"unchanged"}


def test_removing_the_hook_keeps_the_others_in_its_group(project):
    hooks = [{"command": "pillbox context"}, {"command": "date"}]
    project.write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [{"hooks": hooks}]}}))
    project.run("setup")
    assert json.loads(project.text(".claude/settings.json"))["hooks"]["SessionStart"] == [{"hooks": hooks}]
    project.run("setup", "--remove")
    assert json.loads(project.text(".claude/settings.json")) == {"hooks": {"SessionStart": [{"hooks": hooks[1:]}]}}


@pytest.mark.parametrize(("real", "alias"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_links_stay_links(project, real, alias):
    os.symlink(project.write(real, "# Rules\n"), project.path / alias)
    before = tree(project.path)
    project.run("setup", "codex")
    assert project.text(real).count("pillbox:start") == 1
    assert (project.path / real).samefile(project.path / alias)
    project.run("setup", "--remove")
    assert tree(project.path) == before


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("size", [2000, 4000], ids=["grows past the limit", "is past the limit"])
def test_a_failed_write_leaves_the_file_whole(project, size):
    text = json.dumps({"mcpServers": {}, "note": "x" * size})
    project.write(".mcp.json", text)
    script = "ulimit -f 2; pillbox setup claude-code"
    done = subprocess.run(["bash", "-c", script], cwd=project.path, capture_output=True, text=True)
    assert "Left .mcp.json alone" in done.stdout
    assert project.text(".mcp.json") == text


def test_a_file_with_hard_links_is_left_and_the_snippet_printed(project):
    os.link(project.write("CLAUDE.md", "# Rules\n"), project.path / "AGENTS.md")
    said = project.run("setup", "codex", code=1).stdout
    assert "Left AGENTS.md alone: it has hard links" in said and "pillbox:start" in said
    assert (project.path / "CLAUDE.md").samefile(project.path / "AGENTS.md")
    assert project.text("AGENTS.md") == "# Rules\n"


def test_a_linked_skills_folder_is_one_piece_and_stays_whole(project):
    (project.path / ".agents/skills").mkdir(parents=True)
    (project.path / ".claude").mkdir()
    (project.path / ".claude/skills").symlink_to("../.agents/skills")
    before = tree(project.path)
    project.run("setup", "claude-code", "codex")
    project.run("setup", "claude-code", "--remove")
    assert "pill_search" in project.text(".agents/skills/pillbox/SKILL.md")
    project.run("setup", "--remove")
    assert tree(project.path) == before


def test_a_link_out_of_the_project_is_not_written_through(project, tmp_path):
    (tmp_path / "profile").write_text("mine\n")
    (project.path / "AGENTS.md").symlink_to(tmp_path / "profile")
    assert actions(project.json("setup", "codex", code=1))["AGENTS.md"] == "skipped"
    assert (tmp_path / "profile").read_text() == "mine\n"


@pytest.mark.parametrize("arguments", [(), ("--remove",)])
def test_a_cloned_link_to_a_folder_outside_is_neither_read_nor_written(project, tmp_path, arguments):
    project.run("setup", "claude-code")
    outside = (project.path / ".claude").rename(tmp_path / "outside")
    (project.path / ".claude").symlink_to(outside)
    project.commit()
    before = tree(outside)
    changes = project.clone("clone").json("setup", "claude-code", *arguments, code=1)
    assert actions(changes)[".claude/settings.json"] == "skipped"
    assert "a link leads out of the project's files" in json.dumps(changes)
    assert tree(outside) == before


def test_a_link_into_gits_own_files_is_not_written_through(project):
    (project.path / "AGENTS.md").symlink_to(".git/config")
    before = project.text(".git/config")
    assert actions(project.json("setup", "codex", code=1))["AGENTS.md"] == "skipped"
    assert project.text(".git/config") == before


def test_the_users_own_linked_settings_are_written_through(project, home, tmp_path):
    link, real = home / CLIENTS["claude-desktop"][0], tmp_path / "dotfile.json"
    real.write_text("{}")
    link.parent.mkdir(parents=True)
    link.symlink_to(real)
    project.run("setup", "claude-desktop")
    assert link.is_symlink() and "pillbox" in json.loads(real.read_text())["mcpServers"]


def test_a_file_in_a_code_page_is_left_alone_and_its_encoding_is_named_as_the_cause(project):
    path = project.write("AGENTS.md", before := "# Lista błędów\n".encode("cp1250"))
    said = project.run("setup", "codex", code=1).stdout
    assert "not UTF-8" in said and "--encoding" not in said
    assert path.read_bytes() == before


def test_claude_desktop_moves_to_another_project_only_when_named(project, home, tmp_path):
    def bottle():
        return json.loads((home / CLIENTS["claude-desktop"][0]).read_text())["mcpServers"]["pillbox"]["args"][-1]

    project.run("setup", "claude-desktop")
    with Project.create(tmp_path / "blog") as other:
        other.write(".zed/settings.json", "{}")
        other.run("setup")
        other.run("setup", "--remove")
        assert bottle() == str(project.path)
        assert "Updated the MCP server" in other.run("setup", "claude-desktop").stdout
        assert bottle() == str(other.path)
    assert "Removed the MCP server" in pillbox(home, "setup", "claude-desktop", "--remove").stdout
    assert not (home / CLIENTS["claude-desktop"][0]).parent.exists()


def test_it_warns_when_pillbox_is_not_on_path(project, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "`pillbox` is not on PATH" in project.run("setup", "zed").stderr


def test_it_warns_of_settings_that_git_ignores(project):
    project.write(".gitignore", ".vscode/\n")
    assert "git add --force .vscode/mcp.json" in project.run("setup", "vscode").stderr


def test_before_init_it_writes_at_the_git_root_and_elsewhere_nothing(project, home):
    shutil.rmtree(project.path / ".pillbox")
    assert "pillbox init" in pillbox(project.write("src/a.py", "").parent, "setup", "zed").stderr
    assert (project.path / ".zed/settings.json").exists()
    (home / ".git").mkdir()
    assert "bottle_not_found" in pillbox(home, "setup", "claude-code", code=1).stderr
    assert not (home / ".claude").exists()


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_commands_and_client_names():
    script = """
        eval "$(_PILLBOX_COMPLETE=bash_source pillbox)"
        COMP_WORDS=(pillbox setup cl) COMP_CWORD=2; _pillbox_completion pillbox; echo "${COMPREPLY[@]}"
        COMPREPLY=() COMP_WORDS=(pillbox stat) COMP_CWORD=1; _pillbox_completion pillbox; echo "${COMPREPLY[@]}"
    """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert done.stdout == "claude-code claude-desktop\nstatus\n"

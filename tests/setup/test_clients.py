"""Each client's settings are read without Pillbox's own code, and started as that client starts them."""

import json
import os
import sys
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from pillbox.setup.clients import NAMES, Machine, clients
from tests.project import Agent, listed

DESKTOP = {"darwin": "Library/Application Support", "win32": "AppData/Roaming"}.get(sys.platform, ".config")
# The file, the key of its servers, and where the client may start them.
CLIENTS = {
    "claude-code": (".mcp.json", "mcpServers", "project"),
    "cursor": (".cursor/mcp.json", "mcpServers", "home"),
    "vscode": (".vscode/mcp.json", "servers", "home"),
    "codex": (".codex/config.toml", "mcp_servers", "project"),
    "gemini": (".gemini/settings.json", "mcpServers", "project"),
    "opencode": ("opencode.json", "mcp", "project"),
    "copilot": (".github/mcp.json", "mcpServers", "project"),
    "zed": (".zed/settings.json", "context_servers", "project"),
    "claude-desktop": (f"{DESKTOP}/Claude/claude_desktop_config.json", "mcpServers", "root"),
}


@pytest.mark.anyio
@pytest.mark.parametrize("name", NAMES)
async def test_the_written_command_completes_a_search(project, home, name):
    pill = project.store("Retry webhooks three times")
    project.run("setup", name)
    project.commit()
    assert name in CLIENTS, "Say in this file's CLIENTS where the client looks for its servers."
    file, group, start = CLIENTS[name]
    # Project settings are tried in a teammate's clone.
    folder = project.path if name == "claude-desktop" else project.clone("a teammate's shop").path
    text = ((home if name == "claude-desktop" else folder) / file).read_text()
    entry = (tomllib.loads if name == "codex" else json.loads)(text)[group]["pillbox"]
    command, *arguments = entry["command"] if name == "opencode" else [entry["command"], *entry["args"]]
    variables = {"HOME": str(home), "PATH": os.environ["PATH"]}
    if name == "claude-desktop":
        variables["PATH"] = os.defpath
    else:
        assert not any(os.path.isabs(word) for word in (command, *arguments))
    if name == "claude-code":
        variables["CLAUDE_PROJECT_DIR"] = str(folder)
    if name in ("cursor", "vscode"):
        arguments = [word.replace("${workspaceFolder}", str(folder)) for word in arguments]
    cwd = {"project": folder, "home": home, "root": home.anchor}[start]
    server = StdioServerParameters(command=command, args=arguments, cwd=cwd, env=variables)
    async with Client(server, mode="legacy") as client:
        assert listed(await Agent(client)("pill_search", query="webhook retry")) == [pill.id]


def test_on_windows_the_packaged_claude_desktop_gets_the_settings_once_it_is_installed(home):
    def folder():
        machine = Machine(home, ("/bin/pillbox",), {}, "win32")
        return clients(Path("/shop"), machine)["claude-desktop"].server.path.parent

    packaged = home / "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"
    assert folder() != packaged
    packaged.mkdir(parents=True)
    assert folder() == packaged

"""The clients that Pillbox can connect: how each is noticed, and the entries that it gets."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pillbox.setup import hooks, storage
from pillbox.setup.entries import ConfigEntry, Unsafe
from pillbox.setup.guidance import skill
from pillbox.setup.hooks import Hooks, Plugin, TomlHooks
from pillbox.setup.machine import Machine
from pillbox.setup.settings import ListItem, Server, ServerPermission, StartupWait

NAMES = ("claude-code", "cursor", "vscode", "codex", "gemini", "opencode", "copilot", "zed", "claude-desktop")
_SERVER_VARIABLES = (
    "PILLBOX_HOME",
    "PILLBOX_BOTTLE",
    "PILLBOX_SEMANTIC",
    "PILLBOX_WATCH",
    "PILLBOX_RECALL",
    "PILLBOX_DEBUG",
)


@dataclass(frozen=True)
class Client:
    """It is in use if its `program` is on PATH or one of its `traces` exists. `next_step` is left for the user.

    Every connection needs the `server` and the `skills`. The user chooses whether it gets the `hooks` and
    the `permission`. A `tuning` is always offered, but its absence is no fault. `misplaced_hooks` are ours
    in a file from which setup moves them.
    """

    name: str
    server: Server
    skills: tuple[ConfigEntry, ...]
    program: str | None
    traces: tuple[Path, ...]
    next_step: str
    hooks: Hooks | Plugin | None = None
    misplaced_hooks: Hooks | None = None
    step_for_hooks: str = ""
    permission: ConfigEntry | None = None
    tuning: ConfigEntry | None = None

    @property
    def required(self) -> tuple[ConfigEntry, ...]:
        return (self.server, *self.skills)

    @property
    def entries(self) -> tuple[ConfigEntry, ...]:
        optional = (self.tuning, self.hooks, self.misplaced_hooks, self.permission)
        return (*self.required, *(entry for entry in optional if entry))

    def is_in_use(self, machine: Machine) -> bool:
        return any(map(os.path.exists, self.traces)) or bool(self.program and machine.has(self.program))


def clients(project: Path, machine: Machine) -> dict[str, Client]:
    home, config = machine.home, machine.folder("XDG_CONFIG_HOME", ".config")
    skills = (skill(project / ".agents/skills/pillbox/SKILL.md"),)
    plain: dict[str, Any] = {"command": "pillbox", "args": ["mcp"]}
    # These editors may start a server in the home folder.
    placed = {"type": "stdio", "command": "pillbox", "args": ["mcp", "--bottle", "${workspaceFolder}"]}
    commented = project / "opencode.jsonc"
    opencode = commented if os.path.lexists(commented) else project / "opencode.json"
    codex = Server(project / ".codex/config.toml", "mcp_servers", plain, forwarded=_SERVER_VARIABLES)
    codex_hooks, misplaced_codex_hooks = _codex_hooks(project)
    gemini = Server(project / ".gemini/settings.json", "mcpServers", plain)
    copilot_hooks = Hooks(project / ".github/hooks/pillbox.json", hooks.COPILOT)
    found = (
        Client(
            "claude-code",
            Server(project / ".mcp.json", "mcpServers", plain),
            (skill(project / ".claude/skills/pillbox/SKILL.md"),),
            "claude",
            (project / ".claude", project / "CLAUDE.md", project / ".mcp.json", home / ".claude"),
            "Start Claude Code here, trust the folder, and approve the pillbox server.",
            hooks=Hooks(project / ".claude/settings.json", hooks.CLAUDE_CODE),
            permission=ListItem(
                project / ".claude/settings.json", "the permission", ("permissions", "allow"), "mcp__pillbox"
            ),
        ),
        Client(
            "cursor",
            Server(project / ".cursor/mcp.json", "mcpServers", placed),
            skills,
            "cursor",
            (project / ".cursor", project / ".cursorrules", home / ".cursor"),
            "Turn the pillbox server on in Cursor's MCP settings.",
            hooks=Hooks(project / ".cursor/hooks.json", hooks.CURSOR),
        ),
        Client(
            "vscode",
            Server(project / ".vscode/mcp.json", "servers", placed),
            skills,
            "code",
            (project / ".vscode", home / ".vscode"),
            "Trust the pillbox server when VS Code asks.",
            hooks=copilot_hooks,
        ),
        Client(
            "codex",
            codex,
            skills,
            "codex",
            (project / ".codex", machine.folder("CODEX_HOME", ".codex")),
            "Start Codex here, and trust the project.",
            hooks=codex_hooks,
            misplaced_hooks=misplaced_codex_hooks,
            step_for_hooks="Approve the hooks when Codex asks: until then it skips them, even in `codex exec`.",
            permission=ServerPermission(codex, "default_tools_approval_mode", "approve"),
            tuning=StartupWait(codex.path),
        ),
        Client(
            "gemini",
            gemini,
            skills,
            "gemini",
            (project / ".gemini", project / "GEMINI.md", home / ".gemini"),
            "Start Gemini CLI here, and trust the folder.",
            hooks=Hooks(gemini.path, hooks.GEMINI),
            permission=ServerPermission(gemini, "trust", True),
        ),
        Client(
            "opencode",
            Server(opencode, "mcp", {"type": "local", "command": ["pillbox", "mcp"]}),
            skills,
            "opencode",
            (opencode, project / ".opencode", config / "opencode"),
            "Start OpenCode here.",
            hooks=hooks.opencode_plugin(project / ".opencode/plugins/pillbox.js"),
        ),
        Client(
            "copilot",
            # It reads `.mcp.json` too, but an entry there could not be told from Claude Code's.
            Server(project / ".github/mcp.json", "mcpServers", plain),
            skills,
            "copilot",
            (project / ".github/mcp.json", machine.folder("COPILOT_HOME", ".copilot")),
            "Start Copilot CLI here, and trust the folder. With `copilot -p`, pass `--allow-tool pillbox`.",
            hooks=copilot_hooks,
        ),
        Client(
            "zed",
            Server(project / ".zed/settings.json", "context_servers", plain),
            skills,
            "zed",
            (project / ".zed", config / "zed"),
            "Open the project in Zed, and trust it.",
        ),
        _claude_desktop(project, machine),
    )
    return {client.name: client for client in found}


def _codex_hooks(project: Path) -> tuple[Hooks, Hooks | None]:
    """Where our hooks belong, and where they are instead. Codex warns if both of its files have hooks."""
    in_json = Hooks(project / ".codex/hooks.json", hooks.CODEX)
    in_toml = TomlHooks(project / ".codex/config.toml", hooks.CODEX)
    try:
        texts = {file: storage.read(file.path, project).text for file in (in_json, in_toml)}
        # Beside the project's own hooks, or else where ours are already.
        chosen = max(texts, key=lambda file: (file.has_others(texts[file]), file.is_in(texts[file])))
        other = in_toml if chosen is in_json else in_json
        if not other.is_in(texts[other]):
            return chosen, None
        return replace(chosen, default_launcher=other.launcher(texts[other])), other
    except Unsafe:
        return in_json, None


def _claude_desktop(project: Path, machine: Machine) -> Client:
    """It has no project settings, and starts servers with neither the shell's PATH nor a useful folder."""
    program, *arguments = machine.command
    entry: dict[str, Any] = {"command": program, "args": [*arguments, "mcp", "--bottle", str(project)]}
    if store := machine.variables.get("PILLBOX_HOME"):
        entry["env"] = {"PILLBOX_HOME": os.path.abspath(os.path.expanduser(store))}
    folder = _desktop_folder(machine)
    server = Server(folder / "claude_desktop_config.json", "mcpServers", entry, personal=True)
    return Client("claude-desktop", server, (), None, (folder,), "Quit Claude Desktop, and start it again.")


def _desktop_folder(machine: Machine) -> Path:
    if machine.platform == "darwin":
        return machine.home / "Library/Application Support/Claude"
    if machine.platform != "win32":
        return machine.folder("XDG_CONFIG_HOME", ".config") / "Claude"
    # Windows gives the packaged app a private copy of AppData.
    packaged = machine.folder("LOCALAPPDATA", "AppData/Local").glob("Packages/Claude_*/LocalCache/Roaming/Claude")
    return min(packaged, default=machine.folder("APPDATA", "AppData/Roaming") / "Claude")

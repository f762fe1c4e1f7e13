"""The hooks that make a client run `pillbox hook`: each client's events, and how they go into its settings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from pillbox.model import Fault
from pillbox.setup import jsonc, toml
from pillbox.setup.entries import Unsafe, WholeFile
from pillbox.setup.settings import listed, words

_SECONDS = 10
_PLUGIN_EVENTS = ("system.transform", "chat.message", "tool.execute.before", "tool.execute.after")
_RELEASE_2_PLUGIN = "4b0c4898"
_OWN_TOOLS = "(bottle_context|pill_search|pill_read|pill_store|pill_revise|prescription_close)"

# Every command must parse in sh and in Windows PowerShell, which has no `||`. `exit 0` covers a teammate
# who has no Pillbox, or another program of that name: a status of 2 would block the prompt.
_COMMAND = "{launcher} hook {client}; exit 0"
# For clients that may use cmd.exe. It knows neither `;` nor `#`, so it alone reaches the `||`.
_CMD_COMMAND = _COMMAND + " # || exit 0"
_COMMAND_WITH_EVENT = "{launcher} hook {client} {event}; exit 0 # || exit 0"
# Cursor appends its payload as a here-document, which goes to a line's last command, and on Windows pipes it to the
# first. So the line must be one command. Git runs an alias in its own sh on every system.
# In a repository, git would move to its root, and fail if it is damaged. So it is given one that does not exist.
GIT_ALIAS = "pillbox-hook"
_DEFINE_ALIAS = f'git --git-dir=no-repository -c "alias.{GIT_ALIAS}=!unset GIT_DIR && '
_SINGLE_COMMAND = _DEFINE_ALIAS + '{quotable_launcher} hook {client} || true" ' + GIT_ALIAS
# Gemini shows a hook's standard error even after exit 0. PowerShell discards it with `2>$null`, so sh is given
# a variable of that name. PowerShell applies a `trap` to the whole line, which silences an unknown command.
_DEFINE_NULL = "null=/dev/null; "
_SILENT_COMMAND = _DEFINE_NULL + "{launcher} hook {client} 2>$null; exit 0; trap {{continue}}"

_PROGRAM = r"""\bpillbox(?:\.exe)?["']?"""
_RUNS_PILLBOX = re.compile(rf"{_PROGRAM} (?:hook|context)\b")
# The words that start Pillbox, such as `uv run pillbox`, unless they are part of a longer script.
_LAUNCHER = rf"([^;&|<>()`\n]*?{_PROGRAM})"
# What earlier releases wrote, and setup rewrites.
_RELEASE_1_COMMAND = re.compile(rf"{_LAUNCHER} context --hook(?:; exit 0)?")
_RELEASE_2_COMMAND = re.compile(rf"{_LAUNCHER} hook [\w-]+(?: [A-Za-z]+)?; exit 0")
_RELEASE_2_FALLBACK = re.compile(r"; eval 'test \$\? = 0 \|\| [^;]* context --hook'(?=; exit 0$)")

# Those that release 2's matchers lack.
_LATER_TOOLS = re.compile(r"\b(?:Grep|grep_search|grep|rg|bottle_context|pill_search|pill_read)\|")

# The tools that edit or run something, and then those with the ones that read.
_CLAUDE_ACTS = "Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell"
_GEMINI_ACTS = "replace|write_file|run_shell_command"
_COPILOT_ACTS = "edit|create|str_replace_editor|apply_patch|bash|powershell"
_CLAUDE_TOOLS = f"Read|{_CLAUDE_ACTS}"
_GEMINI_TOOLS = f"read_file|read_many_files|{_GEMINI_ACTS}"
_COPILOT_TOOLS = f"view|{_COPILOT_ACTS}"


@dataclass(frozen=True)
class Event:
    """`tools` is a regular expression for the tools that are worth a process."""

    name: str
    tools: str | None = None
    command: str = _COMMAND


@dataclass(frozen=True)
class Format:
    """A `grouped` client wants its hooks inside groups that hold the matcher. The others want a `version`."""

    client: str
    events: tuple[Event, ...]
    grouped: bool
    timeout_key: str = "timeout"
    timeout: int = _SECONDS


CLAUDE_CODE = Format(
    "claude-code",
    (
        Event("SessionStart"),
        Event("SubagentStart"),
        Event("UserPromptSubmit"),
        Event("PreToolUse", f"^({_CLAUDE_ACTS}|mcp__pillbox__.*)$"),
        Event("PostToolUse", f"^(Grep|{_CLAUDE_TOOLS}|mcp__pillbox__{_OWN_TOOLS})$"),
        Event("PostToolUseFailure", f"^({_CLAUDE_TOOLS})$"),
    ),
    grouped=True,
)
CODEX = Format(
    "codex",
    (
        Event("SessionStart", command=_CMD_COMMAND),
        Event("SubagentStart", command=_CMD_COMMAND),
        Event("UserPromptSubmit", command=_CMD_COMMAND),
        Event("PreToolUse", "^(Bash|apply_patch)$", _CMD_COMMAND),
        Event("PostToolUse", f"^(Bash|apply_patch|mcp__pillbox__{_OWN_TOOLS})$", _CMD_COMMAND),
    ),
    grouped=True,
)
GEMINI = Format(
    "gemini",
    (
        Event("SessionStart", command=_SILENT_COMMAND),
        Event("BeforeAgent", command=_SILENT_COMMAND),
        Event("BeforeTool", f"^({_GEMINI_ACTS})$", _SILENT_COMMAND),
        Event("AfterTool", f"^(grep_search|{_GEMINI_TOOLS}|mcp_pillbox_{_OWN_TOOLS})$", _SILENT_COMMAND),
    ),
    grouped=True,
    timeout=_SECONDS * 1000,
)
# Copilot's JSON does not name the event.
COPILOT = Format(
    "copilot",
    (
        Event("sessionStart", command=_COMMAND_WITH_EVENT),
        Event("subagentStart", command=_COMMAND_WITH_EVENT),
        Event("userPromptSubmitted", command=_COMMAND_WITH_EVENT),
        Event("preToolUse", f"^({_COPILOT_ACTS})$", _COMMAND_WITH_EVENT),
        Event("postToolUse", f"^(grep|rg|{_COPILOT_TOOLS}|pillbox-{_OWN_TOOLS})$", _COMMAND_WITH_EVENT),
        Event("postToolUseFailure", f"^({_COPILOT_TOOLS})$", _COMMAND_WITH_EVENT),
        Event("preCompact", command=_COMMAND_WITH_EVENT),
    ),
    grouped=False,
    timeout_key="timeoutSec",
)
# Cursor's subagentStart takes no context: it only grants or refuses permission.
CURSOR = Format(
    "cursor",
    (
        Event("sessionStart", command=_SINGLE_COMMAND),
        Event("beforeSubmitPrompt", command=_SINGLE_COMMAND),
        Event("preToolUse", "^(Write|Delete|Shell)$", _SINGLE_COMMAND),
        Event("postToolUse", f"^(Grep|Read|Write|Shell|MCP:.*{_OWN_TOOLS})$", _SINGLE_COMMAND),
        Event("postToolUseFailure", "^(Read|Write|Shell)$", _SINGLE_COMMAND),
        Event("preCompact", command=_SINGLE_COMMAND),
    ),
    grouped=False,
)


@dataclass(frozen=True)
class _Found:
    """One of our hooks in a file. `keys` lead to it, and `outer_keys` to its group if it is alone there."""

    event: str
    keys: jsonc.Keys
    outer_keys: jsonc.Keys
    command: str


@dataclass(frozen=True)
class Hooks:
    """A hook that someone adapted is kept, and the missing ones start Pillbox in the same way."""

    path: Path
    format: Format
    noun: str = "the hooks"
    default_launcher: str = "pillbox"

    def is_in(self, text: str) -> bool:
        return any(self._ours(text))

    def has_others(self, text: str) -> bool:
        """Whether the file's groups have hooks besides ours."""
        events = self._load(text).get("hooks")
        groups = [group for name in events for group in listed(events, name)] if isinstance(events, dict) else []
        return any(not _RUNS_PILLBOX.search(_command_line(hook)) for group in groups for hook in listed(group, "hooks"))

    def missing(self, text: str) -> list[str]:
        present = {hook.event for hook in self._ours(text)}
        return [event.name for event in self.format.events if event.name not in present]

    def fault(self, text: str, client: str, path: str) -> Fault | None:
        """What keeps the hooks that are there from working. `path` is the file as the user knows it."""
        fix = f"Run `pillbox setup {client}`."
        if missing := self.missing(text):
            return Fault(f"{client} has only some of the hooks in {path}: it lacks {', '.join(missing)}.", fix)
        if self.format is CURSOR and any(hook.command.endswith("; exit 0") for hook in self._ours(text)):
            if self._without_old_commands(text) == text:
                fix = f"Setup keeps hooks that were adapted. Delete them, then run `pillbox setup {client}`."
            return Fault(f"The hooks in {path} end in `; exit 0`, which keeps Cursor's input from them.", fix)
        return None

    def added(self, text: str) -> str:
        launcher = self.launcher(text)
        text = self._without_old_commands(text)
        if not self.format.grouped and not jsonc.load(text):
            text = jsonc.put(text, ("version",), 1)
        text = self._with_later_tools(text)
        present = {hook.event for hook in self._ours(text)}
        for event in self.format.events:
            if event.name not in present:
                end = len(listed(jsonc.load(text), "hooks", event.name))
                text = jsonc.put(text, ("hooks", event.name, end), self._entry(event, launcher))
        return text

    def removed(self, text: str) -> str:
        while hook := next(self._ours(text), None):
            text = jsonc.drop(text, hook.outer_keys)
        if not self.format.grouped and jsonc.load(text) == {"version": 1}:
            return jsonc.drop(text, ("version",))
        return text

    def launcher(self, text: str) -> str:
        for hook in self._ours(text):
            command = hook.command.removeprefix(_DEFINE_NULL).removeprefix(_DEFINE_ALIAS)
            if found := re.match(rf"{_LAUNCHER} (?:hook|context)\b", command):
                return found[1]
        return self.default_launcher

    def _without_old_commands(self, text: str) -> str:
        while old := next((hook for hook in self._ours(text) if _RELEASE_1_COMMAND.fullmatch(hook.command)), None):
            text = jsonc.drop(text, old.outer_keys)
        events = {event.name: event for event in self.format.events}
        for hook in list(self._ours(text)):
            command = _RELEASE_2_FALLBACK.sub("", hook.command)
            if plain := _RELEASE_2_COMMAND.fullmatch(command):
                command = self._command(events[hook.event], launcher=plain[1])
            if command != hook.command:
                text = jsonc.put(text, (*hook.keys, "command"), command)
        return text

    def _with_later_tools(self, text: str) -> str:
        """Brings up to date a matcher that lacks only the later tools. Any other difference is someone's choice."""
        matchers = {event.name: event.tools for event in self.format.events if event.tools}
        for hook in list(self._ours(text)):
            _, event, place = hook.keys[:3]
            entry = listed(jsonc.load(text), "hooks", hook.event)[int(place)]
            wanted = matchers.get(hook.event, "")
            older = _LATER_TOOLS.sub("", wanted)
            if older != wanted and isinstance(entry, dict) and entry.get("matcher") == older:
                text = jsonc.put(text, ("hooks", event, place, "matcher"), wanted)
        return text

    def _command(self, event: Event, launcher: str) -> str:
        return event.command.format(
            launcher=launcher, quotable_launcher=launcher.replace('"', "'"), client=self.format.client, event=event.name
        )

    def _entry(self, event: Event, launcher: str) -> dict[str, Any]:
        command = self._command(event, launcher)
        hook = {"type": "command", "command": command, self.format.timeout_key: self.format.timeout}
        matcher = {"matcher": event.tools} if event.tools else {}
        return {**matcher, "hooks": [hook]} if self.format.grouped else {**matcher, **hook}

    def _load(self, text: str) -> dict[str, Any]:
        return jsonc.load(text)

    def _ours(self, text: str) -> Iterator[_Found]:
        settings = self._load(text)
        for event in self.format.events:
            for place, entry in enumerate(listed(settings, "hooks", event.name)):
                entry_keys = ("hooks", event.name, place)
                hooks = listed(entry, "hooks") if self.format.grouped else [entry]
                for place_in_group, hook in enumerate(hooks):
                    if _RUNS_PILLBOX.search(command := _command_line(hook)):
                        keys = (*entry_keys, "hooks", place_in_group) if self.format.grouped else entry_keys
                        yield _Found(event.name, keys, entry_keys if len(hooks) == 1 else keys, command)


class TomlHooks(Hooks):
    """The same hooks, in Codex's `config.toml`."""

    def added(self, text: str) -> str:
        launcher, missing = self.launcher(text), self.missing(text)
        for event in self.format.events:
            if event.name in missing:
                text = toml.append(text, ("hooks", event.name), self._entry(event, launcher))
        return text

    def removed(self, text: str) -> str:
        while hook := next(self._ours(text), None):
            if hook.outer_keys == hook.keys:
                raise Unsafe("one of Pillbox's hooks shares its group with another hook")
            text = toml.drop_item(text, ("hooks", hook.event), int(hook.outer_keys[-1]))
        return text

    def _load(self, text: str) -> dict[str, Any]:
        return toml.load(text)


class Plugin(WholeFile):
    def fault(self, text: str, client: str, path: str) -> Fault | None:
        fix = f"Run `pillbox setup {client}`."
        if self.is_edited(text):
            fix = f"Setup keeps a plugin that was edited. Delete it, then run `pillbox setup {client}`."
        if "export default" not in text:
            return Fault(f"The plugin in {path} is too old: OpenCode 2 refuses it.", fix)
        if missing := self.missing(text):
            return Fault(f"{client} has only some of the hooks in {path}: it lacks {', '.join(missing)}.", fix)
        return None

    def missing(self, text: str) -> list[str]:
        return [event for event in _PLUGIN_EVENTS if event not in text]


def opencode_plugin(path: Path) -> Plugin:
    source = resources.files("pillbox.setup").joinpath("opencode.js").read_text(encoding="utf-8")
    return Plugin(path, "the plugin", source, "// {}", released=(_RELEASE_2_PLUGIN,))


def _command_line(hook: object) -> str:
    if not isinstance(hook, dict):
        return ""
    # Copilot also takes a command under the name of its shell.
    return " ".join(words(hook)) or str(hook.get("bash") or hook.get("powershell") or "")

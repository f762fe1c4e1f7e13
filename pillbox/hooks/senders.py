"""Which client is running a hook. Copilot CLI, VS Code and Cursor also run the hooks that were set up for others."""

import os
from collections.abc import Mapping

from pillbox.hooks.fields import Fields, list_field, text_field

OWN_HOOK_FILES = {
    "copilot": ".github/hooks/pillbox.json",
    "vscode": ".github/hooks/pillbox.json",
    "cursor": ".cursor/hooks.json",
}


def find_sender(client: str, payload: Fields, variables: Mapping[str, str]) -> str:
    """`client` is the one that the hook's command names."""
    if client not in ("claude-code", "copilot", "vscode"):
        return client
    if "cursor_version" in payload or "workspace_roots" in payload:
        return "cursor"
    if client == "claude-code" and _is_from_claude_code(payload):
        return client
    names_its_event = "hook_event_name" in payload or "hookEventName" in payload
    if "tool_result" in payload or ("sessionId" in payload and not names_its_event):
        return "copilot"
    if variables.get("COPILOT_CLI") == "1":
        return "copilot"
    if client == "claude-code" and "timestamp" not in payload and "hookEventName" not in payload:
        return client
    return "vscode" if names_its_event else client


def _is_from_claude_code(payload: Fields) -> bool:
    # The environment cannot tell: a Claude Code that was started from Copilot's shell inherits COPILOT_CLI.
    transcript = text_field(payload, "transcript_path").replace("\\", "/")
    return "/.claude/projects/" in transcript or (bool(transcript) and "timestamp" not in payload)


def working_folder(payload: Fields) -> str:
    """Cursor leaves `cwd` out, or empty, in most events."""
    for folder in (payload.get("cwd"), *list_field(payload, "workspace_roots")[:1]):
        if not isinstance(folder, str) or len(folder) > 4096 or "\0" in folder:
            continue
        if os.name == "nt" and folder.startswith("/") and folder[2:3] == ":":
            # Cursor gives the path of a URI, such as /c:/project.
            folder = folder[1:]
        if os.path.isabs(folder):
            return folder
    return ""


def has_own_hooks(sender: str, folder: str) -> bool:
    """Whether the project around `folder` has Pillbox's hooks in the sender's own file."""
    folder = os.path.normpath(folder) if folder else ""
    while folder:
        if _runs_pillbox(folder, OWN_HOOK_FILES[sender]):
            return True
        parent = os.path.dirname(folder)
        if parent == folder or os.path.exists(os.path.join(folder, ".git")):
            break
        folder = parent
    return False


def _runs_pillbox(project: str, name: str) -> bool:
    # Imported only now, since most events are dismissed without a look at the disk.
    from pillbox.files import location

    hook_file = location.project_file(location.directory(project), name)
    # Opening a named pipe would wait for ever.
    if hook_file is None or not os.path.isfile(hook_file):
        return False
    if os.path.basename(name) == "pillbox.json":
        return True
    try:
        with open(hook_file, "rb") as file:
            content = file.read(1_000_000)
    except OSError:
        return False
    return b"pillbox" in content and b" hook cursor" in content

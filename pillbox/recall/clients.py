"""From each client's hook JSON to an `Event`, and from a text to what that client passes on to its model.

This runs after every tool call, so it and the modules behind it import next to nothing.
"""

import json
import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from pillbox.format import paths
from pillbox.recall.event import Event
from pillbox.recall.payloads import Fields, list_field, object_field, text_field
from pillbox.recall.tools import describe_coming_call, describe_tool_call

# The events that are answered, in lower case because Copilot spells them by the file that the hook stands in.
# One is left out if its text would not reach the model, since recall would count that text as shown.
STARTS = {"sessionstart": "start", "subagentstart": "subagent"}
TOOL_CALLS = {"pretooluse": "before", "posttooluse": "tool"}
FAILURES = {"posttoolusefailure": "failure"}
MOMENTS = {
    # These two follow a compaction with a SessionStart.
    "claude-code": {**STARTS, **TOOL_CALLS, **FAILURES, "userpromptsubmit": "prompt"},
    "codex": {**STARTS, **TOOL_CALLS, "userpromptsubmit": "prompt"},
    # PreCompress fires before every request, so it is no sign of a compaction.
    "gemini": {"sessionstart": "start", "beforeagent": "prompt", "beforetool": "before", "aftertool": "tool"},
    "copilot": {
        **STARTS,
        **TOOL_CALLS,
        **FAILURES,
        "userpromptsubmitted": "prompt",
        "userpromptsubmit": "prompt",
        "precompact": "compacted",
    },
    "cursor": {
        "sessionstart": "start",
        **TOOL_CALLS,
        **FAILURES,
        "beforesubmitprompt": "prompt",
        "precompact": "compacted",
    },
    "vscode": {**STARTS, **TOOL_CALLS, "userpromptsubmit": "prompt", "precompact": "compacted"},
}
# Those that have hooks. OpenCode's events come from our own plugin, in a shape of their own.
CLIENTS = (*MOMENTS, "opencode")

_MOST_BLOCKS = 20

OWN_HOOK_FILES = {
    "copilot": ".github/hooks/pillbox.json",
    "vscode": ".github/hooks/pillbox.json",
    "cursor": ".cursor/hooks.json",
}


class Budget(NamedTuple):
    """The most that a start text may hold: UTF-8 bytes if `in_bytes`, or else UTF-16 units."""

    size: int
    in_bytes: bool = False


def budget(client: str) -> Budget:
    # Claude Code and Cursor take 10,000 units and Codex about 10,000 bytes. Copilot takes 10 KB after a tool call,
    # which is where the start goes after a compaction. The margin is for the label that a client puts around it.
    # Gemini takes 40,000 characters, which leaves room for it to escape < and >.
    return Budget(9_500, in_bytes=client in ("codex", "copilot"))


def parse(client: str, event_name: str, payload: object, variables: Mapping[str, str]) -> Event | None:
    """None if this is not a moment to answer. `event_name` is needed only where the payload names no event."""
    if client not in CLIENTS or not isinstance(payload, dict):
        return None
    if client == "opencode":
        return _from_opencode(event_name, payload)

    sender = find_sender(client, payload, variables)
    moment = MOMENTS[sender].get(_event_name(event_name, payload).lower())
    # In a subagent, Copilot's session id is the subagent's own, except at its start.
    conversation = text_field(payload, "parentAgentId", "parent_agent_id") if sender == "copilot" else ""
    conversation = conversation or text_field(payload, "conversation_id", "session_id", "sessionId")
    if moment is None or not conversation:
        return None
    folder = working_folder(payload)
    if client == "claude-code" and sender != client and has_own_hooks(sender, folder):
        return None

    event = Event("start", conversation, folder, subagent=text_field(payload, "agent_id", "agentId"))
    if moment == "start":
        return event._replace(forgets=payload.get("source") in ("compact", "clear"))
    if moment == "subagent":
        return event if event.subagent else None
    if moment == "compacted":
        return event._replace(kind="compacted")
    if moment == "prompt":
        prompt = _users_prompt(sender, payload, event.subagent)
        return event._replace(kind="prompt", prompt=prompt) if prompt.strip() else None
    if sender == "claude-code":
        event = event._replace(call=text_field(payload, "tool_use_id"), transcript=_transcript(payload, event.subagent))
    if moment == "before":
        return describe_coming_call(event._replace(kind="before"), sender, payload)
    return describe_tool_call(event._replace(kind="tool"), sender, payload, is_failure=moment == "failure")


def reply(client: str, event_name: str, payload: object, variables: Mapping[str, str], text: str) -> str:
    """What to print so that `text` reaches the model."""
    if client == "opencode":
        return text
    fields = payload if isinstance(payload, dict) else {}
    sender = find_sender(client, fields, variables)
    name = _event_name(event_name, fields)
    nested = {"hookSpecificOutput": {"hookEventName": name[:1].upper() + name[1:], "additionalContext": text}}

    answer: Mapping[str, object]
    if sender == "cursor" and name == "beforeSubmitPrompt":
        answer = {"continue": True, "additional_context": text}
    elif sender == "cursor":
        answer = {"additional_context": text}
    elif sender == "copilot" and client == "claude-code":
        answer = {**nested, "additionalContext": text}
    elif sender == "copilot":
        answer = {"additionalContext": text}
    else:
        # Codex drops a reply that has any other key.
        answer = nested
    return json.dumps(answer)


def refusal(client: str, payload: Fields, variables: Mapping[str, str], reason: str) -> str:
    """What to print so that the call does not run, and `reason` reaches the model.

    A call that is not held gets no answer at all, since "allow" would override the user's own permissions.
    """
    if client == "opencode":
        return reason
    sender = find_sender(client, payload, variables)
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    nested = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
    answers: dict[str, Mapping[str, object]] = {
        "gemini": {"decision": "deny", "reason": reason},
        "cursor": {"permission": "deny", "user_message": reason, "agent_message": reason},
        "copilot": {**nested, **decision} if client == "claude-code" else decision,
    }
    return json.dumps(answers.get(sender, nested))


def _transcript(payload: Fields, subagent: str) -> str:
    """Claude Code names the main agent's, even in a subagent."""
    path = text_field(payload, "transcript_path")
    return f"{path.removesuffix('.jsonl')}/subagents/agent-{subagent}.jsonl" if path and subagent else path


def _event_name(given: str, payload: Fields) -> str:
    name = text_field(payload, "hook_event_name", "hookEventName") or given
    if not name and "agentName" in payload and "stopReason" not in payload:
        # The one event that Copilot does not name when it runs Claude Code's hooks.
        return "SubagentStart"
    return name


def _users_prompt(sender: str, payload: Fields, subagent: str) -> str:
    """Without our own start text, whose titles would match every pill that they name."""
    prompt = text_field(payload, "prompt")
    if sender == "copilot" and subagent:
        # Copilot puts the start text before a subagent's task, with nothing to show where it ends.
        return ""
    if sender == "gemini" and prompt.startswith("<hook_context>"):
        prompt = prompt.rpartition("</hook_context>")[2].lstrip()
    return _without_clients_text(prompt)


def _without_clients_text(prompt: str) -> str:
    """Clients put their own text first, in tags such as `<system-reminder>`. No HTML tag has a `-` or a `_`."""
    for _ in range(_MOST_BLOCKS):
        opening = re.match(r"\s*<([a-z]+[-_][a-z_-]+)(?: [^<>]*)?>", prompt)
        if not opening:
            break
        if opening[1].endswith("notification"):
            return ""  # Nobody typed anything, and the client's advice may follow the closing tag.
        _, closing, rest = prompt.partition(f"</{opening[1]}>")
        if not closing:
            break
        prompt = rest.lstrip()
    return prompt


def _from_opencode(event_name: str, payload: Fields) -> Event | None:
    given = object_field(payload, "input")
    session = text_field(given, "sessionID") or text_field(object_field(given, "properties"), "sessionID")
    if not session:
        return None
    parent = text_field(payload, "parentID")
    event = Event("start", parent or session, working_folder(payload), subagent=session if parent else "")

    name = event_name or text_field(given, "type")
    if name in ("system.transform", "experimental.chat.system.transform"):
        return event
    if name == "session.compacted":
        # The plugin keeps the answer for the requests that follow.
        return event._replace(forgets=True)
    if name == "chat.message":
        parts = list_field(object_field(payload, "output"), "parts")
        prompt = "\n".join(text_field(part, "text") for part in parts if _is_typed_text(part))
        prompt = _without_clients_text(prompt)
        return event._replace(kind="prompt", prompt=prompt) if prompt.strip() else None
    if name == "tool.execute.before":
        call = {"tool_name": given.get("tool"), "tool_input": object_field(payload, "output").get("args")}
        return describe_coming_call(event._replace(kind="before"), "opencode", call)
    if name == "tool.execute.after":
        call = {"tool_name": given.get("tool"), "tool_input": given.get("args"), "tool_response": payload.get("output")}
        return describe_tool_call(event._replace(kind="tool"), "opencode", call, is_failure=False)
    return None


def _is_typed_text(part: object) -> bool:
    # Synthetic parts are attached files and what plugins have added.
    return isinstance(part, dict) and part.get("type") == "text" and not part.get("synthetic")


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
    hook_file = paths.project_file(paths.directory(project), name)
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

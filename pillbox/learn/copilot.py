"""Copilot CLI's logs: `~/.copilot/session-state/ID/events.jsonl`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pillbox.learn import logs
from pillbox.learn.logs import Log, Search, Transcript

_BOOKKEEPING = ("session.", "hook.", "system.")
_REJECTION = "The user rejected this tool call. User feedback:"


def find(search: Search) -> Iterator[Log]:
    sessions = search.folder("COPILOT_HOME", ".copilot") / "session-state"
    return search.logs(search.paths(sessions, "*", "events.jsonl"), _identify)


def read(path: Path) -> Transcript:
    transcript = Transcript()
    for line in logs.lines(path):
        record = logs.parsed(line)
        kind, time, id = str(record.get("type")), record.get("timestamp"), record.get("id")
        if line.strip() and not kind.startswith(_BOOKKEEPING):
            transcript.has_content = True
        transcript.is_just_resumed |= kind == "session.resume"
        data = record["data"] if isinstance(record.get("data"), dict) else {}
        match kind, data:
            case _ if record.get("agentId"):  # A subagent's.
                continue
            case "session.resume", {"context": {"cwd": str(folder)}}:
                transcript.folder = folder
            case "session.context_changed", {"cwd": str(folder)}:
                transcript.folder = folder
            case "user.message", {"content": str(text)}:
                is_typed = data.get("source") in (None, "user") and not data.get("isAutopilotContinuation")
                transcript.typed([text] if is_typed else [], time, id)
            case "assistant.message", {"content": str(text)}:
                transcript.note_reply()
                transcript.said(text)
            case "tool.execution_start", {"toolName": str(tool)}:
                transcript.tried(tool, data.get("arguments"))
            case "tool.execution_complete", {"error": {"message": str(text)}} if text.startswith(_REJECTION):
                transcript.typed([text.removeprefix(_REJECTION)], time, id)
    return transcript


def _identify(path: Path) -> Log:
    start = logs.first_record(path, "sessionId")
    match start:
        case {"data": {"context": {"cwd": str(folder)}}}:
            pass
        case _:
            folder = _folder_of_workspace(path.with_name("workspace.yaml"))
    started = logs.moment(start.get("timestamp"))
    return Log("copilot", path.parent.name, path, folder, started, logs.stamp(path), partial(read, path))


def _folder_of_workspace(path: Path) -> str:
    import yaml

    try:
        workspace = yaml.safe_load(path.read_bytes())
    except (FileNotFoundError, yaml.YAMLError, ValueError):
        return ""
    return str(workspace.get("cwd") or "") if isinstance(workspace, dict) else ""

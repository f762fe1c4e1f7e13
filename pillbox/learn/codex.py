"""Codex's logs: `~/.codex/sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl`, which it may compress or archive."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pillbox.learn import logs
from pillbox.learn.logs import Log, Search, Transcript

_NAME = "rollout-*.jsonl*"
_BOOKKEEPING = ("session_meta", "turn_context", "world_state")
# The editor's extension and the desktop app put open files and attachments before this heading.
_REQUEST = "## My request for Codex:"
_NOT_TYPED_OPENINGS = ("Generate a file named AGENTS.md that serves as", "PLEASE IMPLEMENT THIS PLAN:")


def find(search: Search) -> Iterator[Log]:
    home = search.folder("CODEX_HOME", ".codex")
    paths = [*search.paths(home / "sessions", "*", "*", "*", _NAME), *search.paths(home / "archived_sessions", _NAME)]

    def identify(path: Path) -> Log | None:
        match logs.first_record(path, "cwd"):
            case {"payload": {"source": {"subagent": _} | {"internal": _} | "subagent"}}:
                return None
            case {"type": "session_meta", "payload": {"id": str(id), "cwd": str(folder)} as session} as record:
                parent_id = session.get("forked_from_id")
                parent = next((it for it in paths if f"{parent_id}.jsonl" in it.name), None) if parent_id else None
                started = logs.moment(session.get("timestamp") or record.get("timestamp"))
                return Log("codex", id, path, folder, started, logs.stamp(path), partial(_read_own, path, parent))
        return Log("codex", path.name, path, "", None, logs.stamp(path), partial(read, path))

    return search.logs(paths, identify)


def read(path: Path) -> Transcript:
    """Only events say what was typed. The `response_item`s in the user's role also hold what Codex added."""
    transcript = Transcript()
    for line in logs.lines(path):
        if b'_call_output"' in line[:200]:
            continue
        record = logs.parsed(line)
        time = record.get("timestamp")
        match record.get("payload"):
            case {"cwd": str(folder)} if record.get("type") in _BOOKKEEPING:
                transcript.folder = folder
            case {"type": "thread_settings_applied"}:
                continue
            case {"type": "user_message", "message": str(text)}:
                transcript.typed([_request(text)], time)
            case {"type": "item_completed", "item": {"type": "UserMessage", "content": list(content)}}:
                transcript.typed(map(_request, logs.texts(content)), time)
            case {"type": "agent_message", "message": content} | {"role": "assistant", "content": content}:
                transcript.said("\n".join(logs.texts(content)))
            case {"type": "item_completed", "item": {"type": "AgentMessage", "content": content}}:
                transcript.said("\n".join(logs.texts(content)))
            case {"type": "item_completed", "item": {"type": "CommandExecution", "command": [*_, command]}}:
                transcript.tried("shell", command)
            case {"type": "function_call", "name": str(tool), "arguments": arguments}:
                transcript.tried(tool, logs.parsed(arguments))
            case {"type": "custom_tool_call", "name": str(tool), "input": arguments}:
                transcript.tried(tool, arguments)
        if line.strip() and record.get("type") not in _BOOKKEEPING:
            transcript.has_content = True
    return transcript


def _read_own(path: Path, parent: Path | None) -> Transcript:
    """A fork may start by replaying its parent, under new times."""
    transcript = read(path)
    for inherited in read(parent).messages if parent else []:
        if not transcript.messages or transcript.messages[0].text != inherited.text:
            break
        del transcript.messages[0]
    return transcript


def _request(text: str) -> str:
    return "" if text.startswith(_NOT_TYPED_OPENINGS) else text.split(_REQUEST, 1)[-1]

"""Gemini CLI's logs: `~/.gemini/tmp/PROJECT/chats/session-*.jsonl`, or, from older versions, one JSON object."""

import hashlib
import os
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from pillbox.learn import logs
from pillbox.learn.logs import Log, Search, Transcript

_BOOKKEEPING = ("info", "warning", "error")
# What follows this part is the files that the message named with @.
_FILES = "--- Content from referenced files ---"
_NOT_TYPED_OPENINGS = ("System: Please continue", "I ran the following shell command:", "[System Note]")


def find(search: Search) -> Iterator[Log]:
    # Older versions record only a hash of the folder, so their conversations in a subfolder cannot be told.
    hashed = {hashlib.sha256(os.fsencode(root)).hexdigest(): str(root) for root in search.roots}

    def identify(path: Path) -> Log | None:
        project = path.parent.parent
        marker = project / ".project_root"
        folder = os.fsdecode(marker.read_bytes().strip()) if marker.is_file() else hashed.get(project.name, "")
        is_near = any(Path(folder).is_relative_to(root) for root in search.roots)
        if folder and not is_near and path.suffix == ".json":
            return None  # Spares parsing the whole of another project's log.
        header = next(_records(path), {})
        folder = hashed.get(str(header.get("projectHash")), folder)
        # Newer versions name the folder after the project, which is enough to name the log, but not to show it.
        may_be_ours = "projectHash" not in header and any(project.name == root.name.lower() for root in search.roots)
        if not (folder or may_be_ours) or header.get("kind") == "subagent":
            return None
        id, started = str(header.get("sessionId") or path.stem), logs.moment(header.get("startTime"))
        return Log("gemini", id, path, folder, started, logs.stamp(path), partial(read, path))

    projects = search.folder("GEMINI_CLI_HOME", "") / ".gemini" / "tmp"
    return search.logs(search.paths(projects, "*", "chats", "session-*.json*"), identify)


def read(path: Path) -> Transcript:
    transcript = Transcript()
    seen: set[str] = set()
    for record in _records(path):
        # A message is written again whenever it changes.
        for message in logs.objects(record["messages"]) if "messages" in record else [record]:
            is_control = any(key in message for key in ("sessionId", "$set", "$rewindTo"))
            if not is_control and message.get("type") not in _BOOKKEEPING:
                transcript.has_content = True
            match message:
                case {"type": "gemini"}:
                    transcript.said("\n".join(logs.texts(message.get("content"))))
                    for call in logs.objects(message.get("toolCalls")):
                        transcript.tried(str(call.get("name")), call.get("args"))
                case {"type": "user", "content": content} if logs.texts(content):
                    id = str(message.get("id") or len(seen))
                    if id not in seen:
                        seen.add(id)
                        transcript.typed(_typed_parts(message, path), message.get("timestamp"), id)
    return transcript


def _records(path: Path) -> Iterator[dict[str, Any]]:
    if path.suffix == ".json":
        return iter([logs.parsed(path.read_bytes())])
    return (logs.parsed(line) for line in logs.lines(path) if line.strip())


def _typed_parts(message: dict[str, Any], path: Path) -> list[str]:
    """`displayContent` is what the person sent, and is there whenever something was added to that."""
    shown = logs.texts(message.get("displayContent"))
    parts = shown or logs.texts(message["content"])
    # So a message that a hook added to, and that has none, was itself sent by a hook.
    is_a_hooks = not shown and path.suffix == ".jsonl" and len(parts) > 1 and parts[-1].startswith("<hook_context>")
    if is_a_hooks or parts[0].startswith(_NOT_TYPED_OPENINGS):
        return []
    return list(takewhile(lambda part: part.strip() != _FILES, parts))

"""Clients' logs in the scratch home: those that the real clients wrote, and small ones in Claude Code's format.

`logs/` was written by Claude Code 2.1.358, Codex 0.177.3, Gemini CLI 0.72.0, Copilot CLI 1.0.102, and OpenCode 1.19.5
and 2.2.5, against a scripted model. Each ran with hooks that add text, and was resumed. All but OpenCode 2 started a
subagent, and Claude Code, Codex and OpenCode were forked. Long texts are cut, and most bookkeeping is left out.
"""

import json
import re
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

LOGS = Path(__file__).with_name("logs")
FOLDERS = {
    "claude-code": ".claude",
    "codex": ".codex",
    "gemini": ".gemini",
    "copilot": ".copilot",
    "opencode-1": ".local/share/opencode",
    "opencode-2": ".local/share/opencode",
}
_ids = count()


def install(client, project, folder=None):
    """Puts a real client's logs in its folder, as if it had run in `project`. Returns the files."""
    folder = folder or Path.home() / FOLDERS[client]
    folder.mkdir(parents=True, exist_ok=True)

    def moved(source):
        return source.read_text("utf-8").replace("/PROJECT", project.as_posix())

    if client.startswith("opencode"):
        with closing(sqlite3.connect(folder / "opencode.db")) as db:
            db.executescript("PRAGMA journal_mode = WAL;" + moved(LOGS / f"{client}.sql"))
        return [folder / "opencode.db"]
    files = []
    for source in sorted(path for path in (LOGS / client).rglob("*") if path.is_file()):
        files.append(folder / source.relative_to(LOGS / client).as_posix().replace("-PROJECT", encoded(project)))
        files[-1].parent.mkdir(parents=True, exist_ok=True)
        files[-1].write_text(moved(source), "utf-8")
    return files


def encoded(folder):
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    return path


def user(content, **keys):
    return {"type": "user", "message": {"role": "user", "content": content}, **keys}


def agent(*parts):
    content = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    return {"type": "assistant", "message": {"role": "assistant", "content": content}}


def talk(folder, *records, id="talk", day="2026-03-01"):
    """Starts a Claude Code conversation in a folder, or goes on with it. A text stands for a typed message."""
    whole = [
        {"cwd": str(folder), "uuid": f"u{next(_ids)}", "timestamp": f"{day}T10:00:00.000Z"}
        | (user(record) if isinstance(record, str) else record)
        for record in records
    ]
    return append(Path.home() / ".claude/projects" / encoded(folder) / f"{id}.jsonl", *whole)


def messages(project, *options):
    page = project.json("conversations", *options)
    return [message for conversation in page["conversations"] for message in conversation["messages"]]


def typed(project, *options):
    return [message["text"] for message in messages(project, *options)]

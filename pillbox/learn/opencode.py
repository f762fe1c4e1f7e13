"""OpenCode's logs: tables of `~/.local/share/opencode/opencode.db`. Versions 1 and 2 each have their own."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pillbox.learn import logs
from pillbox.learn.logs import Log, Search, Transcript

_REJECTION = "The user rejected permission to use this specific tool call with the following feedback:"


class _Version(NamedTuple):
    """The names of one version's tables, and the function that reads a session from them."""

    sessions: str
    messages: str
    read: Callable[[sqlite3.Connection, str, Transcript], None]


def find(search: Search) -> Iterator[Log]:
    folder = search.folder("XDG_DATA_HOME", ".local/share") / "opencode"
    moved = search.variables.get("OPENCODE_DB")
    for path in [folder / moved] if moved else search.paths(folder, "opencode*.db"):
        try:
            yield from _sessions(path) if os.path.exists(path) else []
        except OSError as error:
            search.failures[path] = logs.reason(error)


def _sessions(path: Path) -> list[Log]:
    """A subagent's session has a parent. One that both versions hold was carried over, and went on in version 2."""
    found: dict[str, Log] = {}
    with _opened(path) as db:
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        versions = [version for version in _VERSIONS if version.sessions in tables]
        if tables and not versions:
            raise OSError("it has none of the tables that Pillbox knows")
        for version in versions:
            query = f"""
                SELECT id, directory, time_created, time_updated,
                    (SELECT count(*) FROM {version.messages} WHERE session_id = s.id)
                FROM {version.sessions} AS s WHERE parent_id IS NULL
            """
            for id, folder, created, updated, count in db.execute(query):
                if count or id not in found:
                    read = partial(_read, path, version, id, has_content=count > 0)
                    stamp = f"{count}:{updated}"
                    found[id] = Log("opencode", str(id), path, str(folder or ""), logs.moment(created), stamp, read)
    return list(found.values())


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Even to read, SQLite would create a write-ahead log. Without one, OpenCode is closed, and the file is whole."""
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    if mode == "mode=ro" and os.path.exists(f"{path}-shm"):
        mode += "&readonly_shm=1"
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            yield db
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def _read(path: Path, version: _Version, session: str, *, has_content: bool) -> Transcript:
    transcript = Transcript(has_content=has_content)
    with _opened(path) as db:
        version.read(db, session, transcript)
    return transcript


# A fork copies messages with new ids and their old times, so these readers give only the time.
def _read_version_1(db: sqlite3.Connection, session: str, transcript: Transcript) -> None:
    query = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for id, created, data in db.execute(query, [session]):
        message = logs.parsed(data)
        rows = db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", [id])
        parts = [logs.parsed(part) for (part,) in rows]
        time = _time(message, created)
        if message.get("role") == "assistant":
            _add_turn(transcript, parts, time)
        elif message.get("role") == "user" and logs.texts(parts):
            typed = [part for part in parts if not part.get("synthetic") and not part.get("ignored")]
            transcript.typed(map(_unquoted, logs.texts(typed)), time)


def _read_version_2(db: sqlite3.Connection, session: str, transcript: Transcript) -> None:
    query = "SELECT type, time_created, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for kind, created, data in db.execute(query, [session]):
        message = logs.parsed(data)
        match kind, message:
            case "assistant", {"content": content}:
                _add_turn(transcript, logs.objects(content), _time(message, created))
            case "user", {"text": str(text)}:
                transcript.typed([_unquoted(text)], _time(message, created))


def _unquoted(text: str) -> str:
    """`opencode run` puts an argument that has a space in quotes."""
    quoted = re.fullmatch(r'"((?:\\"|[^"])*)"', text)
    return quoted[1].replace('\\"', '"') if quoted and " " in text else text


def _time(message: dict[str, Any], default: object) -> object:
    match message:
        case {"time": {"created": created}}:
            return created
    return default


def _add_turn(transcript: Transcript, parts: list[dict[str, Any]], time: object) -> None:
    for part in parts:
        match part:
            case {"type": "text", "text": str(text)}:
                transcript.said(text)
            case {"type": "tool", "state": dict(state)}:
                transcript.tried(str(part.get("tool") or part.get("name")), state.get("input"))
                match state.get("error"):
                    case str(error) | {"message": str(error)} if error.removeprefix("Error: ").startswith(_REJECTION):
                        transcript.typed([error.partition(_REJECTION)[2]], time)
                    # Version 2 gives the bare reason. A rule in its settings is refused under the same type.
                    case {"type": "permission.rejected", "message": str(error)} if not error.startswith("Permission"):
                        transcript.typed([error], time)


_VERSIONS = (
    _Version("session", "message", _read_version_1),
    _Version("session_v2", "session_message", _read_version_2),
)

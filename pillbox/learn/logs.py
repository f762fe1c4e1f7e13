"""What the clients' readers share: a log, the transcript that reading it gives, and JSON that may be cut or odd."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from pillbox.format import dates
from pillbox.format.text import digest

_BUFFER = 1 << 20

# Clients put these beside what was typed.
_ADDED = re.compile(r"<(system[-_]reminder|hook_context|ide_\w+)>.*?(?:(</\1>)|\Z)", re.DOTALL)
# Their own messages are elements such as <task-notification> and <session_context>, with no words around them.
_CLIENTS_ELEMENT = re.compile(r"<([a-z]+[-_][\w-]+)(?: [^<>]*)?>.*?(?:</\1>|\Z)", re.DOTALL)
_ELEMENT_END = re.compile(r"</[a-z]+[-_][\w-]+>\Z")
# Some clients log Pillbox's prompts, and what its hook adds, as the user's own words.
_PILLBOXS_OPENINGS = ("Fill this project's memory from what", "Tidy this project's memory. People", "From Pillbox (")
# The arguments that say most about a tool's call, whatever the client.
_TELLING_ARGUMENTS = ("command", "cmd", "file_path", "filePath", "path", "pattern", "url", "description")


class Turn(NamedTuple):
    """Something that the agent said, or, with a `tool`, the main argument of a call."""

    text: str = ""
    tool: str = ""


@dataclass(frozen=True)
class Typed:
    """A person's message. A fork's copy of it has the same `key`. `folder` is where the client was by then."""

    key: str
    text: str
    time: datetime | None
    after: Turn
    folder: str


@dataclass
class Transcript:
    """A reader fills it in as it goes through a log."""

    messages: list[Typed] = field(default_factory=list)
    last_turn: Turn = field(default_factory=Turn)
    folder: str = ""
    # Whether the log has more than the client's bookkeeping, and whether any of that is in the user's role.
    has_content: bool = False
    has_user_role: bool = False
    # Another version of the client may write what follows a resumption, and the user speaks first there too.
    is_just_resumed: bool = False
    has_unknown_part: bool = False

    @property
    def is_understood(self) -> bool:
        """Every conversation starts with a message, so one that seems to have none is in an unknown format."""
        return not self.has_unknown_part and (self.has_user_role or not self.has_content)

    def note_reply(self) -> None:
        self.has_content = True
        self.has_unknown_part |= self.is_just_resumed

    def said(self, text: str) -> None:
        if text.strip():
            self.last_turn = Turn(text)

    def tried(self, tool: str, arguments: object) -> None:
        if isinstance(arguments, dict):
            arguments = next((arguments[name] for name in _TELLING_ARGUMENTS if arguments.get(name)), "")
        if isinstance(arguments, list):
            arguments = " ".join(map(str, arguments))
        self.last_turn = Turn(str(arguments or ""), tool)

    def typed(self, parts: Iterable[str], time: object, id: object = "") -> None:
        """Add a message in the user's role, without what the client added to it, which may be all of it."""
        self.has_user_role, self.is_just_resumed = True, False
        if text := "\n".join(filter(None, map(_without_additions, parts))):
            key = digest([str(id), str(time), text])
            self.messages.append(Typed(key, text, moment(time), self.last_turn, self.folder))


@dataclass(frozen=True)
class Log:
    """One conversation, not yet read. `folder` is where it began, or empty if the log does not say.

    The `stamp` changes when the conversation goes on.
    """

    client: str
    id: str
    path: Path
    folder: str
    started: datetime | None
    stamp: str
    read: Callable[[], Transcript]

    @property
    def key(self) -> str:
        """Names the log as it is now, in the bookmark."""
        return digest([str(self.path), self.id, self.stamp])


@dataclass
class Search:
    """Where to look for logs. `roots` are the project's work trees. `failures` gathers what could not be opened."""

    user_home: Path
    variables: Mapping[str, str]
    roots: list[Path]
    failures: dict[Path, str] = field(default_factory=dict)

    def folder(self, variable: str, default: str) -> Path:
        """A client's folder: where this variable points, or else `default` in the user's home."""
        return Path(os.path.expanduser(self.variables.get(variable) or self.user_home / default))

    def paths(self, folder: Path, *patterns: str) -> Iterator[Path]:
        """With one pattern for each level. `Path.glob` would pass over a folder that it may not read."""
        pattern, *deeper = patterns
        try:
            found = sorted(path for path in folder.iterdir() if path.match(pattern))
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            self.failures[folder] = reason(error)
            return
        for path in found:
            yield from self.paths(path, *deeper) if deeper else [path]

    def logs(self, paths: Iterable[Path], identify: Callable[[Path], Log | None]) -> Iterator[Log]:
        for path in paths:
            try:
                if path.is_file() and (log := identify(path)):
                    yield log
            except OSError as error:
                self.failures[path] = reason(error)


def reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def lines(path: Path) -> Iterator[bytes]:
    if path.suffix == ".zst":
        yield from _compressed_lines(path)
    else:
        with path.open("rb", buffering=_BUFFER if path.stat().st_size > _BUFFER else -1) as file:
            yield from file


def first_record(path: Path, key: str) -> dict[str, Any]:
    """The first that has this key, at any depth. It reads no further."""
    needle = f'"{key}"'.encode()
    return next(filter(None, (parsed(line) for line in lines(path) if needle in line)), {})


def parsed(data: object) -> dict[str, Any]:
    """A JSON object, or an empty one for anything else."""
    if isinstance(data, bytes):
        data = data.decode(errors="replace").removeprefix("\ufeff")
    with suppress(ValueError, RecursionError):
        if isinstance(data, str) and isinstance(found := json.loads(data), dict):
            return found
    return {}


def objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def texts(content: object) -> list[str]:
    """A message's content is a text, or a list of parts of which some have one."""
    if isinstance(content, str):
        return [content]
    return [part["text"] for part in objects(content) if isinstance(part.get("text"), str)]


def moment(time: object) -> datetime | None:
    """From ISO 8601, or from milliseconds since 1970."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(time, int | float):
            return datetime.fromtimestamp(time / 1000, UTC)
        if isinstance(time, str):
            return dates.read_time(time)
    return None


def _without_additions(text: str) -> str:
    # A tag that is never closed is one that the person wrote about.
    text = _ADDED.sub(lambda added: "" if added[2] else added[0], text).strip()
    is_the_clients = _ELEMENT_END.search(text[-80:]) and not _CLIENTS_ELEMENT.sub("", text).strip()
    return "" if is_the_clients or text.startswith(_PILLBOXS_OPENINGS) else text


def _compressed_lines(path: Path) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.open(path) as file:
            yield from file
    except (zstd.ZstdError, EOFError) as error:
        raise OSError(str(error)) from error

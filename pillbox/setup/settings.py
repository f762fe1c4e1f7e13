"""The entries that go into a client's settings: the server's entry, its options and its permission."""

import os
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from pillbox.setup import jsonc, toml
from pillbox.setup.entries import Unsafe, line_end

_NAME = "pillbox"
_WAIT_KEY = "mcp_optional_startup_grace_ms"
_WAIT_LINE = f"{_WAIT_KEY} = 10000 # Gives the pillbox server time to start."
_WHOLE_WAIT_LINE = re.compile(rf"^[ \t]*{re.escape(_WAIT_LINE)}[ \t]*(\r?\n|\Z)", re.MULTILINE)


@dataclass(frozen=True)
class Server:
    """An entry that someone adapted (`uv run pillbox mcp`, `env`) is kept, unless the file is `personal`.

    `forwarded` names the environment variables that Codex must pass on, since it drops all others.
    """

    path: Path
    group: str
    entry: dict[str, Any]
    personal: bool = False
    forwarded: tuple[str, ...] = ()
    noun: str = "the MCP server"

    def found(self, text: str) -> dict[str, Any] | None:
        """The entry that is there now, if it reaches our server."""
        entry = self._named(text)
        if not isinstance(entry, dict):
            return None
        starts_us = re.search(r"(?i)\bpillbox(\.exe)? (.* )?mcp( |$)", " ".join(words(entry)))
        return entry if starts_us or str(entry.get("url")).rstrip("/").endswith("/mcp") else None

    def is_in(self, text: str) -> bool:
        return self.found(text) is not None

    def added(self, text: str) -> str:
        keys = (self.group, _NAME)
        found = self.found(text)
        if found is None and self._named(text) is not None:
            raise Unsafe(f"another program's server is already named `{_NAME}`")
        values = dict(self.entry) if found is None else self._repairs(found)
        # Codex refuses `env_vars` for a server that it reaches by URL.
        if found is None or words(found):
            variables = listed(found, "env_vars")
            if missing := [name for name in self.forwarded if name not in variables]:
                values["env_vars"] = [*variables, *missing]
        if found is None and self.path.suffix != ".toml":
            return jsonc.put(text, keys, values)
        return self.with_values(text, values)

    def with_values(self, text: str, values: dict[str, Any]) -> str:
        """Set these keys of the entry, and keep its others. In JSON, the same goes for the keys of its `env`."""
        keys = (self.group, _NAME)
        found = self.found(text) or {}
        changed = {key: value for key, value in values.items() if found.get(key) != value}
        if changed and self.path.suffix == ".toml":
            return toml.put(text, keys, changed)
        for key, value in changed.items():
            if isinstance(value, dict) and isinstance(found.get(key), dict):
                for name in value:
                    if found[key].get(name) != value[name]:
                        text = jsonc.put(text, (*keys, key, name), value[name])
            else:
                text = jsonc.put(text, (*keys, key), value)
        return text

    def removed(self, text: str) -> str:
        if not self.is_in(text):
            return text
        keys = (self.group, _NAME)
        return toml.drop(text, keys) if self.path.suffix == ".toml" else jsonc.drop(text, keys)

    def _named(self, text: str) -> object:
        servers = (toml if self.path.suffix == ".toml" else jsonc).load(text).get(self.group)
        return servers.get(_NAME) if isinstance(servers, dict) else None

    def _repairs(self, found: dict[str, Any]) -> dict[str, Any]:
        """Our way to start the server, with the options that someone gave it."""
        if not self._outdated(found):
            return {}
        ours, options = words(self.entry), _options(words(found))
        if self.personal:
            options = _without_bottle(options)
        elif options != _without_bottle(options):
            ours = _without_bottle(ours)
        command = [*ours, *options]
        if "args" in self.entry:
            return self.entry | {"command": command[0], "args": command[1:]}
        return self.entry | {"command": command}

    def _outdated(self, found: dict[str, Any]) -> bool:
        if not (command := words(found)):
            return False
        return self.personal or (os.path.isabs(command[0]) and not os.path.exists(command[0]))


def words(entry: dict[str, Any]) -> list[str]:
    """The command line of an entry, whichever client's shape it has."""
    parts = (entry.get("command"), entry.get("args"))
    return [word for part in parts for word in (part if isinstance(part, list) else [part]) if isinstance(word, str)]


def _options(command: list[str]) -> list[str]:
    """What follows `mcp`."""
    return command[command.index("mcp") + 1 :] if "mcp" in command else []


def _without_bottle(command: list[str]) -> list[str]:
    return [
        word
        for previous, word in pairwise(["", *command])
        if previous != "--bottle" and word.partition("=")[0] != "--bottle"
    ]


@dataclass(frozen=True)
class ServerPermission:
    """A key of the server's entry that lets the client call our tools without asking."""

    server: Server
    key: str
    value: object
    noun: str = "the permission"

    @property
    def path(self) -> Path:
        return self.server.path

    def is_in(self, text: str) -> bool:
        return (self.server.found(text) or {}).get(self.key) == self.value

    def added(self, text: str) -> str:
        return self.server.with_values(self.server.added(text), {self.key: self.value})

    def removed(self, text: str) -> str:
        """It only ever goes together with the entry."""
        return self.server.removed(text)


@dataclass(frozen=True)
class ListItem:
    """One item of the list that `keys` lead to, in a JSON file."""

    path: Path
    noun: str
    keys: tuple[str, ...]
    item: str

    def is_in(self, text: str) -> bool:
        return self.item in self._items(text)

    def added(self, text: str) -> str:
        return text if self.is_in(text) else jsonc.put(text, (*self.keys, len(self._items(text))), self.item)

    def removed(self, text: str) -> str:
        while self.is_in(text):
            text = jsonc.drop(text, (*self.keys, self._items(text).index(self.item)))
        return text

    def _items(self, text: str) -> list[object]:
        return listed(jsonc.load(text), *self.keys)


@dataclass(frozen=True)
class StartupWait:
    """Makes Codex wait for servers that are still starting. A value that someone chose is kept.

    `required = true` would wait too, but Codex would then refuse to start for a teammate who has no Pillbox.
    """

    path: Path
    noun: str = "the wait for the server"

    def is_in(self, text: str) -> bool:
        return self.removed(text) != text

    def added(self, text: str) -> str:
        # A key that belongs to no table must come before the first one.
        return text if _WAIT_KEY in toml.load(text) else _WAIT_LINE + line_end(text) + text

    def removed(self, text: str) -> str:
        """A line that someone edited, commented out or moved into a table is theirs."""
        for line in _WHOLE_WAIT_LINE.finditer(text):
            rest = text[: line.start()] + text[line.end() :]
            if _WAIT_KEY in toml.load(text) and _WAIT_KEY not in toml.load(rest):
                return rest
        return text


def listed(value: object, *keys: str) -> list[object]:
    """The list that these keys lead to. Anything else counts as an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, list) else []

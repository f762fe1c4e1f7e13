"""Which of a project's instruction files, such as AGENTS.md, each client reads."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pillbox.setup import jsonc, storage
from pillbox.setup.entries import Unsafe

AGENTS = "AGENTS.md"
CODEX_SETTINGS = ".codex/config.toml"
CODEX_LIMIT = 32 * 1024
# One person's files, which teammates do not have.
PERSONAL = ("CLAUDE.local.md", "AGENTS.override.md")
COPILOT = ".github/copilot-instructions.md"
_CLAUDE = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_UNREAD = "(a file that Pillbox cannot read)"


@dataclass(frozen=True)
class Reader:
    """A client reads all the files of the first group that has any, even an empty one, up to `limit` bytes.

    It follows `@path` imports in the files of `imports_in`. If it `looks_above`, a file in a parent folder counts too.
    """

    groups: tuple[tuple[str, ...], ...]
    imports_in: tuple[str, ...] = ()
    limit: int | None = None
    looks_above: bool = False

    @property
    def names(self) -> list[str]:
        return [name for group in self.groups for name in group]


def first_of(*names: str) -> tuple[tuple[str, ...], ...]:
    return tuple((name,) for name in names)


READERS = {
    "claude-code": Reader(
        (_CLAUDE, (AGENTS, ".claude/AGENTS.md")), imports_in=(*_CLAUDE, AGENTS, ".claude/AGENTS.md"), looks_above=True
    ),
    # Not `.cursorrules`, which Cursor has deprecated.
    "cursor": Reader(((AGENTS, "CLAUDE.md"),)),
    "vscode": Reader(((COPILOT, AGENTS, *_CLAUDE),)),
    "codex": Reader(first_of("AGENTS.override.md", AGENTS), limit=CODEX_LIMIT),
    "gemini": Reader(first_of("GEMINI.md"), imports_in=("GEMINI.md",)),
    # OpenCode 2 has dropped the two fallbacks.
    "opencode": Reader(first_of(AGENTS, "CLAUDE.md", "CONTEXT.md"), looks_above=True),
    "copilot": Reader(((COPILOT, AGENTS, "CLAUDE.md", "GEMINI.md"),), imports_in=(COPILOT, AGENTS, "CLAUDE.md")),
    "zed": Reader(
        first_of(
            ".rules",
            ".cursorrules",
            ".windsurfrules",
            ".clinerules",
            COPILOT,
            "AGENT.md",
            AGENTS,
            "CLAUDE.md",
            "GEMINI.md",
        )
    ),
}


@dataclass(frozen=True)
class Hidden:
    """A file with something in it, which a client would no longer read."""

    client: str
    name: str


@dataclass(frozen=True)
class InstructionFiles:
    """A project's instruction files, as they are or as they would be after a change. Names are from the project."""

    project: Path
    _changed: Mapping[str, str | None] = field(default_factory=dict)
    _readers: dict[str, Reader] = field(default_factory=dict)
    _targets: dict[str, str] = field(default_factory=dict)
    _on_disk: dict[str, str | None] = field(default_factory=dict)

    def after(self, texts: Mapping[str, str | None]) -> "InstructionFiles":
        """As if these files had these texts. None deletes one."""
        return replace(self, _changed={**self._changed, **{self.target(name): text for name, text in texts.items()}})

    def with_reader(self, client: str, reader: Reader) -> "InstructionFiles":
        """As if the client's settings made it read in this way."""
        return replace(self, _readers={**self._readers, client: reader})

    def with_links(self, targets: Mapping[str, str]) -> "InstructionFiles":
        """As if these files were links to those."""
        return replace(self, _targets={**self._targets, **targets})

    def names(self) -> list[str]:
        """Every name that some client looks for, with the commonest first."""
        names = [name for client in READERS for name in self.reader(client).names]
        return list(dict.fromkeys([AGENTS, "CLAUDE.md", *names]))

    def reads(self, client: str, name: str, up_to: int = 0) -> bool:
        """Whether the client is given that file, at least as far as byte `up_to`."""
        if client not in READERS or self.target(name) not in self.read_by(client):
            return False
        limit = self.reader(client).limit
        return limit is None or up_to <= limit

    def hidden_by(self, name: str) -> list[Hidden]:
        """What clients would stop reading if that file were created."""
        return [] if self.text(name) is not None else self.hidden_in(self.after({name: ""}))

    def hidden_in(self, other: "InstructionFiles") -> list[Hidden]:
        """What clients read here, and do not read in `other`."""
        hidden = []
        for client in READERS:
            still_read = other.read_by(client)
            lost = [name for name in self.read_by(client) if name not in still_read]
            hidden += [Hidden(client, name) for name in lost if (self.text(name) or "").strip()]
        return hidden

    def read_by(self, client: str) -> list[str]:
        """The files that reach the client's model, each once, with links and imports followed."""
        reader = self.reader(client)
        folders = ["", *_folders_above(self.project)] if reader.looks_above else [""]
        for group in reader.groups:
            paths = [folder + name for folder in folders for name in group]
            if present := [name for name in paths if self.text(name) is not None]:
                found = [self.target(name) for name in present]
                importers = [self.target(name) for name in present if name in reader.imports_in]
                return list(dict.fromkeys([*found, *self._imported(importers)]))
        return []

    def reader(self, client: str) -> Reader:
        """The client's row of the table, with what the project's settings change in it."""
        if client not in self._readers:
            self._readers[client] = _configured(client, self.project)
        return self._readers[client]

    def target(self, name: str) -> str:
        """The name with its links followed, unless they lead out of the project."""
        if name not in self._targets:
            project, path = Path(os.path.realpath(self.project)), Path(os.path.realpath(self.project / name))
            self._targets[name] = path.relative_to(project).as_posix() if path.is_relative_to(project) else name
        return self._targets[name]

    def text(self, name: str) -> str | None:
        """None if there is no such file."""
        name = self.target(name)
        if name in self._changed:
            return self._changed[name]
        if name not in self._on_disk:
            self._on_disk[name] = _text(self.project, name)
        return self._on_disk[name]

    def _imported(self, importers: list[str]) -> Iterator[str]:
        waiting, seen = list(importers), set(importers)
        while waiting:
            importer = waiting.pop()
            for path in _imports(self.text(importer) or ""):
                name = self.target(os.path.join(os.path.dirname(importer), path))
                if name not in seen and self.text(name) not in (None, _UNREAD):
                    seen.add(name)
                    waiting.append(name)
                    yield name


def _text(project: Path, name: str) -> str | None:
    if not os.path.isfile(project / name):
        return None
    with suppress(Unsafe):
        return storage.read(project / name, project).text
    return _UNREAD


def _folders_above(project: Path) -> list[str]:
    """`../`, `../../` and so on, up to the root of the repository."""
    for depth, folder in enumerate((project, *project.parents)):
        if os.path.lexists(folder / ".git"):
            return ["../" * steps for steps in range(1, depth + 1)]
    return []


@lru_cache(maxsize=64)
def _imports(text: str) -> list[str]:
    """The relative paths after an `@`, outside code."""
    pattern = re.compile(r"(?<!\S)@([\w.][\w./-]*\w)")
    if not pattern.search(text):
        return []
    # Imported only now: the parser is slow to load.
    from pillbox.format.markdown import without_code

    return pattern.findall(re.sub(r"`[^`\n]*`", "_", without_code(text)))


def _configured(client: str, project: Path) -> Reader:
    reader = READERS[client]
    # Settings that cannot be read are a fault of their own.
    with suppress(Unsafe):
        if client == "gemini":
            context = jsonc.load(storage.read(project / ".gemini/settings.json", project).text).get("context")
            if isinstance(context, dict) and (names := _names(context.get("fileName"))):
                names = (*names, *reader.names)
                return Reader((names,), imports_in=names)
        if client == "codex":
            return codex_reader(storage.read(project / CODEX_SETTINGS, project).text)
    return reader


def codex_reader(settings: str) -> Reader:
    """Codex's row, given the text of the project's `config.toml`."""
    reader = READERS["codex"]
    if "project_doc_" not in settings:
        return reader
    # Imported only now: tomlkit is slow to load.
    from pillbox.setup import toml

    values = toml.load(settings)
    limit = values.get("project_doc_max_bytes")
    fallbacks = first_of(*_names(values.get("project_doc_fallback_filenames")))
    return replace(reader, groups=reader.groups + fallbacks, limit=limit if isinstance(limit, int) else reader.limit)


def _names(setting: Any) -> tuple[str, ...]:
    values = setting if isinstance(setting, list) else [setting]
    return tuple(value for value in values if isinstance(value, str) and value.strip() and "\0" not in value)

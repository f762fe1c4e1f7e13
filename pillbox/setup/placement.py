"""Chooses the instruction files that get the Pillbox section, and finds the clients that it does not reach."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from pathlib import Path

from pillbox.model import Fault
from pillbox.setup import storage, toml
from pillbox.setup.entries import Unsafe, line_end
from pillbox.setup.generators import generator_of, known_generator
from pillbox.setup.guidance import Block
from pillbox.setup.instruction_files import (
    AGENTS,
    CODEX_LIMIT,
    CODEX_SETTINGS,
    PERSONAL,
    READERS,
    Hidden,
    InstructionFiles,
    codex_reader,
    first_of,
)
from pillbox.setup.settings import ListItem

_SECTION = Block(Path(AGENTS))
# Of one client's files, how many are tried. Its settings can list any number.
_MOST_FILES = 4
_COMMENT = "# `pillbox setup` manages this line while it has this comment."


@dataclass(frozen=True)
class CodexSetting:
    """A line at the top of Codex's settings, wanted only if it has a `value`. A line without our comment is kept."""

    path: Path
    noun: str
    key: str
    value: str | None

    def is_in(self, text: str) -> bool:
        return self._line(text) is not None

    def added(self, text: str) -> str:
        line = f"{self.key} = {self.value}  {_COMMENT}{line_end(text)}"
        if found := self._line(text):
            return text[: found.start()] + line + text[found.end() :]
        return text if self.key in toml.load(text) else line + text

    def removed(self, text: str) -> str:
        return text.replace(found[0], "", 1) if (found := self._line(text)) else text

    def _line(self, text: str) -> re.Match[str] | None:
        return re.search(rf"^{self.key} *=.*{re.escape(_COMMENT)}(\r?\n|\Z)", text, re.MULTILINE)


class Placement:
    """Where the section belongs for these clients, whichever files hold it now.

    That is the fewest files that reach them all, and that hide no other file from a client. It is worked out for the
    team's files first, so that it is the same in every clone. A personal file that overrides those gets a copy.
    """

    def __init__(self, project: Path, clients: Sequence[str]) -> None:
        self.clients = [client for client in clients if client in READERS]
        self.files = InstructionFiles(project)
        self.generator = known_generator(self.files)
        self._source = self.generator.source if self.generator else None
        names = [*self.files.names(), *([self._source] if self._source else [])]
        self._names = list(dict.fromkeys(map(self.files.target, names)))
        self.generated = [name for name in self._names if generator_of(self.files, name)]
        self.holders = [name for name in self._names if _is_marked(self.files.text(name))]
        self._bare = self._without_setup()
        self._team = team = self._team_files()
        shared = self._choose()
        planned = _with_section(team, shared)
        self._planned = planned
        self._codex_files = planned.read_by("codex") if "codex" in self.clients else []
        # The clients for which no file will do, each with those that it reads.
        self.unreached = {client: planned.read_by(client) for client in self.clients if not _copies(planned, client)}
        self.hidden = team.hidden_in(planned)
        self.chosen = [*shared, *self._personal(shared)]
        if self._source and self._source not in self.chosen and self.readers(self._source):
            self.chosen.append(self._source)

    def block(self, name: str) -> Block:
        is_read_by_codex = name in self._codex_files or ("codex" in self.clients and self._bare.reads("codex", name))
        limit = self._bare.reader("codex").limit if is_read_by_codex else None
        # Written through a link, a file that is left empty stays, and the link does not break.
        links = [link for link in self.files.names() if link != name and self.files.target(link) == name]
        return Block(self.files.project / (links[0] if links else name), limit=limit)

    def readers(self, name: str) -> list[str]:
        """The clients that get the section by way of this file."""
        names = [name, *self.generator.outputs] if self.generator and name == self._source else [name]
        views = [self.files, _with_section(self._team, names)]
        return [client for client in self.clients if any(view.reads(client, it) for view in views for it in names)]

    def settings(self, opencode: Path) -> Iterator[tuple[str, CodexSetting | ListItem, bool]]:
        """The clients' settings that lead to the section: whose each is, and whether it is needed."""
        for setting in self._codex_settings():
            yield "codex", setting, setting.value is not None
        # OpenCode 2 has no fallbacks. JSON has no comments, so the way through `.pillbox` marks the item as ours.
        read = self._planned.read_by("opencode") if "opencode" in self.clients else []
        for name in READERS["opencode"].names[1:]:
            item = ListItem(opencode, "the name of the instruction file", ("instructions",), f".pillbox/../{name}")
            yield "opencode", item, self._planned.text(AGENTS) is None and self._planned.target(name) in read

    def _codex_settings(self) -> list[CodexSetting]:
        """They let Codex read a file that a new AGENTS.md would hide, and all of a file that is too long for it."""
        fallback, limit = None, 0
        reader = self._bare.reader("codex")
        if self._codex_files and self._codex_files[0] not in map(self.files.target, reader.names):
            fallback = json.dumps(self._top_level_names(self._codex_files)[:1])
        for name in [*self._codex_files, *(self._bare.read_by("codex") if "codex" in self.clients else [])]:
            if reader.limit == CODEX_LIMIT and self._size(name) > CODEX_LIMIT:
                # This overrides each teammate's own limit, so it leaves room for the subfolders' files too.
                limit = max(limit, (self._size(name) // CODEX_LIMIT + 2) * CODEX_LIMIT)
        path = self.files.project / CODEX_SETTINGS
        return [
            CodexSetting(path, "the name of the instruction file", "project_doc_fallback_filenames", fallback),
            CodexSetting(path, "room for the Pillbox section", "project_doc_max_bytes", str(limit) if limit else None),
        ]

    def faults(self, clients: Sequence[str]) -> Iterator[Fault]:
        """Those of these clients that do not read the section now, and the files that it hides without need."""
        for client in clients:
            if client in self.clients and (fault := self._fault(client)):
                yield fault
        if self.generator and self._source in self.chosen and self._source not in self.holders:
            message = f"The Pillbox section is not in {self._source}, so `{self.generator.command}` leaves it out."
            yield Fault(message, "Run `pillbox setup`.")
        for hidden in self._bare.hidden_in(self.files):
            if hidden not in self.hidden:
                yield Fault(_hides(hidden), "Run `pillbox setup`, which moves the section.")

    def warnings(self) -> Iterator[Fault]:
        """What the section costs, where no choice of files avoids it."""
        for hidden in self.hidden:
            yield Fault(_hides(hidden), f"If anyone uses {hidden.client}, move that text into {AGENTS}.")
        limit = self._bare.reader("codex").limit
        for name in self._codex_files:
            if limit is not None and limit != CODEX_LIMIT and self._size(name) > limit:
                message = f"With the Pillbox section, {name} is longer than the {limit:,} bytes that codex reads."
                yield Fault(message, f"Raise `project_doc_max_bytes` in {CODEX_SETTINGS}.")

    def overridden(self, personal: Path) -> Iterator[Fault]:
        """What our lines take away from the user's own settings for Codex, which are in that file."""
        with suppress(Unsafe):
            own, here = codex_reader(storage.read(personal, None).text), self.files.reader("codex")
            fallback, limit = self._codex_settings()
            for setting, is_loss in (
                (fallback, not set(own.names) <= set(here.names)),
                (limit, (own.limit or 0) > (here.limit or 0)),
            ):
                if is_loss and setting.is_in(self.files.text(CODEX_SETTINGS) or ""):
                    message = f"`{setting.key}` in {CODEX_SETTINGS} overrides yours in {personal}."
                    yield Fault(message, "Put your value into the project's line, and delete that line's comment.")

    def _fault(self, client: str) -> Fault | None:
        if _copies(self.files, client):
            return None
        read = self.files.read_by(client)
        fix = f"Run `pillbox setup {client}`."
        if self.generator and self._source in self.holders and client in self.readers(self._source):
            fix = f"Run `{self.generator.command}`, with {client} among its agents."
        elif links := [name for name in read if self._team.target(name) != name]:
            fix = f"Make {links[0]} a link again: git checked it out as text."
        elif client in self.unreached:
            fix = f"Put it in a file that {client} reads, or in that file's source. `pillbox setup {client}` prints it."
        if held := [name for name in read if _section_end(self.files.text(name))]:
            limit = self.files.reader(client).limit
            message = f"The Pillbox section in {held[0]} ends past the {limit:,} bytes that {client} reads."
            if held[0] in self.generated:
                fix = f"Raise `project_doc_max_bytes` in {CODEX_SETTINGS}."
            return Fault(message, fix)
        if not read:
            return Fault(f"{client} lacks the Pillbox section: it finds no instruction file.", fix)
        return Fault(f"{client} lacks the Pillbox section: it reads only {', '.join(read)}.", fix)

    def _top_level_names(self, targets: Sequence[str]) -> list[str]:
        """The names under which Codex could find these files."""
        return [name for name in self.files.names() if "/" not in name and self.files.target(name) in targets]

    def _size(self, name: str) -> int:
        """In bytes, with the section."""
        text = self._bare.text(name) or ""
        return len(text.encode()) + (0 if _is_marked(text) else _section_size())

    def _without_setup(self) -> InstructionFiles:
        """The files as `setup --remove` would leave them, but for those that a tool generates."""
        texts: dict[str, str | None] = {}
        for name in self.holders:
            with suppress(Unsafe):
                if name not in self.generated:
                    texts[name] = _SECTION.removed(self.files.text(name) or "") or None
        files = self.files.after(texts)
        with suppress(Unsafe):
            settings = storage.read(self.files.project / CODEX_SETTINGS, self.files.project).text
            theirs = "".join(line for line in settings.splitlines(keepends=True) if _COMMENT not in line)
            return files.with_reader("codex", codex_reader(theirs))
        return files

    def _team_files(self) -> InstructionFiles:
        """As in a teammate's clone, once the generator has run."""
        team = self._bare.after(dict.fromkeys(name for name in PERSONAL if self.files.target(name) == name))
        if self.generator:
            team = _with_section(team, self.generator.outputs)
        # Where links cannot be made, git checks one out as a file that holds the target's name.
        links = {name: target for name in self._names if (target := team.text(name)) in self._names}
        team = team.with_links({name: target for name, target in links.items() if target})
        codex = team.reader("codex")
        if codex.groups == READERS["codex"].groups:
            # Codex can be told to read the file that a new AGENTS.md would hide from others.
            fallbacks = self._top_level_names([hidden.name for hidden in team.hidden_by(AGENTS)])
            team = team.with_reader("codex", replace(codex, groups=codex.groups + first_of(*fallbacks)))
        return team

    def _choose(self) -> tuple[str, ...]:
        team = self._team
        creatable = [AGENTS, "CLAUDE.md", team.reader("gemini").names[0]]
        wanted = set()
        for client in self.clients:
            read = [name for name in team.read_by(client) if name in self._names]
            wanted |= {*read[:_MOST_FILES], *(team.target(it) for it in creatable if it in team.reader(client).names)}
        candidates = [name for name in self._names if name in wanted and name not in self.generated]

        def cost(names: tuple[str, ...]) -> tuple[int, ...]:
            planned = _with_section(team, names)
            copies = [_copies(planned, client) for client in self.clients]
            hidden = team.hidden_in(planned)
            return (
                sum(file.client in self.clients for file in hidden),
                copies.count(0),
                len(hidden),
                sum(copies),
                len(names),
                sum(team.text(name) is None for name in names),
                sum(name not in self.holders for name in names),
            )

        # One file for each client is the most that can be needed. Of equal choices, the first has the commonest files.
        sizes = range(len(self.clients) + 1)
        return min((names for size in sizes for names in combinations(candidates, size)), key=cost)

    def _personal(self, shared: Sequence[str]) -> Iterator[str]:
        team = _with_section(self._team, shared)
        mine = team.after({name: self._bare.text(name) for name in PERSONAL if self.files.target(name) == name})
        unreached = [client for client in self.clients if not _copies(mine, client)]
        return (name for name in PERSONAL if any(mine.reads(client, name) for client in unreached))


def _with_section(files: InstructionFiles, names: Sequence[str]) -> InstructionFiles:
    return files.after({name: f"{_SECTION.content}\n\n{_theirs(files.text(name))}" for name in names})


def _hides(hidden: Hidden) -> str:
    return f"{hidden.client} no longer reads {hidden.name}, since it prefers the file that has the Pillbox section."


def _copies(files: InstructionFiles, client: str) -> int:
    """How many times the whole section reaches the client."""
    ends = {name: _section_end(files.text(name)) for name in files.read_by(client)}
    return sum(files.reads(client, name, end) for name, end in ends.items() if end)


def _section_size() -> int:
    """In bytes, with a blank line, and with the longer line ends of Windows."""
    return len(f"{_SECTION.content}\n\n".replace("\n", "\r\n").encode())


def _is_marked(text: str | None) -> bool:
    """Whether it has the section, or a marker that has lost its pair."""
    if not text or "<!-- pillbox:" not in text:
        return False
    with suppress(Unsafe):
        return _SECTION.is_in(text)
    return True


@lru_cache(maxsize=64)
def _theirs(text: str | None) -> str:
    """The text without the section. One whose markers are in disorder counts as empty."""
    with suppress(Unsafe):
        return _SECTION.removed(text or "")
    return ""


@lru_cache(maxsize=64)
def _section_end(text: str | None) -> int | None:
    """The byte at which the section ends, if the text has one."""
    with suppress(Unsafe):
        if text and "<!-- pillbox:" in text and (span := _SECTION.span(text)):
            return len(text[: span[1]].encode())
    return None

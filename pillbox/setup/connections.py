"""Connects and disconnects clients, and finds what is wrong with a connection."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pillbox.errors import PillboxError
from pillbox.git import repository
from pillbox.model import Fault
from pillbox.setup import clients, storage
from pillbox.setup.clients import Client
from pillbox.setup.entries import ConfigEntry, Unsafe
from pillbox.setup.hooks import GIT_ALIAS, Hooks
from pillbox.setup.instruction_files import AGENTS, PERSONAL, READERS
from pillbox.setup.machine import Machine
from pillbox.setup.placement import Placement
from pillbox.setup.settings import words

Action = Literal["added", "updated", "removed", "unchanged", "kept", "skipped"]
HookState = Literal["installed", "out of date", "not installed"]


@dataclass(frozen=True)
class Change:
    """What became of one entry. A skipped one has the `reason`, and the `snippet` to add by hand."""

    client: str
    path: str
    what: str
    action: Action
    reason: str | None = None
    snippet: str | None = None


@dataclass(frozen=True)
class Survey:
    connected: list[str]
    only_detected: list[str]
    hooks: dict[str, HookState]
    faults: list[Fault]


class Connections:
    def __init__(self, project: Path, machine: Machine) -> None:
        self.project = project
        self.machine = machine
        self.clients = clients.clients(project, machine)
        self.command = machine.pillbox_on_path()

    def survey(self, *, has_bottle: bool) -> Survey:
        connected = self.connected()
        others = [name for name in self.detected() if name not in connected]
        faults = self.faults([*connected, *others])
        # The connected clients may all start Pillbox in another way, such as `uv run pillbox`.
        is_needless = self.command.state == "missing" and bool(connected)
        if self.command.fault and self.command.fault not in faults and not is_needless:
            faults.append(self.command.fault)
        if has_bottle and not connected:
            faults.append(Fault("No client is connected in this project's settings.", "Run `pillbox setup`."))
        return Survey(connected, others, {name: self._hook_state(name) for name in connected}, faults)

    def connected(self) -> list[str]:
        return [name for name, client in self.clients.items() if self._configured_server(client)]

    def detected(self) -> list[str]:
        """The clients in use. Claude Desktop is not taken from another project unless it is named."""
        return [
            name
            for name, client in self.clients.items()
            if client.is_in_use(self.machine) and not self._serves_another(client)
        ]

    def connect(self, names: Sequence[str], *, hooks: bool = True, allow: bool = False) -> list[Change]:
        """Without `hooks`, ours are taken out. Without `allow`, a permission that is there stays."""
        changes = []
        for client, entry in self._entries(names):
            if entry is client.hooks and not hooks:
                changes.append(self._remove(client, entry, self._other_users(entry, names)))
            elif entry is client.misplaced_hooks:
                if not hooks or (client.hooks and self._is_present(client.hooks)):
                    changes.append(self._remove(client, entry, []))
            elif entry is not client.permission or allow:
                changes.append(self._add(client, entry))
        return changes + self._place_section(names)

    def disconnect(self, names: Sequence[str]) -> list[Change]:
        """With no names, every entry of this project. An entry stays while another client uses it."""
        names = names or [name for name, client in self.clients.items() if not self._serves_another(client)]
        changes = self._withdraw_section(names)
        for client, entry in self._entries(names):
            changes.append(self._remove(client, entry, self._other_users(entry, names)))
        return changes

    def lacking_permission(self, names: Iterable[str]) -> list[str]:
        """Those that would refuse our tools when nobody is there to approve them."""
        return [name for name in names if (entry := self.clients[name].permission) and not self._is_present(entry)]

    def faults(self, names: Iterable[str]) -> list[Fault]:
        """What would keep these clients from reaching Pillbox."""
        names = list(names)
        faults = [fault for name in names for fault in self._faults(self.clients[name])]
        return list(dict.fromkeys([*faults, *self._placement().faults(names)]))

    def section_warnings(self) -> list[Fault]:
        placement = self._placement()
        personal = self.machine.folder("CODEX_HOME", ".codex") / "config.toml"
        return [*placement.warnings(), *placement.overridden(personal)]

    def unshared(self, names: Iterable[str]) -> list[Fault]:
        """The settings that git would leave out of a commit."""
        entries = [entry for client, entry in self._entries(names) if not client.server.personal]
        sections = [self.project / name for name in self._placement().chosen if name not in PERSONAL]
        paths = [*(entry.path for entry in entries), *sections]
        targets = [Path(os.path.realpath(path)) for path in paths if os.path.exists(path)]
        inside = [path for path in dict.fromkeys(targets) if path.is_relative_to(self.project)]
        try:
            ignored = repository.ignored(self.project, inside)
        except PillboxError:
            return []
        message = "Git ignores {}, so teammates will not get it."
        names = [self._shown(path) for path in inside if path in ignored]
        return [Fault(message.format(name), f"To share it, run `git add --force {name}`.") for name in names]

    def _placement(self, *, also: Sequence[str] = (), without: Sequence[str] = ()) -> Placement:
        names = dict.fromkeys([*also, *self.connected()])
        return Placement(self.project, [name for name in names if name not in without])

    def _place_section(self, names: Sequence[str]) -> list[Change]:
        """One section serves all the connected clients, so naming one of them can move it."""
        placement = self._placement(also=names)
        if not (named := [name for name in names if name in placement.clients]):
            return []
        changes = []
        for name in placement.chosen:
            reader = next((client for client in placement.readers(name) if client in named), named[0])
            changes.append(self._add(self.clients[reader], placement.block(name)))
        # An old copy stays until the new ones are written.
        if all(change.action != "skipped" for change in changes):
            for name in placement.holders:
                if name not in placement.chosen and name not in placement.generated:
                    changes.append(self._remove(self.clients[named[0]], placement.block(name), []))
        for client in named:
            if (read := placement.unreached.get(client)) is not None:
                block = placement.block(read[0] if read else AGENTS)
                reason = "a tool generates it, so the section belongs in its source" if read else "it would hide a file"
                changes.append(Change(client, self._shown(block.path), block.noun, "skipped", reason, block.added("")))
        for owner, setting, is_needed in placement.settings(self.clients["opencode"].server.path):
            reported = self.clients[owner if owner in named else named[0]]
            if is_needed:
                changes.append(self._add(reported, setting))
            elif self._is_present(setting):
                changes.append(self._remove(reported, setting, []))
        return changes

    def _withdraw_section(self, names: Sequence[str]) -> list[Change]:
        """Leaves the copies that the other connected clients need."""
        rest = self._placement(without=names)
        if not (named := [self.clients[name] for name in names if name in READERS]):
            return []
        is_placed = set(rest.chosen) <= set(rest.holders)
        changes = []
        for name in rest.holders:
            is_needed = name in rest.chosen or name in rest.generated or not is_placed
            changes.append(self._remove(named[0], rest.block(name), rest.readers(name) if is_needed else []))
        for owner, setting, _ in rest.settings(self.clients["opencode"].server.path):
            if owner not in rest.clients and self._is_present(setting):
                changes.append(self._remove(named[0], setting, []))
        return changes

    def _entries(self, names: Iterable[str]) -> list[tuple[Client, ConfigEntry]]:
        """An entry that several of them share comes once."""
        found: dict[tuple[str, str], tuple[Client, ConfigEntry]] = {}
        for name in names:
            for entry in self.clients[name].entries:
                found.setdefault(_identity(entry), (self.clients[name], entry))
        return list(found.values())

    def _other_users(self, entry: ConfigEntry, names: Sequence[str]) -> list[str]:
        """The connected clients, other than these, that share the entry."""
        sharing = [client for client in self.clients.values() if _identity(entry) in map(_identity, client.entries)]
        return [client.name for client in sharing if client.name not in names and self._configured_server(client)]

    def _hook_state(self, name: str) -> HookState:
        hooks = self.clients[name].misplaced_hooks or self.clients[name].hooks
        with suppress(Unsafe):
            if hooks and hooks.is_in(text := self._read(hooks).text):
                return "out of date" if hooks.fault(text, name, self._shown(hooks.path)) else "installed"
        return "not installed"

    def _add(self, client: Client, entry: ConfigEntry) -> Change:
        about = (client.name, self._shown(entry.path), entry.noun)
        try:
            file = self._read(entry)
            if (edited := entry.added(file.text)) == file.text:
                return Change(*about, "unchanged")
            if not entry.is_in(edited):
                raise Unsafe("the edit would not read back")
            storage.write(file, edited)
        except Unsafe as error:
            return Change(*about, "skipped", str(error), entry.added(""))
        return Change(*about, "updated" if entry.is_in(file.text) else "added")

    def _remove(self, client: Client, entry: ConfigEntry, users: list[str]) -> Change:
        about = (client.name, self._shown(entry.path), entry.noun)
        if users and os.path.exists(entry.path):
            return Change(*about, "kept", f"still used by {', '.join(users)}")
        try:
            file = self._read(entry)
            # A damaged file that never names Pillbox has nothing of ours.
            if "pillbox" not in file.text.lower() or not entry.is_in(file.text):
                return Change(*about, "unchanged")
            if entry.is_in(edited := entry.removed(file.text)):
                raise Unsafe("the edit would not read back")
            storage.write(file, edited)
        except Unsafe as error:
            return Change(*about, "skipped", str(error))
        return Change(*about, "removed")

    def _configured_server(self, client: Client) -> dict[str, Any] | None:
        with suppress(Unsafe):
            return client.server.found(self._read(client.server).text)
        return None

    def _serves_another(self, client: Client) -> bool:
        server = self._configured_server(client) if client.server.personal else None
        return server is not None and str(self.project) not in words(server)

    def _faults(self, client: Client) -> Iterator[Fault]:
        again = f"`pillbox setup {client.name}`"
        server = self._configured_server(client)
        for entry in client.required if server else [client.server]:
            path = self._shown(entry.path)
            try:
                if not entry.is_in(self._read(entry).text) and server:
                    yield Fault(f"{client.name} lacks {entry.noun} in {path}.", f"Run {again}.")
            except Unsafe as error:
                yield _unusable(path, error)
        if not server:
            return
        yield from self._hook_faults(client)
        path = self._shown(client.server.path)
        if server.get("enabled") is False or server.get("disabled") is True:
            yield Fault(f"The pillbox server is turned off in {path}.", "Turn it on there.")
        program = next(iter(words(server)), "")
        if (program == "pillbox" or self._hooks_need_path(client)) and self.command.fault:
            yield self.command.fault
        # Only the client can resolve a variable, or a path from its own working directory.
        if os.path.isabs(program):
            if not os.path.exists(program):
                yield Fault(f"{path} starts {program}, which is not there.", f"Run {again}.")
        elif program != "pillbox" and program.replace("-", "").isalnum() and not self.machine.has(program):
            yield Fault(f"`{program}` is not on PATH, so clients cannot start it.", f"Install it, or correct {path}.")

    def _hooks_need_path(self, client: Client) -> bool:
        """Whether it has hooks that run plain `pillbox`, as OpenCode's plugin always does."""
        if client.hooks is None or not self._is_present(client.hooks):
            return False
        if isinstance(client.hooks, Hooks):
            return client.hooks.launcher(self._read(client.hooks).text) == "pillbox"
        return True

    def _hook_faults(self, client: Client) -> Iterator[Fault]:
        """Having no hooks is a choice. Having only some of them is a fault."""
        if client.hooks is None:
            return
        path = self._shown(client.hooks.path)
        if client.misplaced_hooks:
            message = f"{client.name} warns of hooks in both {path} and {self._shown(client.misplaced_hooks.path)}."
            yield Fault(message, f"Run `pillbox setup {client.name}`, which moves Pillbox's to {path}.")
        try:
            text = self._read(client.hooks).text
            if client.hooks.is_in(text) and (fault := client.hooks.fault(text, client.name, path)):
                yield fault
            if GIT_ALIAS in text and not self.machine.has("git"):
                yield Fault(f"The hooks in {path} start through git, which is not on PATH.", "Install git.")
        except Unsafe as error:
            yield _unusable(path, error)

    def _read(self, entry: ConfigEntry) -> storage.File:
        is_personal = any(client.server.personal and entry in client.entries for client in self.clients.values())
        return storage.read(entry.path, None if is_personal else self.project)

    def _is_present(self, entry: ConfigEntry) -> bool:
        with suppress(Unsafe):
            return entry.is_in(self._read(entry).text)
        return False

    def _shown(self, path: Path) -> str:
        return path.relative_to(self.project).as_posix() if path.is_relative_to(self.project) else str(path)


def _unusable(path: str, error: Unsafe) -> Fault:
    return Fault(f"{path} cannot be used: {error}.", "Repair it, then run `pillbox setup`.")


def _identity(entry: ConfigEntry) -> tuple[str, str]:
    # `.claude/skills` is often a link to `.agents/skills`, and `.cursor/mcp.json` one to `.mcp.json`.
    return os.path.realpath(entry.path), getattr(entry, "group", entry.noun)

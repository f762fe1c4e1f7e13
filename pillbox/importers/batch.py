"""What the sources of one import hold, before any of it meets a store."""

import os
import re
import string
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

from pillbox.errors import invalid
from pillbox.format import dates, documents, names
from pillbox.importers import ignoring
from pillbox.importers.agent_files import INSTRUCTIONS
from pillbox.importers.scopes import Scopes
from pillbox.render.replies import counted

MAX_ITEMS = 100_000
MAX_TOTAL = 512 << 20


@dataclass(frozen=True, kw_only=True)
class Work:
    """The prescription that items go under: the import's own, or one of the source's."""

    key: str
    title: str
    author: str | None = None
    opened: datetime | None = None
    closed: bool = True


@dataclass(frozen=True)
class Source:
    """One file. `name` is what pills cite, and `collection` the name of the folder that it came with.

    `named` is what the user called it, which may be a link's name. It is empty for a file found in a folder.
    `in_personal_folder` is whether the folder that the user named is personal as a whole, as ~/.claude is.
    """

    path: Path
    name: str
    collection: str
    named: str = ""
    ignored: bool = False
    personal: bool = False
    in_personal_folder: bool = False

    @cached_property
    def why_it_may_be_a_strangers(self) -> str | None:
        if not (self.named or self.in_personal_folder):
            return "the file was only found in a folder"
        return "git tracks the file" if ignoring.is_tracked(self.path) else None

    @property
    def key(self) -> str:
        # Every project has its own CLAUDE.local.md, and they all meet in the capsules.
        return str(self.path) if self.personal else self.name

    @property
    def work(self) -> Work:
        return Work(key=self.collection, title=f"Import {self.collection}")

    @property
    def is_instructions(self) -> bool:
        """Whether agents load a file of this name. It is Markdown, whatever its suffix."""
        return bool(INSTRUCTIONS.fullmatch(self.path.name) or INSTRUCTIONS.fullmatch(self.named))


@dataclass(frozen=True, kw_only=True)
class Item:
    """A pill or capsule to be. `key` is the same at every import of it, and `supersedes` holds keys.

    An item that is `numbered` has an id in its source, so it stays apart from another with the same text.
    An instruction or a rule has a `wording`: a fingerprint of its text, without its heading and header.
    """

    key: str
    source: str
    work: Work
    title: str
    content: str
    compound: str = "note"
    author: str | None = None
    created: datetime | None = None
    files: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    wording: str = ""
    pinned: bool = False
    personal: bool = False
    deleted: bool = False
    numbered: bool = False


@dataclass(frozen=True)
class Copy:
    """A file of a bottle or of the capsules, out of an export."""

    path: str
    data: bytes
    parsed: documents.Parsed

    @property
    def personal(self) -> bool:
        return self.path.startswith(names.CAPSULES)


@dataclass(frozen=True)
class Remark:
    source: str
    message: str


@dataclass(frozen=True)
class UnknownFormat(Remark):
    message: str = "not a format that Pillbox imports"


@dataclass(kw_only=True)
class Batch:
    """`project` is the importing project, if any. `names` are its names in other tools, and `chosen` the user's.

    `withheld` has the personal records that may not become capsules, by the file that holds them.
    `unsorted` has those that are left out because they may be personal, yet hold in only one project.
    `instruction_files` has, by name, the team's instructions and rules that were read whole.
    `folders` are the folders of the project that the user gave. `size` is the number of bytes read so far.
    """

    project: Path | None
    home: Path
    scopes: Scopes = field(default_factory=lambda: Scopes.of_user({}))
    names: tuple[str, ...] = ()
    chosen: str | None = None
    allow_capsules: bool = False
    encoding: str | None = None
    items: dict[str, Item] = field(default_factory=dict)
    copies: dict[str, Copy] = field(default_factory=dict)
    withheld: dict[Source, list[Item | Copy]] = field(default_factory=dict)
    unsorted: list[Item] = field(default_factory=list)
    instruction_files: dict[str, Path] = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    has_export: bool = False
    size: int = 0

    def add(self, record: Item | Copy, source: Source) -> None:
        """The only way in. A capsule speaks for the user in every project, so no stranger's file may give one."""
        if record.personal and not self.allow_capsules and (doubt := source.why_it_may_be_a_strangers):
            if source not in self.withheld:
                advice = "If it is your own, import it by name with --allow-capsules"
                self.skip(source.name, f"what is personal in it is left out, since {doubt}. {advice}")
            self.withheld.setdefault(source, []).append(record)
        elif isinstance(record, Copy):
            self.copies[record.path] = record
        else:
            self.items[record.key] = record
        if len(self.items) > MAX_ITEMS:
            raise invalid(
                "{name}: The import is over the limit of {max_items:,} records. Import it in parts.",
                name=source.name,
                max_items=MAX_ITEMS,
            )

    def count_bytes(self, size: int) -> None:
        self.size += size
        if self.size > MAX_TOTAL:
            raise invalid(
                "The sources are over the limit of {max_total} MiB in all. Import fewer at a time.",
                max_total=MAX_TOTAL >> 20,
            )

    def skip(self, source: str, reason: str) -> None:
        self.skipped.append(Remark(source, reason))

    def note(self, source: str, message: str) -> None:
        self.notes.append(Remark(source, message))

    def time(self, source: str, value: str) -> datetime | None:
        """A date, alone or among words. One that is wrong or ambiguous is named, and never guessed."""
        if not (value := value.strip()[:200]):
            return None
        faults = []
        for spelling in (value, *dates.find_all(value)):
            try:
                return dates.read_time(spelling)
            except ValueError as error:
                faults.append(str(error))
        self.note(source, f"has no date, since `{value[:40]}` {faults[-1]}. Write it like 2026-12-25.")
        return None

    def ours(self, source: str, projects: Mapping[str, Iterable[str]], *, take_sole: bool) -> set[str]:
        """Which of a source's projects, each given with its folders, are the importing one.

        With `take_sole`, a source's only project counts whatever its name.
        """
        if self.chosen:
            found = {name for name in projects if _bare(name) == _bare(self.chosen)}
            if projects and not found:
                listed = ", ".join(sorted(projects)[:20])
                raise invalid(
                    "{source} has no project {chosen!r}. Give --project one of: {listed}.",
                    source=source,
                    chosen=self.chosen,
                    listed=listed,
                )
            return found
        here = {os.path.normcase(self.project)} if self.project else set()
        found = {name for name, folders in projects.items() if here & set(map(_real, folders))}
        found = found or {name for name in projects if _bare(name) in map(_bare, self.names)}
        if not found and take_sole and len(projects) == 1 and self.project:
            return set(projects)
        return found

    def skip_others(self, source: str, counts: Mapping[str, int]) -> None:
        for name, count in sorted(counts.items()):
            advice = f"If that is this one, add --project={name!r}" if self.project else "Import again in its bottle"
            self.skip(source, f"{counted(count, 'record')} of another project, {name}. {advice}")


def _bare(name: str) -> str:
    """Without case and punctuation. A run of dashes stays, since Claude Code writes letters beyond ASCII as dashes."""
    return re.sub(rf"(-{{2,}})|[\s{re.escape(string.punctuation)}]", r"\1", name.casefold())


def _real(folder: str) -> str:
    return os.path.normcase(os.path.realpath(folder)) if os.path.isabs(folder) and "\0" not in folder else ""

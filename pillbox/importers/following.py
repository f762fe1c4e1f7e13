"""Keeps a bottle in step with its instruction files: one pill for each text, for as long as a file has that text.

The other instruction files are read at each import, so there is no stored list of copies to go stale or conflict.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Literal

from pillbox.errors import PillboxError
from pillbox.format import editing, fields, names
from pillbox.git.repository import Repository
from pillbox.importers import candidates, detection, stamps, wording
from pillbox.importers.agent_files import INSTRUCTIONS
from pillbox.importers.batch import Batch, Item
from pillbox.importers.fitting import fit
from pillbox.importers.instructions import COMPOUND
from pillbox.importers.plan import Plan
from pillbox.importers.rules import APPLIES_TO
from pillbox.model import MAX_FILES, MAX_TITLE, Pill

_PLACE_IN_FILE = re.compile(r"(?:#[\w~-]*)?(?: \(part \d+\))?$")
_Trace = Literal["deleted", "elsewhere", "never committed"]


def file_of(source: str) -> str:
    return _PLACE_IN_FILE.sub("", source)


@dataclass(frozen=True)
class _Imported:
    """A pill from an earlier import, as its file has it."""

    pill: Pill
    source: str
    stamp: stamps.Stamp
    is_live: bool

    @cached_property
    def wording(self) -> str:
        content = self.pill.content.replace("&lt;", "<").partition(APPLIES_TO)[0]
        return self.stamp.wording or wording.fingerprint(content, self.pill.title)

    @property
    def is_an_instruction(self) -> bool:
        """A memory tool's records may be conventions too, but they do not come from Markdown."""
        name = names.name_of(file_of(self.source))
        is_markdown = name.lower().endswith((".md", ".mdc")) or bool(INSTRUCTIONS.fullmatch(name))
        return is_markdown and self.stamp.has_compound(COMPOUND)

    @property
    def was_given_up(self) -> bool:
        """A person discarded it to take what its source says now. That new text needs a pill of its own."""
        return self.pill.source_gone and not self.is_live and not self.stamp.says_gone

    @property
    def has_outlived_its_source(self) -> bool:
        """It was restored or queued after its text had left, so another text in its old place is no revision of it."""
        return self.is_live and self.stamp.says_gone

    @property
    def may_be_retired(self) -> bool:
        return self.is_live and self.stamp.is_written and not self.stamp.says_gone

    @property
    def claim(self) -> tuple[bool, bool, bool]:
        """Of several pills for one text, the one with the greatest claim stays."""
        return self.is_live, not self.stamp.says_gone, self.stamp.is_edited(self.pill)


class Follower:
    """`match` says which pill each text has. `retire` then deals with the pills that were left without one.

    The pills in `settled` belong to the import's other records.
    """

    def __init__(self, plan: Plan, batch: Batch, project: Path, settled: set[str]) -> None:
        self.plan, self.batch, self.project = plan, batch, project
        self.repository = Repository.around(project)
        self.imported: list[_Imported] = []
        for listed in plan.by_id.values():
            if listed.source and listed.id not in plan.troubled and listed.id not in settled:
                pill = plan.pill_at(listed.path)
                stamp = stamps.read(plan.read(listed.path), pill)
                earlier = _Imported(pill, pill.source or "", stamp, listed.state == "live")
                if not earlier.was_given_up:
                    self.imported.append(earlier)
        self.conventions = [it for it in self.imported if it.is_an_instruction]
        self.paths_read = set(batch.instruction_files.values())
        self.trace_in_git = cache(partial(_trace_in_git, self.repository))
        # Those that this import retires if no file has their text.
        self.followed = [it for it in self.conventions if it.may_be_retired and self._was_looked_at(it)]
        # By wording, the id of the pill that has it. By name, the bytes of each file that could not be parsed.
        self.kept: dict[str, str] = {}
        self.unread: dict[str, bytes] = {}

    def match(self, items: list[Item]) -> list[tuple[Item, Pill | None]]:
        """One item for each text, with the pill that has had that text, or else the one that had its place."""
        copies = self._copies(items)
        by_wording, by_source = defaultdict(list), defaultdict(list)
        for earlier in self.conventions:
            by_wording[earlier.wording].append(earlier)
        for earlier in self.imported:
            by_source[earlier.source].append(earlier)
        matched: dict[str, _Imported] = {}
        taken: set[str] = set()
        for by_place in (False, True):
            for text, group in copies.items():
                in_place = [earlier for item in group for earlier in by_source[item.source]]
                if by_place:
                    options = [it for it in in_place if not it.has_outlived_its_source]
                else:
                    options = [it for it in in_place if it.wording == text] + by_wording[text]
                if text not in matched and (free := [it for it in options if it.pill.id not in taken]):
                    matched[text] = max(free, key=lambda it: it.claim)
                    taken.add(matched[text].pill.id)
        self.kept = {text: earlier.pill.id for text, earlier in matched.items()}
        named = {item.source for item in items}
        pairs = []
        for text, group in copies.items():
            old = matched.get(text)
            first = next((item for item in group if old and item.source == old.source), group[0])
            for item in group:
                if item is not first and item.source in named:
                    self.batch.skip(item.source, f"the same as {first.source}")
            if group[0].source not in named and not (old and old.source == first.source):
                self.batch.note(first.source, "still has a text that has left another file, so that text stays.")
            pairs.append((_as_one(first, group), old.pill if old else None))
        return pairs

    def retire(self) -> None:
        kept = set(self.kept.values())
        for earlier in self.followed:
            pill = earlier.pill
            if pill.id in kept or pill.path in self.plan.writes:
                continue
            if holder := next((name for name, data in self.unread.items() if pill.content.encode() in data), None):
                self.batch.note(holder, f"cannot be read, and seems to have the text of {pill.id}, which stays.")
                continue
            other_id = self.kept.get(earlier.wording)
            reason = f"{other_id} has the same text" if other_id else "its source has no such instruction now"
            is_edited = earlier.stamp.is_edited(pill)
            changes: dict[str, editing.Value] = {"source_gone" if is_edited else "discarded": True}
            changes[stamps.KEY] = str(earlier.stamp.as_gone())
            self.plan.writes[pill.path] = editing.edit(self.plan.read(pill.path), changes, stamps.HEADER_KEYS)
            self.plan.record("queued" if is_edited else "retired", pill, reason)

    def _copies(self, items: list[Item]) -> dict[str, list[Item]]:
        """By wording. The project's other instruction files count too, so that the order of imports does not matter."""
        copies = defaultdict(list)
        for item in items:
            copies[item.wording].append(item)
        wanted = {*copies, *(earlier.wording for earlier in self.followed)}
        try:
            others = list(self._other_instructions()) if wanted else []
        except PillboxError as error:
            others, self.followed = [], []
            self.batch.note("The project", f"cannot be searched for copies, so nothing is retired. {error.message}")
        for item in others:
            if item.wording in wanted:
                copies[item.wording].append(item)
        return copies

    def _other_instructions(self) -> Iterator[Item]:
        others = Batch(project=self.project, home=self.batch.home, scopes=self.batch.scopes)
        others.encoding = self.batch.encoding
        known = {file_of(earlier.source) for earlier in self.conventions}
        found = candidates.instruction_files(self.project, self.batch.scopes, known)
        paths = [self.project / name for name in found if name not in self.batch.instruction_files]
        for source in detection.read_instructions(paths, others):
            with suppress(OSError), source.path.open("rb") as file:
                self.unread[source.name] = file.read(1 << 20).replace(b"\r\n", b"\n")
        for item in others.items.values():
            yield from fit(item, others)

    def _was_looked_at(self, earlier: _Imported) -> bool:
        """Whether this import read the pill's file, or went through its folder and found it deleted."""
        name = file_of(earlier.source)
        path = self.project / name
        if read := self.batch.instruction_files.get(name):
            # A file from elsewhere may go by the name of another, so nothing tells that it is the pill's source.
            return read.is_relative_to(self.project)
        # The file has become a link to one that was read, as from CLAUDE.md to AGENTS.md.
        if Path(os.path.realpath(path)) in self.paths_read:
            return True
        if not any(map(path.is_relative_to, self.batch.folders)):
            return False
        if not _is_missing(path) or ".." in path.parts:
            return False
        with suppress(PillboxError):
            trace = self.trace_in_git(name)
            if trace == "deleted":
                return True
            if trace == "never committed":
                if not path.parent.is_dir():
                    return False  # Nothing shows that the file was ever this project's.
                # It may be a teammate's, unless its pill was never committed either.
                if not (self.repository and self.plan.is_committed(earlier.pill.path)):
                    return True
        self.batch.note(name, "is not here, but may only be outside this checkout or branch. Its pills stay.")
        return False


def _trace_in_git(repository: Repository | None, name: str) -> _Trace:
    """What git knows of a file that is not in the work tree."""
    if not repository:
        return "never committed"
    git, path = repository.git, repository.prefix + name
    if repository.left_out(name):
        return "elsewhere"
    if git.text("rev-list", "-1", "--ignore-missing", "HEAD", "--", path):
        return "deleted"
    return "elsewhere" if git.text("rev-list", "-1", "--all", "--", path) else "never committed"


def _is_missing(path: Path) -> bool:
    """A folder that cannot be entered says nothing of its files."""
    try:
        path.lstat()
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError)
    return False


def _as_one(first: Item, copies: list[Item]) -> Item:
    """It applies wherever a copy does. Within a file, one text may answer several headings, so it keeps them all."""
    if len(copies) == 1:
        return first
    titles = dict.fromkeys(item.title for item in copies if file_of(item.source) == file_of(first.source))
    return replace(
        first,
        title=" / ".join(titles)[:MAX_TITLE].rstrip(),
        files=tuple(sorted({path for item in copies for path in item.files}))[:MAX_FILES],
        when=tuple(sorted({phrase for item in copies for phrase in item.when}))[: fields.BY_NAME["when"].limit],
        pinned=any(item.pinned for item in copies),
    )

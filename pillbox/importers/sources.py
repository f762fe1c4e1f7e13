"""Finds the files of an import, names them without an absolute path, and reads them within limits."""

import gzip
import os
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pillbox.errors import PillboxError, invalid
from pillbox.files import names
from pillbox.files.text import Unreadable
from pillbox.importers import agent_files, ignoring
from pillbox.importers.agent_files import INSTRUCTIONS
from pillbox.importers.batch import Batch, Work

MAX_FILES = 100_000
MAX_EXPANDED = 64 << 20
CLAUDE_MEMORY = "claude-memory"

_INSTALLED = {"node_modules", "__pycache__", "site-packages"}
# Every project has folders with these names, so they do not tell one source from another.
# Ids follow from the names that this gives, so a change here would import some sources a second time.
_CONVENTIONAL = {
    *("doc", "docs", "adr", "adrs", "decisions", "architecture", "rules", "chunks"),
    *(".claude", ".cursor", ".engram", names.BOTTLE),
}


@dataclass(frozen=True)
class Source:
    """One file. `name` is what pills cite, and `collection` the name of the folder that it came with.

    `named` is what the user called it, which may be a link's name. It is empty for a file found in a folder.
    """

    path: Path
    name: str
    collection: str
    named: str = ""
    ignored: bool = False
    personal: bool = False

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

    def error(self, fault: Unreadable) -> PillboxError:
        line = f":{fault.line}" if fault.line > 1 else ""
        return invalid(f"{self.name}{line}: {fault.message} Nothing was imported.")

    def start(self) -> bytes:
        """Enough to tell its format by."""
        try:
            with self.path.open("rb") as file:
                return file.read(4096)
        except OSError as error:
            raise cannot_read(error) from error

    def read(self, batch: Batch, limit: int) -> bytes:
        try:
            require_size(self.path.stat().st_size, limit)
            if self.start().startswith(b"\x1f\x8b"):
                limit = min(limit, MAX_EXPANDED)
                with gzip.open(self.path) as file:
                    data = file.read(limit + 1)
                if len(data) > limit:
                    raise Unreadable(f"The file expands past the limit of {limit >> 20} MiB. Split it.")
            else:
                data = self.path.read_bytes()
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise Unreadable(f"The gzip data is damaged or cut short ({error}). Get a whole copy.") from error
        except OSError as error:
            raise cannot_read(error) from error
        batch.charge(len(data))
        return data


def require_size(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(f"The file is over the limit of {limit >> 20:,} MiB. Split it.")


def cannot_read(error: OSError) -> Unreadable:
    return Unreadable(f"The file cannot be read: {error.strerror}. Check its permissions.")


def find(given: Path, batch: Batch) -> list[Source]:
    """The file at `given`, or those below it."""
    path = Path(os.path.realpath(given))
    if not os.path.exists(path):
        raise invalid(f"{given} does not exist. Give a file or folder to import.")
    if path.is_file():
        base = _base(path.parent, batch.project)
        name = _name(path, base, batch.project)
        personal = _is_personal(path, given, batch)
        return [Source(path, name, names.folder_of(name) or name, named=given.name, personal=personal)]
    if not path.is_dir():
        raise invalid(f"{given} is not a file or folder. Save it to a file, and import that.")
    base = _base(path, batch.project)
    files = list(_walk(path, base, batch))
    personal_files = {file for file in files if _is_personal(file, given / file.relative_to(path), batch)}
    ignored = ignoring.ignored(path, [file for file in files if file not in personal_files])
    collection = _name(path, base, batch.project)
    collection = "the project's files" if collection == "." else collection
    return [
        Source(
            file,
            _name(file, base, batch.project),
            collection,
            ignored=file in ignored,
            personal=file in personal_files,
        )
        for file in files
    ]


def _is_personal(real: Path, as_given: Path, batch: Batch) -> bool:
    """Either end of a link may be in a personal place."""
    return any(batch.scopes.is_personal(path, batch.project) for path in {real, as_given.absolute()})


def _base(folder: Path, project: Path | None) -> Path:
    """The folder that names start from: the project, else the one above the source's repository or folder."""
    if project and folder.is_relative_to(project):
        return project
    home = Path(os.path.realpath(Path.home()))
    for place in (folder, *folder.parents):
        if place != home and os.path.lexists(place / ".git"):
            return place.parent
    while folder.name.lower() in _CONVENTIONAL:
        folder = folder.parent
    return home if folder == home else folder.parent


def _name(path: Path, base: Path, project: Path | None) -> str:
    parts = path.relative_to(project if project and path.is_relative_to(project) else base).parts
    if place := claude_project(path):
        # The name of that folder spells out an absolute path.
        parts = (CLAUDE_MEMORY, *path.relative_to(place).parts[1:])
    # Ids follow from names, so a name must not depend on the locale, or on how a file system stores accents.
    return unicodedata.normalize("NFC", os.fsencode("/".join(parts)).decode(errors="surrogateescape")) or "."


def claude_project(path: Path) -> Path | None:
    """The folder that Claude Code keeps for one project, if `path` is that or its memory."""
    for place in (path, *path.parents):
        if place.parent.name == "projects":
            inside = path.relative_to(place).parts[:1]
            slug = place.name[:1] == "-" or place.name[1:3] == "--"
            if place.parent.parent.name == ".claude" or (slug and inside == ("memory",)):
                return place
    return None


def _walk(top: Path, base: Path, batch: Batch) -> Iterator[Path]:
    folders, seen = [top], 0
    while folders:
        folder = folders.pop()
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            raise invalid(f"{folder} cannot be listed: {error.strerror}. Check its permissions.") from error
        if (seen := seen + len(entries)) > MAX_FILES:
            raise invalid(f"{top} is over the limit of {MAX_FILES:,} files. Import the folders inside it that matter.")
        for path in (entry for entry in entries if _is_worth_reporting(entry, batch)):
            if reason := _reason_to_skip(path, top, batch):
                batch.skip(_name(path, base, batch.project), reason)
            elif path.is_dir():
                folders.append(path)
            else:
                yield path


def _is_worth_reporting(path: Path, batch: Batch) -> bool:
    """Other tools' folders are full of settings and transcripts, which are passed over without a word."""
    name, folder = path.name.lower(), path.parent
    if folder.name == names.BOTTLE:
        return name == "pillbox.db"
    is_in_projects = folder.parent.name == "projects" and folder.parent.parent in batch.scopes.claude_folders
    if is_in_projects or claude_project(folder) == folder:
        return name == "memory"
    if _is_unwanted(path, batch):
        return os.path.isdir(path) or name.endswith((".md", ".mdc")) or "memory" in name
    return name not in (".git", ".ds_store")


def _is_unwanted(path: Path, batch: Batch) -> bool:
    """Whether it is in a tool's folder, but is not where that tool keeps instructions, rules or memory."""
    tool = ".claude" if path.parent in batch.scopes.claude_folders else path.parent.name
    wanted = agent_files.WANTED.get(tool)
    return wanted is not None and path.name.lower() not in wanted and not INSTRUCTIONS.fullmatch(path.name)


def _reason_to_skip(path: Path, top: Path, batch: Batch) -> str | None:
    if _is_unwanted(path, batch):
        return "not where an agent keeps its rules or memory. Name it to import it"
    if path.is_symlink():
        within = Path(os.path.realpath(path)).is_relative_to(top)
        return "a link to another file of this import" if within else "a link out of the folder. Name it to import it"
    if path.is_dir():
        if path.name.startswith(".") and path.name not in (*agent_files.FOLDERS, names.BOTTLE):
            return "a hidden folder. Name it to import it"
        return "installed packages" if path.name in _INSTALLED else None
    return None if path.is_file() else "not an ordinary file"

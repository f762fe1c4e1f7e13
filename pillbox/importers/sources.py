"""Finds the files of an import, names them without an absolute path, and reads them within limits."""

import gzip
import os
import re
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pillbox.errors import PillboxError, invalid
from pillbox.files import names
from pillbox.files.text import Unreadable
from pillbox.git.runner import Git
from pillbox.importers.batch import Batch, Work

MAX_FILES = 100_000
MAX_EXPANDED = 64 << 20
CLAUDE_MEMORY = "claude-memory"

INSTRUCTIONS = re.compile(
    r"(?i)(?:claude|agents?|gemini)(?:\.local|\.override)?\.md|copilot-instructions\.md|\.cursorrules"
)
_TOOLS = {".claude", ".cursor", ".engram", names.BOTTLE}
_INSTALLED = {"node_modules", "__pycache__", "site-packages"}
_USER_FOLDERS = (".claude", ".codex", ".gemini", ".cursor", ".config/opencode")
_CLAUDE = {"claude.md", "claude.local.md", "rules", "projects", "memory"}
# Every project has folders with these names, so they do not tell one source from another.
_CONVENTIONAL = {"doc", "docs", "adr", "adrs", "decisions", "architecture", "rules", "chunks", *_TOOLS}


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
        personal = _is_personal(path, batch.project) or _is_personal(given.absolute(), batch.project)
        return [Source(path, name, names.folder_of(name) or name, named=given.name, personal=personal)]
    if not path.is_dir():
        raise invalid(f"{given} is not a file or folder. Save it to a file, and import that.")
    base = _base(path, batch.project)
    files = list(_walk(path, base, batch))
    ignored = _ignored(path, files)
    collection = _name(path, base, batch.project)
    collection = "the project's files" if collection == "." else collection
    return [
        Source(
            file,
            _name(file, base, batch.project),
            collection,
            ignored=file in ignored,
            personal=_is_personal(given.absolute() / file.relative_to(path), batch.project),
        )
        for file in files
    ]


def _is_personal(path: Path, project: Path | None) -> bool:
    """A local file, or one in the user's own settings of an agent."""
    if re.search(r"(?i)\.(?:local|override)\.mdc?$", path.name):
        return True
    path = Path(os.path.normpath(path))
    if project and path.is_relative_to(project):
        return False
    homes = {Path.home(), Path(os.path.realpath(Path.home()))}
    return any(path.is_relative_to(home / folder) for home in homes for folder in _USER_FOLDERS)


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
        for path in filter(_is_of_interest, entries):
            if reason := _passed_over(path, top):
                batch.skip(_name(path, base, batch.project), reason)
            elif path.is_dir():
                folders.append(path)
            else:
                yield path


def _is_of_interest(path: Path) -> bool:
    """Other tools' folders are mostly settings and transcripts, which are not worth a line each."""
    name, folder = path.name.lower(), path.parent
    if folder.name == names.BOTTLE:
        return name == "pillbox.db"
    if folder.name == ".claude":
        return name in _CLAUDE
    if folder.name == ".cursor":
        return name == "rules"
    if claude_project(folder) == folder:
        return name == "memory"
    return name not in (".git", ".ds_store")


def _passed_over(path: Path, top: Path) -> str | None:
    if path.is_symlink():
        within = Path(os.path.realpath(path)).is_relative_to(top)
        return "a link to another file of this import" if within else "a link out of the folder. Name it to import it"
    if path.is_dir():
        if path.name.startswith(".") and path.name not in _TOOLS:
            return "a hidden folder. Name it to import it"
        return "installed packages" if path.name in _INSTALLED else None
    return None if path.is_file() else "not an ordinary file"


def _ignored(top: Path, files: list[Path]) -> set[Path]:
    """What git keeps out of a repository may be private. An ignored folder that was asked for is read whole."""
    feed = b"".join(os.fsencode(f"./{path.relative_to(top).as_posix()}") + b"\0" for path in (top, *files))
    try:
        git = Git(top, {"GIT_LITERAL_PATHSPECS": "0"})
        found = {top / name for name in git.fields("check-ignore", "--stdin", "-z", feed=feed, allow=(0, 1))}
    except PillboxError:
        return set()
    return set() if top in found or found >= set(files) else found

"""Finds the files of an import, and names them without an absolute path."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from pillbox.errors import invalid
from pillbox.format import names, paths
from pillbox.importers import ignoring
from pillbox.importers.agent_files import FOLDERS, INSTRUCTIONS, WANTED
from pillbox.importers.batch import Batch, Source

MAX_FILES = 100_000
CLAUDE_MEMORY = "claude-memory"

_INSTALLED = {"node_modules", "__pycache__", "site-packages"}
# Every project has folders with these names, so they do not tell one source from another.
# Ids follow from the names that this gives, so a change here would import some sources a second time.
_CONVENTIONAL = {
    *("doc", "docs", "adr", "adrs", "decisions", "architecture", "rules", "chunks"),
    *(".claude", ".cursor", ".engram", names.BOTTLE),
}


def find(given: Path, batch: Batch) -> list[Source]:
    """The file at `given`, or those below it."""
    project_of_link = _check_links(given, batch)
    path = Path(os.path.realpath(given))
    if not os.path.exists(path):
        raise invalid("{given} does not exist. Give a file or folder to import.", given=given)
    if not (path.is_file() or path.is_dir()):
        raise invalid("{given} is not a file or folder. Save it to a file, and import that.", given=given)
    found = [_named_file(path, given, batch)] if path.is_file() else _files_below(path, given, batch)
    if not project_of_link:
        return found
    # Whoever committed the link chose these files, so it may lead only to what the team could see anyway.
    ignored = ignoring.ignored_below(project_of_link, [source.path for source in found])
    shared = []
    for source in found:
        if source.personal or source.path in ignored:
            batch.skip(source.name, f"personal or ignored by git, and {given} only links to it. Name it to import it")
        else:
            shared.append(source)
    return shared


def _check_links(given: Path, batch: Batch) -> Path | None:
    """Refuses a path that enters the project and is led out again. Returns the project if the path takes a link there.

    The rest of the project's repository is a stranger's data too. A home folder under git is not.
    """
    repository = ignoring.repository_of(batch.project or Path.cwd())
    roots = [root for root in (batch.project, repository) if root and root not in batch.scopes.homes]
    project_of_link = None
    folder = Path()
    for name in given.absolute().parts:
        step = folder / name
        root = next((root for root in roots if folder.is_relative_to(root)), None)
        if root and name != "..":
            real = paths.project_file(root, step)
            if real is None:
                raise invalid(
                    "{step} leads out of the project's files, so nothing was imported. "
                    "To share what it leads to with the team, give that file or folder's own path.",
                    step=step.relative_to(root),
                )
            if real != step:
                project_of_link = root
        folder = Path(os.path.realpath(step))
    return project_of_link


def _named_file(path: Path, given: Path, batch: Batch) -> Source:
    name = _name(path, _base(path.parent, batch.project), batch.project)
    personal = _is_personal(path, given, batch)
    return Source(path, name, names.folder_of(name) or name, named=given.name, personal=personal)


def _files_below(folder: Path, given: Path, batch: Batch) -> list[Source]:
    base = _base(folder, batch.project)
    files = list(_walk(folder, base, batch))
    if base == batch.project:
        batch.folders.append(folder)
    personal_files = {file for file in files if _is_personal(file, given / file.relative_to(folder), batch)}
    ignored = ignoring.ignored(folder, [file for file in files if file not in personal_files])
    collection = _name(folder, base, batch.project)
    collection = "the project's files" if collection == "." else collection
    in_personal_folder = _is_personal(folder / "any-file", given / "any-file", batch)
    return [
        Source(
            file,
            _name(file, base, batch.project),
            collection,
            ignored=file in ignored,
            personal=file in personal_files,
            in_personal_folder=in_personal_folder,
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
            raise invalid(
                "{folder} cannot be listed: {strerror}. Check its permissions.", folder=folder, strerror=error.strerror
            ) from error
        if (seen := seen + len(entries)) > MAX_FILES:
            raise invalid(
                "{top} is over the limit of {max_files:,} files. Import the folders inside it that matter.",
                top=top,
                max_files=MAX_FILES,
            )
        for path in (entry for entry in entries if _is_worth_reporting(entry, batch)):
            if reason := _reason_to_skip(path, batch):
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
    wanted = WANTED.get(tool)
    return wanted is not None and path.name.lower() not in wanted and not INSTRUCTIONS.fullmatch(path.name)


def _reason_to_skip(path: Path, batch: Batch) -> str | None:
    if _is_unwanted(path, batch):
        return "not where an agent keeps its rules or memory. Name it to import it"
    if path.is_symlink():
        return "a link, which is not followed inside a folder"
    if path.is_dir():
        if path.name.startswith(".") and path.name not in (*FOLDERS, names.BOTTLE):
            return "a hidden folder. Name it to import it"
        return "installed packages" if path.name in _INSTALLED else None
    return None if path.is_file() else "not an ordinary file"

"""How far the conversations have been read on this machine. It holds hashes, sizes and folders, and no text.

The place is a set of messages, and not an offset, since clients rewrite logs and copy them into forks.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pillbox.format import disk, paths
from pillbox.git.repository import Repository
from pillbox.learn import logs

_FILE = "conversations-read.json"


@dataclass
class Bookmark:
    """Messages are named by their keys, and logs by a hash of their place and their stamp."""

    read: list[str] = field(default_factory=list)
    # What `--all` has gone through so far.
    read_again: list[str] = field(default_factory=list)
    # Logs that need no opening while they stay as they are, and logs that were named as not understood.
    finished: list[str] = field(default_factory=list)
    not_understood: list[str] = field(default_factory=list)
    # The version of Pillbox that finished them. A later one may find more in the same logs.
    version: str = ""
    # The project's work trees, and the repositories inside them, for when those folders are gone.
    roots: list[str] = field(default_factory=list)
    nested: list[str] = field(default_factory=list)
    # What `read`, `read_again` and `finished` gain if the page that was last shown is marked.
    shown: list[str] = field(default_factory=list)
    shown_again: list[str] = field(default_factory=list)
    shown_finished: list[str] = field(default_factory=list)


def load(project: Path, home: Path) -> Bookmark:
    """A lost or damaged one only means that conversations are shown again."""
    stored = logs.parsed(disk.attempt(_folder(project, home), _FILE))
    names = [name for name in asdict(Bookmark()) if name != "version" and isinstance(stored.get(name), list)]
    return Bookmark(version=str(stored.get("version")), **{name: list(map(str, stored[name])) for name in names})


def save(project: Path, home: Path, bookmark: Bookmark) -> None:
    folder = _folder(project, home)
    if folder.is_relative_to(home):
        paths.prepare_home_store(home)
    disk.write(folder, _FILE, json.dumps(asdict(bookmark)).encode(), mode=0o600)


def _folder(project: Path, home: Path) -> Path:
    """All work trees share it, as they share the conversations."""
    repository = Repository.around(project)
    if repository and repository.has_directory():
        return repository.main_cache
    return paths.cache_without_git(project, home)

"""Paths: which of them lie in a project, and where the home store is."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from pillbox.errors import Message, PillboxError, storage_errors
from pillbox.format import disk, names
from pillbox.format.text import Unreadable

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|~/")

# By name and not as `*`, since PILLBOX_HOME may be a folder that holds other things too.
_IGNORED = b"""\
# Written by Pillbox. These are personal, so they stay out of any repository around this folder.
/.gitignore
/.*.tmp
/.model-*/
/bottles.json
/cache/
/capsules/
/locks/
/model/
/sync.git/
/token
"""


def directory(given: str | os.PathLike[str]) -> Path:
    """An absolute path with no links in it."""
    try:
        return Path(os.path.realpath(os.path.expanduser(given)))
    except (OSError, ValueError) as error:
        raise PillboxError(
            "bottle_not_found", "{given!r} is not a usable path. Give a project's folder.", given=given
        ) from error


def project_file(project: Path, path: str | os.PathLike[str]) -> Path | None:
    """Where a file or folder of the project really is, or would be. `path` is absolute, or from the project's root.

    None if it leads out of the project or into git's own files, as a committed link can.
    """
    try:
        root, real = Path(os.path.realpath(project)), Path(os.path.realpath(project / path))
        return None if ".git" in map(str.lower, real.relative_to(root).parts) else real
    except (OSError, ValueError):
        return None


def home_store(home: str | os.PathLike[str] | None) -> Path:
    return directory(home or f"~/{names.BOTTLE}")


def cache_without_git(project: Path, home: Path) -> Path:
    return home / "cache" / names.derived_id("r", ascii(str(project)))


def capsules_cache(home: Path) -> Path:
    return home / "cache" / "capsules"


def model_settings(home: Path) -> Path:
    return home / "model" / "about.json"


def model_stamp(home: Path) -> int | None:
    """Changes when an embedding model is installed, and is None while there is none."""
    try:
        return model_settings(home).stat().st_mtime_ns
    except OSError:
        return None


def upwards(start: Path) -> Iterator[str]:
    """The folder and those above it. As text, since making a `Path` of each costs more than looking into it."""
    folder = str(start)
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def is_absolute(path: str) -> bool:
    return os.path.isabs(os.path.expanduser(path))


def inside_project(path: str) -> str | None:
    path = posixpath.normpath(path.strip().replace("\\", "/"))
    outside = path in (".", "..") or path.startswith("../") or _ABSOLUTE.match(path)
    return None if outside or re.search(r"[\0-\x1f]", path) else path


def from_project(project: Path, folder: str, path: str) -> str | None:
    """`path`, which is absolute or from `folder`, as a path from the project's root. None if it lies outside."""
    whole = os.path.normpath(os.path.join(folder, path))
    for spelling in (whole, os.path.realpath(whole)):
        if spelling.startswith(f"{project}{os.sep}"):
            return spelling[len(str(project)) + 1 :].replace(os.sep, "/")
    return None


def read_in_project(project: Path, path: str) -> bytes | Unreadable | None:
    """As `disk.attempt`. A file that is itself a link is unreadable, since git holds only the link's own text."""
    if project_file(project, path) is None:
        return Unreadable(disk.LINK)
    return disk.attempt(project, path)


def exists_in_project(project: Path, path: str) -> bool:
    """A link counts wherever it leads, but what lies behind it may not."""
    return os.path.lexists(project / path) and project_file(project, os.path.dirname(path)) is not None


def is_folder_in_project(project: Path, path: str) -> bool:
    real = project_file(project, path)
    return real is not None and os.path.isdir(real)


def prepare_home_store(home: Path) -> None:
    """Call this before writing there. A `.gitignore` that exists stays, since its user may have edited it."""
    if not os.path.lexists(home / ".gitignore"):
        with storage_errors(Message("create {folder}", folder=home)):
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        disk.write(home, ".gitignore", _IGNORED)

"""Finds the project whose bottle a directory belongs to."""

import os
from collections.abc import Iterator
from pathlib import Path

from pillbox.errors import PillboxError
from pillbox.files import disk, names


def directory(given: str | os.PathLike[str]) -> Path:
    """An absolute path with no links in it."""
    try:
        return Path(os.path.realpath(os.path.expanduser(given)))
    except (OSError, ValueError) as error:
        raise PillboxError("bottle_not_found", f"{given!r} is not a usable path. Give a project's folder.") from error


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


def model_settings(home: Path) -> Path:
    return home / "model" / "about.json"


def model_stamp(home: Path) -> int | None:
    """Changes when an embedding model is installed, and is None while there is none."""
    try:
        return model_settings(home).stat().st_mtime_ns
    except OSError:
        return None


def is_home_store(folder: Path, home: Path) -> bool:
    return directory(folder) in (home, home_store(None))


def has_bottle(project: Path | str, home: Path) -> bool:
    folder = os.path.join(project, names.BOTTLE)
    if not os.path.lexists(f"{folder}/{names.SETTINGS}"):
        return False
    return not any(_is_same_folder(folder, store) for store in (home, os.path.expanduser(f"~/{names.BOTTLE}")))


def upwards(start: Path) -> Iterator[str]:
    """The folder and those above it. As text, since making a `Path` of each costs more than looking into it."""
    folder = str(start)
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def find_project(start: Path, home: Path) -> Path:
    """Look upward from `start`, but not out of its git repository."""
    if not os.path.exists(start):
        raise PillboxError("bottle_not_found", f"{start} does not exist. Give the folder of a project.")
    for project in upwards(start):
        if has_bottle(project, home):
            if os.path.islink(folder := os.path.join(project, names.BOTTLE)):
                raise PillboxError("storage_error", f"{folder}: {disk.LINK}")
            return start if project == str(start) else Path(project)
        if os.path.lexists(os.path.join(project, ".git")):
            break
    raise no_bottle(start)


def _is_same_folder(first: str, second: Path | str) -> bool:
    try:
        return os.path.samefile(first, second)
    except OSError:
        return False


def no_bottle(place: Path) -> PillboxError:
    return PillboxError(
        "bottle_not_found",
        f"There is no bottle at {place}. Create one in the project's root with `pillbox init` "
        "(the tool bottle_create), or name another with `bottle` (see bottle_list, or `pillbox bottle list`). "
        "If another branch has one, merge that branch.",
    )

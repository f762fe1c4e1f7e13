"""Looks at the project's own files, and never beyond a link that leads out of it."""

import os
from pathlib import Path

from pillbox.files import disk, location
from pillbox.files.text import Unreadable


def read(project: Path, path: str) -> bytes | Unreadable | None:
    """As `disk.attempt`. A file that is itself a link is unreadable, since git holds only the link's own text."""
    if location.project_file(project, path) is None:
        return Unreadable(disk.LINK)
    return disk.attempt(project, path)


def exists(project: Path, path: str) -> bool:
    """A link counts wherever it leads, but what lies behind it may not."""
    return os.path.lexists(project / path) and location.project_file(project, os.path.dirname(path)) is not None


def is_folder(project: Path, path: str) -> bool:
    real = location.project_file(project, path)
    return real is not None and os.path.isdir(real)

"""What a project already has that `pillbox import` could take. Only names are looked at, so that it is quick."""

import os
import re
from contextlib import suppress
from pathlib import Path

from pillbox.errors import PillboxError
from pillbox.git.runner import Git
from pillbox.importers.sources import INSTRUCTIONS

_FOLDER = re.compile(
    r"(?i)((?:[^/]+/)*?(?:adrs?|decisions|decision[-_]records|architecture[-_]decisions|\.(?:claude|cursor)/rules))"
    r"/.*\.mdc?|(\.engram)/.*"
)
_NOT_THE_PROJECTS_OWN = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|tests?|fixtures|testdata|\.pillbox)/")


def find(project: Path) -> list[str]:
    """Files and folders, from the project's root. Those nearest to it come first."""
    found = set()
    for path in _paths(project):
        if INSTRUCTIONS.fullmatch(path.rpartition("/")[2]):
            found.add(path)
        elif folder := _FOLDER.fullmatch(path):
            found.add(folder[1] or folder[2])
    own = [path for path in found if not _NOT_THE_PROJECTS_OWN.search(path)]
    there = [path for path in own if os.path.exists(project / path) and not os.path.islink(project / path)]
    return sorted(there, key=lambda path: (path.count("/"), path))


def _paths(project: Path) -> list[str]:
    with suppress(PillboxError):
        return Git(project).fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    patterns = ("*", "*/*", "doc*/*/*", ".c*/rules/*")
    return [path.relative_to(project).as_posix() for pattern in patterns for path in project.glob(pattern)]

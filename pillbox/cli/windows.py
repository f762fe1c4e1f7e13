"""Windows' shells leave `~` and wildcards to the program, so we expand them, but only in arguments that are paths."""

import glob
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import click

_VARIABLE = re.compile(r"%([^%\\/]+)%")


def expand_paths(context: click.Context, parameter: click.Parameter, paths: Sequence[Path]) -> tuple[Path, ...]:
    """A callback for an argument that takes several paths."""
    if sys.platform == "win32":
        paths = [found for path in paths for found in expanded(path)]
    return tuple(paths)


def expanded(path: Path) -> list[Path]:
    """A path that exists is taken as it is. A pattern with no match is kept, so that the error can name it."""
    if os.path.lexists(path):
        return [path]
    # PowerShell leaves `%APPDATA%` alone, though Windows' own dialogs take it.
    text = _VARIABLE.sub(lambda found: os.environ.get(found[1], found[0]), os.path.expanduser(path))
    # Windows' only wildcards are `*` and `?`. Brackets are ordinary letters of a name.
    matches = glob.glob(text.replace("[", "[[]"), recursive=True)
    return [Path(match) for match in sorted(matches) or [text]]

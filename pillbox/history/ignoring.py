"""The commits that a repository asks `git blame` to pass over."""

import os
import re
from contextlib import suppress
from pathlib import Path

from pillbox.files import location
from pillbox.git.runner import Git
from pillbox.history.spans import split_lines

_USUAL_FILE = ".git-blame-ignore-revs"
_MOST_BYTES = 1_000_000
_ID = re.compile(r"^[ \t]*([0-9a-f]{4,64})[ \t]*(?:#.*)?$", re.MULTILINE)


def ignored_prefixes(git: Git) -> tuple[str, ...]:
    """Ids, which may be abbreviated or belong to no commit."""
    configured = git.fields("config", "-z", "--get-all", "blame.ignoreRevsFile", allow=(0, 1))
    prefixes: list[str] = []
    for name in dict.fromkeys([_USUAL_FILE, *configured]):
        path = _place(git.folder, name.removeprefix(":(optional)"))
        # People set the option for all their repositories, so the file is often missing.
        if path and os.path.isfile(path):
            with suppress(OSError), open(path, "rb") as file:
                prefixes += _ID.findall("\n".join(split_lines(file.read(_MOST_BYTES))).lower())
    return tuple(prefixes)


def _place(root: Path, name: str) -> Path | None:
    """A clone brings no settings, so a file that one names beyond the work tree is the user's own choice."""
    path = Path(os.path.normpath(root / os.path.expanduser(name)))
    is_in_work_tree = path.is_relative_to(root) and not path.is_relative_to(root / ".git")
    return location.project_file(root, path) if is_in_work_tree else path

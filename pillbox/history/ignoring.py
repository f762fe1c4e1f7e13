"""The commits that a repository asks `git blame` to pass over."""

import os
import re
from contextlib import suppress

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
        path = git.folder / os.path.expanduser(name.removeprefix(":(optional)"))
        # People set the option for all their repositories, so the file is often missing.
        if os.path.isfile(path):
            with suppress(OSError), open(path, "rb") as file:
                prefixes += _ID.findall("\n".join(split_lines(file.read(_MOST_BYTES))).lower())
    return tuple(prefixes)

"""Whether git can work here at all. A cache may answer for a while after it no longer can."""

import re

from pillbox.errors import PillboxError
from pillbox.git.repository import Repository
from pillbox.git.runner import Git

# `git commit --pathspec-from-file` came with this one.
OLDEST = (2, 25)


def failure(repository: Repository) -> PillboxError | None:
    """Git's own message says how to put a refusal right, as for `safe.directory`."""
    try:
        repository.tips()
    except PillboxError as error:
        return error
    return None


def outdated_version(git: Git) -> str | None:
    """The installed version, if it is older than Pillbox needs."""
    found = re.search(r"(\d+)\.(\d+)\S*", git.text("version"))
    return found[0] if found and (int(found[1]), int(found[2])) < OLDEST else None

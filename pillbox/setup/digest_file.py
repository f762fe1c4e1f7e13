"""Which file has a project's digest. Every start asks, so this imports nothing else of setup."""

import os
import re
from pathlib import Path

from pillbox.format import disk, paths

START, END = "<!-- pillbox:digest:start -->", "<!-- pillbox:digest:end -->"
_START_LINE = re.compile(rf"(?m)^\W*{START}\s*$".encode())
# The digest goes in one of the others if a new AGENTS.md would make a client stop reading that one.
FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")


def file_with_digest(project: Path) -> str | None:
    """It goes by the bytes, which spares the Markdown parser, and finds a digest in a broken file too."""
    for name in FILES:
        if os.path.isfile(project / name) and paths.project_file(project, project / name):
            target = Path(os.path.realpath(project / name))
            data = disk.attempt(target.parent, target.name)
            if isinstance(data, bytes) and _START_LINE.search(data.replace(b"\0", b"")):
                return name
    return None

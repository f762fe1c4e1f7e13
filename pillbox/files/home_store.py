"""Creates the home store, private to its user and hidden from git."""

import os
from pathlib import Path

from pillbox.errors import storage_errors
from pillbox.files import disk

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


def prepare(home: Path) -> None:
    """Call this before writing there. A `.gitignore` that exists stays, since its user may have edited it."""
    if not os.path.lexists(home / ".gitignore"):
        with storage_errors(f"create {home}"):
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        disk.write(home, ".gitignore", _IGNORED)

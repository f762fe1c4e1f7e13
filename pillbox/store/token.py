"""The secret that every request over HTTP must carry."""

import os
import re
import secrets
from pathlib import Path

from pillbox.errors import Message, PillboxError, invalid, storage_errors
from pillbox.format import disk
from pillbox.index import lock

_FILE = "token"
_USABLE = re.compile(r"[!-~]{1,1000}")


def checked(given: str) -> str:
    if (given := given.strip()) and not _USABLE.fullmatch(given):
        raise invalid("PILLBOX_TOKEN must fit an HTTP header: up to 1,000 ASCII characters, with no spaces.")
    return given


def kept(home: Path) -> str:
    """The home store's token, which is made on first use."""
    action = Message("keep a token in {folder} (PILLBOX_TOKEN can give one instead)", folder=home)
    with storage_errors(action), lock.named(home, "token"):
        data = disk.attempt(home, _FILE) or b""
        if not isinstance(data, bytes):
            raise PillboxError("storage_error", "{path}: {reason}", path=home / _FILE, reason=data.message)
        if os.path.isfile(home / _FILE):
            os.chmod(home / _FILE, 0o600)
        if not _USABLE.fullmatch(token := data.decode(errors="replace").strip()):
            token = secrets.token_urlsafe(32)
            disk.write(home, _FILE, f"{token}\n".encode(), mode=0o600)
        return token

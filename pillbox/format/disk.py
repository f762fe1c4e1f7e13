"""Reads and durable, atomic writes below one folder. Neither goes through a symbolic link."""

import errno
import os
import re
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path

from pillbox.errors import Message, Overtaken, PillboxError, storage_errors
from pillbox.format.text import MAX_FILE_BYTES, Unreadable, blob_id, too_large

LINK = Message("This is a symbolic link, which Pillbox does not follow. Put the file or folder itself here.")

_TEMPORARY = re.compile(r"\.[0-9a-f]{12}\.tmp")
_BINARY = getattr(os, "O_BINARY", 0)
_READ = os.O_RDONLY | _BINARY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


def read(base: Path, path: str) -> bytes | None:
    """A file's bytes, or None if it is gone. Raises `Unreadable`."""
    try:
        descriptor = os.open(f"{base}/{path}", _READ)
        try:
            size = os.fstat(descriptor).st_size
            if size > MAX_FILE_BYTES:
                raise too_large()
            data = os.read(descriptor, size + 1)
            while len(data) <= MAX_FILE_BYTES and (more := os.read(descriptor, 1 << 16)):
                data += more
            return data
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise Unreadable(LINK) from error
        raise Unreadable("The file cannot be read: {cause}. Check its permissions.", cause=error.strerror) from error


def attempt(base: Path, path: str) -> bytes | Unreadable | None:
    """`read`, for callers that go on to the next file whatever became of this one."""
    try:
        return read(base, path)
    except Unreadable as error:
        return error


def write(base: Path, path: str, data: bytes, *, mode: int = 0o666, replacing: str | None = None) -> None:
    """Put `data` at `path`, whole or not at all. It is on the disk when this returns.

    `replacing` is the `blob_id` that the file must still have. Editors and git take no lock, so that is checked as late
    as it can be, after the slow sync. If the file has changed, this raises `Overtaken`.
    """
    target = base / path
    with storage_errors(Message("write {path}", path=path)):
        _refuse_links(base, path)
        _make_folders(target.parent)
        temporary = target.with_name(f".{os.urandom(6).hex()}.tmp")
        try:
            with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, mode), "wb") as file:
                file.write(data)
                file.flush()
                _sync(file.fileno())
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(target.stat().st_mode))
            if replacing and not (isinstance(now := attempt(base, path), bytes) and blob_id(now) == replacing):
                raise Overtaken(path)
            _replace(temporary, target)
        except BaseException:
            with suppress(OSError):
                temporary.unlink()
            raise
        _sync_folder(target.parent)


def remove(base: Path, path: str) -> None:
    """Delete a file, and the folders that this leaves empty, as git would."""
    target = base / path
    with storage_errors(Message("remove {path}", path=path)):
        _refuse_links(base, path)
        target.unlink(missing_ok=True)
        folder = target.parent
        with suppress(OSError):
            while base not in (folder, folder.parent):
                _remove_folder(folder)
                folder = folder.parent
        _sync_folder(folder)


def _remove_folder(folder: Path) -> None:
    """Fails unless it is empty, but for the temporary files of writers that were killed."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if not _TEMPORARY.fullmatch(entry.name):
                break
            os.unlink(entry.path)
    folder.rmdir()


def _refuse_links(base: Path, path: str) -> None:
    while path:
        if os.path.islink(f"{base}/{path}"):
            raise PillboxError("storage_error", "{path}: {reason}", path=path, reason=LINK)
        path = path.rpartition("/")[0]


def _make_folders(folder: Path) -> None:
    if not folder.is_dir():
        _make_folders(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_folder(folder.parent)


def _replace(source: Path, target: Path) -> None:
    # Windows refuses while an editor or a virus scanner has the target open, which is usually brief.
    for pause in (0.01, 0.05, 0.25) if sys.platform == "win32" else ():
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(pause)
    return os.replace(source, target)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's own cache.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    if sys.platform == "win32":
        return  # Windows cannot open a folder; NTFS journals the rename.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _sync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EBADF):
            raise
    finally:
        os.close(descriptor)

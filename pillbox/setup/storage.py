"""Reads and writes a file that belongs to a client or a person, in its own encoding and through its links."""

import os
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from pillbox.errors import PillboxError
from pillbox.format import disk, paths, text
from pillbox.setup.entries import Unsafe


class _Damaged(Exception):
    """A file holds neither its old content nor the new one."""


@dataclass(frozen=True)
class File:
    """`target` is `path` with its links followed. A missing file has an empty `text`."""

    path: Path
    target: Path
    text: str
    mark: str
    encoding: str
    project: Path | None


def read(path: Path, project: Path | None) -> File:
    """`project` is None for a file of the user's own, whose links may lead anywhere."""
    target = Path(os.path.realpath(path))
    # A link may have come with a clone, and could lead to any of the user's files.
    if project and paths.project_file(project, path) is None:
        raise Unsafe(f"a link leads out of the project's files, to {target}")
    if os.path.lexists(target) and not os.path.isfile(target):
        raise Unsafe("it is not a file")
    try:
        content, encoding = text.decode(disk.read(target.parent, target.name) or b"")
        text.refuse_conflicts(text.unix_lines(content))
    except text.Unreadable as error:
        reason = error.message.partition(". ")[0]
        raise Unsafe(reason[0].lower() + reason[1:]) from error
    mark = "\ufeff" * content.startswith("\ufeff")
    return File(path, target, content.removeprefix(mark), mark, encoding, project)


def write(file: File, content: str) -> None:
    """Empty content deletes the file."""
    target = file.target
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise Unsafe("it is read-only")
    try:
        has_other_names = file.path.is_symlink() or (target.exists() and target.stat().st_nlink > 1)
        if not content and not has_other_names:
            _delete(file.path, file.project)
            return
        # The client would refuse an empty JSON file.
        content = content or ("{}\n" if file.path.suffix in (".json", ".jsonc") else "")
        data = text.encode(file.mark + content, file.encoding)
        if target.exists() and target.stat().st_nlink > 1:
            _overwrite(target, data)  # A rename would part it from its hard links.
        else:
            disk.write(target.parent, target.name, data)
    except _Damaged as error:
        message = f"A write to {target} failed, and could not be undone. Restore the file from git or a backup."
        raise PillboxError("storage_error", message) from error
    except (OSError, UnicodeError, PillboxError) as error:
        cause = error.__cause__ or error
        raise Unsafe(f"it cannot be written: {getattr(cause, 'strerror', None) or cause}") from error


def _overwrite(path: Path, data: bytes) -> None:
    """In place. The file is cut only at the end, so that a failed write can be undone in the room that it has."""
    with path.open("r+b", buffering=0) as stream:
        original = stream.readall()
        try:
            _write_from_start(stream, data)
            os.fsync(stream.fileno())
            stream.truncate()
        except OSError:
            try:
                _write_from_start(stream, original[: stream.tell()])
                stream.truncate(len(original))
            except OSError as error:
                raise _Damaged from error
            raise


def _write_from_start(stream: FileIO, data: bytes) -> None:
    stream.seek(0)
    while data:
        data = data[stream.write(data) :]


def _delete(path: Path, project: Path | None) -> None:
    path.unlink()
    with suppress(OSError):
        for folder in path.parents if project else [path.parent]:
            if folder == project or folder.is_symlink():
                break
            folder.rmdir()
